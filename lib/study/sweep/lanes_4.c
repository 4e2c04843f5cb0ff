/* Four lanes: AVX2. */
#include "study/sweep/lanes.h"

#ifdef __x86_64__
#define LANES 4
#include "study/sweep/lane_march.h"

const lane_width lanes_4 = {LANES, "-mavx2", crowd_new, crowd_fill};
#endif
