/* A job's log, which may grow until the disk is full. See sw-exec-local(1). */
#ifndef SW_EXEC_LOCAL_JOB_LOG_H
#define SW_EXEC_LOCAL_JOB_LOG_H

#include "exec-local/task.h"

/* Whether the log begins with the start of a run. */
bool sw_job_log_tells_of_run(struct sw_task *task);

/* If the log is larger than this, cuts out its middle. */
void sw_job_log_cap(const char *path, double most_bytes);

/* Whether the disk that has this file is full, or nearly so. */
bool sw_job_log_disk_is_full(const char *path);

/* Whether the disk is full and this log is much to blame. */
bool sw_job_log_fills_disk(const char *path);

/* If so, cuts out all but its beginning and its end. */
void sw_job_log_free_disk(const char *path);

/*
 * A full disk has no room for a request, so a job is then cancelled by the sticky bit of its log.
 * That takes no space, and only the log's owner or root can set it.
 */
int sw_job_log_mark(const char *path);
bool sw_job_log_is_marked(const char *path);

#endif
