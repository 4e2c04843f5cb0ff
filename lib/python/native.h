/* The module cdae._native: what Python cannot do for itself. cdae/_native.pyi describes its functions. */
#ifndef CDAE_PYTHON_NATIVE_H
#define CDAE_PYTHON_NATIVE_H

#include <Python.h>
#include <cdae/cdae.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* module.c */
PyObject *python_text(const char *text);         /* a path's stray bytes pass, as in os.fsdecode */
PyObject *python_error(const cdae_error *error); /* (status, message, file, line, column) */
bool append_new(PyObject *list, PyObject *item); /* takes over the item, which may be NULL after a failure */

/* model.c */
const cdae_model *model_of(PyObject *capsule); /* NULL, with an exception, if it holds none */
PyObject *native_find(PyObject *module, PyObject *arguments);
PyObject *native_build(PyObject *module, PyObject *arguments);
PyObject *native_describe(PyObject *module, PyObject *model);
PyObject *native_locate(PyObject *module, PyObject *arguments);

/* command.c */
PyObject *native_perform(PyObject *module, PyObject *arguments);

/* sim.c */
PyObject *native_sim_new(PyObject *module, PyObject *model);
PyObject *native_sim_option(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_law(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_write(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_read(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_advance(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_reset(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_save(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_restore(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *native_sim_stat(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
