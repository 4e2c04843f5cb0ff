/* Vectors, symmetric matrices and quaternions in three dimensions, as numbers. */
#ifndef CDAE_BASE_VECTOR3_H
#define CDAE_BASE_VECTOR3_H

#include "base/wide.h"

typedef struct {
  double x, y, z;
} vector3;

typedef struct {
  vector3 x, y, z; /* the rows */
} rows3;

typedef struct {
  double xx, yy, zz, yz, xz, xy;
} symmetric3;

typedef struct {
  double w;
  vector3 v;
} versor;

ALWAYS_INLINE vector3 v3_add(vector3 a, vector3 b) { return (vector3){a.x + b.x, a.y + b.y, a.z + b.z}; }
ALWAYS_INLINE vector3 v3_sub(vector3 a, vector3 b) { return (vector3){a.x - b.x, a.y - b.y, a.z - b.z}; }
ALWAYS_INLINE vector3 v3_scale(double k, vector3 a) { return (vector3){k * a.x, k * a.y, k * a.z}; }
ALWAYS_INLINE double v3_dot(vector3 a, vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
ALWAYS_INLINE vector3 v3_cross(vector3 a, vector3 b) {
  return (vector3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

ALWAYS_INLINE vector3 rows3_apply(rows3 a, vector3 b) {
  return (vector3){v3_dot(a.x, b), v3_dot(a.y, b), v3_dot(a.z, b)};
}
ALWAYS_INLINE rows3 rows3_transpose(rows3 a) {
  return (rows3){{a.x.x, a.y.x, a.z.x}, {a.x.y, a.y.y, a.z.y}, {a.x.z, a.y.z, a.z.z}};
}

ALWAYS_INLINE rows3 symmetric3_rows(symmetric3 a) {
  return (rows3){{a.xx, a.xy, a.xz}, {a.xy, a.yy, a.yz}, {a.xz, a.yz, a.zz}};
}
ALWAYS_INLINE vector3 symmetric3_apply(symmetric3 a, vector3 b) { return rows3_apply(symmetric3_rows(a), b); }
ALWAYS_INLINE symmetric3 symmetric3_add(symmetric3 a, symmetric3 b) {
  return (symmetric3){a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.yz + b.yz, a.xz + b.xz, a.xy + b.xy};
}

/* R a R^T */
ALWAYS_INLINE symmetric3 symmetric3_turn(rows3 R, symmetric3 a) {
  vector3 x = symmetric3_apply(a, R.x), y = symmetric3_apply(a, R.y), z = symmetric3_apply(a, R.z);
  return (symmetric3){v3_dot(x, R.x), v3_dot(y, R.y), v3_dot(z, R.z), v3_dot(y, R.z), v3_dot(x, R.z), v3_dot(x, R.y)};
}

ALWAYS_INLINE versor versor_at(const double *q) { return (versor){q[0], {q[1], q[2], q[3]}}; }
ALWAYS_INLINE void versor_store(double *to, versor q) { to[0] = q.w, to[1] = q.v.x, to[2] = q.v.y, to[3] = q.v.z; }
ALWAYS_INLINE versor versor_conjugate(versor q) { return (versor){q.w, v3_scale(-1, q.v)}; }
ALWAYS_INLINE double versor_dot(versor a, versor b) { return a.w * b.w + v3_dot(a.v, b.v); }
ALWAYS_INLINE versor versor_product(versor a, versor b) {
  return (versor){a.w * b.w - v3_dot(a.v, b.v),
                  v3_add(v3_add(v3_scale(a.w, b.v), v3_scale(b.w, a.v)), v3_cross(a.v, b.v))};
}

ALWAYS_INLINE rows3 versor_matrix(versor q) {
  vector3 twice = v3_add(q.v, q.v), across = v3_scale(q.w, twice);
  double xx = twice.x * q.v.x, yy = twice.y * q.v.y, zz = twice.z * q.v.z;
  double yz = twice.y * q.v.z, xz = twice.x * q.v.z, xy = twice.x * q.v.y;
  return (rows3){{1 - (yy + zz), xy - across.z, xz + across.y},
                 {xy + across.z, 1 - (xx + zz), yz - across.x},
                 {xz - across.y, yz + across.x, 1 - (xx + yy)}};
}

/* The rate of q at the angular velocity omega, which is omega q/2; and omega from that rate. */
ALWAYS_INLINE versor versor_rate(vector3 omega, versor q) {
  return versor_product((versor){0, v3_scale(0.5, omega)}, q);
}
ALWAYS_INLINE vector3 versor_omega(versor rate, versor q) {
  return v3_scale(2, versor_product(rate, versor_conjugate(q)).v);
}

#endif
