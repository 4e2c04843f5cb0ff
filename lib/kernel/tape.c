/* Builds a tape: fuses products into sums, then orders the instructions by list scheduling. */
#include "kernel/tape.h"

#include "expr/walk.h"

int tape_operands(tape_kind kind) {
  static const unsigned char counts[TAPE_KINDS] = {TAPE_OPERATIONS(AS_OPERANDS) 1, 1};
  return counts[kind];
}

enum { ABSORBED = TAPE_KINDS, CONSTANT, MOST_OPERANDS = 4 };

/* One for each node under the roots, in the order of the walk. */
typedef struct {
  int kind; /* a tape_kind, ABSORBED into another instruction, or CONSTANT */
  int operands[MOST_OPERANDS];
  int uses, waiting;
  int partner;    /* of SINCOS: the cosine */
  int first_user; /* a list through next_user, of MOST_OPERANDS * user + operand; -1 ends it */
  int next_user[MOST_OPERANDS];
  int next_ready; /* before scheduling: the sine of this value, plus 1 */
  int target;
  bool changing;
} job;

typedef struct {
  int first, last, count;
} queue;

typedef struct {
  pool *pool;
  tape *tape;
  job *jobs;
  int count;
  queue ready[TAPE_KINDS];
} scheduler;

static bool can_absorb(const job *sum, const job *product) {
  return product->kind == TAPE_MUL && product->uses == 1 && product->changing == sum->changing;
}

static void fuse(job *jobs, job *sum) {
  job *left = &jobs[sum->operands[0]];
  job *right = &jobs[sum->operands[1]];
  bool adds = sum->kind == TAPE_ADD;
  if (can_absorb(sum, left) && can_absorb(sum, right)) {
    sum->kind = adds ? TAPE_ADD_PRODUCTS : TAPE_SUB_PRODUCTS;
    COPY(sum->operands, left->operands, 2);
    COPY(sum->operands + 2, right->operands, 2);
    left->kind = right->kind = ABSORBED;
  } else if (can_absorb(sum, left) || can_absorb(sum, right)) {
    job *product = can_absorb(sum, left) ? left : right;
    sum->kind = adds ? TAPE_ADD_PRODUCT : product == left ? TAPE_PRODUCT_SUB : TAPE_SUB_PRODUCT;
    sum->operands[0] = sum->operands[product == left];
    COPY(sum->operands + 1, product->operands, 2);
    product->kind = ABSORBED;
  }
}

static void pair_sines(job *jobs, int count) {
  for (int i = 0; i < count; i++)
    if (jobs[i].kind == TAPE_SIN) jobs[jobs[i].operands[0]].next_ready = i + 1;
  for (int i = 0; i < count; i++) {
    int sine = jobs[i].kind == TAPE_COS ? jobs[jobs[i].operands[0]].next_ready - 1 : -1;
    if (sine < 0) continue;
    jobs[sine].kind = TAPE_SINCOS;
    jobs[sine].partner = i;
    jobs[i].kind = ABSORBED;
  }
}

static void enqueue(scheduler *scheduler, int index) {
  queue *line = &scheduler->ready[scheduler->jobs[index].kind];
  *(line->count++ ? &scheduler->jobs[line->last].next_ready : &line->first) = index;
  line->last = index;
}

static void find_users(scheduler *scheduler, bool changing) {
  job *jobs = scheduler->jobs;
  for (int i = scheduler->count - 1; i >= 0; i--) {
    if (jobs[i].changing != changing || jobs[i].kind >= TAPE_LOAD) continue;
    for (int k = 0; k < tape_operands((tape_kind)jobs[i].kind); k++) {
      job *operand = &jobs[jobs[i].operands[k]];
      if (operand->target >= 0) continue;
      jobs[i].waiting++;
      jobs[i].next_user[k] = operand->first_user;
      operand->first_user = MOST_OPERANDS * i + k;
    }
  }
  for (int i = 0; i < scheduler->count; i++)
    if (jobs[i].changing == changing && jobs[i].kind < TAPE_KINDS && jobs[i].waiting == 0) enqueue(scheduler, i);
}

