/* A program while it is made and solved, for transcribe.c and transcript.c.
 *
 * The unknowns are the parameters, the times at which the phases start and the last one ends, the phases' lengths, the
 * course's blocks, and the conditions' misses. The rows are those of each element, and then start + length = end for
 * each phase that can change. */
#ifndef CDAE_STUDY_TRANSCRIPT_H
#define CDAE_STUDY_TRANSCRIPT_H

#include "study/optimize/element.h"
#include "study/optimize/transcribe.h"

enum { PATH, LINK, FIRST, LAST_POINT, ELEMENTS };

/* One element over some intervals, and where its results begin. */
typedef struct {
  element element;
  int first, end;
  int row, slope, bend;
} series;

typedef struct {
  pool *pool;
  course *course;
  const transcription *how;
  nlp program;
  int_list phases;     /* the first knot of each, and then the last knot */
  int *phase_of;       /* by interval */
  interval *intervals; /* which share their x */
  int at_times, at_lengths, at_blocks, at_misses, locals;
  int *misses; /* by owner: the unknown for the miss of its bounds, or 0 */
  int_list miss_owners;
  series series[ELEMENTS];
  double *gradient; /* by an interval's unknowns */
  LIST(struct coefficient {
    position at;
    double value;
  })
  linear, quadratic; /* in the rows, and in the cost's Hessian */
  LIST(struct spring {
    int unknown;
    double rest;
    double stiffness;
  })
  springs;
} transcript;

static inline int unknown_of(const transcript *self, int k, int local) {
  int width = self->course->width;
  if (local < LOCAL_BLOCK) return (local == LOCAL_START ? self->at_times : self->at_lengths) + self->phase_of[k];
  return local < LOCAL_BLOCK + width ? self->at_blocks + k * width + local - LOCAL_BLOCK : local - LOCAL_BLOCK - width;
}

static inline const interval *gather(const transcript *self, int k, const double *x) {
  for (int local = 0; local < self->locals; local++) self->intervals[k].x[local] = x[unknown_of(self, k, local)];
  return &self->intervals[k];
}

static inline double miss_price(const transcript *self) { return self->how->miss_weight * self->how->units->cost; }

static inline nlp_entry *unknown_at(const transcript *self, int index) { return &self->program.unknowns.items[index]; }
static inline bool is_fixed(const nlp_entry *entry) { return entry->low == entry->high; }

/* The multiplier that the course keeps for a term, or NULL. */
static inline double *dual_of(const transcript *self, int kind, int k, int point, int term) {
  if (kind == LINK) return NULL;
  return kind == PATH ? course_duals(self->course, k, point) + term
                      : self->course->end_duals[kind == LAST_POINT] + term;
}

void transcript_connect(transcript *self); /* gives the program its functions */
void transcript_find_costates(transcript *self);
void transcript_take_answer(const transcript *self); /* into the course */

#endif
