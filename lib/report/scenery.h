/* What an animation shows. */
#ifndef CDAE_REPORT_SCENERY_H
#define CDAE_REPORT_SCENERY_H

#include "model/model.h"

/* The model's `draw` shapes. Else the sketch of its bodies, balls at what seem to be positions, and lines for the
 * distances between them; that may be nothing. A ball of radius 0 is a marker, whose size the page chooses.
 * `graph` is a copy of the model's, and may grow. */
drawing_list scenery_of(pool *pool, const cdae_model *model, graph *graph);

/* The vectors of a source that seem to be positions, whatever it draws. */
drawing_list scenery_points(pool *pool, const cdae_model *source);

#endif
