/* A request: a file in the spool. Its user is the file's owner. See sw-spool(5). */
#ifndef SW_EXEC_LOCAL_REQUEST_H
#define SW_EXEC_LOCAL_REQUEST_H

#include "model/job.h"

enum { SW_REQUEST_NAME = 64, SW_REQUEST_BYTES = 4 << 20 };

enum sw_request_verb { SW_REQUEST_NONE, SW_REQUEST_SUBMIT, SW_REQUEST_CANCEL };

struct sw_request {
	/* These stop a moved or renamed file from being used for another purpose. */
	int verb; /* enum sw_request_verb */
	const char *dir;

	struct sw_job job; /* the name, the GPUs, and what the owner declares */
	int signal;        /* what tells it to stop: an index into sw_request_signals */
	double grace_s;
	int retries; /* or -1 */
	int umask;
	const char *folder, *command, *environment; /* packed */
};

extern const struct sw_field sw_request_fields[];
extern const int sw_request_signals[];

/* A request with nothing given. Release one with sw_job_free(&request.job). */
struct sw_request sw_request_blank(void);

/* Whether a job may have this name: letters, digits, '_', '-' and '.', the last two not first. */
bool sw_request_name_ok(const char *name);

/* Checks that the values agree. A failure gives key and cause. */
int sw_request_check(struct sw_request *request, struct sw_error *e);

/* Turns words of any bytes, ended by NULL, into text for one cell, and back. Both use the arena. */
const char *sw_request_pack(const char *const *word, struct sw_arena *arena);
const char **sw_request_unpack(const char *text, struct sw_arena *arena);

#endif
