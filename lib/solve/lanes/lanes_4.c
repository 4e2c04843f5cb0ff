/* The solver in 4 lanes. */
#define LANES 4
#include "solve/lanes/steps.h"
