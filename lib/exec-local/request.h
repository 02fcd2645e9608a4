/* A request: a file in the spool. Its user is the file's owner. See sw-spool(5). */
#ifndef SW_EXEC_LOCAL_REQUEST_H
#define SW_EXEC_LOCAL_REQUEST_H

#include "model/job.h"

enum { SW_REQUEST_NAME = 64, SW_REQUEST_BYTES = 4 << 20 };

enum sw_request_verb { SW_REQUEST_NONE, SW_REQUEST_SUBMIT, SW_REQUEST_CANCEL, SW_REQUEST_CHANGE };
enum sw_signal {
	SW_SIGNAL_TERM,
	SW_SIGNAL_INT,
	SW_SIGNAL_HUP
}; /* the first of sw_request_signals */
enum sw_yes_no { SW_UNCHANGED, SW_NO, SW_YES };

/* What sw-job changes in a queued job. A number that is NAN is unchanged. */
struct sw_job_update {
	int held, preemptible; /* enum sw_yes_no */
	double limit_s, priority;
	double weight, priority_class; /* only the admin may set these */
};

struct sw_request {
	struct sw_job_update
	    changes; /* first, so that sw_job_update_fields describe a request too */

	/* These stop a moved or renamed file from being used for another purpose. */
	int verb; /* enum sw_request_verb */
	const char *dir;

	struct sw_job job; /* the name, the GPUs, and what the owner declares */
	int signal;        /* what tells it to stop: an index into sw_request_signals */
	double grace_s;
	int retries; /* or -1 */
	int umask;
	const char *folder, *command, *environment; /* packed */
	const char *on_end;                         /* packed: a line for the shell */
	bool interactive;
	const char *after_any; /* like the job's `after`, but any outcome will do */
	double begin;          /* it is held until then; or NAN */
	const char *output;    /* packed: a file for its output, in place of the log */
	const char *replaces;  /* the job that it runs again */

	/* See sweep.h. */
	const char *columns, *rows; /* packed */
	const char *sweep;
	int max_running, max_fails; /* or 0 */

	const char *jobs; /* packed: further jobs to cancel or change */
};

extern const struct sw_field sw_request_fields[], sw_job_update_fields[];
extern const struct sw_job_update sw_no_update;
extern const char *const sw_yes_no_words[];
extern const int sw_request_signals[];

/* A request with nothing given. */
struct sw_request sw_request_blank(void);

/* Whether a job may have this name: letters, digits, '_', '-' and '.', the last two not first. */
bool sw_request_name_ok(const char *name);

/* Checks that the values agree. A failure gives key and cause. */
int sw_request_check(struct sw_request *request, struct sw_error *e);

/* Checks a new submission further: its text will go into tables that everybody reads. */
int sw_request_check_text(const struct sw_request *request, struct sw_error *e);

/* Reads and checks a request. All that it holds is in the arena. */
int sw_request_read(
    struct sw_request *request, const char *path, struct sw_arena *arena, struct sw_error *e);

/* Writes a request, with a first line that tells how it ends. */
int sw_request_write(
    const struct sw_request *request, const char *path, bool synced, struct sw_error *e);

/* Whether a file is empty, or was written so and has lost its end. */
bool sw_request_is_cut(const char *path);

void sw_job_update_apply(const struct sw_job_update *changes, struct sw_job *job);

/* The jobs of an `after` or an `after_any`, ended by NULL. */
const char **sw_request_list(const char *names, struct sw_arena *arena);

/* Turns words of any bytes, ended by NULL, into text for one cell, and back. Both use the arena. */
const char *sw_request_pack(const char *const *word, struct sw_arena *arena);
const char *sw_request_pack_one(const char *word, struct sw_arena *arena);
const char **sw_request_unpack(const char *text, struct sw_arena *arena);

#endif
