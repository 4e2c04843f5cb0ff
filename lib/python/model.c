/* Models, in capsules. */
#include "python/native.h"

#include "cli/session.h"
#include "report/sources.h"

static const char capsule_name[] = "cdae.model";

const cdae_model *model_of(PyObject *capsule) { return PyCapsule_GetPointer(capsule, capsule_name); }

static void free_model(PyObject *capsule) { cdae_model_free(PyCapsule_GetPointer(capsule, capsule_name)); }

typedef struct {
  const char *name;
  const embedded_file *shipped;
} search;

static void find_shipped(pool *pool, void *argument) {
  search *search = argument;
  search->shipped = session_shipped(pool, search->name);
}

PyObject *native_find(PyObject *module, PyObject *arguments) {
  (void)module;
  search search = {0};
  cdae_error error;
  if (!PyArg_ParseTuple(arguments, "y", &search.name)) return NULL;
  if (pool_run(find_shipped, &search, &error)) return python_error(&error);
  if (!search.shipped) return Py_NewRef(Py_None);
  return PyBytes_FromStringAndSize((const char *)search.shipped->bytes, (Py_ssize_t)search.shipped->size);
}

static bool take_step(cdae_builder *builder, PyObject *step) {
  const char *kind = NULL, *name = NULL, *bytes = NULL;
  Py_ssize_t size = 0;
  if (!PyArg_Parse(step, "(syy#)", &kind, &name, &bytes, &size)) return false;
  if (strcmp(kind, "provide") == 0) cdae_builder_provide(builder, name, bytes, (size_t)size);
  if (strcmp(kind, "file") == 0) cdae_builder_file(builder, name);
  if (strcmp(kind, "text") == 0) cdae_builder_text(builder, name, bytes, (size_t)size);
  if (strcmp(kind, "set") == 0) cdae_builder_set(builder, "%s", name);
  return true;
}

PyObject *native_build(PyObject *module, PyObject *arguments) {
  (void)module;
  cdae_builder *builder = cdae_builder_new();
  bool is_sound = true;
  for (Py_ssize_t i = 0; is_sound && i < PyTuple_Size(arguments); i++)
    is_sound = take_step(builder, PyTuple_GetItem(arguments, i));
  cdae_error error;
  PyThreadState *thread = PyEval_SaveThread();
  cdae_model *model = is_sound ? cdae_builder_build(builder, &error) : NULL;
  cdae_builder_free(builder);
  PyEval_RestoreThread(thread);
  if (!model) return is_sound ? python_error(&error) : NULL;
  PyObject *capsule = PyCapsule_New(model, capsule_name, free_model);
  if (!capsule) cdae_model_free(model);
  return capsule;
}

PyObject *native_describe(PyObject *module, PyObject *capsule) {
  (void)module;
  const cdae_model *model = model_of(capsule);
  if (!model) return NULL;
  PyObject *names = PyList_New(0), *groups = PyList_New(0), *files = PyList_New(0);
  bool is_sound = names && groups && files;
  for (int slot = 0; is_sound && cdae_model_name(model, slot); slot++)
    is_sound = append_new(names, python_text(cdae_model_name(model, slot)));
  for (cdae_group group = CDAE_COLUMNS; is_sound && group <= CDAE_DISCRETES; group++)
    is_sound = append_new(groups, Py_BuildValue("ii", cdae_model_first(model, group), cdae_model_count(model, group)));
  const char *written = NULL, *found = NULL;
  for (int i = 0; is_sound && (written = model_opened_file(model, i, &found)); i++)
    is_sound = append_new(files, Py_BuildValue("yy", written, found));
  PyObject *all = is_sound ? Py_BuildValue("yOOO", model_text(model, 0)->text, names, groups, files) : NULL;
  Py_XDECREF(names);
  Py_XDECREF(groups);
  Py_XDECREF(files);
  return all;
}

PyObject *native_locate(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *capsule = NULL;
  const char *name = NULL;
  const cdae_model *model = PyArg_ParseTuple(arguments, "Os", &capsule, &name) ? model_of(capsule) : NULL;
  return model ? Py_BuildValue("ii", cdae_model_find(model, name), cdae_model_size(model, name)) : NULL;
}
