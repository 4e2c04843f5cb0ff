#include "solve/saddle.h"

pattern saddle_pattern(pool *pool, const plant *plant, const entry_list *lower, const entry_list *jacobian) {
  pattern made = {0};
  for (int i = 0; i < plant->n + plant->m; i++) PUSH(pool, made, (position){i, i});
  for (int k = 0; lower && k < lower->count; k++)
    PUSH(pool, made, (position){lower->items[k].row, lower->items[k].column});
  for (int k = 0; jacobian && k < jacobian->count; k++)
    PUSH(pool, made, (position){plant->n + jacobian->items[k].row, jacobian->items[k].column});
  return made;
}

saddle *saddle_new(pool *pool, const plant *plant, const entry_list *lower) {
  int size = plant->n + plant->m;
  pattern whole = saddle_pattern(pool, plant, lower, &plant->model->live.jacobian);
  for (int k = size, count = whole.count; k < count; k++)
    PUSH(pool, whole, (position){whole.items[k].column, whole.items[k].row});
  saddle *made = NEW(pool, saddle, 1);
  *made = (saddle){plant,
                   lower,
                   lu_new(pool, size, &whole, false),
                   NEW(pool, double, whole.count),
                   NEW(pool, double, size),
                   NEW(pool, double, size),
                   NEW(pool, double, size)};
  return made;
}

static double scaled(double value, double factor) { return factor == 0 ? 0 : value * factor; }

bool saddle_factor(saddle *saddle, const double *lower_values) {
  const plant *plant = saddle->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  const double *factors = saddle->factors;
  int lower_count = saddle->lower ? saddle->lower->count : 0;
  double *below = saddle->values + plant->n + plant->m;
  double *above = below + lower_count + jacobian->count;
  COPY(saddle->values, saddle->diagonal, plant->n + plant->m);
  for (int k = 0; k < lower_count; k++) {
    entry each = saddle->lower->items[k];
    *below = scaled(lower_values[k], factors[each.row] * factors[each.column]);
    *above++ = each.row == each.column ? 0 : *below;
    below++;
  }
  for (int k = 0; k < jacobian->count; k++)
    *above++ = *below++ =
        scaled(plant->jacobian[k], factors[plant->n + jacobian->items[k].row] * factors[jacobian->items[k].column]);
  return lu_factor(saddle->lu, saddle->values);
}

void saddle_solve(saddle *saddle) {
  int size = saddle->plant->n + saddle->plant->m;
  for (int i = 0; i < size; i++) saddle->x[i] = scaled(saddle->x[i], saddle->factors[i]);
  lu_solve(saddle->lu, saddle->x);
  for (int i = 0; i < size; i++) saddle->x[i] *= saddle->factors[i];
}
