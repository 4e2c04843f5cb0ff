/* The predefined functions of measured data. */
#include "lang/reader.h"

static value refuse(reader *reader, const builtin *self, const value *arguments, int count) {
  (void)arguments, (void)count;
  reader_refuse(reader, reader->place, "`%s` is not supported yet", self->name);
}

const builtin table_builtins[] = {
    {"table", 3, 3, refuse, 0, true}, {"spline", 3, 3, refuse, 0, true}, {"periodic", 3, 3, refuse, 0, true}, {0}};
