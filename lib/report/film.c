#include "report/film.h"

#include "base/text.h"
#include "report/arrows.h"
#include "report/mesh/page_meshes.h"
#include "report/scenery.h"
#include "report/swing.h"
#include "solve/sim.h"

enum { MOST_FRAMES = 8192, FEWEST_FRAMES = 40, MOST_NUMBERS = 500000, MOST_GAUGES = 12 };

struct film {
  pool *pool;
  cdae_sim *sim;
  drawing_list shapes; /* their numbers are indices of channels */
  node_list channels;  /* the distinct expressions; the coordinates and states where there is no shape */
  arrows *arrows;      /* their numbers follow the channels */
  int width;           /* of a frame */
  workspace *ws;
  kernel *kernel;
  double_list frames;
  double_list times;
  const char *clock; /* what the times are, or NULL for t */
  int most_frames;
  long taken, stride;
  bool last_is_extra; /* the last frame is off the even spacing, and the next one replaces it */
};

/* A model with no shape is shown by gauges: its coordinates, and then its states. Returns the index in y. */
static int gauged(const cdae_model *model, int gauge) { return gauge < model->n ? gauge : gauge + model->n; }

static void choose_channels(film *film) {
  graph *graph = film->ws->graph;
  int *channel_of = NEW(film->pool, int, graph->nodes.count); /* plus 1 */
  for (int i = 0; i < film->shapes.count; i++) {
    node *numbers = film->shapes.items[i].numbers;
    for (int k = 0; k < DRAWING_NUMBERS; k++) {
      if (!channel_of[numbers[k]]) {
        PUSH(film->pool, film->channels, numbers[k]);
        channel_of[numbers[k]] = film->channels.count;
      }
      numbers[k] = channel_of[numbers[k]] - 1;
    }
  }
  const cdae_model *model = sim_model(film->sim);
  for (int i = 0; !film->shapes.count && i < model->n + model->mechanism->states.count; i++)
    PUSH(film->pool, film->channels, model_variable(model, graph, gauged(model, i)));
}

/* Plain coordinates are drawn by guesses that read the constraints as they were written. */
static void choose_formulation(cdae_sim *sim, void *unused) {
  (void)unused;
  const mechanism *mechanism = sim_model(sim)->source->mechanism;
  bool has_plain = false;
  for (int i = 0; i < mechanism->coordinates.count; i++)
    has_plain |= mechanism->coordinates.items[i].role == ROLE_PLAIN;
  if (has_plain && mechanism->drawings.count == 0) sim_use_absolute(sim);
  sim_evaluate(sim);
}

film *film_new(pool *pool, cdae_sim *sim) {
  if (sim_call(sim, choose_formulation, NULL)) fail_with(pool_trap(pool), sim_error(sim));
  film *made = NEW(pool, film, 1);
  *made = (film){.pool = pool, .sim = sim, .ws = workspace_new(pool, sim_model(sim)), .stride = 1};
  made->shapes = scenery_of(pool, sim_model(sim), made->ws->graph);
  made->arrows = arrows_new(pool, made->ws, made->shapes);
  choose_channels(made);
  made->width = made->channels.count + ARROW_NUMBERS * made->arrows->contacts.count;
  made->kernel = workspace_kernel(made->ws, pool, made->channels.items, made->channels.count, false);
  int fit = MOST_NUMBERS / (made->width + 2) / 2 * 2;
  made->most_frames = fit > MOST_FRAMES ? MOST_FRAMES : fit < FEWEST_FRAMES ? FEWEST_FRAMES : fit;
  /* Allocates everything now, since film_take runs inside a callback and must not fail. */
  RESERVE(pool, made->frames, (long)made->most_frames * made->width + 1);
  RESERVE(pool, made->times, made->most_frames);
  return made;
}

static void keep_every_other(film *film) {
  int width = film->width;
  film->times.count /= 2;
  film->stride *= 2;
  for (int i = 0; i < film->times.count; i++) {
    film->times.items[i] = film->times.items[2 * i];
    COPY(film->frames.items + i * width, film->frames.items + 2 * i * width, width);
  }
}

