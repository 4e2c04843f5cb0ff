/* The solver in 2 lanes. */
#define LANES 2
#include "solve/lanes/steps.h"
