/* The shared expression graph. Equal expressions are one node, and a node's operands come before it. */
#ifndef CDAE_EXPR_GRAPH_H
#define CDAE_EXPR_GRAPH_H

#include "base/pool.h"
#include "expr/op.h"

typedef int node;
typedef int_list node_list;
enum { NO_NODE = -1, NODE_ZERO = 0, NODE_ONE = 1 };

/* Kinds of variable, in the order in which they lie in memory. */
typedef enum {
  VAR_TIME,
  VAR_COORDINATE,
  VAR_RATE,
  VAR_STATE,
  VAR_MOTION, /* 2k is the value of motion k, and 2k + 1 its rate */
  VAR_ACCELERATION,
  VAR_STATE_RATE,
  VAR_MOTION_ACCELERATION, /* indexed as the rate that it changes */
  VAR_MULTIPLIER,
  VAR_FOUND, /* a result that each formulation finds in its own way, such as a joint's reaction */
  VAR_INPUT,
  VAR_PARAMETER,
  VAR_SETTING,   /* a number of the solver's that changes as rarely as a parameter */
  VAR_MODE,      /* the frozen value of a switch */
  VAR_HELD,      /* constant between restarts, unless a callback gives it */
  VAR_DISCRETE,  /* constant between events */
  VAR_DRAW,      /* the next number of a use of noise() */
  VAR_WORK,      /* whatever else one kernel needs */
  VAR_UNDEFINED, /* a derivative that the model does not give; its index is the kind that was differentiated */
  VAR_KINDS
} variable_kind;

/* Masks for graph_depends. ON_FIXED is constant during a run, and ON_MOVING is the time and the state. */
#define ON(kind) (1U << (kind))
enum { ON_SWITCH = ON(VAR_KINDS), ON_ANYTHING = 2 * ON_SWITCH - 1, ON_FIXED = ON(VAR_PARAMETER) | ON(VAR_SETTING) };
enum { ON_MOVING = ON(VAR_TIME) | ON(VAR_COORDINATE) | ON(VAR_RATE) | ON(VAR_STATE) | ON(VAR_MOTION) };
enum { ON_RESULTS = ON(VAR_ACCELERATION) | ON(VAR_MULTIPLIER) | ON(VAR_FOUND), ON_VARYING = ON_MOVING | ON_RESULTS };
enum { ON_CHANGING = (ON_SWITCH - 1) & ~ON_FIXED };
enum { ON_HELD = ON(VAR_HELD) | ON(VAR_DISCRETE) | ON(VAR_DRAW) }; /* these change only at a restart */

typedef struct {
  node a, b; /* operands (b = a if there is one); a variable's kind and index; the bits of a constant */
  unsigned op : 8, depends : 24;
} node_record;

typedef struct {
  node first_user, next_user; /* 0 ends a list */
} node_links;

typedef struct {
  pool *pool;
  LIST(node_record) nodes;
  /* These find an existing node, so that none is made twice. Each node starts a short list of the nodes that have it as
   * their later operand; those were mostly made soon after it, so the search stays in the processor's cache. Variables
   * are listed by their index. Constants, and the users that do not fit in a list, are in a hash table. */
  LIST(node_links) links;
  int_list table;                 /* a node plus 1, or 0 */
  int tabled;                     /* nodes in the table */
  node_list variables[VAR_KINDS]; /* 0 where there is none yet */
  double_list data;               /* of the tables */
  long visits;                    /* nodes that walks have visited, against LIMIT_GRAPH_VISITS */
  int_list marks, stack;          /* for walks */
  int epoch;
} graph;

graph *graph_new(pool *pool);

/* A copy that may grow, of all nodes or of the first `count`. Nodes keep their numbers, and `data` is shared. */
graph *graph_copy(pool *pool, const graph *original);
graph *graph_copy_first(pool *pool, const graph *original, int count);

node graph_constant(graph *graph, double value);
node graph_variable(graph *graph, variable_kind kind, int index);
node graph_intern(graph *graph, op op, node a, node b); /* as given; build.h simplifies */

static inline node_record graph_at(const graph *graph, node n) { return graph->nodes.items[n]; }
static inline op graph_op(const graph *graph, node n) { return (op)graph->nodes.items[n].op; }
static inline bool graph_depends(const graph *graph, node n, unsigned mask) {
  return (graph->nodes.items[n].depends & mask) != 0;
}
static inline bool graph_is_constant(const graph *graph, node n) { return graph_op(graph, n) == OP_CONSTANT; }
static inline node graph_without_sign(const graph *graph, node n) {
  return graph_op(graph, n) == OP_NEG ? graph_at(graph, n).a : n;
}
static inline bool graph_is_variable(const graph *graph, node n, variable_kind kind) {
  return graph_op(graph, n) == OP_VARIABLE && graph_at(graph, n).a == (int)kind;
}
static inline double graph_value(const graph *graph, node constant) {
  double value = 0;
  memcpy(&value, &graph->nodes.items[constant], sizeof value);
  return value;
}

/* Where each kind of variable starts in one array of numbers; the last entry is the array's length. */
typedef struct {
  int start[VAR_KINDS + 1];
} layout;

static inline int layout_count(const layout *layout, variable_kind kind) {
  return layout->start[kind + 1] - layout->start[kind];
}

/* Whether n is a comparison, or 1 minus one. */
static inline bool graph_is_condition(const graph *graph, node n) {
  node_record record = graph_at(graph, n);
  return graph_op(graph, record.op == OP_SUB && record.a == NODE_ONE ? record.b : n) == OP_POSITIVE;
}

#endif
