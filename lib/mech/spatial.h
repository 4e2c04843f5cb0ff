/* Vectors, matrices and quaternions in three dimensions, as expressions. */
#ifndef CDAE_MECH_SPATIAL_H
#define CDAE_MECH_SPATIAL_H

#include "expr/import.h"

typedef struct {
  node at[3];
} triple;

typedef struct {
  triple rows[3];
} matrix3;

typedef struct {
  node w;
  triple v;
} quaternion;

triple triple_of_variables(graph *graph, variable_kind kind, int first);
triple triple_import(importer *importer, triple a);
triple triple_add(graph *graph, triple a, triple b);
triple triple_sub(graph *graph, triple a, triple b);
triple triple_neg(graph *graph, triple a);
triple triple_scale(graph *graph, node factor, triple a);
triple triple_cross(graph *graph, triple a, triple b);
node triple_dot(graph *graph, triple a, triple b);
node triple_length(graph *graph, triple a);
triple triple_unit(graph *graph, triple a);

/* Two unit vectors that make a right-handed frame with the unit vector `axis`. */
void triple_complete(graph *graph, triple axis, triple across[2]);

matrix3 matrix3_identity(void);
matrix3 matrix3_transpose(matrix3 a);
matrix3 matrix3_product(graph *graph, matrix3 a, matrix3 b);
triple matrix3_apply(graph *graph, matrix3 a, triple x);
matrix3 matrix3_import(importer *importer, matrix3 a);
matrix3 matrix3_add(graph *graph, matrix3 a, matrix3 b);
matrix3 matrix3_symmetric_part(graph *graph, matrix3 a);
matrix3 matrix3_conjugate(graph *graph, matrix3 by, matrix3 symmetric); /* by symmetric by^T */
node matrix3_trace(graph *graph, matrix3 a);

/* The condition that the symmetric matrix a + shift * I has no negative eigenvalue. */
node matrix3_is_semidefinite(graph *graph, matrix3 a, node shift);

/* An inertia about a point, taken about another from which that lies at `lever`. `moment` is the first one, m c. */
matrix3 inertia_shift(graph *graph, matrix3 inertia, node mass, triple moment, triple lever);

static inline node quaternion_part(quaternion q, int i) { return i ? q.v.at[i - 1] : q.w; }
quaternion quaternion_of_variables(graph *graph, variable_kind kind, int first);
quaternion quaternion_product(graph *graph, quaternion a, quaternion b);
quaternion quaternion_between(graph *graph, quaternion a, quaternion b); /* a* b */
quaternion quaternion_beyond(graph *graph, quaternion a, quaternion b);  /* a b* */
matrix3 quaternion_matrix(graph *graph, quaternion q);

/* R = rotz(yaw) roty(pitch) rotx(roll) */
quaternion quaternion_from_rpy(graph *graph, triple rpy);
triple quaternion_rpy(graph *graph, quaternion q);

#endif
