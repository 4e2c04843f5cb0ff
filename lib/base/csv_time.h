/* Dates and clock times in a table's cells. */
#ifndef CDAE_BASE_CSV_TIME_H
#define CDAE_BASE_CSV_TIME_H

#include "base/csv_cell.h"

enum { CSV_HOUR_SECONDS = 3600, CSV_DAY_SECONDS = 86400 };

/* The ways to write a date are numbered from 0. A cell may fit several, as 01/02/2025 does. */
extern const int csv_date_formats;

typedef struct {
  bool has_date, has_clock, has_zone;
  bool lacks_hours; /* as 30:05.2 does */
  double seconds;   /* whole, from 1970 or from midnight */
  double fraction;  /* kept apart, since beside the seconds from 1970 it would lose most of its digits */
} csv_time;

/* Reads a date in the given format, a clock time, or both; false if the cell is none of these. */
bool csv_cell_time(csv_cell cell, int format, csv_time *time);
bool csv_cell_is_time(csv_cell cell); /* in any format */

/* Adds the clock time in a cell to a date; false if the cell holds anything else. */
bool csv_cell_add_clock(csv_cell cell, csv_time *time);

#endif
