/* Reports on a state folder's history, to standard output. See sw-report(1). */
#ifndef SW_STATUS_WAITS_H
#define SW_STATUS_WAITS_H

#include "report/report.h"
#include "status/lives.h"
#include "table/writer.h"

/* A row for each level and group, or for each job. */
int sw_waits_report(const char *dir, enum sw_grouping by, struct sw_error *e);

/* Who used the cluster in a period, beside their shares. `by` is SW_BY_USER or SW_BY_ACCOUNT. */
int sw_usage_report(
    const char *dir, enum sw_grouping by, double from, double to, struct sw_error *e);

/* Writes the mean, and the median and 95th percentile of the absolute values, which it sorts. */
void sw_waits_put_spread(struct sw_writer *w, double *value, size_t count);

#endif
