#include "python/native.h"

PyObject *python_text(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

PyObject *python_error(const cdae_error *error) {
  return Py_BuildValue("iNNii", (int)error->status, python_text(error->message), python_text(error->file), error->line,
                       error->column);
}

bool append_new(PyObject *list, PyObject *item) {
  bool is_added = list && item && PyList_Append(list, item) == 0;
  Py_XDECREF(item);
  return is_added;
}

#define ENTRY(name, flags)                                                                                             \
  { #name, (PyCFunction)(void (*)(void))native_##name, flags, NULL }

static PyMethodDef functions[] = {ENTRY(find, METH_VARARGS),         ENTRY(build, METH_VARARGS),
                                  ENTRY(describe, METH_O),           ENTRY(locate, METH_VARARGS),
                                  ENTRY(perform, METH_VARARGS),      ENTRY(sim_new, METH_O),
                                  ENTRY(sim_option, METH_FASTCALL),  ENTRY(sim_law, METH_FASTCALL),
                                  ENTRY(sim_write, METH_FASTCALL),   ENTRY(sim_read, METH_FASTCALL),
                                  ENTRY(sim_advance, METH_FASTCALL), ENTRY(sim_reset, METH_FASTCALL),
                                  ENTRY(sim_save, METH_FASTCALL),    ENTRY(sim_restore, METH_FASTCALL),
                                  ENTRY(sim_stat, METH_FASTCALL),    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cdae._native", .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void) { // NOLINT(bugprone-reserved-identifier)
  PyObject *module = PyModule_Create(&definition);
  if (module && PyModule_AddStringConstant(module, "version", cdae_version()) != 0) Py_CLEAR(module);
  return module;
}
