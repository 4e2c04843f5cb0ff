/* A spanning tree of the bodies and joints, and the coordinates and rows that are left with it.
 *
 * The tree's joints give the coordinates. Each is one or two links of one freedom, or a ball. A body that no joint ties
 * to the ground hangs from it by three slides and a ball. A ball keeps the quaternion of its body, which then stands
 * for the turn relative to the parent, and the row that keeps it a unit. The other joints are cut, and keep their rows.
 */
#ifndef CDAE_MECH_SPANNING_H
#define CDAE_MECH_SPANNING_H

#include "mech/mechanism.h"

typedef enum { LINK_TURN, LINK_SLIDE, LINK_BALL } link_kind;

static inline int link_freedoms(link_kind kind) { return kind == LINK_BALL ? 3 : 1; }

/* Its vectors have the axes of the world as built, and its origin lies at its joint. */
typedef struct {
  link_kind kind;
  int parent;     /* an earlier link, or GROUND */
  int coordinate; /* among the tree's; a ball has four */
  triple offset;  /* of its origin from its parent's */
  triple axis;    /* a unit vector */
  node mass;      /* of the bodies that it carries; their first moment and inertia are about its origin */
  triple moment;
  matrix3 inertia;
} tree_link;

enum { FLOATING = -1, DROPPED = -1 };

typedef struct {
  int parent; /* a body, or GROUND */
  int joint;  /* to the parent, or FLOATING */
  int link;   /* that carries it, or GROUND */
  node mass;
  triple centre;   /* from the link's origin */
  matrix3 inertia; /* about the centre */
} tree_body;

typedef struct {
  LIST(tree_link) links;
  tree_body *bodies;
  int_list order;                      /* of the bodies, each after its parent */
  bool *is_cut;                        /* of each joint */
  int *coordinate_places, *row_places; /* of the mechanism's among the tree's, or DROPPED */
  int *balls_of_rows; /* of each of its rows: the first coordinate of the ball that it keeps a unit, or DROPPED */
  int n, m;           /* coordinates and rows */
  int balls;          /* and as many of the rows are theirs */
  long couplings;     /* pairs of a link and itself or an ancestor: about the entries of M */
  triple gravity;
  node *added_mass; /* the model's own M, if that is constant, diagonal and on no ball; else NULL. reduce.h fills it. */
} tree;

/* `geometry` takes the mechanism's expressions into the tree's graph. */
tree *tree_span(pool *pool, const mechanism *mechanism, importer *geometry);

/* Whether a body's quaternion is among the coordinates. */
static inline bool tree_has_ball(const tree *tree, const body *body) {
  return tree->coordinate_places[body->first + 3] != DROPPED;
}

#endif
