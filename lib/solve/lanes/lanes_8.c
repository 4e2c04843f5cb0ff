/* The solver in 8 lanes. */
#define LANES 8
#include "solve/lanes/steps.h"
