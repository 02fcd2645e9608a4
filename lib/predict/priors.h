/*
 * What finished jobs teach. Only the latest few of each kind and of each user count, so those few
 * stand in exactly for any number of archived jobs. See sw-priors(5).
 */
#ifndef SW_PREDICT_PRIORS_H
#define SW_PREDICT_PRIORS_H

#include "model/jobs.h"

enum { SW_PRIOR_DEPTH = 16 };

/* A job that ended well. */
struct sw_example {
	const char *job, *user, *model;
	int mode, gpus;
	double finish, run_s;
	struct sw_pairs regimes, epoch_s; /* as its log showed them */
};

/* The latest examples of a user, or of a kind: model, mode, GPUs and initial batch size. */
struct sw_peers {
	const struct sw_example *example[SW_PRIOR_DEPTH]; /* the latest first */
	int count;
};

/* Zeroed priors are empty. */
struct sw_priors {
	struct sw_peers *peers;
	size_t count, room;
	struct sw_index kinds, users;
	struct sw_arena arena;
};

/* Learns from a job that has ended, unless it failed or was cancelled. A repeat has no effect. */
void sw_priors_learn(struct sw_priors *priors, const struct sw_job *job);

/* These return NULL when there is no example. Learning invalidates the result. */
const struct sw_peers *sw_priors_of_kind(const struct sw_priors *priors, const struct sw_job *job);
const struct sw_peers *sw_priors_of_user(const struct sw_priors *priors, const char *user);

/* Returns a new array of the examples that still count, oldest first. */
struct sw_example *sw_priors_list(const struct sw_priors *priors, size_t *count);

/* Adds a table's examples. */
int sw_priors_read(struct sw_priors *priors, const char *path, struct sw_error *e);
int sw_priors_write(const struct sw_priors *priors, const char *path, struct sw_error *e);

void sw_priors_free(struct sw_priors *priors);

#endif
