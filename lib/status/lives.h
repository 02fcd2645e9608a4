/* What became of a state folder's jobs, from its archive and its latest round. */
#ifndef SW_STATUS_LIVES_H
#define SW_STATUS_LIVES_H

#include "status/status.h"
#include "table/reader.h"

/* The members are the columns of sw-archive(5). A time that has not come is NAN. */
struct sw_job_life {
	const char *job, *user, *account, *model, *outcome, *ending, *exit_status;
	double submit, expected_start, start, finish;
	double held_s, run_s, limit_s, gpu_seconds;
	double gpu_mem_gib, peak_gpu_mem_gib, peak_mem_gib, gpu_util, idle_gpu_seconds; /* or NAN */
	int gpus, starts;

	double wait_s, late_s; /* these follow from the others */
	const char *group;     /* these two are left to a report */
	int level;
};

/* It lives as long as the view. A zeroed list is empty. */
struct sw_lives {
	struct sw_job_life *life;
	size_t count;
};

/* Adds the jobs of the archive, or only the first of this name. */
int sw_lives_add_archived(
    struct sw_lives *lives, struct sw_view *view, const char *only, struct sw_error *e);

/* Adds every job, ended or not: without the latter, starving a job would shorten the waits. */
int sw_lives_add_all(struct sw_lives *lives, struct sw_view *view, struct sw_error *e);

/* The life so far of a job of the latest round. */
struct sw_job_life sw_life_of(const struct sw_view *view, const struct sw_job *job);

/* Returns 1, 0 if the archive is missing or empty, or -1. Close the reader in any case. */
int sw_lives_open_archive(struct sw_view *view, struct sw_reader *r, struct sw_error *e);

#endif
