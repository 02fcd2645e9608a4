#include "predict/guess.h"

#include <math.h>
#include <stdlib.h>

#include "predict/progress.h"

/* Before anything is learned, a job is taken to use this part of its time limit. */
#define LIMIT_USED 0.5

/* At each level, the estimate of the looser levels counts as so many jobs. */
static const struct {
	const char *basis;
	double prior_jobs;
} levels[SW_LIKE_LEVELS] = {{"width", 2}, {"user", 2}, {"name", 2}, {"burst", 1}};

void
sw_guesser_observe(struct sw_guesser *g, const struct sw_job *job)
{
	if (g->priors == NULL || job->forecast.attained_s == 0)
		return;

	size_t known = g->bursts.count;
	size_t i = sw_index_add_key(&g->bursts, sw_likeness_of(job).key[SW_SAME_BURST], known);

	if (i == known)
		*SW_PUSH(g->started_s, known, g->room) = 0;
	g->started_s[i] += job->forecast.attained_s;
}

/* The run times of one level's jobs in seconds, and how many of them have ended. */
struct evidence {
	double run_s;
	int ended;
};

static struct evidence
evidence_at(const struct sw_guesser *g, const struct sw_job *job, const struct sw_likeness *like,
    enum sw_like_level level)
{
	const struct sw_peers *peers = sw_priors_like(g->priors, like, level);
	double unit_s = isnan(job->limit_s) ? 1 : job->limit_s, started_s = 0;

	if (level == SW_SAME_USER && peers == NULL && job->user != NULL) {
		struct sw_likeness old = sw_likeness_without_limit(job->user, job->gpus);

		peers = sw_priors_like(g->priors, &old, level);
		unit_s = 1;
	}
	/* The short jobs of a burst end first, so the others must count for what they have run. */
	if (level == SW_SAME_BURST) {
		size_t i = sw_index_find_key(&g->bursts, like->key[level]);

		started_s = i == SW_NONE ? 0 : g->started_s[i];
	}
	return peers == NULL ? (struct evidence){started_s, 0}
			     : (struct evidence){started_s + peers->runs * unit_s, peers->count};
}

/*
 * Returns the job's expected whole run time, and sets its basis to the closest level that has
 * evidence, if any has. A job that has started is part of its burst's evidence, so it skips that.
 */
static double
learned_s(const struct sw_guesser *g, struct sw_job *job)
{
	struct sw_likeness like = sw_likeness_of(job);
	double mean_s = isnan(job->limit_s) ? g->settings->guess_s : LIMIT_USED * job->limit_s;
	int end = job->forecast.attained_s > 0 ? SW_SAME_BURST : SW_LIKE_LEVELS;

	for (int level = 0; level < end; level++) {
		struct evidence seen = evidence_at(g, job, &like, level);
		double prior = levels[level].prior_jobs;

		if (seen.ended == 0 && seen.run_s == 0)
			continue;
		mean_s = (seen.run_s + prior * mean_s) / (seen.ended + prior);
		job->forecast.basis = levels[level].basis;
		job->forecast.basis_jobs = seen.ended;
	}
	return mean_s;
}

/* Most of a long queue came in bursts, whose jobs stand together and need one look-up. */
static double
learned_once_s(struct sw_guesser *g, struct sw_job *job)
{
	struct sw_last_guess *last = &g->last;

	if (job->forecast.attained_s > 0)
		return learned_s(g, job);
	if (last->job == NULL || !sw_likeness_same(last->job, job)) {
		double run_s = learned_s(g, job);

		*last = (struct sw_last_guess){
		    job, run_s, job->forecast.basis, job->forecast.basis_jobs};
	}
	job->forecast.basis = last->basis;
	job->forecast.basis_jobs = last->basis_jobs;
	return last->run_s;
}

void
sw_guess(struct sw_guesser *g, struct sw_job *job)
{
	double now = g->settings->now;
	double allowed_s = isnan(job->limit_s) ? NAN : sw_progress_allowed_s(job, now);
	double run_s = job->forecast.attained_s, left_s = 0;

	job->forecast.basis = NULL;
	if (g->priors != NULL && !(allowed_s <= 0))
		left_s = learned_once_s(g, job) - run_s;
	if (job->forecast.basis == NULL) {
		job->forecast.basis = allowed_s > 0 ? "limit" : "attained";
		left_s = allowed_s > 0 ? allowed_s : g->settings->guess_s;
	}
	/*
	 * Run times have a long tail, so a job is expected to run at least as long again. One past
	 * its limit is mostly about to be stopped, so only its overrun counts.
	 */
	left_s = allowed_s <= 0 ? -allowed_s : left_s > run_s ? left_s : run_s;
	job->forecast.remaining_s =
	    allowed_s > 0 ? fmin(left_s, sw_progress_most_s(job, g->cluster, now)) : left_s;
	job->forecast.remaining_hi_s = allowed_s > 0 ? allowed_s : 2 * left_s;
}

void
sw_guesser_free(struct sw_guesser *g)
{
	sw_index_free(&g->bursts);
	free(g->started_s);
}
