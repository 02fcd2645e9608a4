/*
 * A job that the executor has accepted: a folder in exec/queue. Its runs are written by whoever
 * holds its lock, and a run is written to disk before its command is executed.
 */
#ifndef SW_EXEC_LOCAL_TASK_H
#define SW_EXEC_LOCAL_TASK_H

#include "exec-local/host.h"
#include "exec-local/request.h"

enum sw_end {
	SW_END_NONE,
	SW_END_WITHDRAWN, /* the command was never executed */
	SW_END_DONE,
	SW_END_FAILED,
	SW_END_STOPPED, /* preempted or cancelled */
	SW_END_LIMIT,
	SW_END_INTERRUPTED, /* by a shutdown or a reboot */
	SW_END_LOST,        /* nobody saw its exit status */
};

struct sw_run {
	struct sw_gpus place;
	const char *boot;
	int pid;              /* 0 while it waits for its GPUs */
	int64_t start_ticks;  /* start time in clock ticks, to detect a reused pid */
	double since, uptime; /* its start by the wall clock and by sw_clock_seconds */
	int64_t offset;       /* the size of the event file at its start */
	int end;              /* enum sw_end */
	double finish, seconds, stop_s;
	const char *detail;
};

/* From the submitted file's inode, which the user cannot forge. */
struct sw_owner {
	int64_t uid, gid;
	double submit;
};

/* How a job has ended. Once this is on disk it is final. */
struct sw_ending {
	int outcome; /* enum sw_outcome */
	double finish;
	const char *detail;
	bool skipped; /* it was cancelled because a job that it needed was not done */
};

struct sw_task {
	struct sw_host *host;
	const char *name, *folder;
	struct sw_owner owner;
	struct sw_request request; /* with the changes applied */
	struct sw_job_update changes;
	struct sw_ending ending;
	struct sw_run *run;
	size_t runs;
	bool orphaned; /* its processes live, but their supervisor has died */
	struct sw_arena arena;
};

extern const struct sw_field sw_owner_fields[];

/* Its tables. The ending is read before the runs, which are final once it is there. */
enum sw_task_file {
	SW_TASK_END,
	SW_TASK_RUNS,
	SW_TASK_OWNER,
	SW_TASK_REQUEST,
	SW_TASK_CHANGES,
	SW_TASK_FILES
};

extern const char *const sw_task_files[SW_TASK_FILES];

/* Reads one of them from this path into the task. The ending and the changes need not exist. */
int sw_task_read_file(
    struct sw_task *task, enum sw_task_file which, const char *path, struct sw_error *e);

/* Fills *task. Free it even after a failure. */
int sw_task_read(struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e);

/* The same from the copies in jobs/JOB. A job's owner can change those, so act on none. */
int sw_task_read_public(
    struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e);

/* A task that has only its name, and the folder that it has or would have in the queue. */
struct sw_task sw_task_blank(struct sw_host *host, const char *name);

int sw_task_read_runs(struct sw_task *task, struct sw_error *e);
int sw_task_write_runs(struct sw_task *task, struct sw_error *e);

/* The path of a file in the task's private folder, or in jobs/JOB, which its owner can read. */
const char *sw_task_path(struct sw_task *task, const char *name);
const char *sw_task_public(struct sw_task *task, const char *name);

/*
 * A flag is an empty file in the task's folder: "cancelled", "stalled", "notified" (its command for
 * the end was run), "damaged" (it must not start again), "changed" (it has a changes.tsv), "stop"
 * (this run), "resize" (that is why), or "runs-wanted" (its supervisor is to restore runs.tsv).
 */
int sw_task_set_flag(struct sw_task *task, const char *flag, struct sw_error *e);
bool sw_task_has_flag(struct sw_task *task, const char *flag);

#define SW_TASK_DAMAGED "its files were damaged; it may have run, so it is not run again"

/* The flags that no round could work out again, ended by NULL. */
extern const char *const sw_task_lasting_flags[];

/* The run that has not ended, or NULL. */
struct sw_run *sw_task_open_run(const struct sw_task *task);

/* The total time of the runs that have ended. */
double sw_task_served_s(const struct sw_task *task);

/* How the job has ended, or SW_NO_OUTCOME. */
enum sw_outcome sw_task_outcome(struct sw_task *task);

/* Writes task->ending to disk. */
int sw_task_write_ending(struct sw_task *task, struct sw_error *e);

/* Sets and writes the ending, if the job has ended and has none yet. */
int sw_task_settle(struct sw_task *task, struct sw_error *e);

/* The ending for a person, such as "failed: exit status 3". */
const char *sw_task_ending_text(struct sw_task *task);

/* Its owner's name, or else number. */
const char *sw_task_user(struct sw_task *task);

/* How any job has ended, by its folder in jobs/ or else by the archive. Anyone may ask. */
struct sw_ending sw_task_ending_of(
    struct sw_state *state, const char *name, struct sw_arena *arena);

/* In a new process: takes on the job's log, owner, folder and umask, and default signals. */
int sw_task_become_owner(struct sw_task *task, struct sw_error *e);

/* Adds a line of ours to the job's log, if that is possible. */
void sw_task_log(struct sw_task *task, const char *format, ...) SW_PRINTF(2, 3);

void sw_task_free(struct sw_task *task);

#endif
