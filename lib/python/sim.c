/* Simulations, in capsules. Each function takes the capsule and the list of laws first. Python owns that list, so its
 * collector sees a law that refers to its own sim. */
#include "python/caller.h"

static const char capsule_name[] = "cdae.sim";

typedef struct {
  cdae_sim *sim;
  PyObject *model; /* which must outlive the sim */
  caller caller;
  int warnings; /* that have been passed on */
  bool is_busy, has_advanced;
} handle;

static void release(handle *self) {
  cdae_sim_free(self->sim);
  caller_close(&self->caller);
  Py_XDECREF(self->model);
  PyMem_Free(self);
}

static void free_sim(PyObject *capsule) { release(PyCapsule_GetPointer(capsule, capsule_name)); }

PyObject *native_sim_new(PyObject *module, PyObject *model) {
  (void)module;
  if (!model_of(model)) return NULL;
  handle *self = PyMem_Calloc(1, sizeof *self);
  if (!self) return PyErr_NoMemory();
  self->model = Py_NewRef(model);
  self->sim = cdae_sim_new(model_of(model), NULL);
  bool is_whole = self->sim && caller_open(&self->caller, model_of(model));
  PyObject *capsule = is_whole ? PyCapsule_New(self, capsule_name, free_sim) : PyErr_NoMemory();
  if (capsule)
    caller_watch(&self->caller, self->sim);
  else
    release(self);
  return capsule;
}

/* NULL, with an exception, unless there are `wanted` arguments and the sim is free. The GIL guards the flag. */
static handle *handle_of(PyObject *const *arguments, Py_ssize_t count, Py_ssize_t wanted) {
  if (count != wanted) return (handle *)PyErr_Format(PyExc_TypeError, "this takes %zd arguments", wanted);
  handle *self = PyCapsule_GetPointer(arguments[0], capsule_name);
  if (!self || !self->is_busy) return self;
  PyErr_SetString(PyExc_RuntimeError,
                  "the sim is at work: it belongs to one thread at a time, and a law must not use it");
  return NULL;
}

static bool begin(handle *self, PyObject *laws, bool releases_gil) {
  self->is_busy = true;
  if (caller_begin(&self->caller, laws, releases_gil)) return true;
  return self->is_busy = false;
}

/* Returns None if there is nothing to tell, and else (an error or None, the new warnings). */
static PyObject *finish(handle *self, cdae_status status) {
  /* A sim that has failed goes on only after a change, and to give the law again is one. */
  if (self->caller.spoilt >= 0) caller_attach_law(&self->caller, self->sim, self->caller.spoilt);
  caller_end(&self->caller);
  self->is_busy = false;
  if (self->caller.has_raised) return NULL;
  if (self->warnings && !cdae_sim_warning(self->sim, self->warnings - 1)) self->warnings = 0; /* they were cleared */
  if (!status && !cdae_sim_warning(self->sim, self->warnings)) return Py_NewRef(Py_None);
  PyObject *warnings = PyList_New(0);
  for (const char *each = NULL; warnings && (each = cdae_sim_warning(self->sim, self->warnings)); self->warnings++)
    if (!append_new(warnings, python_text(each))) Py_CLEAR(warnings);
  if (!warnings) return NULL;
  return Py_BuildValue("NN", status ? python_error(cdae_sim_error(self->sim)) : Py_NewRef(Py_None), warnings);
}

PyObject *native_sim_option(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  const char *name = NULL, *value = NULL;
  handle *self = handle_of(arguments, count, 4);
  if (!self || !PyArg_Parse(arguments[2], "s", &name) || !PyArg_Parse(arguments[3], "z", &value)) return NULL;
  return begin(self, arguments[1], false) ? finish(self, cdae_sim_option(self->sim, name, value)) : NULL;
}

