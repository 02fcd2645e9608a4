/* A row of a capture's jobs.tsv. */
#ifndef SW_EXEC_SLURM_CAPTURED_JOB_H
#define SW_EXEC_SLURM_CAPTURED_JOB_H

#include "round/events.h"
#include "slurm-parse/squeue.h"

/* A job that has or wants GPUs, or the part of another job that runs on a node with GPUs. */
struct sw_captured_job {
	struct sw_job job; /* with its lease */
	const struct sw_slurm_job *source;
	const char *id, *types, *partition, *qos, *reason;
	const char *unmodelled;
	double start;          /* its first, or NAN */
	double slurm_start;    /* Slurm's estimate, or NAN */
	double expected_start; /* the same, unless the plan decides when the job starts */
	double backfill_start; /* the same, if that is before the start of a job ahead of it */
	struct sw_events events;
};

#endif
