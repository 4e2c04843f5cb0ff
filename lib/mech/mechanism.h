/* A mechanical system as it was written: its unknowns, energies, forces and constraints, as expressions.
 * Entry i of each list belongs to variable i of its kind. */
#ifndef CDAE_MECH_MECHANISM_H
#define CDAE_MECH_MECHANISM_H

#include "base/place.h"
#include "mech/drawing.h"
#include "mech/spatial.h"

typedef struct {
  const char *name; /* of one entry: "P[2][1]" */
  place place;
} label;

typedef struct {
  label label;
  node value; /* an expression of earlier parameters */
} parameter;

typedef struct {
  node value; /* of parameters */
  bool held;  /* else a guess */
  bool given; /* by a statement */
} start_value;

/* What a coordinate belongs to: the model itself, a body or a joint. */
typedef enum { ROLE_PLAIN, ROLE_CENTRE, ROLE_ATTITUDE, ROLE_ANGLE, ROLE_SLIDE } role;

typedef struct {
  label label;
  start_value position, rate;
  role role;
  node as_built;         /* its value in the pose as built, if it is a body's or a joint's */
  node size;             /* its typical size, an expression of parameters; 0 if that is not known */
  int body;              /* the index of its body, if it has a body_name */
  const char *body_name; /* NULL unless it is part of a body's centre or quaternion */
  bool is_balanced;      /* it has no mass, and the forces on it determine it; see balance.h */
} coordinate;

/* A state, or one of the two entries of a motion. */
typedef struct {
  label label;
  node start, rate;
  bool has_formula; /* a study has solved for this state, so whatever reads it gets that */
  node formula;
} state_variable;

typedef struct {
  label label;
  node law;
  node low, high, period; /* NO_NODE where there is none */
} input;

typedef enum {
  ROW_HOLONOMIC,   /* C(q, t) = 0 */
  ROW_NONHOLONOMIC /* C(q, q', t) = 0, linear in q' */
} row_kind;

typedef struct {
  label label;
  node value;
  row_kind kind;
  bool inner;                                         /* it belongs to a body or a joint, and has that one's label */
  bool hidden;                                        /* its multiplier has no slot */
  bool is_norm;                                       /* it keeps a quaternion a unit */
  enum { ROW_ALWAYS, ROW_WHILE, ROW_BY_FORCE } holds; /* the last two are those of a contact */
  bool is_balance;                                    /* of the forces on a coordinate with no mass */
} constraint;

/* Rows that are enforced only at times. A contact is *closed* while its rows are, and else *open*. */
typedef enum {
  CONTACT_WHILE,     /* an equation, closed while its condition holds */
  CONTACT_ONE_SIDED, /* side * C >= 0 and side * z >= 0, and one of the two is 0 */
  CONTACT_FRICTION   /* closed is stuck; its rows are the rate of slip, and their multipliers are the force */
} contact_kind;

typedef struct {
  label label;
  contact_kind kind;
  int row, rows; /* only friction has more than one */
  int side;      /* -1 for `<=`; else 1 */
  node condition, bounce, limit, static_limit;
} contact;

#define SAME_LIMIT_SHARE 1e-12 /* a static limit that is so little below the sliding one differs by rounding */

typedef struct {
  label label;
  node start;         /* of parameters and earlier discrete values */
  bool is_structural; /* it stands in a body, a joint or a period */
} discrete_value;

/* One entry of a `set`. */
typedef struct {
  variable_kind kind; /* VAR_KINDS for a derived value */
  int index;
  node value;
  place place;
} reset;

typedef struct {
  label label;
  node condition, period; /* a clock has the condition 0, and any other the period 0 */
  int first, count;       /* of its resets */
} when_block;

typedef struct {
  label label;
  node value;
} output;

enum { GROUND = -1, BODY_COORDINATES = 7, BODY_DERIVED_VALUES = 6 };

typedef struct {
  label label;
  int first, row; /* its first coordinate (the centre, then the quaternion), and the row that keeps |q| = 1 */
  node mass;
  matrix3 inertia, axes; /* the inertia is in the frame of the axes */
  node extent;           /* the largest of its radius of gyration and the distances to its joints */
  triple centre;         /* as built */
  triple position, omega, alpha, rpy;
  quaternion attitude;
  matrix3 rotation;
  bool is_base; /* of a robot that floats: it stays where it is built, as a body that has a start does */
} body;