static void finish(scheduler *scheduler, job *done) {
  done->target = scheduler->tape->register_count++;
  for (int link = done->first_user; link >= 0;) {
    job *user = &scheduler->jobs[link / MOST_OPERANDS];
    if (--user->waiting == 0) enqueue(scheduler, link / MOST_OPERANDS);
    link = user->next_user[link % MOST_OPERANDS];
  }
}

/* What becomes ready during a run waits for the next, so the instructions of one run never depend on each other. */
static void emit_run(scheduler *scheduler, tape_section *section, tape_kind kind) {
  queue line = scheduler->ready[kind];
  int arity = tape_operands(kind);
  scheduler->ready[kind].count = 0;
  PUSH(scheduler->pool, section->runs, (tape_run){kind, line.count, scheduler->tape->register_count});
  RESERVE(scheduler->pool, section->operands, section->operands.count + (long)arity * line.count);
  section->size += line.count;
  for (int i = 0, index = line.first; i < line.count; i++) {
    job *each = &scheduler->jobs[index];
    index = each->next_ready;
    for (int k = 0; k < arity; k++)
      section->operands.items[section->operands.count++] =
          kind == TAPE_LOAD ? each->operands[0] : scheduler->jobs[each->operands[k]].target;
    finish(scheduler, each);
    if (kind == TAPE_SINCOS) finish(scheduler, &scheduler->jobs[each->partner]);
  }
}

static void schedule(scheduler *scheduler, tape_section *section, bool changing) {
  find_users(scheduler, changing);
  for (;;) {
    int longest = TAPE_LOAD;
    for (int kind = 0; kind < TAPE_LOAD && !scheduler->ready[TAPE_LOAD].count; kind++)
      if (scheduler->ready[kind].count > scheduler->ready[longest].count) longest = kind;
    if (scheduler->ready[longest].count == 0) return;
    emit_run(scheduler, section, (tape_kind)longest);
  }
}

static job make_job(scheduler *scheduler, const graph *graph, const layout *layout, const int *index_of, node n) {
  node_record record = graph_at(graph, n);
  job made = {.kind = record.op, .first_user = -1, .target = -1, .changing = graph_depends(graph, n, ON_CHANGING)};
  if (record.op == OP_VARIABLE && record.b < layout_count(layout, (variable_kind)record.a)) {
    made.kind = TAPE_LOAD;
    made.operands[0] = layout->start[record.a] + record.b;
  } else if (!op_operands((op)record.op)) {
    made.kind = CONSTANT;
    made.target = scheduler->tape->register_count++;
    PUSH(scheduler->pool, scheduler->tape->constants, record.op == OP_CONSTANT ? graph_value(graph, n) : NAN);
  }
  for (int k = 0; k < op_operands((op)record.op); k++) {
    made.operands[k] = index_of[k ? record.b : record.a];
    scheduler->jobs[made.operands[k]].uses++;
  }
  return made;
}

tape *tape_build(pool *owner, graph *graph, const layout *layout, const node *roots, int count) {
  pool *scratch = pool_child(owner);
  walk walk = {.pool = scratch, .mask = ON_ANYTHING};
  walk_from(&walk, graph, roots, count);
  tape *made = NEW(owner, tape, 1);
  scheduler scheduler = {
      .pool = owner, .tape = made, .jobs = NEW(scratch, job, walk.order.count), .count = walk.order.count};
  job *jobs = scheduler.jobs;
  int *index_of = NEW(scratch, int, graph->nodes.count);
  for (int i = 0; i < scheduler.count; i++) {
    index_of[walk.order.items[i]] = i;
    jobs[i] = make_job(&scheduler, graph, layout, index_of, walk.order.items[i]);
  }
  for (int i = 0; i < count; i++) jobs[index_of[roots[i]]].uses++;
  for (int i = 0; i < scheduler.count; i++)
    if (jobs[i].kind == TAPE_ADD || jobs[i].kind == TAPE_SUB) fuse(jobs, &jobs[i]);
  pair_sines(jobs, scheduler.count);

  schedule(&scheduler, &made->fixed, false);
  made->first_changing = made->register_count;
  schedule(&scheduler, &made->changing, true);
  made->results = NEW(owner, int, count);
  made->result_count = count;
  made->data = graph->data.items;
  for (int i = 0; i < count; i++) made->results[i] = jobs[index_of[roots[i]]].target;
  pool_free(scratch);
  return made;
}
