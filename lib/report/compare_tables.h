/* The tables of sw-comparison(5), and each job's results. A NULL path is standard output. */
#ifndef SW_REPORT_COMPARE_TABLES_H
#define SW_REPORT_COMPARE_TABLES_H

#include "report/compare.h"

int sw_compare_write_summary(const struct sw_comparison *c, const char *path, struct sw_error *e);
int sw_compare_write_users(const struct sw_comparison *c, const char *path, struct sw_error *e);
int sw_compare_write_groups(const struct sw_comparison *c, const char *path, struct sw_error *e);
int sw_compare_write_capacity(const struct sw_comparison *c, const char *path, struct sw_error *e);
int sw_compare_write_runs(const struct sw_comparison *c, const char *path, struct sw_error *e);

#endif
