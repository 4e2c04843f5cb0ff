/* What an animation shows. */
#ifndef CDAE_REPORT_SCENERY_H
#define CDAE_REPORT_SCENERY_H

#include "model/model.h"

/* The model's `draw` shapes, else the sketch of its bodies, else balls at what seem to be positions and lines for the
 * differences between them. It may be empty. A ball of radius 0 is a marker, whose size the page chooses. */
drawing_list scenery_of(pool *pool, const cdae_model *model);

#endif
