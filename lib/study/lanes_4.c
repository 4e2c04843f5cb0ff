/* Four lanes: AVX2. */
#include "study/lanes.h"

#ifdef __x86_64__
#define LANES 4
#include "study/lane_march.h"

const lane_width lanes_4 = {LANES, "-mavx2", crowd_new, crowd_fill};
#endif
