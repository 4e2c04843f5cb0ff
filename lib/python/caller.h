/* The way back into Python during a call into the library: for laws, and for the handlers of signals. An exception from
 * either cancels the work, and stays set for the caller. */
#ifndef CDAE_PYTHON_CALLER_H
#define CDAE_PYTHON_CALLER_H

#include "python/native.h"

typedef struct {
  const cdae_model *model;
  struct law_link *links; /* one for each input */
  PyObject *laws;         /* of the present call: for each input, None or (name, function) */
  PyThreadState *thread;  /* while the GIL is released */
  double signals_due;
  bool has_raised;
  int spoilt; /* the first input of a law that has given NaN for that; else -1 */
} caller;

bool caller_open(caller *self, const cdae_model *model); /* false, with an exception, if there is no memory */
void caller_close(caller *self);

/* These enclose a call. The first fails, with an exception, if `laws` is not such a list. */
bool caller_begin(caller *self, PyObject *laws, bool releases_gil);
void caller_end(caller *self);

bool caller_stops(caller *self);
cdae_status caller_attach_law(caller *self, cdae_sim *sim, int input);
void caller_watch(caller *self, cdae_sim *sim); /* so that the sim stops with it */

#endif
