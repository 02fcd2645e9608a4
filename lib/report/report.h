/* Metrics of runs, as a whole or by group. See sw-report(1) and sw-metrics(5). */
#ifndef SW_REPORT_REPORT_H
#define SW_REPORT_REPORT_H

#include "model/job_result.h"

enum sw_grouping { SW_BY_RUN, SW_BY_USER, SW_BY_ACCOUNT, SW_BY_MODEL, SW_BY_JOB };

extern const char *const sw_grouping_words[];

/* The least value that this fraction of the sorted values does not exceed; NAN if there are none.
 */
double sw_report_quantile(const double *sorted, size_t count, double fraction);

/* Writes a row for each run, in the order of their first rows, or for each group within it. */
int sw_report_write(const struct sw_job_results *results, enum sw_grouping by, const char *path,
    struct sw_error *e);

#endif
