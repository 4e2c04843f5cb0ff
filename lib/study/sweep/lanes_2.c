/* Two lanes: SSE2, NEON, or plain C. */
#define LANES 2
#include "study/sweep/lane_march.h"

const lane_width lanes_2 = {LANES, NULL, crowd_new, crowd_fill};
