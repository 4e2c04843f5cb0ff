/* Any bytes as a table with a column `y`, read against `x` if there is such a letter. A curve that is accepted is
 * finite, and its argument rises, but for jumps of two points. The same bytes are then read as a map. */
#include "fuzz.h"

#include "base/csv.h"
#include <math.h>

static void read_curve(pool *pool, void *argument) {
  const fuzz_input *input = argument;
  csv *table = csv_open(pool, "fuzz.csv", text_decode(pool, "fuzz.csv", input->bytes, (long)input->size));
  const char *against = memchr(input->bytes, 'x', input->size) ? "x" : NULL;
  csv_curve measured = csv_read_measured(pool, table, "y", against, (place){0});
  for (int i = 0; i < measured.x.count; i++)
    REQUIRE(isfinite(measured.y.items[i]) && (i == 0 || measured.x.items[i] >= measured.x.items[i - 1]));
  csv_curve curve = csv_read_curve(pool, table, "y", against, (place){0});
  REQUIRE(curve.x.count == measured.x.count);
  REQUIRE(curve.x.count >= 2 && curve.y.count == curve.x.count);
  for (int i = 0; i < curve.x.count; i++) {
    REQUIRE(isfinite(curve.x.items[i]) && isfinite(curve.y.items[i]));
    REQUIRE(i == 0 || curve.x.items[i] >= curve.x.items[i - 1]);
    REQUIRE(i < 2 || curve.x.items[i] > curve.x.items[i - 2]);
  }
  REQUIRE(LAST(curve.x) > curve.x.items[0]);
}

static void read_map(pool *pool, void *argument) {
  const fuzz_input *input = argument;
  csv *table = csv_open(pool, "fuzz.csv", text_decode(pool, "fuzz.csv", input->bytes, (long)input->size));
  const char *const arguments[2] = {memchr(input->bytes, 'x', input->size) ? "x" : NULL, NULL};
  csv_map map = memchr(input->bytes, 'y', input->size) ? csv_read_listed_map(pool, table, "y", arguments, (place){0})
                                                       : csv_read_grid(pool, table);
  REQUIRE(map.x.count >= 2 && map.y.count >= 2);
  for (int i = 1; i < map.x.count; i++) REQUIRE(map.x.items[i] > map.x.items[i - 1]);
  for (int i = 1; i < map.y.count; i++) REQUIRE(map.y.items[i] > map.y.items[i - 1]);
  for (long i = 0; i < (long)map.x.count * map.y.count; i++) REQUIRE(isfinite(map.values[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cdae_error error;
  if (pool_run(read_curve, &(fuzz_input){(const char *)data, size}, &error)) require_clear_error(&error);
  if (pool_run(read_map, &(fuzz_input){(const char *)data, size}, &error)) require_clear_error(&error);
  return 0;
}