static double *add_frame(film *film, double t) {
  film->times.count -= film->last_is_extra;
  if (film->times.count == film->most_frames) keep_every_other(film);
  film->last_is_extra = film->taken++ % film->stride != 0;
  double *frame = film->frames.items + film->times.count * film->width;
  kernel_run(film->kernel, film->ws->x, frame);
  arrows_read(film->arrows, frame + film->channels.count);
  film->times.items[film->times.count++] = t;
  return frame;
}

void film_take(film *film, double t) {
  sim_share(film->sim, film->ws);
  add_frame(film, t);
}

static void load(film *film, const double *variables) {
  COPY(film->ws->x, variables, film->ws->model->layout.start[VAR_WORK]);
  workspace_settings_changed(film->ws);
  workspace_classify(film->ws, false);
}

void film_take_at(film *film, double t, const double *variables) {
  load(film, variables);
  add_frame(film, t);
}

/* The derivative of the channels along a change of the state, by a central difference. */
static double *slopes_along(film *film, const double *change) {
  static const double step = 1e-5; /* the cube root of rounding */
  int size = film->ws->model->size, count = film->channels.count;
  double *state = film->ws->x + 1, *rest = CLONE(film->pool, double, state, size);
  double *values = NEW(film->pool, double, 2L * count);
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < size; i++) state[i] = rest[i] + (side ? -step : step) * change[i];
    kernel_run(film->kernel, film->ws->x, values + side * count);
  }
  COPY(state, rest, size);
  for (int i = 0; i < count; i++) values[i] = (values[i] - values[count + i]) / (2 * step);
  return values;
}

void film_swing(film *film, const double *variables, const double *real, const double *imaginary, double period) {
  enum { FRAMES = 36 };
  int count = film->channels.count;
  load(film, variables);
  const double *re = slopes_along(film, real), *im = slopes_along(film, imaginary);
  double *rest = NEW(film->pool, double, count);
  kernel_run(film->kernel, film->ws->x, rest);
  double gain = swing_gain(film->shapes, rest, re, im);
  for (int k = 0; k <= FRAMES; k++) {
    double *frame = add_frame(film, period * k / FRAMES), phase = 2 * M_PI * k / FRAMES;
    for (int i = 0; i < count; i++) frame[i] += gain * (re[i] * cos(phase) - im[i] * sin(phase));
  }
}

void film_name_clock(film *film, const char *name) { film->clock = name; }

/* The places in a frame that the page gets. Of too many gauges, it gets those that move the most. */
static int_list shown_places(const film *film) {
  int count = film->channels.count, spare = film->shapes.count || count < MOST_GAUGES ? 0 : count - MOST_GAUGES;
  double *moves = NEW(film->pool, double, count);
  for (int i = 0; i < count && spare; i++) {
    double low = NAN, high = NAN;
    for (int k = 0; k < film->times.count; k++) {
      low = fmin(low, film->frames.items[k * film->width + i]);
      high = fmax(high, film->frames.items[k * film->width + i]);
    }
    moves[i] = fmax(high - low, 0);
  }
  for (int gauge = 0; gauge < MOST_GAUGES && spare; gauge++) {
    int most = 0;
    for (int i = 1; i < count; i++)
      if (moves[i] > moves[most]) most = i;
    moves[most] = -1; /* chosen */
  }
  int_list places = {0};
  for (int i = 0; i < film->width; i++)
    if (!spare || i >= count || moves[i] < 0) PUSH(film->pool, places, i);
  return places;
}

