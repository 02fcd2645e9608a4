/*
 * A job that the executor has accepted: its request, and what replaying its journal has made of it.
 * See journal.h.
 */
#ifndef SW_EXEC_LOCAL_TASK_H
#define SW_EXEC_LOCAL_TASK_H

#include "base/text.h"
#include "exec-local/host.h"
#include "exec-local/request.h"

enum sw_end {
	SW_END_NONE,
	SW_END_WITHDRAWN, /* the command was never executed */
	SW_END_DONE,
	SW_END_FAILED,
	SW_END_STOPPED,     /* preempted or cancelled */
	SW_END_LIMIT,       /* of time, memory or idleness */
	SW_END_INTERRUPTED, /* by a shutdown or a reboot */
	SW_END_LOST,        /* nobody saw its exit status */
};

enum sw_stop_cause {
	SW_NO_STOP,
	SW_STOP_PREEMPTED,
	SW_STOP_RESIZED,
	SW_STOP_CANCELLED,
	SW_STOP_MEMORY,
	SW_STOP_IDLE
};

extern const char *const sw_end_words[], *const sw_stop_words[];

/* A process is known by its pid and its start in clock ticks, since pids are reused. */
struct sw_run {
	struct sw_gpus place;
	const char *boot;
	int supervisor;
	int64_t supervisor_ticks;
	int pid; /* 0 while it waits for its GPUs */
	int64_t start_ticks;
	double since, uptime; /* its start by the wall clock and by sw_clock_seconds */
	int64_t offset;       /* the size of the event file at its start */
	int stop;             /* enum sw_stop_cause: why it has been told to stop */
	int end;              /* enum sw_end */
	int exit_status;      /* as a shell gives it, or -1 */
	double finish, seconds, stop_s;
	const char *detail;
	double gpu_share, gpu_mem_gib, mem_gib; /* what it was given, if above 0 */
};

/* What each of its GPUs counts for. */
static inline double
sw_run_share(const struct sw_run *run)
{
	return run->gpu_share > 0 ? run->gpu_share : 1;
}

/* Who submitted it and when, from the submitted file's inode, which the user cannot forge. */
struct sw_owner {
	int64_t uid, gid;
	double submit;
	int row; /* from 1, if its request is that of a whole sweep */
};

/* How a job has ended. This is final. */
struct sw_ending {
	int outcome; /* enum sw_outcome */
	double finish;
	const char *detail;
	bool skipped; /* it was cancelled because other jobs were not done */
};

struct sw_task {
	struct sw_host *host;
	const char *name;
	struct sw_request request; /* with the changes applied; its lists belong to an arena */
	struct sw_text journal;    /* the lines that have been replayed */
	struct sw_arena arena;

	struct sw_owner owner;
	struct sw_job_update changes;
	struct sw_run *run;
	size_t runs;
	double cancelled, damaged; /* when that happened, or 0 */
	bool stalled;              /* it resumed without progress */
	struct sw_ending ending;
	struct sw_run on_end; /* the run of its command for the end */
	int on_end_crashes;   /* how often a crash of the machine has cut that short */
	bool on_end_over;
};

#define SW_TASK_DAMAGED "its files were damaged; it may have run, so it is not run again"

/* A task that has only its name. */
struct sw_task sw_task_blank(struct sw_host *host, const char *name);

/* Reads the request of a task whose journal has been read. A failure leaves one with no command. */
int sw_task_read_request(struct sw_task *task, const char *path, struct sw_error *e);

/* Gives the task a request with no command, and with what any user can tell of it. */
void sw_task_lose_request(struct sw_task *task);

/* The path of a file in jobs/JOB. */
const char *sw_task_public(struct sw_task *task, const char *name);

/* The executor's own copy of the request, which the rows of a sweep share. */
const char *sw_task_request_path(struct sw_task *task);

/*
 * Makes those of the job's files in jobs/JOB that are missing, but its journal. The request's
 * copy is a link to `shared`, unless that is NULL. Its owner can change it, so run nothing of it.
 */
int sw_task_publish(struct sw_task *task, const char *shared, struct sw_error *e);

/* The job's run that has not ended, or NULL. */
struct sw_run *sw_task_open_run(const struct sw_task *task);

/* The same, or else the run of its command for the end if that has not ended. */
struct sw_run *sw_task_supervised_run(struct sw_task *task);

static inline bool
sw_task_ended(const struct sw_task *task)
{
	return task->ending.outcome != SW_NO_OUTCOME;
}

/* Whether it has neither ended nor a run. */
bool sw_task_waits(const struct sw_task *task);

/* Whether it has ended, and its command for the end is running or still to be run. */
bool sw_task_owes_on_end(const struct sw_task *task);

/* Whether it has an open run on the GPU of this number. */
bool sw_task_holds(const struct sw_task *task, int gpu);

/* The total time of the runs that have ended. */
double sw_task_served_s(const struct sw_task *task);

/* The part of that which a reboot has wasted, and which does not count towards the limit. */
double sw_task_wasted_s(const struct sw_task *task);

/* The ending that it has, or that its runs call for. The outcome is SW_NO_OUTCOME if it goes on. */
struct sw_ending sw_task_due_ending(const struct sw_task *task);

/* The ending for a person, such as "failed: exit status 3". */
const char *sw_task_ending_text(struct sw_task *task);

/* Its owner's name, or else number. */
const char *sw_task_user(struct sw_task *task);

void sw_task_free(struct sw_task *task);

#endif
