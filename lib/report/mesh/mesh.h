/* The meshes that a robot's file names: found, read, and made small enough for a page. */
#ifndef CDAE_REPORT_MESH_H
#define CDAE_REPORT_MESH_H

#include "base/pool.h"
#include <stdint.h>

typedef struct {
  float corners[3][3];
  int colour; /* 0xRRGGBB, or -1 */
} triangle;
typedef LIST(triangle) triangle_list;

enum { MESH_MOST_TRIANGLES = UINT16_MAX / 3 };

typedef struct {
  double centre[3], sides[3]; /* of the box round it */
  LIST(int16_t) positions;    /* three for each vertex, from -INT16_MAX to INT16_MAX across that box */
  LIST(uint8_t) colours;      /* likewise three, or none at all */
  LIST(uint16_t) corners;     /* three vertices for each triangle */
} mesh;

/* The regular file that a path or a `package://` address means, or NULL. `folder` is that of the robot's file. */
const char *mesh_find(pool *pool, const char *folder, const char *written);

/* Adds the file's triangles, which are all finite. Returns NULL, or why it cannot. */
const char *mesh_read(pool *pool, const char *path, triangle_list *out);

mesh mesh_simplify(pool *pool, const triangle_list *triangles, int most_triangles);

#endif
