#include "base/csv_time.h"

#include "base/number.h"
#include <strings.h>
#include <time.h>

enum {
  MOST_TIME_BYTES = 64,
  HOUR = CSV_HOUR_SECONDS,
  MINUTE = 60,
  LAST_SHORT_YEAR = 68, /* two digits mean 1969 to 2068, as in POSIX */
  FIRST_YEAR = 1900     /* as in struct tm */
};

static const char *const formats[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y",  "%m/%d/%Y",
                                      "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%b %d %Y"};
const int csv_date_formats = COUNT_OF(formats);

/* Takes from one to `most` digits; -1 if there is none. */
static int take_digits(char **at, int most) {
  int value = csv_is_digit(**at) ? 0 : -1;
  for (; most > 0 && csv_is_digit(**at); most--) value = 10 * value + (*(*at)++ - '0');
  return value;
}

static bool take_word(char **at, const char *word) {
  char *from = *at + strspn(*at, " ");
  if (strncasecmp(from, word, strlen(word)) != 0) return false;
  *at = from + strlen(word);
  return true;
}

static bool take_date(char **at, const char *format, csv_time *time) {
  struct tm date = {0};
  char *end = strptime(*at, format, &date);
  if (!end || (*end && !strchr(" T_,", *end))) return false;
  int year = date.tm_year + FIRST_YEAR;
  if (year < 100) date.tm_year = year + (year <= LAST_SHORT_YEAR ? 100 : 0);
  int day = date.tm_mday;
  time->seconds = (double)timegm(&date);
  *at = end + strspn(end, " T_,");
  return date.tm_mday == day; /* timegm turns 31 April into 1 May */
}

/* Z, UTC, +01, +0100 or +01:00. */
static bool take_zone(char **at, csv_time *time) {
  time->has_zone = take_word(at, "Z") || take_word(at, "UTC") || take_word(at, "GMT");
  int sign = take_word(at, "+") ? 1 : take_word(at, "-") ? -1 : 0;
  if (!sign) return true;
  time->has_zone = true;
  int hours = take_digits(at, 2);
  int minutes = take_word(at, ":") || **at ? take_digits(at, 2) : 0;
  time->seconds -= sign * (hours * HOUR + minutes * MINUTE);
  return hours >= 0 && minutes >= 0;
}

/* h:mm:ss, with any fraction; a stopwatch's m:ss.f; and h:mm where a date, AM or PM shows that it is not m:ss. */
static bool take_clock(char **at, csv_time *time) {
  enum { MOST_HOUR_DIGITS = 5 }; /* an elapsed time may pass 24 hours */
  int parts[3] = {take_digits(at, MOST_HOUR_DIGITS), 0, 0}, count = 1;
  for (; count < 3 && **at == ':'; count++) {
    ++*at;
    parts[count] = take_digits(at, 2);
    if (parts[count] < 0 || parts[count] >= MINUTE) return false;
  }
  if (parts[0] < 0 || count < 2) return false;
  bool milliseconds = **at == ':' && strspn(*at + 1, "0123456789") == 3; /* two digits might count frames */
  bool has_fraction = milliseconds || ((**at == '.' || **at == ',') && csv_is_digit((*at)[1]));
  if (has_fraction) {
    **at = '.';
    *at += number_scan(*at, &time->fraction);
  }
  bool after_noon = take_word(at, "PM"), of_twelve = after_noon || take_word(at, "AM");
  if (of_twelve && parts[0] > 12) return false;
  if (of_twelve) parts[0] = parts[0] % 12 + 12 * after_noon;
  bool has_hours = count == 3 || time->has_date || of_twelve;
  if (count == 2 && has_hours == has_fraction) return false;
  time->lacks_hours = !has_hours;
  time->seconds += has_hours ? parts[0] * HOUR + parts[1] * MINUTE + parts[2] : parts[0] * MINUTE + parts[1];
  return time->fraction < 1 && take_zone(at, time);
}

/* pandas writes an elapsed time as `0 days 00:00:02.5`. */
static bool take_days(char **at, csv_time *time) {
  enum { MOST_DAY_DIGITS = 5 };
  char *end = *at;
  int days = take_digits(&end, MOST_DAY_DIGITS);
  if (days < 0 || !take_word(&end, "days ")) return false;
  time->seconds = (double)days * CSV_DAY_SECONDS;
  *at = end;
  return true;
}

static bool copy_cell(csv_cell cell, char copy[MOST_TIME_BYTES]) {
  if (!cell.length || cell.length >= MOST_TIME_BYTES) return false;
  COPY(copy, cell.at, cell.length);
  copy[cell.length] = '\0';
  return true;
}

bool csv_cell_time(csv_cell cell, int format, csv_time *time) {
  char copy[MOST_TIME_BYTES], *at = copy;
  if (!copy_cell(cell, copy)) return false;
  *time = (csv_time){.has_date = copy[strspn(copy, "0123456789")] != ':'};
  if (time->has_date && !take_days(&at, time) && !take_date(&at, formats[format], time)) return false;
  time->has_clock = *at != '\0';
  return (!time->has_clock || take_clock(&at, time)) && !*at;
}

bool csv_cell_add_clock(csv_cell cell, csv_time *time) {
  char copy[MOST_TIME_BYTES], *at = copy;
  time->has_date = time->has_clock = true;
  return copy_cell(cell, copy) && take_clock(&at, time) && !*at;
}

bool csv_cell_is_time(csv_cell cell) {
  csv_time time;
  for (int format = 0; format < csv_date_formats; format++)
    if (csv_cell_time(cell, format, &time)) return true;
  return false;
}
