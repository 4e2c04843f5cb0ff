/* Which sliding switches act on each other. A switch changes some forces, and through M and G the accelerations of one
 * connected part of the mechanism. Switches that share no part can be tried in one evaluation, as Curtis, Powell and
 * Reid do for the columns of a sparse Jacobian: they get the same colour. So many blocks with friction cost as few
 * evaluations as one does. */
#ifndef CDAE_SOLVE_COUPLING_H
#define CDAE_SOLVE_COUPLING_H

#include "linear/lu.h"
#include "model/workspace.h"

typedef struct {
  pool *pool;
  int result_count, size; /* the results, and then one entry for each switch, which stands for its mode */
  int *part;              /* of each entry */
  compressed changed;     /* by switch: the parts that its mode changes */
  compressed sensed;      /* by switch: the parts that its control depends on */

  /* The rest is for one list of switches, and lies in `own`. */
  pool *own;
  int_list switches;
  pattern
      pattern; /* (j, k) where switch k of the list acts on the control of j; column by column, the diagonal first */
  int *start;  /* of each column */
  int *colours, colour_count;
  int *owners; /* for each colour and result: the switch of the list that changes it, or -1 */
  lu *lu;      /* for that pattern */
} coupling;

/* `uses` pairs each switch with those whose modes its argument holds. */
coupling *coupling_new(pool *pool, workspace *ws, int result_count, const pattern *uses);
void coupling_choose(coupling *coupling, int_list switches);

#endif
