/* A job's log. See sw-exec-local(1). */
#ifndef SW_EXEC_LOCAL_JOB_LOG_H
#define SW_EXEC_LOCAL_JOB_LOG_H

#include <sys/stat.h>

#include "exec-local/task.h"

#define SW_JOB_LOG_PREFIX "sw-exec-local: "
#define SW_JOB_LOG_STARTED "started on "

/* Adds a line of ours to the job's log, if that is possible. */
void sw_job_log_say(struct sw_task *task, const char *format, ...) SW_PRINTF(2, 3);

/* False only for a log that has nothing but lines of ours from before any start. */
bool sw_job_log_shows_run(const char *path);

/* Cuts out the middle of a log that is larger than this, which may be NAN, or that fills the disk.
 */
void sw_job_log_cap(const char *path, double most_bytes);

/* Whether the disk that has this file is full, or nearly so. */
bool sw_job_log_disk_is_full(const char *path);

/*
 * A full disk has no room for a request, so the sticky bit of a job's log then stands for one
 * to cancel it. That takes no space, and only the log's owner or root can set it.
 */
int sw_job_log_mark(const char *path);
bool sw_job_log_is_marked(const struct stat *log);

#endif
