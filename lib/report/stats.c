#include "report/stats.h"

#include "base/pool.h"

void stats_write_warnings(json *json, const cdae_sim *sim) {
  json_open(json, "warnings", '[');
  for (int i = 0; cdae_sim_warning(sim, i); i++) json_string(json, NULL, cdae_sim_warning(sim, i));
  json_close(json, ']');
}

void stats_write(json *json, const cdae_sim *sim) {
  static const char *const settings[] = {"form", "solver", "engine"};
  static const char *const numbers[] = {"rtol",   "alpha", "beta",       "steps",         "residuals",    "jacobians",
                                        "events", "drift", "rate_drift", "setup_seconds", "solve_seconds"};
  json_string(json, "version", cdae_version());
  for (int i = 0; i < COUNT_OF(settings); i++) json_string(json, settings[i], cdae_sim_setting(sim, settings[i]));
  for (int i = 0; i < COUNT_OF(numbers); i++) json_number(json, numbers[i], cdae_sim_stat(sim, numbers[i]));
  stats_write_warnings(json, sim);
}
