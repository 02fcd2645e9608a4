/* The result of each job in a run: the table of sw-run(5). */
#ifndef SW_MODEL_JOB_RESULT_H
#define SW_MODEL_JOB_RESULT_H

#include "table/field.h"

struct sw_job_result {
	const char *run, *job, *user, *account, *model;
	double submit;
	int gpus;
	double alone_s;
	double start, finish, jct_s, wait_s; /* NAN if it never got so far */
	int starts;
	int cluster_gpus;
	double round_s;   /* 0 if it could start at any moment */
	double restart_s; /* lost at its first start */
	double held_s;
	double work_gpu_s; /* on the widths and types that it had, without its restarts */
	double gang_gpu_s, split_gpu_s; /* NAN if its places are not known */
};

extern const struct sw_field sw_job_result_fields[];

/* A zeroed list is empty. */
struct sw_job_results {
	struct sw_job_result *row;
	size_t count, room;
	struct sw_arena arena;
};

struct sw_job_result *sw_job_results_add(struct sw_job_results *results);

/* Appends a table's rows. If an earlier table had a run of the same name, the path is added. */
int sw_job_results_read(struct sw_job_results *results, const char *path, struct sw_error *e);

int sw_job_results_write(
    const struct sw_job_results *results, const char *path, struct sw_error *e);

void sw_job_results_free(struct sw_job_results *results);

#endif
