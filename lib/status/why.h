/* Explains one job, for a person. The layout may change. See sw-why(1). */
#ifndef SW_STATUS_WHY_H
#define SW_STATUS_WHY_H

#include "status/lives.h"
#include "table/writer.h"

struct sw_why_options {
	bool history, prices;
};

/* Prints the text. Fails if the job is not in the spool, the view's round or the archive. */
int sw_why(
    struct sw_view *view, const char *job, struct sw_why_options options, struct sw_error *e);

/* The rest is shared by the why*.c files. Their text lives as long as the view. */

/* Whether it runs and may not be preempted. */
bool sw_why_is_pinned(const struct sw_job *job);

/* Why a job of the view runs, or does not, in words that stay the same while the cause does. */
const char *sw_why_cause(struct sw_view *view, const struct sw_job *job);

/* For a job that waits its turn: who has the GPUs, and who is ahead of it, or NULL if nobody is. */
const char *sw_why_holders(struct sw_view *view, const struct sw_job *job);
const char *sw_why_queue(struct sw_view *view, const struct sw_job *job);

/* Sets *text to a sentence on the job's bid and the price, or to NULL if it makes no bid. */
int sw_why_bid(struct sw_view *view, const char *name, const char **text, struct sw_error *e);

/* Writes the periods of a job's life, from the records of a state folder. */
int sw_why_history(
    struct sw_view *view, const struct sw_job_life *life, struct sw_writer *w, struct sw_error *e);

#endif
