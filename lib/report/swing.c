#include "report/swing.h"

#include <math.h>

/* Of the picture's size: the largest move, and the least that is easily seen. */
static const double usual_move = 0.12, least_move = 0.03;
static const double largest_turn = 0.35; /* in radians: the first order then stretches a rigid part by 6% */
static const double unseen_move = 1e-7;  /* a smaller share of the picture is rounding, and must not be enlarged */
static const double usual_gain = 0.2;    /* where nothing that is drawn moves */

typedef struct {
  double low[3], high[3];
  double move, rod_turn, solid_turn; /* the largest */
} survey;

static double length_at(const double *values, const node *three) {
  return hypot(hypot(values[three[0]], values[three[1]]), values[three[2]]);
}

static void add_point(survey *survey, const double *rest, const node *point, double radius) {
  for (int i = 0; i < 3; i++) {
    survey->low[i] = fmin(survey->low[i], rest[point[i]] - radius);
    survey->high[i] = fmax(survey->high[i], rest[point[i]] + radius);
  }
}

static void add_shape(survey *survey, const drawing *each, const double *rest, const double *amplitudes) {
  const node *first = each->numbers, *second = first + DRAWING_SECOND;
  bool has_ends = each->shape == SHAPE_LINE || each->shape == SHAPE_SPRING;
  bool has_sides = each->shape == SHAPE_BOX || each->shape == SHAPE_CYLINDER;
  add_point(survey, rest, first,
            each->shape == SHAPE_BALL ? fabs(rest[*second])
            : has_sides               ? length_at(rest, second) / 2
                                      : 0);
  if (has_ends) add_point(survey, rest, second, 0);
  survey->move = fmax(survey->move, fmax(length_at(amplitudes, first), length_at(amplitudes, second)));
  for (int row = 0; row < 3 && (has_sides || each->shape == SHAPE_MESH); row++)
    survey->solid_turn = fmax(survey->solid_turn, length_at(amplitudes, first + DRAWING_ROTATION + 3L * row));
  double length = 0, change = 0;
  for (int i = 0; i < 3 && each->shape == SHAPE_LINE; i++) {
    length = hypot(length, rest[second[i]] - rest[first[i]]);
    change = hypot(change, amplitudes[second[i]] - amplitudes[first[i]]);
  }
  if (length > 0) survey->rod_turn = fmax(survey->rod_turn, change / length);
}

/* Short rods, as in a high mode of a chain, may turn further than solids, since the motion would else be lost. */
double swing_gain(drawing_list shapes, const double *rest, const double *real, const double *imaginary) {
  survey all = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0, 0, 0};
  for (const drawing *each = shapes.items; each < END_OF(shapes); each++) {
    add_shape(&all, each, rest, real);
    add_shape(&all, each, rest, imaginary);
  }
  double size = hypot(hypot(all.high[0] - all.low[0], all.high[1] - all.low[1]), all.high[2] - all.low[2]);
  double gain = all.solid_turn > unseen_move ? largest_turn / all.solid_turn : INFINITY;
  if (size > 0 && all.move > unseen_move * size) {
    double move = all.rod_turn > 0 ? largest_turn * all.move / all.rod_turn : INFINITY;
    gain = fmin(gain, fmax(fmin(move, usual_move * size), least_move * size) / all.move);
  }
  return isfinite(gain) ? gain : usual_gain;
}
