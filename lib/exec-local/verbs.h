/* What sw-job does with the jobs that it has selected. Output goes to standard output. */
#ifndef SW_EXEC_LOCAL_VERBS_H
#define SW_EXEC_LOCAL_VERBS_H

#include "exec-local/job_set.h"
#include "round/notes.h"

int sw_verb_show(struct sw_job_set *s, struct sw_error *e);

/* With `follow` it copies each log from before its job's start to its end. */
int sw_verb_log(struct sw_job_set *s, bool follow, struct sw_error *e);

/* Waits for the end of all, and fails unless all are done. Adds a note for each that is not. */
int sw_verb_wait(struct sw_job_set *s, struct sw_notes *notes, struct sw_error *e);

int sw_verb_cancel(struct sw_job_set *s, struct sw_error *e);

/* Changes the queued jobs. One that is not queued is an error only if it was named. */
int sw_verb_change(struct sw_job_set *s, const struct sw_job_update *changes, struct sw_error *e);

/* Submits the ended jobs again, with these changes, and writes their new names. */
int sw_verb_rerun(struct sw_job_set *s, const struct sw_job_update *changes, struct sw_error *e);

/* Replaces the words of the request's `after` by the full names of the jobs that they mean. */
int sw_verb_resolve_after(struct sw_host *host, struct sw_request *request, struct sw_error *e);

#endif
