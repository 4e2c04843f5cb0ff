/* The statistics of a run, as members of an open JSON object. */
#ifndef CDAE_REPORT_STATS_H
#define CDAE_REPORT_STATS_H

#include "report/json.h"
#include <cdae/cdae.h>

void stats_write(json *json, const cdae_sim *sim);
void stats_write_warnings(json *json, const cdae_sim *sim);

#endif
