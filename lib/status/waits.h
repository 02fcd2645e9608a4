/* Waits, and forecast against real starts, from a state folder. See sw-waits(5). */
#ifndef SW_STATUS_WAITS_H
#define SW_STATUS_WAITS_H

#include "report/report.h"

/* Writes a row for each level and group, or for each job, to standard output. */
int sw_waits_report(const char *dir, enum sw_grouping by, struct sw_error *e);

#endif
