/* The solver in 2 lanes: SSE2, NEON or plain C. */
#define LANES 2
#include "solve/lanes/steps.h"
