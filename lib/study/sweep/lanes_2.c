/* The rows of a sweep in 2 lanes. */
#define LANES 2
#include "study/sweep/lane_rows.h"
