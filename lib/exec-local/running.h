/* The jobs that have a supervised run, with their journals but not their requests. */
#ifndef SW_EXEC_LOCAL_RUNNING_H
#define SW_EXEC_LOCAL_RUNNING_H

#include "exec-local/task.h"

struct sw_running {
	struct sw_task *task;
	size_t count;
	struct sw_arena arena;
};

/* Fails if it may have missed one. Free the list even then. */
int sw_running_read(struct sw_running *r, struct sw_host *host, struct sw_error *e);

/* The same for a caller that only looks: it repairs nothing, and takes what it can read. */
void sw_running_peek(struct sw_running *r, struct sw_host *host);

/* As sw_running_peek, but only the jobs whose own command has started, and not the one named. */
void sw_running_read_started(struct sw_running *r, struct sw_host *host, const char *except);

void sw_running_free(struct sw_running *r);

#endif
