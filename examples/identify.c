/* Finds the spring and the damper of a mass of 5 kg from a noisy record of 20 swings. The record is made up here, with
 * k = 7 and b = 0.2; cdae_fit_data would read a real one from a file. The model's own 3 and 0.5 are the guesses. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 500 };

static void make_record(double rows[ROWS][2]) {
  double decay = 0.2 / (2 * 5), rate = sqrt(7.0 / 5 - decay * decay);
  for (int i = 0; i < ROWS; i++) {
    double t = 0.2 * i, noise = 0.02 * sin(i * i);
    rows[i][0] = t;
    rows[i][1] = 0.8 * exp(-decay * t) * (cos(rate * t) + decay / rate * sin(rate * t)) + noise;
  }
}

int main(void) {
  double rows[ROWS][2];
  make_record(rows);
  cdae_error error;
  cdae_model *model = cdae_model_load(MODELS "mass_spring.cdae", &error);
  if (!model) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  cdae_fit *fit = cdae_fit_new(model, NULL);
  int failed = cdae_fit_rows(fit, "the record", (const char *[]){"t", "position"}, 2, *rows, ROWS) ||
               cdae_fit_match(fit, "z = position") || cdae_fit_vary(fit, "k,b,start(z)") || cdae_fit_solve(fit);
  if (failed) fprintf(stderr, "%s\n", cdae_fit_error(fit)->message);
  const char *text = NULL;
  for (int i = 0; (text = cdae_fit_warning(fit, i)); i++) fprintf(stderr, "warning: %s\n", text);
  for (int i = 0; (text = cdae_fit_name(fit, i)); i++)
    printf("%s = %.5f +- %.5f\n", text, cdae_fit_value(fit, text), cdae_fit_standard_error(fit, text));
  cdae_fit_free(fit);
  cdae_model_free(model);
  return failed;
}
