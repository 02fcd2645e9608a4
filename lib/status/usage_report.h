/* Who used a live cluster in a period, beside their shares. See sw-report(1). */
#ifndef SW_STATUS_USAGE_REPORT_H
#define SW_STATUS_USAGE_REPORT_H

#include "report/report.h"

/* Writes sw-usage-report(5) to standard output. `by` is SW_BY_USER or SW_BY_ACCOUNT. */
int sw_usage_report(
    const char *dir, enum sw_grouping by, double from, double to, struct sw_error *e);

#endif
