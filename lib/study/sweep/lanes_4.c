/* The rows of a sweep in 4 lanes. */
#define LANES 4
#include "study/sweep/lane_rows.h"
