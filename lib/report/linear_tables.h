/* What people read of a linear model, for the terminal and the page alike. */
#ifndef CDAE_REPORT_LINEAR_TABLES_H
#define CDAE_REPORT_LINEAR_TABLES_H

#include "report/columns.h"
#include "report/linear.h"

/* A real eigenvalue, or a conjugate pair. */
typedef struct {
  int index; /* among the eigenvalues */
  double re, im;
  double frequency, hertz; /* |eigenvalue|, in radians and in cycles a unit of time */
  double damping_ratio;    /* NaN for an eigenvalue of 0 */
  bool is_zero;            /* to the rounding of a repeated eigenvalue */
  bool is_neutral;         /* it neither grows nor decays */
} linear_mode;
typedef LIST(linear_mode) linear_mode_list;

linear_mode_list linear_modes(const linear_report *report);
const char *linear_verdict(const linear_report *report); /* a sentence on stability */

/* The modes first. */
titled_table_list linear_tables(const linear_report *report);

#endif