/* An expression of the coordinates or the rates that can be given a start too. Each body has six: the three
 * angles of its .rpy, and then its .omega. */
typedef struct {
  label label;
  node value;
  start_value start;
} derived_value;

typedef enum {
  JOINT_REVOLUTE,
  JOINT_PRISMATIC,
  JOINT_CYLINDRICAL,
  JOINT_SPHERICAL,
  JOINT_UNIVERSAL,
  JOINT_PLANAR,
  JOINT_FIXED
} joint_kind;

typedef struct {
  label label;
  joint_kind kind;
  int a, b;            /* bodies, or GROUND */
  int first, freedoms; /* its angles and slides, among the coordinates */
  int row, rows;
  triple at, axes[3]; /* as built; an axis for each freedom */
  triple force, torque;
} joint;

/* What a variable of the kind VAR_FOUND stands for, in the text. */
typedef struct {
  enum { FOUND_IS_FORCE, FOUND_IS_TORQUE, FOUND_IS_ALPHA } kind;
  int owner, entry; /* a joint or a body, and 0 to 2 */
  node value;       /* once the bodies are written out */
} found_value;

typedef struct {
  node condition; /* of parameters */
  place place;
  const char *message; /* the error if it does not hold */
} requirement;

/* Virtual work: forces[i] * (the variation of targets[i]). */
typedef struct {
  node_list forces, targets;
} loads;

/* A fitted column of measured data, and where it lies in the graph's data. On piece s = SEGMENT(x, knots), it is the
 * sum over j < term_count of data[terms + j * pieces + s] (x - data[origins + s])^j. */
typedef struct {
  const char *function, *file, *column; /* as typed */
  const char *against;                  /* as typed; NULL for the first column */
  const char *path;                     /* the file, after the folder of the text that names it */
  int knots, origins, terms, pieces, term_count;
  double period; /* from the first x to the last */
  int points;    /* of a table that is no column of a file, and so is printed as its x and y; else 0 */
  const double *x, *y;
} measured_column;

typedef struct {
  pool *pool;
  graph *graph;
  LIST(parameter) parameters;
  LIST(coordinate) coordinates;
  LIST(state_variable) states, motions;
  LIST(input) inputs;
  LIST(constraint) constraints;
  LIST(contact) contacts;
  LIST(discrete_value) discretes;
  LIST(when_block) whens;
  LIST(reset) resets;
  LIST(label) draws; /* the uses of noise() */
  LIST(output) outputs;
  LIST(output) readouts; /* can be asked for as outputs can, but are not among the usual columns */
  LIST(body) bodies;
  LIST(derived_value) derived_values;
  LIST(joint) joints;
  LIST(found_value) found;
  triple gravity;
  bool has_discrete_geometry; /* a discrete value places a body or a joint */
  bool is_written_out;        /* the bodies and joints are among the energies and constraints; see bodies.h */
  LIST(requirement) requirements;
  node_list kinetic, potential, dissipation; /* terms */
  loads on_positions, on_velocities;
  drawing_list drawings;
  drawing_list visuals;          /* of robots, shown beside any others */
  drawing_list sketch;           /* of the bodies and joints, for a model with no `draw` */
  drawing_list points;           /* traces of the vectors that may be positions, for a model with no bodies either */
  LIST(const char *) data_files; /* the paths that tables were read from */
  LIST(measured_column) measured;
  node_list constant_reads;    /* SEGMENT nodes for the tables that are read at a constant, which folding removes */
  LIST(const char *) warnings; /* from reading the model; every run begins with them */
  node stop;                   /* a condition */
  node duration;               /* of parameters */
} mechanism;

/* Each gives the mechanism its own copy of some lists, and replaces their expressions. The signals are the parameters,
 * states, motions, inputs, events, contacts and `stop`. The views are the outputs and drawings. */
typedef node (*node_mapper)(void *context, node n);
void mechanism_map_signals(mechanism *mechanism, node_mapper map, void *context);
void mechanism_map_views(mechanism *mechanism, node_mapper map, void *context);

#endif
