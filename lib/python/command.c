/* Runs one of the commands, with its results in memory. */
#include "python/caller.h"

#include "cli/host.h"

enum { NUMBERS = HOST_STREAMS, STATS, WARNINGS, BUFFERS };

typedef struct {
  FILE *stream;
  char *bytes;
  size_t size;
} buffer;

typedef struct {
  caller caller;
  buffer buffers[BUFFERS];
  char **words;
} job;

static bool stops(void *user) { return caller_stops(user); }

static cdae_status equip(void *user, cdae_sim *sim) {
  caller *caller = user;
  cdae_status status = CDAE_OK;
  caller_watch(caller, sim);
  for (int i = 0; !status && i < cdae_model_count(caller->model, CDAE_INPUTS); i++)
    status = caller_attach_law(caller, sim, i);
  return status;
}

static bool open_buffers(job *job, unsigned formats) {
  for (int i = 0; i < BUFFERS; i++) {
    buffer *each = &job->buffers[i];
    if (i < HOST_STREAMS && !(formats & 1U << i)) continue;
    if (!(each->stream = open_memstream(&each->bytes, &each->size))) return false;
  }
  return true;
}

static PyObject *list_buffers(job *job) {
  PyObject *list = PyList_New(0);
  for (int i = 0; list && i < BUFFERS; i++) {
    buffer *each = &job->buffers[i];
    if (each->stream && (fflush(each->stream) != 0 || ferror(each->stream))) PyErr_NoMemory();
    if (PyErr_Occurred() || !append_new(list, PyByteArray_FromStringAndSize(each->bytes, (Py_ssize_t)each->size)))
      Py_CLEAR(list);
  }
  return list;
}

/* The exception of a law or of a signal's handler, or None. It is returned, not raised, so that the rows are kept. */
static PyObject *take_exception(void) {
  PyObject *type = NULL, *value = NULL, *traceback = NULL;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return value ? value : Py_NewRef(Py_None);
}

static PyObject *perform(job *job, PyObject *words, unsigned formats, PyObject *laws) {
  int count = (int)PyTuple_Size(words);
  job->words = PyMem_Calloc((size_t)count + 1, sizeof *job->words);
  if (!job->words || !open_buffers(job, formats)) return PyErr_NoMemory();
  for (int i = 0; i < count || i < 2; i++)
    if (!PyTuple_GetItem(words, i) || !PyArg_Parse(PyTuple_GetItem(words, i), "y", &job->words[i])) return NULL;
  host host = {.model = job->caller.model,
               .numbers = job->buffers[NUMBERS].stream,
               .stats = job->buffers[STATS].stream,
               .warnings = job->buffers[WARNINGS].stream,
               .stops = stops,
               .equip = equip,
               .user = &job->caller};
  for (int i = 0; i < HOST_STREAMS; i++) host.streams[i] = job->buffers[i].stream;
  if (!caller_begin(&job->caller, laws, true)) return NULL;
  cdae_error error;
  cdae_status status = host_perform(&host, count, job->words, &error);
  caller_end(&job->caller);
  PyObject *exception = take_exception();
  PyObject *buffers = list_buffers(job);
  return Py_BuildValue("NNN", buffers, buffers && status ? python_error(&error) : Py_NewRef(Py_None), exception);
}

PyObject *native_perform(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *capsule = NULL, *words = NULL, *laws = NULL;
  unsigned formats = 0;
  if (!PyArg_ParseTuple(arguments, "OO!IO", &capsule, &PyTuple_Type, &words, &formats, &laws)) return NULL;
  const cdae_model *model = capsule == Py_None ? NULL : model_of(capsule);
  job job = {0};
  if (PyErr_Occurred() || !caller_open(&job.caller, model)) return NULL;
  PyObject *outcome = perform(&job, words, formats, laws);
  for (int i = 0; i < BUFFERS; i++) {
    if (job.buffers[i].stream) (void)fclose(job.buffers[i].stream);
    free(job.buffers[i].bytes);
  }
  PyMem_Free((void *)job.words);
  caller_close(&job.caller);
  return outcome;
}
