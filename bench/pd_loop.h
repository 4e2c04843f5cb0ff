/* A PD controller for the delta robot, run from C at 1 kHz. */
#ifndef CDAE_BENCH_PD_LOOP_H
#define CDAE_BENCH_PD_LOOP_H

#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double period = 0.001;

static inline void check(cdae_sim *sim, cdae_status status) {
  if (status == CDAE_OK) return;
  fprintf(stderr, "%s\n", cdae_sim_error(sim)->message);
  exit(1);
}

static inline void tick_from_c(cdae_sim *sim, const cdae_model *model, int first, int end) {
  int angles = cdae_model_find(model, "alpha"), rates = cdae_model_find(model, "alpha'"),
      torques = cdae_model_find(model, "tau");
  for (int tick = first; tick < end; tick++) {
    double alpha[3], speed[3], tau[3];
    check(sim, cdae_sim_read(sim, angles, alpha, 3));
    check(sim, cdae_sim_read(sim, rates, speed, 3));
    for (int k = 0; k < 3; k++)
      tau[k] = 20 * (0.4 + 0.3 * sin(2 * M_PI * (tick * period + k / 3.0)) - alpha[k]) - 0.5 * speed[k];
    check(sim, cdae_sim_write(sim, torques, tau, 3));
    check(sim, cdae_sim_advance(sim, (tick + 1) * period));
  }
}

#endif
