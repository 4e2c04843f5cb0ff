/* What the parts of this room share while a model is read: values, symbols and the mechanism being filled. */
#ifndef CDAE_LANG_READER_H
#define CDAE_LANG_READER_H

#include "expr/derive.h"
#include "lang/read.h"
#include "lang/syntax.h"
#include "mech/bodies.h"

typedef enum {
  VALUE_ARRAY,
  VALUE_STRING,
  VALUE_GROUP /* has members, which are symbols named NAME[k] or NAME.member */
} value_kind;

typedef struct {
  value_kind kind;
  int rank, rows, columns; /* a scalar is 1 by 1, and a vector n by 1 */
  node scalar;
  node *items; /* row by row; NULL for a scalar */
  bool is_condition;
  int name;    /* of a string or a group */
  int keyword; /* as an argument, or NO_NAME */
  place place;
  const char *folder;          /* of a string: where a path in it starts */
  const struct symbol *member; /* the last `.member` that it was taken from, or NULL */
} value;

typedef struct symbol {
  statement_kind kind;
  place place;
  value value;
  int argument_count; /* -1 unless it is a function */
  expression body;
  int lowest, highest; /* of a family's indices */
  int body_index;      /* also a part's, among the reader's */
  int name, order;     /* the order counts declarations */
  bool is_argument;    /* of a use */
} symbol;

typedef struct {
  pool *pool;    /* lasts while the model is read */
  pool *scratch; /* lasts for one statement */
  scope *scope;
  mechanism *mechanism; /* the scope's */
  graph *graph;         /* the mechanism's */
  int_list local_names; /* forgotten when the present pass of a loop ends */
  int loop_depth;       /* within the present use */
  const statement *running;
  struct passage *passage; /* the innermost use or included file that is being read, or NULL */
  LIST(struct part) parts;
  LIST(struct known_file) known_files; /* which `include` does not read again */
  int declarations, uses;
  long included_bytes;
  long work;
  place place; /* of what is being done, for errors */
  tangent *in_time;
  rewriter *starts;
  adjoint *by_kind[VAR_KINDS];
  LIST(value) stack;
  LIST(struct frame) frames;
  LIST(struct table_file) table_files; /* that are open */
  statement_list assignments;          /* from `override`, from --set, or from the builder */
  named_curve_list curves;
  node_map derived_values;  /* from each derived value's node to its index in the mechanism */
  names prime_keys;         /* numbers the suspect primes by their places */
  LIST(place) still_primes; /* of each: its place, until it has met something that moves */
  LIST(struct joint_diff) joint_diffs;
  bool in_when, takes_noise; /* of the statement that is being run */
  LIST(struct mimic) mimics;
  LIST(struct idle_joint) idle_joints;
  triple gravity;
  place gravity_place; /* of the last `gravity` statement, if there is one */
  bool posed;          /* whether a start may have moved the bodies from the pose as built */
  bool reads_goal;     /* of an optimisation, where `integral` may appear */
} reader;

/* read.c */
reader reader_start(scope *scope); /* the caller frees its pool */

/* symbol.c */
_Noreturn void reader_refuse(const reader *reader, place place, const char *format, ...) PRINTF_LIKE(3, 4);
void reader_spend(reader *reader, long work);
const char *name_text(const reader *reader, int name);
int name_of(reader *reader, const char *text);
int name_with_index(reader *reader, int name, int index);
symbol *symbol_find(const reader *reader, int name); /* by its whole name; see also symbol_seen */
void refuse_reserved(const reader *reader, int name, place place);
symbol *symbol_declare(reader *reader, int name, statement_kind kind, place place, value value);
int symbol_member_name(reader *reader, const statement *statement); /* NAME or NAME[k], declaring its family */
_Noreturn void refuse_unknown_name(reader *reader, int name, place place, bool as_function);

/* value.c: shapes and arithmetic. New values lie in the scratch pool. */
static inline int value_count(value v) { return v.rows * v.columns; }
static inline node value_at(value v, int i) { return v.items ? v.items[i] : v.scalar; } /* a scalar gives any i */
static inline node value_entry(value v, int row, int column) { return value_at(v, row * v.columns + column); }
void value_set(value *v, int i, node n);
value value_scalar(const reader *reader, node n);
value value_group(const reader *reader, int name);
value value_new(reader *reader, int rank, long rows, long columns);
value value_like(reader *reader, value shape);
value value_vector(reader *reader, const node *items, int count);
const char *value_shape(const reader *reader, value v); /* "a vector of 3" */
value as_array(reader *reader, value v);                /* a family with members 1 to n is a vector */
node as_scalar(reader *reader, value v, const char *what);
int as_whole(reader *reader, value v, const char *what);
value as_condition(reader *reader, value v);
value as_shape(reader *reader, value v, value shape, const char *what); /* a scalar fills the shape */
value value_common_shape(reader *reader, const value *values, int count, const char *what);
value value_list(reader *reader, const value *items, int count);
value value_slice(reader *reader, value whole, int first, int last, bool one);
value value_product(reader *reader, value a, value b);
value value_operate(reader *reader, action action, value a, value b);
value value_rate(reader *reader, value v);

