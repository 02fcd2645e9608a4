/* The widths that a job allows, and its speed at each width and on each type. See sw-jobs(5). */
#ifndef SW_MODEL_SCALING_H
#define SW_MODEL_SCALING_H

#include <string.h>

#include "model/job.h"

enum { SW_MAX_WIDTHS = 256 }; /* different widths of one job */

/* A number of GPUs, and the job's speed on so many relative to its speed on its `gpus`. */
struct sw_width {
	int gpus;
	double speed;
};

/* Whether the job gives `scaling` or `speeds`. Only then are its speeds learned. */
static inline bool
sw_scaling_given(const struct sw_job *job)
{
	return job->scaling.count > 0 || job->speeds.count > 0;
}

/* Whether the job lists a width other than its own. */
static inline bool
sw_scaling_elastic(const struct sw_job *job)
{
	for (size_t i = 0; i < job->scaling.count; i++)
		if (job->scaling.rate[i].gpus != job->gpus)
			return true;
	return false;
}

/* Makes the job's lists from their texts, in the arena. A failure gives column and cause. */
int sw_scaling_parse(struct sw_job *job, struct sw_arena *arena, struct sw_error *e);

/*
 * Lists the widths that the job allows at its present batch size, narrowest first, with the speeds
 * that sw-predict believes. Returns their number. The job's `gpus` is always one of them.
 */
int sw_scaling_widths(const struct sw_job *job, struct sw_width width[SW_MAX_WIDTHS]);

/* The speed in that list of one width, or 0 if the job does not allow it. */
double sw_scaling_speed(const struct sw_job *job, int gpus);

/* The first width in that list. */
int sw_scaling_narrowest(const struct sw_job *job);

/*
 * The same list for any batch size, as the owner gave it: a speed is NAN where there is no claim.
 * A job that may not be preempted cannot be resized, and gets only widths that suit all its sizes.
 * A quota of GPUs counts a job as its `gpus`, so one that has such a quota gets no more.
 */
int sw_scaling_claims(const struct sw_job *job, int batch, struct sw_width width[SW_MAX_WIDTHS]);

/* Replaces each NAN in such a list by a guess from the speeds beside it, if it has any. */
void sw_scaling_guess(struct sw_width *width, int count);

/* Whether `scaling` names this width at any batch size, or it is the job's own. */
bool sw_scaling_names(const struct sw_job *job, int gpus);

/* The item for this type, or NULL. */
static inline const struct sw_rate *
sw_rates_of_type(const struct sw_rates *rates, const char *type)
{
	for (size_t i = 0; i < rates->count && type != NULL; i++)
		if (strcmp(rates->rate[i].type, type) == 0)
			return &rates->rate[i];
	return NULL;
}

/* Makes a list of these items, with its text, in the arena. They are all of widths or of types. */
struct sw_rates sw_rates_make(const struct sw_rate *rate, size_t count, struct sw_arena *arena);

/* Gives every item this speed, which may be NAN, and drops the types that are ruled out. */
void sw_rates_level(struct sw_rates *rates, double speed, struct sw_arena *arena);

#endif
