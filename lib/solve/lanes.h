/* Runs of one model side by side in vector lanes, by the solver rk. Besides sim.h, this is the only header of `solve`
 * that other rooms include.
 *
 * A sim finds each run's start. A lane then follows the run with steps of its own, for as long as the motion is plain.
 * A run that needs more (a switch, a singular position, stiffness, a failure) leaves its lane, and the caller does it
 * again in a sim. No lane's numbers depend on another's. */
#ifndef CDAE_SOLVE_LANES_H
#define CDAE_SOLVE_LANES_H

#include "base/lane.h"
#include "solve/sim.h"

/* The most lanes that this CPU has. Each smaller power of 2 works too. */
int lanes_widest(void);

/* The kernels, which all threads share. A row holds `roots` of `graph`, as for sim_evaluate_at. `example` is a sim that
 * has started, and must last as long as the program. NULL if the model or the options do not allow lanes. May fail the
 * pool's trap. */
typedef struct lane_program lane_program;
lane_program *lane_program_new(pool *pool, cdae_sim *example, const options *options, int width, const graph *graph,
                               node_list roots);

/* The rest exists for 2, 4 and 8 lanes, and LANES chooses. */
#define lanes_new PER_WIDTH(lanes_new)
#define lanes_start PER_WIDTH(lanes_start)
#define lanes_running PER_WIDTH(lanes_running)
#define lanes_stop PER_WIDTH(lanes_stop)
#define lanes_step PER_WIDTH(lanes_step)
#define lanes_share PER_WIDTH(lanes_share)
#define lanes_row_at PER_WIDTH(lanes_row_at)

/* Making, starting and stepping may fail the pool's trap. */
typedef struct lanes lanes;
lanes *lanes_new(pool *pool, const lane_program *program);

/* Puts a sim's start into an idle lane, and returns whether a lane can follow that run. */
bool lanes_start(lanes *lanes, int index, cdae_sim *sim, double until);
mask lanes_running(const lanes *lanes);
void lanes_stop(lanes *lanes, mask where);

/* Tries one step in each running lane, and tells the observer which have moved. Returns the runs that have ended. */
typedef void (*lanes_observer)(void *user, mask moved, lane from, lane to);
mask lanes_step(lanes *lanes, lanes_observer observer, void *user);

/* The row at times within the stretch that the observer is told of. Takes out of `wanted` the lanes in which it cannot
 * be trusted. It changes no run. */
const lane *lanes_row_at(lanes *lanes, mask *wanted, lane t);

/* Copies out one lane's variables at the last row, and the typical size of each entry of its y. */
void lanes_share(const lanes *lanes, int index, workspace *into, double *typical);

#endif
