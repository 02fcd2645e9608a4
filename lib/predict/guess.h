/* The remaining time of a job without usable epochs. sw-predict(1) has the formula. */
#ifndef SW_PREDICT_GUESS_H
#define SW_PREDICT_GUESS_H

#include "predict/priors.h"

/* What was learned for the last job that has not started. */
struct sw_last_guess {
	const struct sw_job *job;
	double run_s;
	const char *basis;
	int basis_jobs;
};

/* Zero the other members, and release it with sw_guesser_free. */
struct sw_guesser {
	const struct sw_settings *settings;
	const struct sw_cluster *cluster;
	const struct sw_priors *priors; /* NULL to learn nothing */

	struct sw_index bursts;
	double *started_s; /* by burst: what its unfinished jobs have run */
	size_t room;
	struct sw_last_guess last;
};

/* Notes what an unfinished job has run. Call it for all of them before the first guess. */
void sw_guesser_observe(struct sw_guesser *g, const struct sw_job *job);

/* Sets the job's remaining times, basis and basis_jobs from its attained_s. */
void sw_guess(struct sw_guesser *g, struct sw_job *job);

void sw_guesser_free(struct sw_guesser *g);

#endif
