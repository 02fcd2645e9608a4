/*
 * What ended jobs teach. Only the latest few of each kind, width and owner count, so those few
 * stand in exactly for any number of archived jobs. See sw-priors(5).
 */
#ifndef SW_PREDICT_PRIORS_H
#define SW_PREDICT_PRIORS_H

#include "predict/likeness.h"

enum { SW_PRIOR_DEPTH = 16, SW_OWNER_DEPTH = 64 };

/* A job that has ended. Only one that ended well keeps what its log showed. */
struct sw_example {
	const char *job, *user, *account, *model, *label;
	int mode, gpus;
	double submit, limit_s, finish, run_s;
	struct sw_pairs regimes, epoch_s;
	const char *measured; /* see predict/measured.h */
	struct sw_likeness likeness;
};

/* The latest examples that share a key. */
struct sw_peers {
	const struct sw_example **example; /* the latest first */
	int count;
	double runs; /* the sum of their run times: over the limit, or without one in seconds */
};

struct sw_peer_table {
	struct sw_peers *peers;
	size_t count;
	struct sw_index index;
};

/* Zeroed priors are empty. */
struct sw_priors {
	struct sw_peer_table kinds, widths, owners;
	struct sw_peer_table habits; /* by user, name and burst, among the examples in `owners` */
	struct sw_arena arena;
};

/* Learns from a job that has ended, unless it never ran. A repeat has no effect. */
void sw_priors_learn(struct sw_priors *priors, const struct sw_job *job);

/*
 * These return NULL when there is no example. Learning invalidates the result. A kind is a model,
 * a mode, a width and an initial batch size.
 */
const struct sw_peers *sw_priors_of_kind(const struct sw_priors *priors, const struct sw_job *job);
const struct sw_peers *sw_priors_like(
    const struct sw_priors *priors, const struct sw_likeness *likeness, enum sw_like_level level);

/* Returns a new array of the examples of all kinds, oldest first. */
struct sw_example *sw_priors_list(const struct sw_priors *priors, size_t *count);

/* Adds a table's examples. */
int sw_priors_read(struct sw_priors *priors, const char *path, struct sw_error *e);
int sw_priors_write(const struct sw_priors *priors, const char *path, struct sw_error *e);

void sw_priors_free(struct sw_priors *priors);

#endif
