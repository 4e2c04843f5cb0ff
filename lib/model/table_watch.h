/* Notices a table that is read beyond its first or its last row, where its values are made up. */
#ifndef CDAE_MODEL_TABLE_WATCH_H
#define CDAE_MODEL_TABLE_WATCH_H

#include "model/workspace.h"

typedef struct table_watch table_watch;

/* NULL if there are no reads. With `written`, the inputs are the workspace's variables, and not
 * what their laws give. */
table_watch *table_watch_new(pool *pool, workspace *ws, const mechanism *mechanism, table_read_list reads,
                             bool written);
void table_watch_forget(table_watch *watch);              /* what it has reported */
bool table_watch_needs_results(const table_watch *watch); /* accelerations or multipliers */

/* What the modes alone tell, which costs less than evaluating. A table that affects the motion has a mode. */
typedef enum { TABLES_WITHIN, TABLES_UNKNOWN, TABLES_AT_AN_END } table_outlook;
table_outlook table_watch_outlook(const table_watch *watch);

/* The warning for a file that is read beyond its ends at the workspace's variables, or NULL. Each file is reported
 * once, so call it until it gives NULL. The text lasts until the next call. */
const char *table_watch_report(table_watch *watch);

#endif
