/* One machine written twice: six coordinates with a constraint, and five coordinates with none. The equations have
 * nothing in common, so how closely the motions agree is a measure of the whole library. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef MODELS
#define MODELS "models/"
#endif

enum { WAYS = 2, LOOKS = 200 };
static const char *const paths[WAYS] = {MODELS "hovering_mass.cdae", MODELS "hovering_mass_angles.cdae"};
static const double duration = 10;

/* A name reads the same whether it is a coordinate, as p2 is in one model, or an output, as it is in the other. */
static const struct {
  const char *name, *meaning;
  size_t size;
} compared[] = {{"p1", "helicopter (m)", 3}, {"p2", "load (m)", 3}, {"tension", "tension (N)", 1}};
enum { COMPARED = sizeof compared / sizeof *compared };

/* Returns the error, or NULL. */
static const cdae_error *compare(cdae_sim *const sims[WAYS], const char *tolerance) {
  double largest[COMPARED] = {0};
  for (int way = 0; way < WAYS; way++)
    if (cdae_sim_reset(sims[way]) || cdae_sim_option(sims[way], "tol", tolerance)) return cdae_sim_error(sims[way]);
  for (int look = 0; look <= LOOKS; look++) {
    for (int i = 0; i < COMPARED; i++) {
      double values[WAYS][3];
      for (int way = 0; way < WAYS; way++)
        if (cdae_sim_advance(sims[way], duration * look / LOOKS) ||
            cdae_sim_get(sims[way], compared[i].name, values[way], compared[i].size))
          return cdae_sim_error(sims[way]);
      for (size_t k = 0; k < compared[i].size; k++) largest[i] = fmax(largest[i], fabs(values[0][k] - values[1][k]));
    }
  }
  printf("%-10s", tolerance);
  for (int i = 0; i < COMPARED; i++) printf("%16.1e", largest[i]);
  printf("%10.0f and %.0f\n", cdae_sim_stat(sims[0], "steps"), cdae_sim_stat(sims[1], "steps"));
  return NULL;
}

int main(void) {
  cdae_error error;
  const cdae_error *failure = NULL;
  cdae_model *models[WAYS] = {NULL};
  cdae_sim *sims[WAYS] = {NULL};
  for (int way = 0; way < WAYS && !failure; way++) {
    models[way] = cdae_model_load(paths[way], &error);
    sims[way] = models[way] ? cdae_sim_new(models[way], &error) : NULL;
    if (!sims[way]) failure = &error;
  }
  if (!failure) {
    printf("The largest difference between the two formulations in %g s:\n%-10s", duration, "tolerance");
    for (int i = 0; i < COMPARED; i++) printf("%16s", compared[i].meaning);
    printf("%16s\n", "steps");
  }
  static const char *const tolerances[] = {"1e-6", "1e-8", "1e-10", "1e-12"};
  for (size_t i = 0; i < sizeof tolerances / sizeof *tolerances && !failure; i++)
    failure = compare(sims, tolerances[i]);
  if (failure) fprintf(stderr, "error: %s\n", failure->message);
  for (int way = 0; way < WAYS; way++) {
    cdae_sim_free(sims[way]);
    cdae_model_free(models[way]);
  }
  return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
