/* Writes a tape as C. The text holds only register numbers, and none of the model's names or constants, so models of
 * the same structure share one compiled kernel. */
#ifndef CDAE_KERNEL_EMIT_H
#define CDAE_KERNEL_EMIT_H

#include "base/text.h"
#include "kernel/tape.h"

/* Does what tape_interpret does, given the registers that tape_prepare filled. */
typedef void (*native_function)(const double *x, const double *registers, const double *data, double *out);
#define NATIVE_FUNCTION_NAME "cdae_kernel"

/* A macro for each operation, named as in op.h and tape.h, and the helper that they need. */
void emit_operations(text *out);

/* The statements of the changing section, which read x, r and data, and write out. `real` is the type of a value. */
void emit_statements(text *out, const tape *tape, const char *real);

/* A whole file that defines the native function. */
void emit_native(text *out, const tape *tape);

#endif
