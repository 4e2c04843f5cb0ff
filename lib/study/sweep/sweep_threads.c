/* Threads take batches of runs as they become free. The rows lie in a ring, which the caller's thread empties in order,
 * so memory does not grow with the number of runs. */
#include "study/sweep/sweep.h"

#include "base/clock.h"
#include "base/threads.h"

enum { BATCHES_AHEAD = 4 };
static const double batch_seconds = 0.01, ring_bytes_of_a_thread = 8e6;

typedef struct {
  cdae_sweep *sweep;
  cdae_sweep_callback callback;
  void *user;
  int threads;
  long least_batch, most_batch, size;
  sweep_row *rows;

  pthread_mutex_t lock; /* of all below */
  pthread_cond_t filled, emptied;
  bool *is_filled;
  long next, delivered, end;
  cdae_error failure;
} ring;

typedef struct {
  ring *ring;
  sweep_worker *worker;
  pthread_t id;
} member;

static long least(long a, long b) { return a < b ? a : b; }

/* Batches shrink towards the end, so that the threads finish together. */
static int batch_size(const ring *ring, const sweep_worker *worker) {
  long left = ring->end - ring->next;
  long wanted = least(least(worker->batch, ring->most_batch), left / ring->threads);
  wanted -= wanted % ring->least_batch;
  return (int)least(wanted ? wanted : ring->least_batch, left);
}

/* Does the next `count` runs. The caller holds the lock, which is released while they run. */
static void fill_batch(ring *ring, sweep_worker *worker, int count) {
  sweep_row *rows[SWEEP_MOST_BATCH];
  long first = ring->next;
  ring->next += count;
  pthread_mutex_unlock(&ring->lock);
  for (int i = 0; i < count; i++) {
    rows[i] = &ring->rows[(first + i) % ring->size];
    rows[i]->run = first + i;
  }
  double started = clock_seconds();
  cdae_status status = sweep_worker_fill(worker, rows, count);
  worker->batch = (long)smaller(count * batch_seconds / (clock_seconds() - started + 1e-9), SWEEP_MOST_BATCH);
  pthread_mutex_lock(&ring->lock);
  for (int i = 0; i < count; i++) ring->is_filled[(first + i) % ring->size] = status == CDAE_OK;
  if (status && !ring->sweep->cancelled) ring->failure = *sim_error(worker->sim);
  if (status) ring->sweep->cancelled = true;
  pthread_cond_signal(&ring->filled);
}

static void *work(void *argument) {
  const member *member = argument;
  ring *ring = member->ring;
  pthread_mutex_lock(&ring->lock);
  while (ring->next < ring->end && !ring->sweep->cancelled) {
    int count = batch_size(ring, member->worker);
    if (ring->next + count > ring->delivered + ring->size)
      pthread_cond_wait(&ring->emptied, &ring->lock);
    else
      fill_batch(ring, member->worker, count);
  }
  pthread_mutex_unlock(&ring->lock);
  return NULL;
}

/* Gives the callback the rows that are next in order. The caller holds the lock, which is released during the
 * callback. */
static void deliver(ring *ring) {
  cdae_sweep *sweep = ring->sweep;
  long end = ring->delivered;
  for (; ring->is_filled[end % ring->size]; end++) ring->is_filled[end % ring->size] = false;
  pthread_mutex_unlock(&ring->lock);
  long run = ring->delivered;
  for (bool goes_on = true; run < end && goes_on; run++) {
    const sweep_row *row = &ring->rows[run % ring->size];
    sweep->last.runs++;
    sweep->last.failed += row->fields[sweep->ok_field] == 0;
    sweep->last.in_lanes += row->in_lane;
    goes_on = !ring->callback || !ring->callback(ring->user, row->fields, row->trace, row->reason, row->warning);
    if (!goes_on) sweep->cancelled = true;
  }
  pthread_mutex_lock(&ring->lock);
  ring->delivered = run;
  pthread_cond_broadcast(&ring->emptied);
}

