/* cdae-mpi sweep. Rank 0 hands out batches as ranks become free, and writes the rows in order. A second thread of rank
 * 0 does runs as any other rank does, so that N ranks do N shares of the work. */
#include "base/clock.h"
#include "cli/heap.h"
#include "cli/sweep/sweep_parcel.h"
#include "cli/sweep/sweeping.h"
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum { TAG, BATCHES_AHEAD = 4, WIDEST_LANES = 8, POLL_NANOSECONDS = 500000 };
static const double batch_seconds = 0.1, parcel_bytes = 1e6;

static void send_order(int rank, batch order) { MPI_Send(&order, sizeof order, MPI_BYTE, rank, TAG, MPI_COMM_WORLD); }

/* A batch of 0 runs tells a rank to exit. */
static batch receive_order(void) {
  batch order = {0};
  MPI_Recv(&order, sizeof order, MPI_BYTE, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return order;
}

static _Noreturn void exhausted(void) {
  fputs("cdae-mpi: error: out of memory\n", stderr);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

typedef struct {
  batch batch;
  parcel *parcel; /* NULL until it has come */
} place;

typedef struct {
  place *place;  /* NULL while the rank is free */
  double wanted; /* runs in its next batch */
} member;

typedef struct {
  crew crew;
  int count;
  char **words;
  int ranks;
  batch order; /* on a rank but 0 */

  cdae_sweep *sweep;
  member *members;
  place *places;                /* a ring */
  size_t size, sent, delivered; /* in batches */
  size_t next, runs, fields;
  cdae_error failure;

  /* Rank 0 posts an order for its second thread, and no other until that thread has posted its parcel. */
  sem_t ordered, done;
  batch own_order;
  parcel *own_parcel;
} job;

static void *work_beside(void *argument) {
  job *job = argument;
  for (;;) {
    if (sem_wait(&job->ordered) != 0) continue; /* a signal came */
    if (job->own_order.count == 0) return NULL;
    job->own_parcel = parcel_fill(job->sweep, job->crew.trace_size, job->own_order);
    sem_post(&job->done);
  }
}

static void tell_own_thread(job *job, batch order) {
  job->own_order = order;
  sem_post(&job->ordered);
}

/* Batches shrink towards the end, so that the ranks finish together. */
static void hand_out(job *job) {
  for (int rank = job->ranks - 1; rank >= 0 && job->next < job->runs && job->sent < job->delivered + job->size;
       rank--) {
    member *member = &job->members[rank];
    if (member->place) continue;
    double fitting = parcel_bytes / sizeof(double) / (double)(job->fields + job->crew.trace_size);
    double share = ceil((double)(job->runs - job->next) / job->ranks);
    size_t count =
        (size_t)fmin(fmax(fmin(member->wanted, fitting), fmax(job->crew.lanes * job->crew.threads, 1)), share);
    if (count > WIDEST_LANES) count -= count % WIDEST_LANES;
    member->place = &job->places[job->sent++ % job->size];
    *member->place = (place){{job->next, count}, NULL};
    job->next += count;
    if (rank)
      send_order(rank, member->place->batch);
    else
      tell_own_thread(job, member->place->batch);
  }
}

static void take_parcel(job *job, int rank, parcel *parcel) {
  if (!parcel) exhausted();
  member *member = &job->members[rank];
  bool fits = parcel->fields == job->fields && parcel->trace_size == job->crew.trace_size &&
              parcel->rows == member->place->batch.count;
  if (!job->failure.status && parcel->error.status)
    error_set(&job->failure, parcel->error.status, "on rank %d: %s", rank, parcel->error.message);
  if (!job->failure.status && !fits)
    error_set(&job->failure, CDAE_ERROR_FILE, "rank %d has read another model than rank 0", rank);
  member->place->parcel = parcel;
  member->place = NULL;
  member->wanted = (double)parcel->rows * batch_seconds / (parcel->seconds + 1e-9);
  job->crew.in_lanes += parcel->in_lanes;
  job->crew.lanes = fmax(parcel->lanes, job->crew.lanes);
  job->crew.threads = fmax(parcel->threads, job->crew.threads);
}

static bool receive_from_others(job *job) {
  int arrived = 0;
  int size = 0;
  MPI_Status status;
  double started = clock_seconds();
  for (int look = 0; look < 2 && !arrived; look++) /* MPI may report a message only at the second probe */
    MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &arrived, &status);
  if (!arrived) return false;
  MPI_Get_count(&status, MPI_BYTE, &size);
  parcel *parcel = malloc((size_t)size);
  if (!parcel) exhausted();
  MPI_Recv(parcel, size, MPI_BYTE, status.MPI_SOURCE, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  take_parcel(job, status.MPI_SOURCE, parcel);
  job->crew.receiving_seconds += clock_seconds() - started;
  return true;
}

/* Takes the results that are ready, or sleeps briefly if there are none. A blocking MPI call would spin, and take the
 * core from the second thread. */
static void receive(job *job) {
  bool may_sleep = !receive_from_others(job);
  struct timespec until = {0};
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / 1000000000;
  until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % 1000000000;
  if ((may_sleep ? sem_timedwait(&job->done, &until) : sem_trywait(&job->done)) == 0)
    take_parcel(job, 0, job->own_parcel);
}

/* After a failure, what is still to come is received and dropped. */
static void collect(job *job, cdae_sweep_callback row, void *user) {
  for (;;) {
    if (!job->failure.status) hand_out(job);
    if (job->delivered == job->sent) return;
    place *oldest = &job->places[job->delivered % job->size];
    if (!oldest->parcel) {
      receive(job);
      continue;
    }
    if (!job->failure.status && parcel_deliver(oldest->parcel, row, user))
      error_set(&job->failure, CDAE_CANCELLED, "cancelled");
    free(oldest->parcel);
    oldest->parcel = NULL;
    job->delivered++;
    while (receive_from_others(job)) continue;
  }
}

static cdae_status run_on_ranks(crew *crew, cdae_sweep *sweep, size_t skip, cdae_sweep_callback row, void *user,
                                cdae_error *error) {
  job *job = (void *)crew;
  job->sweep = sweep;
  job->next = skip;
  cdae_sweep_size(sweep, &job->runs, &job->fields);
  sem_init(&job->ordered, 0, 0);
  sem_init(&job->done, 0, 0);
  pthread_t beside = {0};
  if (pthread_create(&beside, NULL, work_beside, job) != 0)
    return error_set(error, CDAE_ERROR_MEMORY, "cannot start a thread");
  collect(job, row, user);
  tell_own_thread(job, (batch){0});
  pthread_join(beside, NULL);
  *error = job->failure;
  return error->status;
}

static void lead(pool *pool, void *argument) {
  job *job = argument;
  for (int i = 1; i < job->count; i++) {
    if (strcmp(job->words[i], "--help") != 0 && strcmp(job->words[i], "-h") != 0) continue;
    puts("mpirun -n N cdae-mpi sweep takes what cdae sweep does, but --threads is 1 by default.\n");
    request_help(&sweep_command);
    return;
  }
  if (job->count == 2 && strcmp(job->words[1], "--version") == 0) {
    printf("cdae-mpi %s\n", cdae_version());
    return;
  }
  if (job->count < 2 || strcmp(job->words[1], sweep_command.name) != 0)
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "the one command is `sweep`: mpirun -n N cdae-mpi sweep MODEL [flags]");
  request request = request_parse(pool, &sweep_command, job->count, job->words);
  if (job->ranks > 1 && strcmp(request.model, "-") == 0)
    fail(request.trap, CDAE_ERROR_USAGE, "standard input reaches rank 0 alone; give a file that every rank can read");
  job->size = BATCHES_AHEAD * (size_t)job->ranks;
  job->places = NEW(pool, place, (long)job->size);
  job->members = NEW(pool, member, job->ranks);
  sweeping_perform(&request, &job->crew);
}

static void serve(pool *pool, void *argument) {
  job *job = argument;
  request request = request_parse(pool, &sweep_command, job->count, job->words);
  cdae_sweep *sweep = sweeping_prepare(&request, &job->crew);
  for (; job->order.count; job->order = receive_order()) {
    parcel *made = parcel_fill(sweep, job->crew.trace_size, job->order);
    if (!made) exhausted();
    MPI_Send(made, (int)made->size, MPI_BYTE, 0, TAG, MPI_COMM_WORLD);
    free(made);
  }
}

/* The work of every rank but 0. It waits for its first batch before it reads the command line, since rank 0 has then
 * checked that. If it fails, it sends the error to rank 0, which alone prints errors. */
static void follow(job *job) {
  parcel failed = {.size = sizeof failed};
  job->order = receive_order();
  if (job->order.count == 0 || pool_run(serve, job, &failed.error) == CDAE_OK) return;
  do MPI_Send(&failed, sizeof failed, MPI_BYTE, 0, TAG, MPI_COMM_WORLD);
  while (receive_order().count);
}

static int report(cdae_status status, const cdae_error *error) {
  (void)fflush(stdout);
  if (status == CDAE_OK) return 0;
  if (error->line)
    fprintf(stderr, "%s:%d:%d: error: %s\n", error->file, error->line, error->column, error->message);
  else
    fprintf(stderr, "cdae-mpi: error: %s\n", error->message);
  return status == CDAE_ERROR_SOLVER || status == CDAE_ERROR_MEMORY || status == CDAE_CANCELLED ? 1 : 2;
}

int main(int count, char **words) {
  heap_prepare();
  int provided = 0;
  int rank = 0;
  int exit_status = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
  job job = {.crew = {.run = run_on_ranks, .usual_threads = "1"}, .count = count, .words = words};
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
  job.crew.ranks = job.ranks;
  if (rank) {
    follow(&job);
  } else {
    cdae_error error;
    exit_status = report(pool_run(lead, &job, &error), &error);
    for (int other = 1; other < job.ranks; other++) send_order(other, (batch){0});
  }
  MPI_Finalize();
  return exit_status;
}
