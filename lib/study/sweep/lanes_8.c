/* The rows of a sweep in 8 lanes. */
#define LANES 8
#include "study/sweep/lane_rows.h"
