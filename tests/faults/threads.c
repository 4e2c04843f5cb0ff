/* Threads that share one model get the bits of one thread. Also for a build with -DCDAE_SANITIZE=thread. */
#include <cdae/cdae.h>
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 6, MOST_SLOTS = 200 };

typedef struct {
  const cdae_model *model;
  int number;
  cdae_status status;
  double slots[MOST_SLOTS];
} job;

static void *work(void *argument) {
  static const char *const engines[] = {"interpret", "native", "auto"};
  job *job = argument;
  int count = cdae_model_count(job->model, CDAE_SLOTS);
  cdae_sim *sim = cdae_sim_new(job->model, NULL);
  job->status = count > MOST_SLOTS ? CDAE_ERROR_LIMIT : cdae_sim_option(sim, "engine", engines[job->number % 3]);
  if (!job->status) job->status = cdae_sim_option(sim, "solver", job->number % 2 ? "rk" : "ida");
  if (!job->status) job->status = cdae_sim_set(sim, "g", &(double){9 + 0.1 * job->number}, 1);
  if (!job->status) job->status = cdae_sim_advance(sim, 2);
  if (!job->status) job->status = cdae_sim_read(sim, 0, job->slots, (size_t)count);
  if (job->status) printf("%s\n", cdae_sim_error(sim)->message);
  cdae_sim_free(sim);
  return NULL;
}

static int count_differences(const char *path) {
  cdae_model *model = cdae_model_load(path, NULL);
  job jobs[THREADS];
  pthread_t threads[THREADS];
  int differences = 0;
  for (int i = 0; i < THREADS; i++) {
    jobs[i] = (job){.model = model, .number = i};
    if (pthread_create(&threads[i], NULL, work, &jobs[i])) return 1;
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) {
    job alone = {.model = model, .number = i};
    work(&alone);
    differences += alone.status || jobs[i].status || alone.slots[0] != 2;
    for (int slot = 0; slot < MOST_SLOTS; slot++) differences += alone.slots[slot] != jobs[i].slots[slot];
  }
  printf("%s: %d differences\n", path, differences);
  cdae_model_free(model);
  return differences;
}

int main(void) {
  return count_differences(CDAE_SOURCE "/models/delta_robot.cdae") +
             count_differences(CDAE_SOURCE "/tests/faults/busy.cdae") !=
         0;
}
