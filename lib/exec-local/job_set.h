/* The jobs that a user means by some words, as far as that user may see them. See sw-job(1). */
#ifndef SW_EXEC_LOCAL_JOB_SET_H
#define SW_EXEC_LOCAL_JOB_SET_H

#include "exec-local/task.h"
#include "round/notes.h"

#define SW_JOB_SET_POLL_S 0.1
#define SW_JOB_SET_GONE "it was refused, or its folder has been removed"

struct sw_selected {
	/* If it is another's, its request has no command. Without a journal it has only a uid. */
	struct sw_task task;
	const char *spooled; /* the request's file, if no round had taken it in */
	bool named;          /* it was asked for by its full name */
	bool gone;           /* sw_job_set_poll has found it so */
	bool passed_over;    /* the verb did not apply to it */
};

/* A word of the caller's, and the names of the jobs that it means. */
struct sw_job_word {
	const char *text, **job;
	size_t count;
};

/* The caller sets the members above the blank line, and zeroes the rest. */
struct sw_job_set {
	struct sw_host *host; /* of which only the state is used */
	bool mine;            /* only the caller's own jobs; with no word, all of them */
	bool failed;          /* only those that failed, or needed one that was not done */
	bool latest; /* a short name means its latest submission, and jobs that have not ended */
	bool reruns; /* with no word: every user's reruns, also those that have been run again */

	struct sw_selected *job; /* in the order of submission */
	size_t count;
	struct sw_job_word *word;
	size_t words;
	double waiting_since; /* by sw_clock_seconds, or 0 */
	bool explained;       /* the caller has been told why the wait may be long */
	bool admin;           /* the caller owns the state folder */
	struct sw_arena arena;
};

/* The words end with NULL. Fails if one of them means no job. Free it even after a failure. */
int sw_job_set_make(struct sw_job_set *s, const char *const *word, struct sw_error *e);

/* Fails, with this verb in the message, unless the caller is every job's owner or the admin. */
int sw_job_set_check_owner(const struct sw_job_set *s, const char *verb, struct sw_error *e);

/* Adds the note "WORD: TEXT" for each word of which no job is selected, or all were passed over. */
void sw_job_set_note_unused(const struct sw_job_set *s, const char *text, struct sw_notes *notes);

/* Looks again at whether the job has ended. Returns 1 if so, 0 if not, or -1 if it has gone. */
int sw_job_set_poll(struct sw_selected *job, struct sw_error *e);

/* For one who waits for this job: warns, once, if the planner is paused or no rounds run. */
void sw_job_set_explain_wait(struct sw_job_set *s, const struct sw_selected *job);

/* Gives a watching round a few seconds to put the jobs that have ended into the archive. */
void sw_job_set_await_archive(const struct sw_job_set *s);

void sw_job_set_free(struct sw_job_set *s);

#endif