/* The entry goes into the list only here, where no law is being called. */
PyObject *native_sim_law(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  int input = 0;
  handle *self = handle_of(arguments, count, 4);
  if (!self || !PyArg_Parse(arguments[2], "i", &input) || !begin(self, arguments[1], false)) return NULL;
  self->caller.has_raised = PyList_SetItem(arguments[1], input, Py_NewRef(arguments[3])) != 0;
  return finish(self, self->caller.has_raised ? CDAE_OK : caller_attach_law(&self->caller, self->sim, input));
}

/* The arguments are a name, and a buffer of doubles or None. */
static PyObject *transfer(PyObject *const *arguments, Py_ssize_t count, bool reads) {
  Py_buffer view = {0};
  const char *name = NULL;
  handle *self = handle_of(arguments, count, 4);
  if (!self || !PyArg_Parse(arguments[2], "s", &name)) return NULL;
  if (arguments[3] != Py_None && PyObject_GetBuffer(arguments[3], &view, reads ? PyBUF_WRITABLE : PyBUF_SIMPLE) != 0)
    return NULL;
  size_t size = (size_t)view.len / sizeof(double);
  PyObject *news = NULL;
  if (begin(self, arguments[1], !self->has_advanced)) /* only finding the start takes long */
    news = finish(self, reads ? cdae_sim_get(self->sim, name, view.buf, size)
                              : cdae_sim_set(self->sim, name, view.buf, size));
  PyBuffer_Release(&view);
  return news;
}

PyObject *native_sim_write(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  return transfer(arguments, count, false);
}

PyObject *native_sim_read(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  return transfer(arguments, count, true);
}

PyObject *native_sim_advance(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  double t = count == 3 ? PyFloat_AsDouble(arguments[2]) : 0;
  handle *self = PyErr_Occurred() ? NULL : handle_of(arguments, count, 3);
  if (!self || !begin(self, arguments[1], true)) return NULL;
  self->has_advanced = true;
  return finish(self, cdae_sim_advance(self->sim, t));
}

PyObject *native_sim_reset(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  handle *self = handle_of(arguments, count, 2);
  if (!self || !begin(self, arguments[1], false)) return NULL;
  self->has_advanced = false;
  return finish(self, cdae_sim_reset(self->sim));
}

/* Fills a bytearray with the text and its final 0. */
PyObject *native_sim_save(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  size_t size = 0;
  handle *self = handle_of(arguments, count, 3);
  if (!self) return NULL;
  if (!PyByteArray_Check(arguments[2])) return PyErr_Format(PyExc_TypeError, "a state is saved into a bytearray");
  if (!begin(self, arguments[1], false)) return NULL;
  cdae_status status = cdae_sim_save(self->sim, NULL, 0, &size);
  if (status || self->caller.has_raised) return finish(self, status);
  self->caller.has_raised = PyByteArray_Resize(arguments[2], (Py_ssize_t)size) != 0;
  return finish(self, self->caller.has_raised
                          ? CDAE_OK
                          : cdae_sim_save(self->sim, PyByteArray_AsString(arguments[2]), size, NULL));
}

PyObject *native_sim_restore(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  const char *saved = NULL;
  handle *self = handle_of(arguments, count, 3);
  if (!self || !PyArg_Parse(arguments[2], "s", &saved) || !begin(self, arguments[1], true)) return NULL;
  return finish(self, cdae_sim_restore(self->sim, saved));
}

/* "t", "stopped", or any statistic or setting. */
PyObject *native_sim_stat(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  const handle *self = handle_of(arguments, count, 2);
  const char *name = self ? PyUnicode_AsUTF8AndSize(arguments[1], NULL) : NULL;
  if (!name) return NULL;
  if (strcmp(name, "t") == 0) return PyFloat_FromDouble(cdae_sim_time(self->sim));
  if (strcmp(name, "stopped") == 0) return PyBool_FromLong(cdae_sim_stopped(self->sim));
  const char *setting = cdae_sim_setting(self->sim, name);
  return setting ? python_text(setting) : PyFloat_FromDouble(cdae_sim_stat(self->sim, name));
}
