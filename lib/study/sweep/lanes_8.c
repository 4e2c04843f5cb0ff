/* Eight lanes: AVX-512. */
#include "study/sweep/lanes.h"

#ifdef __x86_64__
#define LANES 8
#include "study/sweep/lane_march.h"

const lane_width lanes_8 = {LANES, "-mavx512f", crowd_new, crowd_fill};
#endif
