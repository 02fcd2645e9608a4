/* The statistics of sw-study(1). Each writes a table to standard output, to 6 digits. */
#ifndef SW_REPORT_STUDY_H
#define SW_REPORT_STUDY_H

#include "base/error.h"

/* Reads sw-forecasts(5), and writes the sum of |remaining_s - true_s| over the sum of true_s. */
int sw_study_forecast_error(const char *path, struct sw_error *e);

/*
 * Merges the rows that are equal in all columns before `column`, and drops that one. Each later
 * column gets the mean of its cells that are not empty. Rows keep the order of their first lines.
 */
int sw_study_means(const char *path, const char *column, struct sw_error *e);

#endif