/* Refuses a value that holds a variable of a kind in `mask`. `where` ends the sentence "... may not appear ". */
void forbid(reader *reader, value v, unsigned mask, const char *where);
enum { ON_SIGNALS = ON(VAR_INPUT) | ON(VAR_STATE) | ON(VAR_STATE_RATE) };

/* The predefined functions. `variant` tells apart those that share an implementation. */
typedef struct builtin {
  const char *name;
  int fewest, most; /* arguments */
  value (*call)(reader *reader, const struct builtin *self, const value *arguments, int count);
  int variant;
  bool takes_any; /* else its arguments are arrays, without keywords */
} builtin;

/* Each list ends with a NULL name. */
extern const builtin scalar_builtins[], matrix_builtins[], table_builtins[], body_builtins[], event_builtins[],
    goal_builtins[];

/* evaluate.c */
const builtin *builtin_find(const char *name);
void builtin_suggest(suggestion *suggestion);
value evaluate(reader *reader, expression expression);
value evaluate_array(reader *reader, expression expression);
value *evaluate_arguments(reader *reader, expression call); /* of its outermost call, which is not made */
expression bind_function(reader *reader, const statement *statement);

/* declare.c and physics.c run one statement each. */
void declare(reader *reader, const statement *statement);
void state_physics(reader *reader, const statement *statement);
label entry_label(reader *reader, int name, value shape, int index, place place);
void set_start(reader *reader, value target, value start, bool is_guess);
void set_law(reader *reader, value target, value law);

/* arguments.c */
typedef struct {
  const char *name;                               /* for messages */
  const char *const *arguments, *const *optional; /* each ends with NULL */
} signature;
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The arguments of the statement's call, in the signature's order; NULL where one is left out. */
const value **match_arguments(reader *reader, const statement *statement, const signature *signature);

/* files.c */
const char *string_path(reader *reader, value string);                     /* after its folder; in the scratch pool */
const char *locate_file(reader *reader, const char *written, place place); /* among the given ones, or on the disk */
const char *read_file(const reader *reader, pool *pool, const char *path, long limit, place place);
source read_source(reader *reader, const char *path, place place); /* which lasts as long as the mechanism */

/* Adds constraint rows under the statement's name, or else under `system.STEM` and the next number, and declares that
 * name for their multipliers. Returns it. */
int add_rows(reader *reader, const statement *statement, value rows, const char *stem, int *unnamed);

/* contacts.c */
void add_contact(mechanism *mechanism, contact made); /* after its rows */
void add_constraint(reader *reader, const statement *statement);
void add_friction(reader *reader, const statement *statement);

/* events.c */
void open_when(reader *reader, const statement *statement);
void add_reset(reader *reader, const statement *statement);
void check_place(reader *reader, const statement *statement); /* that it may stand inside a `when`, or outside */
void refuse_noise(reader *reader, value v);
/* Refuses what changes between events, and notes that the discrete values in v shape the model. */
void forbid_changing(reader *reader, value v, const char *where);

/* bodies.c */
void declare_body(reader *reader, const statement *statement);
void declare_joint(reader *reader, const statement *statement);
void set_gravity(reader *reader, value given);
value ground_value(reader *reader);
label part_label(reader *reader, int name, place place); /* of a body or a joint */
int declare_member(reader *reader, int owner, const char *member, statement_kind kind, place place, value v);
int declare_planned_body(reader *reader, int name, const body_plan *plan);
int declare_planned_joint(reader *reader, int name, const joint_plan *plan); /* its members, and not its name */
triple as_fixed_triple(reader *reader, value v, const char *what);
matrix3 read_axes(reader *reader, value given, const label *owner);
value value_of_matrix3(reader *reader, matrix3 a);
node inertia_is_of_a_solid(graph *graph, matrix3 inertia);
node inertia_is_not_negative(graph *graph, matrix3 inertia);

/* robot/ */
void use_robot(reader *reader, statement_list *running, int at); /* use NAME = urdf(...) */
void declare_whole_robot(reader *reader, const source *source);  /* a URDF text as the model */
void weigh_idle_joints(reader *reader);                          /* after the statements */
void start_mimics(reader *reader);                               /* after the assignments too */

/* diff.c */
value value_diff(reader *reader, value f, value by);

/* joint_diff.c. The derivative of each entry of f, or NULL where the plain partial one serves. `named` tells the
 * coordinates that the same `diff` names. */
node *diff_along_joint(reader *reader, pool *pool, value f, node by, const bool *named, place place);
void check_joint_diffs(reader *reader); /* once all is read */

/* draw.c */
void add_drawing(reader *reader, const statement *statement);
void note_points(reader *reader, value v);

/* primes.c */
void note_prime(reader *reader, const instruction *prime, value operand);
void refuse_still_primes(const reader *reader);

/* assign.c */
const statement *assignment_to_constant(reader *reader, int name);
void apply_assignment(reader *reader, const statement *assignment);

#endif
