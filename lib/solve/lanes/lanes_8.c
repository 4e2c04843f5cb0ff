/* The solver in 8 lanes: AVX-512. */
#define LANES 8
#include "solve/lanes/steps.h"
