/* The statistics of sw-study(1). Each function writes a table to standard output, to 6 digits. */
#ifndef SW_REPORT_STUDY_H
#define SW_REPORT_STUDY_H

#include "table/reader.h"
#include "table/writer.h"

/* Reads sw-forecasts(5), and writes the sum of |remaining_s - true_s| over the sum of true_s. */
int sw_study_forecast_error(const char *path, struct sw_error *e);

/* A measure over the repeats in which it is not empty. All NAN if there are none. */
struct sw_study_range {
	double mean, low, high;
};

/* The rows that are equal in all key columns. Both arrays go by the number of the column. */
struct sw_study_point {
	char **key;
	struct sw_study_range *measure;
};

/* A table whose columns are keys, then the number of the repeat, then measures. */
struct sw_study {
	struct sw_reader table;
	size_t keys;
	struct sw_study_point *point; /* in the order of their first rows */
	size_t points;
	struct sw_arena arena;
};

/* `repeat` names that column. Free the study even after a failure. */
int sw_study_read(struct sw_study *study, const char *path, const char *required,
    const char *repeat, struct sw_error *e);
void sw_study_free(struct sw_study *study);

/* Writes a cell to 6 digits. */
void sw_study_put(struct sw_writer *w, double value);

/* Writes each point's keys and means. */
int sw_study_means(const char *path, const char *repeat, struct sw_error *e);

/* What a study of a trace is to find out. Less of the measure is better. */
struct sw_study_goal {
	const char *measure;
	double target; /* the most that it may be; NAN to find its least */
};

/* Writes each point with its ranges, and the conclusion as sentences to the file `verdict`. */
int sw_study_judge(
    const char *path, struct sw_study_goal goal, const char *verdict, struct sw_error *e);

#endif
