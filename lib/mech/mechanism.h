/* A mechanical system as it was written: its unknowns, energies, forces and constraints, as expressions.
 * Entry i of each list belongs to variable i of its kind. */
#ifndef CDAE_MECH_MECHANISM_H
#define CDAE_MECH_MECHANISM_H

#include "base/place.h"
#include "mech/drawing.h"

typedef struct {
  const char *name; /* of one entry: "P[2][1]" */
  place place;
} label;

typedef struct {
  label label;
  node value; /* of earlier parameters */
} parameter;

typedef struct {
  node value; /* of parameters */
  bool held;  /* else a guess */
} start_value;

typedef struct {
  label label;
  start_value position, rate;
} coordinate;

/* A state, or one of the two entries of a motion. */
typedef struct {
  label label;
  node start, rate;
} state;

typedef struct {
  label label;
  node law;
  node low, high, period; /* NO_NODE where there is none */
} input;

typedef struct {
  label label;
  node value;
  bool nonholonomic;
} constraint;

typedef struct {
  label label;
  node value;
} output;

/* Virtual work: forces[i] * (the variation of targets[i]). */
typedef struct {
  node_list forces, targets;
} loads;

typedef struct {
  pool *pool;
  graph *graph;
  LIST(parameter) parameters;
  LIST(coordinate) coordinates;
  LIST(state) states, motions;
  LIST(input) inputs;
  LIST(constraint) constraints;
  LIST(output) outputs;
  node_list kinetic, potential, dissipation; /* terms */
  loads on_positions, on_velocities;
  drawing_list drawings;
  drawing_list sketch;           /* of the bodies and joints, for a model with no `draw` */
  drawing_list points;           /* traces of the named vectors that may be positions, for a model with neither */
  LIST(const char *) data_files; /* the paths that tables were read from */
  node stop;                     /* a condition */
  node duration;                 /* of parameters, or NO_NODE */
} mechanism;

#endif