static void write_shapes(json *json, const film *film, int_list places, const int *meshes) {
  static const char *const kinds[] = {
      [SHAPE_LINE] = "line",   [SHAPE_BALL] = "ball",   [SHAPE_BOX] = "box",           [SHAPE_SPRING] = "spring",
      [SHAPE_ARROW] = "arrow", [SHAPE_TRACE] = "trace", [SHAPE_CYLINDER] = "cylinder", [SHAPE_MESH] = "mesh"};
  json_open(json, "shapes", '[');
  for (int i = 0; i < film->shapes.count; i++) {
    const drawing *each = &film->shapes.items[i];
    if (meshes[i] == MESH_HIDDEN) continue;
    bool turns = each->shape == SHAPE_BOX || each->shape == SHAPE_CYLINDER || each->shape == SHAPE_MESH;
    double channels[DRAWING_NUMBERS];
    for (int k = 0; k < DRAWING_NUMBERS; k++) channels[k] = each->numbers[k];
    json_open(json, NULL, '{');
    json_string(json, "kind", kinds[each->shape]);
    json_numbers(json, "channels", channels, turns ? DRAWING_NUMBERS : DRAWING_ROTATION);
    if (meshes[i] != MESH_NONE) json_number(json, "mesh", meshes[i]);
    if (each->look && each->look->colour >= 0)
      json_string(json, "colour", string_format(film->pool, "#%06x", (unsigned)each->look->colour));
    json_close(json, '}');
  }
  json_close(json, ']');
  const cdae_model *model = sim_model(film->sim);
  json_open(json, "forces", '[');
  for (const int *i = film->arrows->contacts.items; i < END_OF(film->arrows->contacts); i++)
    json_string(json, NULL, model->mechanism->contacts.items[*i].kind == CONTACT_FRICTION ? "friction" : "normal");
  json_close(json, ']');
  json_open(json, "gauges", '[');
  for (int i = 0; !film->shapes.count && i < places.count && places.items[i] < film->channels.count; i++)
    json_string(json, NULL, model_state_label(model, gauged(model, places.items[i]))->name);
  json_close(json, ']');
  json_number(json, "ungauged", film->width - places.count);
}

/* As floats, which halves the page, unless the motion runs away beyond them. */
static int write_frames(page *page, const film *film, int_list places, bool *doubles) {
  size_t count = (size_t)film->times.count * (size_t)places.count;
  double *values = NEW(page->pool, double, (long)count), *next = values;
  for (int k = 0; k < film->times.count; k++)
    for (int i = 0; i < places.count; i++) *next++ = film->frames.items[k * film->width + places.items[i]];
  for (size_t i = 0; i < count; i++) {
    if (isinf(values[i])) values[i] = NAN;
    *doubles |= fabs(values[i]) > FLT_MAX;
  }
  if (*doubles) return page_block(page, values, count * sizeof(double));
  float *floats = NEW(page->pool, float, (long)count);
  for (size_t i = 0; i < count; i++) floats[i] = (float)values[i];
  return page_block(page, floats, count * sizeof(float));
}

static void write_film(page *page, const film *film, const char *title, const int *meshes) {
  bool flat = true;
  for (int i = 0; i < film->shapes.count; i++) flat &= film->shapes.items[i].flat;
  if (!flat) page->libraries |= PAGE_3D;
  bool doubles = false;
  int times = page_block(page, film->times.items, (size_t)film->times.count * sizeof(double));
  int_list places = shown_places(film);
  int frames = write_frames(page, film, places, &doubles);
  json json = page_json_open(page, "film");
  json_string(&json, "title", title);
  json_string(&json, "clock", film->clock ? film->clock : "t");
  json_bool(&json, "flat", flat);
  json_number(&json, "times", times);
  json_number(&json, "frames", frames);
  json_bool(&json, "doubles", doubles);
  write_shapes(&json, film, places, meshes);
  page_json_close(page, &json);
}

void page_films(page *page, film *const *films, const char *const *titles, int count) {
  fputs("<section class=\"player\" aria-label=\"Animation\">\n", page->out);
  const int *meshes = page_meshes(page, &films[0]->shapes);
  for (int i = 0; i < count; i++)
    if (films[i]->times.count) write_film(page, films[i], titles ? titles[i] : "", meshes);
  fputs("<noscript>The animation needs JavaScript.</noscript>\n</section>\n", page->out);
}