static void await_rows(ring *ring) {
  cdae_sweep *sweep = ring->sweep;
  thread_wait_briefly(&ring->filled, &ring->lock);
  pthread_mutex_unlock(&ring->lock);
  if (sweep->monitor && sweep->monitor(sweep->monitor_user)) sweep->cancelled = true;
  pthread_mutex_lock(&ring->lock);
}

/* Delivers all rows. If no thread was started, `own` is the worker with which the caller's thread does the runs itself;
 * else it is NULL. */
static void collect(ring *ring, sweep_worker *own) {
  pthread_mutex_lock(&ring->lock);
  while (ring->delivered < ring->end && !ring->sweep->cancelled) {
    if (ring->is_filled[ring->delivered % ring->size])
      deliver(ring);
    else if (own)
      fill_batch(ring, own, batch_size(ring, own));
    else
      await_rows(ring);
  }
  pthread_cond_broadcast(&ring->emptied);
  pthread_mutex_unlock(&ring->lock);
}

/* Returns how many threads have started; with fewer, the sweep is only slower. */
static int start_threads(member *members, int count) {
  int started = 0;
  while (started < count && thread_start(&members[started].id, work, &members[started])) started++;
  return started;
}

static void make_rows(pool *pool, ring *ring) {
  const cdae_sweep *sweep = ring->sweep;
  long numbers = sweep->fields.count + sweep_trace_size(sweep);
  long fitting = (long)(ring_bytes_of_a_thread / BATCHES_AHEAD / sizeof(double)) / numbers;
  ring->most_batch = fitting < ring->least_batch ? ring->least_batch : least(fitting, SWEEP_MOST_BATCH);
  ring->size =
      least(ring->most_batch * (ring->threads > 1 ? BATCHES_AHEAD * ring->threads : 1), ring->end - ring->next);
  ring->rows = NEW(pool, sweep_row, ring->size);
  ring->is_filled = NEW(pool, bool, ring->size);
  for (long i = 0; i < ring->size; i++) {
    ring->rows[i].fields = NEW(pool, double, numbers);
    ring->rows[i].trace = ring->rows[i].fields + sweep->fields.count;
  }
}

void sweep_run(cdae_sweep *sweep, long first, long end, cdae_sweep_callback callback, void *user) {
  ZERO(&sweep->last, 1);
  if (first >= end) return;
  sweep->cancelled = false;
  sweep->last.lanes = sweep->width;
  ring ring = {.sweep = sweep,
               .callback = callback,
               .user = user,
               .threads = (int)least(sweep->wanted_threads ? sweep->wanted_threads : usable_cores(), end - first),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .filled = PTHREAD_COND_INITIALIZER,
               .emptied = PTHREAD_COND_INITIALIZER,
               .next = first,
               .delivered = first,
               .end = end};
  ring.least_batch = least(sweep->last.lanes, (end - first + ring.threads - 1) / ring.threads);
  while (sweep->workers.count < ring.threads) {
    sweep_worker *worker = sweep_worker_new(sweep);
    PUSH(sweep->prepared, sweep->workers, worker);
  }
  pool *scratch = pool_child(sweep->prepared);
  make_rows(scratch, &ring);
  member *members = NEW(scratch, member, ring.threads);
  for (int i = 0; i < ring.threads; i++) members[i] = (member){.ring = &ring, .worker = sweep->workers.items[i]};

  sweep_worker *own = sweep->workers.items[0];
  own->is_caller = false;
  int started = ring.threads > 1 ? start_threads(members, ring.threads) : 0;
  if (!started) own->is_caller = true;
  sweep->last.threads = started ? started : 1;
  collect(&ring, started ? NULL : own);
  for (int i = 0; i < started; i++) pthread_join(members[i].id, NULL);
  pthread_cond_destroy(&ring.filled);
  pthread_cond_destroy(&ring.emptied);
  pthread_mutex_destroy(&ring.lock);
  pool_free(scratch);
  if (ring.failure.status) fail_with(sim_trap(sweep->nominal), &ring.failure);
  if (sweep->cancelled) fail(sim_trap(sweep->nominal), CDAE_CANCELLED, "cancelled after run %ld", ring.delivered);
}
