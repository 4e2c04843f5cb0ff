/* Builds a tape: fuses products into sums, pairs sines with cosines, and has the instructions scheduled. */
#include "kernel/job.h"

/* A product is fused into up to two sums: multiplying twice costs less than storing it once and fetching it twice. */
enum { MOST_ABSORBING_SUMS = 2 };

static bool can_absorb(const job *sum, const job *product) {
  return product->kind == TAPE_MUL && product->uses <= MOST_ABSORBING_SUMS && !product->has_other_uses &&
         product->changing == sum->changing;
}

static void absorb(job *product, int *operands) {
  COPY(operands, product->operands, 2);
  if (--product->uses == 0) product->kind = JOB_ABSORBED;
}

static void fuse(job *jobs, job *sum) {
  job *left = &jobs[sum->operands[0]];
  job *right = &jobs[sum->operands[1]];
  bool adds = sum->kind == TAPE_ADD;
  if (can_absorb(sum, left) && can_absorb(sum, right)) {
    sum->kind = adds ? TAPE_ADD_PRODUCTS : TAPE_SUB_PRODUCTS;
    absorb(left, sum->operands);
    absorb(right, sum->operands + 2);
  } else if (can_absorb(sum, left) || can_absorb(sum, right)) {
    job *product = can_absorb(sum, left) ? left : right;
    sum->kind = adds ? TAPE_ADD_PRODUCT : product == left ? TAPE_PRODUCT_SUB : TAPE_SUB_PRODUCT;
    sum->operands[0] = sum->operands[product == left];
    absorb(product, sum->operands + 1);
  }
}

/* Fuses a negation into the difference that it negates, by -(a - b) = b - a. */
static void fuse_sign(job *jobs, job *negation) {
  job *inner = &jobs[negation->operands[0]];
  const int *old = inner->operands;
  bool swaps = inner->kind == TAPE_SUB || inner->kind == TAPE_SUB_PRODUCTS;
  if (inner->uses != 1 || (!swaps && inner->kind != TAPE_SUB_PRODUCT && inner->kind != TAPE_PRODUCT_SUB)) return;
  int count = tape_operands((tape_kind)inner->kind);
  for (int k = 0; k < count; k++) negation->operands[k] = old[swaps ? (k + count / 2) % count : k];
  negation->kind = swaps ? inner->kind : inner->kind == TAPE_SUB_PRODUCT ? TAPE_PRODUCT_SUB : TAPE_SUB_PRODUCT;
  inner->kind = JOB_ABSORBED;
}

/* Joins the sine and the cosine of one angle into a SINCOS. It takes the place of the earlier of the two, so that it
 * still comes before every use of either. */
static void pair_sines(pool *scratch, job *jobs, int count) {
  int *first_of = NEW(scratch, int, count); /* the first sine or cosine of each job, plus 1 */
  for (int i = 0; i < count; i++) {
    if (jobs[i].kind != TAPE_SIN && jobs[i].kind != TAPE_COS) continue;
    int first = first_of[jobs[i].operands[0]] - 1;
    first_of[jobs[i].operands[0]] = i + 1;
    if (first < 0) continue;
    jobs[first].cosine_first = jobs[first].kind == TAPE_COS;
    jobs[first].kind = TAPE_SINCOS;
    jobs[first].partner = i;
    jobs[i].kind = JOB_ABSORBED;
  }
}

static job make_job(pool *pool, tape *tape, const graph *graph, const layout *layout, node n) {
  node_record record = graph_at(graph, n);
  job made = {.kind = record.op, .changing = graph_depends(graph, n, ON_CHANGING)};
  if (record.op == OP_VARIABLE && record.b < layout_count(layout, (variable_kind)record.a)) {
    made.kind = TAPE_LOAD;
    made.operands[0] = layout->start[record.a] + record.b;
  } else if (!op_operands((op)record.op)) {
    made.kind = JOB_CONSTANT;
    made.operands[0] = tape->register_count++;
    PUSH(pool, tape->constants, record.op == OP_CONSTANT ? graph_value(graph, n) : NAN);
  }
  return made;
}

/* Lists the nodes that the roots need, last first. It also counts each node's uses, and notes whether anything but a
 * sum uses it. Operands come before their users in the graph, so one backward sweep is enough. */
static node_list nodes_under(pool *pool, const graph *graph, const node *roots, int count, int *uses,
                             bool *has_other_uses) {
  node_list found = {0};
  node highest = NO_NODE;
  for (int i = 0; i < count; i++) {
    uses[roots[i]]++;
    has_other_uses[roots[i]] = true;
    if (roots[i] > highest) highest = roots[i];
  }
  for (node n = highest; n >= 0; n--) {
    if (!uses[n]) continue;
    node_record record = graph_at(graph, n);
    for (int k = 0; k < op_operands((op)record.op); k++) {
      uses[k ? record.b : record.a]++;
      has_other_uses[k ? record.b : record.a] |= record.op != OP_ADD && record.op != OP_SUB;
    }
    PUSH(pool, found, n);
  }
  return found;
}

tape *tape_build(pool *owner, const graph *graph, const layout *layout, const node *roots, int count) {
  pool *scratch = pool_child(owner);
  int *index_of = NEW(scratch, int, graph->nodes.count); /* holds a node's uses until it has a job */
  bool *has_other_uses = NEW(scratch, bool, graph->nodes.count);
  node_list nodes = nodes_under(scratch, graph, roots, count, index_of, has_other_uses);
  int size = nodes.count;
  tape *made = NEW(owner, tape, 1);
  job *jobs = NEW(scratch, job, size);
  for (int i = 0; i < size; i++) {
    node n = nodes.items[size - 1 - i];
    node_record record = graph_at(graph, n);
    jobs[i] = make_job(owner, made, graph, layout, n);
    jobs[i].uses = index_of[n];
    jobs[i].has_other_uses = has_other_uses[n];
    index_of[n] = i;
    for (int k = 0; k < op_operands((op)record.op); k++) jobs[i].operands[k] = index_of[k ? record.b : record.a];
    if (jobs[i].kind == TAPE_ADD || jobs[i].kind == TAPE_SUB) fuse(jobs, &jobs[i]);
    if (jobs[i].kind == TAPE_NEG) fuse_sign(jobs, &jobs[i]);
  }
  pair_sines(scratch, jobs, size);

  int *targets = NEW(scratch, int, size);
  schedule_jobs(owner, scratch, made, jobs, size, targets);
  made->results = NEW(owner, int, count);
  made->result_count = count;
  made->data = graph->data.items;
  for (int i = 0; i < count; i++) made->results[i] = targets[index_of[roots[i]]];
  pool_free(scratch);
  return made;
}
