/* What sw-job does with the jobs that it has selected. Output goes to standard output. */
#ifndef SW_EXEC_LOCAL_VERBS_H
#define SW_EXEC_LOCAL_VERBS_H

#include "exec-local/job_set.h"
#include "round/notes.h"

int sw_verb_show(struct sw_job_set *s, struct sw_error *e);

/* With `follow` it goes on until each job has ended. `bare` omits our lines. */
int sw_verb_log(struct sw_job_set *s, bool follow, bool bare, struct sw_error *e);

/*
 * Waits for the end of all, or with `any` of one, and then writes the names of those that have
 * ended. Fails after `timeout_s`, unless that is NAN. Fails too, with a note for each, if a job has
 * ended other than as done.
 */
int sw_verb_wait(
    struct sw_job_set *s, bool any, double timeout_s, struct sw_notes *notes, struct sw_error *e);

int sw_verb_cancel(struct sw_job_set *s, struct sw_error *e);

/* Changes the jobs. One that cannot be changed is an error only if it was named. */
int sw_verb_change(struct sw_job_set *s, const struct sw_job_update *changes,
    struct sw_notes *notes, struct sw_error *e);

/* Submits the ended jobs again, with these changes and sizes, and writes their new names. */
int sw_verb_rerun(struct sw_job_set *s, const struct sw_job_update *changes,
    const struct sw_shape *memory, struct sw_notes *notes, struct sw_error *e);

/* Replaces the words of `after` and `after_any` by the full names of the jobs that they mean. */
int sw_verb_resolve_after(struct sw_host *host, struct sw_request *request, struct sw_error *e);

#endif
