/* The solver in 4 lanes: AVX2. */
#define LANES 4
#include "solve/lanes/steps.h"
