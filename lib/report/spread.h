/* The spread of a sweep's results over its runs: as a table, and as bands over time. */
#ifndef CDAE_REPORT_SPREAD_H
#define CDAE_REPORT_SPREAD_H

#include "report/page.h"

/* A stream whose name is NULL is left out. */
typedef struct {
  cdae_spread *spread;
  const char *const *names;
  int count;
} spread_table;

void spread_write_csv(const spread_table *table, FILE *out);
void spread_write_json(const spread_table *table, json *json, const char *key);
void spread_write_page(const spread_table *table, page *page);
void spread_write_text(const spread_table *table, FILE *out); /* for a terminal; a long table is cut short */

/* Lists the names that have fewer finite values than `runs`; NULL if there are none. */
const char *spread_gaps(const spread_table *table, pool *pool, size_t runs);

/* A panel of bands for each name. The spread is of envelopes, as cdae_sweep_envelope gives them for these times. */
void spread_plot(const spread_table *table, double_list ends, figure *figure);

#endif
