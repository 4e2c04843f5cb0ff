#include "kernel/emit.h"

#define AS_TEXT(...) #__VA_ARGS__
#define AS_DESCRIPTION(name, operands, value) {#name, #value},
static const struct { const char *name, *value; } operations[] = {TAPE_OPERATIONS(AS_DESCRIPTION)};

void emit_operations(text *out) {
  static const char *const parameters[] = {"", "a", "a, b", "a, b, c", "a, b, c, d"};
  text_add(out, COUNT_KNOTS(AS_TEXT) "\n");
  for (int kind = 0; kind < COUNT_OF(operations); kind++)
    text_format(out, "#define %s(%s) %s\n", operations[kind].name, parameters[tape_operands((tape_kind)kind)],
                operations[kind].value);
}

typedef struct {
  tape_kind kind;
  const int *operands; /* NULL for the cosine of a SINCOS */
  bool written;
} source_of;

/* Prints a number by hand. A long kernel has tens of thousands of them, and printf would hold up the run that is
 * waiting. */
static void emit_number(text *out, const char *before, int number, const char *after) {
  char digits[12];
  char *first = digits + sizeof digits;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  text_add(out, before);
  text_bytes(out, first, digits + sizeof digits - first);
  text_add(out, after);
}

static void emit_register(text *out, const tape *tape, int index) {
  bool is_fixed = index < tape->first_changing;
  emit_number(out, is_fixed ? "r[" : "v", index, is_fixed ? "]" : "");
}

static void emit_instruction(text *out, const tape *tape, const char *real, source_of source, int target) {
  if (source.kind == TAPE_SINCOS) {
    text_format(out, "  %s v%d, v%d;\n  SINCOS(", real, target, target + 1);
    emit_register(out, tape, source.operands[0]);
    text_format(out, ", v%d, v%d);\n", target, target + 1);
    return;
  }
  text_add(out, "  const ");
  text_add(out, real);
  emit_number(out, " v", target, " = ");
  if (source.kind == TAPE_LOAD) {
    emit_number(out, "x[", source.operands[0], "];\n");
    return;
  }
  text_add(out, operations[source.kind].name);
  for (int k = 0; k < tape_operands(source.kind); k++) {
    text_add(out, k ? ", " : "(");
    emit_register(out, tape, source.operands[k]);
  }
  text_add(out, ");\n");
}

static source_of *find_sources(pool *pool, const tape *tape) {
  source_of *sources = NEW(pool, source_of, tape->register_count);
  const int *at = tape->changing.operands.items;
  for (int i = 0; i < tape->first_changing; i++) sources[i].written = true;
  for (int i = 0; i < tape->changing.runs.count; i++) {
    tape_run run = tape->changing.runs.items[i];
    for (int k = 0; k < run.count; k++, at += tape_operands(run.kind))
      sources[run.target + (run.kind == TAPE_SINCOS ? 2 * k : k)] = (source_of){run.kind, at, false};
  }
  return sources;
}

/* Writes a register's instruction after those that it needs. Depth first keeps few values alive at a time. */
static void emit_needed(text *out, const tape *tape, const char *real, source_of *sources, int_list *stack,
                        pool *scratch, int wanted) {
  PUSH(scratch, *stack, wanted);
  while (stack->count) {
    int top = LAST(*stack);
    if (!sources[top].written && !sources[top].operands) top--;
    int depth = stack->count;
    for (int k = tape_operands(sources[top].kind) - 1;
         !sources[top].written && sources[top].kind != TAPE_LOAD && k >= 0; k--)
      if (!sources[sources[top].operands[k]].written) PUSH(scratch, *stack, sources[top].operands[k]);
    if (stack->count > depth) continue;
    stack->count--;
    if (sources[top].written) continue;
    emit_instruction(out, tape, real, sources[top], top);
    sources[top].written = sources[top + (sources[top].kind == TAPE_SINCOS)].written = true;
  }
}

void emit_statements(text *out, const tape *tape, const char *real) {
  pool *scratch = pool_child(out->pool);
  source_of *sources = find_sources(scratch, tape);
  int_list stack = {0};
  /* Calls of libm go first, while few values are alive, since a call makes the compiler save them all to memory. */
  for (int i = tape->first_changing; i < tape->register_count; i++)
    if (sources[i].kind == TAPE_SINCOS || (sources[i].kind >= TAPE_POW && sources[i].kind <= TAPE_LOG))
      emit_needed(out, tape, real, sources, &stack, scratch, i);
  for (int i = 0; i < tape->result_count; i++) {
    emit_needed(out, tape, real, sources, &stack, scratch, tape->results[i]);
    emit_number(out, "  out[", i, "] = ");
    emit_register(out, tape, tape->results[i]);
    text_add(out, ";\n");
  }
  pool_free(scratch);
}

/* The file declares the functions of libm itself, since a machine that has a compiler may still lack the headers. */
void emit_native(text *out, const tape *tape) {
  text_add(out,
           "double sqrt(double), pow(double, double), sin(double), cos(double), tan(double), asin(double),\n"
           "  acos(double), atan(double), atan2(double, double), sinh(double), cosh(double), tanh(double),\n"
           "  asinh(double), acosh(double), atanh(double), cbrt(double), exp(double), log2(double), log10(double),\n"
           "  log(double), floor(double);\n"
           "void sincos(double, double *, double *);\n"
           "#define SINCOS(a, s, c) { double sine, cosine; sincos(a, &sine, &cosine); s = sine; c = cosine; }\n");
  emit_operations(out);
  text_add(out, "void " NATIVE_FUNCTION_NAME
                "(const double *x, const double *restrict r, const double *restrict data, double *restrict out) {\n");
  emit_statements(out, tape, "double");
  text_add(out, "}\n");
}
