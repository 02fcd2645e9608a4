/* The jobs that an importer has found, and the trace that is written from them. */
#ifndef SW_IMPORT_WORKLOAD_H
#define SW_IMPORT_WORKLOAD_H

#include "import/import.h"

/* Start from sw_workload_blank. What is unknown is NULL, NAN or negative. */
struct sw_workload_job {
	const char *name, *user, *account, *model;
	double submit, gpus, run_s, limit_s, weight;

	/* Only a batch system's own records have these. */
	const char *label, *types, *req_types, *partition, *qos, *tres, *outcome;
	double real_jct_s, real_starts;

	/* A job whose epochs are known has these in place of run_s. */
	int mode; /* enum sw_mode */
	struct sw_pairs profile, regimes;
	const char *speeds;

	bool preemptible;
	double epochs; /* set by sw_workload_add */
};

extern const struct sw_workload_job sw_workload_blank;

/* Our outcome for a scheduler's word, such as COMPLETED or Killed, or NULL if it is unknown. */
const char *sw_workload_outcome(const char *word);

/* Replaces the job's borrowed text by copies that last as long as the import. */
void sw_workload_keep_text(struct sw_import *im, struct sw_workload_job *job);

/*
 * Keeps a copy of the job, or counts it as skipped if it lacks a submit time, GPUs or a run time.
 * A job without a name is named after im->rows. The failure, for a value or a count beyond our
 * limits, names the file and line.
 */
int sw_workload_add(
    struct sw_import *im, const struct sw_workload_job *job, size_t line, struct sw_error *e);

/* Writes the trace to opt.output, in order of submission and with its clock starting at 0. */
int sw_workload_write(struct sw_import *im, struct sw_error *e);

#endif
