/* The ways in which a job without epochs can be like an earlier one. See sw-predict(1). */
#ifndef SW_PREDICT_LIKENESS_H
#define SW_PREDICT_LIKENESS_H

#include "model/jobs.h"

/* From the loosest to the closest. */
enum sw_like_level {
	SW_SAME_WIDTH, /* GPUs and time limit between the same powers of two */
	SW_SAME_USER,  /* the same owner, GPUs and time limit */
	SW_SAME_NAME,  /* and the same name, but for its digits */
	SW_SAME_BURST, /* and submitted in the same ten minutes */
	SW_LIKE_LEVELS
};

/* Jobs are alike at a level if they have the same key there. A key of 0 is like no other. */
struct sw_likeness {
	uint64_t owner, key[SW_LIKE_LEVELS];
};

/* Reads the job's user, account, GPUs, limit, name, model and submission, and nothing else. */
struct sw_likeness sw_likeness_of(const struct sw_job *job);

/* Whether two jobs agree in all of those, but for the time within a burst. */
bool sw_likeness_same(const struct sw_job *a, const struct sw_job *b);

/* The likeness for priors of format 1, which know a job's user and GPUs but not its limit. */
struct sw_likeness sw_likeness_without_limit(const char *user, int gpus);

#endif
