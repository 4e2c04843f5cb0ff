/* The files that a model was made from. */
#ifndef CDAE_REPORT_SOURCES_H
#define CDAE_REPORT_SOURCES_H

#include <cdae/cdae.h>

const char *model_data_file(const cdae_model *model, int index); /* a table's path; NULL after the last */
const char *point_data_file(const cdae_point *point, int index); /* likewise, with those of its tracks */

#endif
