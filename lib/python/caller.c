#include "python/caller.h"

#include "base/clock.h"
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Too short for a person to notice, and long beside the 5 ms that another thread may keep the GIL. */
static const double seconds_between_signals = 0.1;

typedef struct law_link {
  caller *caller;
  int count; /* of the inputs that the law gives */
} law_link;

bool caller_open(caller *self, const cdae_model *model) {
  *self = (caller){.model = model};
  self->links = PyMem_Calloc((size_t)cdae_model_count(model, CDAE_INPUTS) + 1, sizeof *self->links);
  if (!self->links) PyErr_NoMemory();
  return self->links != NULL;
}

void caller_close(caller *self) { PyMem_Free(self->links); }

bool caller_begin(caller *self, PyObject *laws, bool releases_gil) {
  if (!PyList_Check(laws) || PyList_Size(laws) != cdae_model_count(self->model, CDAE_INPUTS)) {
    PyErr_SetString(PyExc_TypeError, "the laws must be a list with an entry for each input");
    return false;
  }
  self->laws = laws;
  self->signals_due = 0;
  self->has_raised = false;
  self->spoilt = -1;
  self->thread = releases_gil ? PyEval_SaveThread() : NULL;
  return true;
}

static void take_gil(const caller *self) {
  if (self->thread) PyEval_RestoreThread(self->thread);
}

static void give_gil_back(const caller *self) {
  if (self->thread) PyEval_SaveThread();
}

void caller_end(caller *self) {
  take_gil(self);
  self->thread = NULL;
  self->laws = NULL;
}

bool caller_stops(caller *self) {
  double now = clock_seconds();
  if (self->has_raised || now < self->signals_due) return self->has_raised;
  bool has_waited = self->signals_due > 0;
  self->signals_due = now + seconds_between_signals;
  if (!has_waited || syscall(SYS_gettid) != getpid()) return false; /* Python's handlers run on the main thread alone */
  take_gil(self);
  self->has_raised = PyErr_CheckSignals() != 0;
  give_gil_back(self);
  return self->has_raised;
}

static int monitor(void *self, double t) {
  (void)t;
  return caller_stops(self);
}

void caller_watch(caller *self, cdae_sim *sim) { cdae_sim_monitor(sim, monitor, self); }

static bool ask_python(const law_link *link, double t, const double *const parts[3], double *input) {
  const caller *self = link->caller;
  Py_ssize_t n = cdae_model_count(self->model, CDAE_COORDINATES) * (Py_ssize_t)sizeof(double);
  Py_ssize_t states = cdae_model_count(self->model, CDAE_STATES) * (Py_ssize_t)sizeof(double);
  PyObject *function = PyTuple_GetItem(PyList_GetItem(self->laws, link - self->links), 1);
  if (!function) return false;
  PyObject *answer = PyObject_CallFunction(function, "dy#y#y#", t, parts[0], n, parts[1], n, parts[2], states);
  const char *bytes = NULL;
  Py_ssize_t size = 0;
  bool is_sound = answer && PyArg_Parse(answer, "y#", &bytes, &size);
  if (is_sound && size != link->count * (Py_ssize_t)sizeof(double)) {
    PyErr_SetString(PyExc_ValueError, "a law has given the wrong number of values");
    is_sound = false;
  }
  if (is_sound) memcpy(input, bytes, (size_t)size);
  Py_XDECREF(answer);
  return is_sound;
}

/* After an exception the inputs are NaN, so the solver takes no further step. */
static void call_law(void *user, double t, const double *q, const double *v, const double *states, double *input) {
  const law_link *link = user;
  caller *self = link->caller;
  if (!self->has_raised) {
    take_gil(self);
    self->has_raised = !ask_python(link, t, (const double *const[]){q, v, states}, input);
    give_gil_back(self);
  }
  if (!self->has_raised) return;
  self->spoilt = (int)(link - self->links);
  for (int i = 0; i < link->count; i++) input[i] = NAN;
}

cdae_status caller_attach_law(caller *self, cdae_sim *sim, int input) {
  take_gil(self);
  PyObject *entry = PyList_GetItem(self->laws, input);
  const char *name = entry && PyTuple_Check(entry) ? PyBytes_AsString(PyTuple_GetItem(entry, 0)) : NULL;
  give_gil_back(self);
  if (!name) return CDAE_OK;
  self->links[input] = (law_link){self, cdae_model_size(self->model, name)};
  return cdae_sim_law(sim, name, call_law, &self->links[input]);
}
