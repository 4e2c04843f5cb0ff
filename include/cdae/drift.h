/* libcdae: the drift and the error of a run, against a tight reference. docs/drift.md is the manual. */
#ifndef CDAE_DRIFT_H
#define CDAE_DRIFT_H

#include <cdae/cdae.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rows of a motion, as exact as the solvers can make them. Threads may share one, and its model must outlive it. */
typedef struct cdae_reference cdae_reference;

/* Resets the sim, runs it tightly, and resets it again with its own options. The rows are those of cdae_sim_run, and
 * hold the energy and the `count` slots given, or the coordinates if `count` is 0. A motion that fails on the way gives
 * a reference up to there. */
CDAE_API cdae_reference *cdae_reference_new(cdae_sim *sim, double until, double every, const int *slots, size_t count,
                                            cdae_error *error);
CDAE_API void cdae_reference_free(cdae_reference *reference);

/* "tol"; "t", the time reached; "error" and "energy_error", estimates of its own; "natural_rate", of the model, from
 * which the default gains follow; else NaN. */
CDAE_API double cdae_reference_stat(const cdae_reference *reference, const char *name);
CDAE_API const char *cdae_reference_failure(const cdae_reference *reference); /* why it ends early; else NULL */

/* What is measured of a run: |C| and |C'| over its steps, and the errors of the slots and the energy over its rows. */
enum { CDAE_DRIFT = 0, CDAE_RATE_DRIFT = 1, CDAE_SLOT_ERROR = 2, CDAE_ENERGY_ERROR = 3, CDAE_MEASURE_COUNT = 4 };

/* Gets the measures since the row before; the errors are NaN past the reference's end. Anything but 0 cancels. */
typedef int (*cdae_measure_callback)(void *user, double t, const double *measures);

/* Resets the sim and runs it over the reference's rows. `largest` gets the largest of each measure, up to a failure if
 * there is one. `largest` and `row` may be NULL. */
CDAE_API cdae_status cdae_sim_measure(cdae_sim *sim, const cdae_reference *reference, double *largest,
                                      cdae_measure_callback row, void *user);

#ifdef __cplusplus
}
#endif

#endif
