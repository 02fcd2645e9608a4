/* What the monitor has measured of each run of a job: jobs/JOB/used.tsv. Anyone may read it. */
#ifndef SW_EXEC_LOCAL_USED_H
#define SW_EXEC_LOCAL_USED_H

#include "exec-local/task.h"

/* What has never been read is NAN. */
struct sw_used {
	double peak_gpu_mem_gib; /* on any one GPU */
	double peak_mem_gib;
	double gpu_util, util_s; /* a mean in percent, and the time that it covers */
	double idle_gpu_s;       /* a part of a GPU counts as that part */

	double uptime;     /* of the last sample */
	double idle_for_s; /* how long all of its GPUs have now been idle */
	bool warned;       /* that this is longer than idle-limit */
};

/* Returns a row for each run, in the task's arena. A damaged file has no readings. */
struct sw_used *sw_used_read(struct sw_task *task);

int sw_used_write(struct sw_task *task, const struct sw_used *row, struct sw_error *e);

/* Adds a utilisation that has held for so long to the mean. */
void sw_used_add_util(struct sw_used *m, double percent, double seconds);

/* Over all of the job's runs. The idle time is that of its open run. */
struct sw_used sw_used_total(struct sw_task *task);

/* The peaks and the mean for a person, or NULL if none is known. */
const char *sw_used_text(const struct sw_used *m, struct sw_arena *arena);

#endif
