/* The rows of a sweep in 2 lanes: SSE2, NEON or plain C. */
#define LANES 2
#include "study/sweep/lane_rows.h"
