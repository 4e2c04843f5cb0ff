/* The sections of a sheet in joint space. */
#include "study/sheet/sheet.h"

static void append_nonzero(pool *pool, entry_list *list, const node *values, int first_row, int rows, int columns) {
  for (int i = 0; i < rows * columns; i++)
    if (values[i] != NODE_ZERO) PUSH(pool, *list, (entry){first_row + i / columns, i % columns, values[i]});
}

/* Each point's rows follow those of the one before. */
static void add_points(sheet *sheet) {
  joint_space *space = sheet->joints;
  int count = space->points.count;
  entry_list rotations = {0};
  entry_list jacobians = {0};
  for (int k = 0; k < count; k++) {
    const node *found = joint_space_point(space, k);
    for (int i = 0; i < 3; i++) sheet_add(sheet, SECTION_POSITION, 3 * k + i, 0, found[i]);
    append_nonzero(sheet->pool, &rotations, found + POINT_ROTATION, 3 * k, 3, 3);
    append_nonzero(sheet->pool, &jacobians, found + POINT_JACOBIAN, JACOBIAN_ROWS * k, JACOBIAN_ROWS, space->nv);
  }
  sheet_add_matrix(sheet, SECTION_ROTATION, 3 * count, 3, &rotations);
  sheet_add_matrix(sheet, SECTION_J, JACOBIAN_ROWS * count, space->nv, &jacobians);
}

void sheet_add_joint_space(sheet *sheet) {
  joint_space *space = sheet->joints;
  int nv = space->nv;
  const node *mass = joint_space_mass(space);
  if (space->points.count) add_points(sheet);
  entry_list lower = {0};
  for (int i = 0; i < nv; i++) append_nonzero(sheet->pool, &lower, mass + (long)i * nv, i, 1, i + 1);
  sheet_add_matrix(sheet, SECTION_M, nv, nv, &lower);
  const node *bias = joint_space_bias(space);
  for (int i = 0; i < nv; i++) sheet_add(sheet, SECTION_BIAS, i, 0, bias[i]);
}
