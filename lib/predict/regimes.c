/* The forecast of a job's trajectory: which batch sizes it will use, and for how many epochs. */
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "model/trajectory.h"
#include "predict/forecast.h"
#include "predict/progress.h"

enum { ACCORDION_REGIMES = 4, MOST_LEARNED_REGIMES = 1000 };

/* The regime that is being forecast. */
struct regime {
	size_t number; /* how many came before it */
	int batch, previous;
	double start, elapsed; /* epochs before it, and epochs of it that are done */
};

/* The size that a peer went on to from this one, or 0. */
static int
peers_next_batch(const struct sw_peers *peers, int batch)
{
	for (int i = 0; peers != NULL && i < peers->count; i++) {
		const struct sw_pairs *seen = &peers->example[i]->regimes;

		for (size_t k = 0; k + 1 < seen->count; k++)
			if (seen->pair[k].batch == batch)
				return seen->pair[k + 1].batch;
	}
	return 0;
}

/* The size that the job's mode takes after this regime, or 0 if there is none. */
static int
next_batch(const struct sw_job *job, const struct sw_peers *peers, const struct regime *r)
{
	const struct sw_pairs *profile = &job->profile;
	int next = 0;

	if (job->mode == SW_ACCORDION) {
		for (size_t i = profile->count; i-- > 0;)
			if (profile->pair[i].batch != r->batch)
				next = profile->pair[i].batch;
		if (r->previous != 0)
			return r->previous;
		return next != 0 || profile->count > 0 ? next : peers_next_batch(peers, r->batch);
	}
	if (job->mode != SW_GNS)
		return 0;
	for (size_t i = 0; i < profile->count; i++)
		if (profile->pair[i].batch > r->batch &&
		    (next == 0 || profile->pair[i].batch < next))
			next = profile->pair[i].batch;
	if (next != 0)
		return next;
	if ((size_t)job->max_regimes > profile->count && r->batch <= SW_MAX_INT / 2)
		return 2 * r->batch;
	next = profile->count > 0 ? 0 : peers_next_batch(peers, r->batch);
	return next > r->batch ? next : 0;
}

static struct regime
step(const struct regime *r, int batch, double length)
{
	return (struct regime){r->number + 1, batch, r->batch, r->start + length, 0};
}

/* K - k: this regime and those that may follow it. */
static int
regimes_left(const struct sw_job *job, const struct sw_peers *peers, struct regime r)
{
	size_t most = (size_t)job->max_regimes;
	int left = 1;

	if (most == 0)
		most = job->mode == SW_ACCORDION ? ACCORDION_REGIMES
		    : job->profile.count > 0     ? job->profile.count
						 : MOST_LEARNED_REGIMES;
	for (int batch; r.number + 1 < most && (batch = next_batch(job, peers, &r)) != 0; left++)
		r = step(&r, batch, 0);
	return left;
}

struct duration {
	double epochs;
	bool ended; /* by the step that the mode takes, and not by the end of the job */
};

/* How long this regime lasted in the peers that got further in it than the job has, sorted. */
static int
collect_durations(struct duration *duration, const struct sw_job *job,
    const struct sw_forecast_input *o, const struct regime *r, int next)
{
	int n = 0;

	for (int i = 0; i < o->peers->count; i++) {
		const struct sw_pairs *seen = &o->peers->example[i]->regimes;

		if (r->number >= seen->count || seen->pair[r->number].batch != r->batch)
			continue;

		struct duration s = {seen->pair[r->number].value,
		    r->number + 1 < seen->count && seen->pair[r->number + 1].batch == next};

		/* Accordion follows the learning rate's schedule, which stretches with the job. */
		if (job->mode == SW_ACCORDION)
			s.epochs *= o->epochs / sw_trajectory_epochs(seen);
		if (s.epochs < r->elapsed || (s.epochs == r->elapsed && !s.ended))
			continue;

		int at = n++;

		for (; at > 0 &&
		     (duration[at - 1].epochs > s.epochs ||
			 (duration[at - 1].epochs == s.epochs && s.ended));
		     at--)
			duration[at] = duration[at - 1];
		duration[at] = s;
	}
	return n;
}

/*
 * The regime's mean length among the peers, or NAN if they have nothing to say. A peer that
 * finished within the regime shows only that it lasts at least so long, so this is the
 * Kaplan-Meier estimate, in which what never ends lasts to the end of the job.
 */
static double
learned_length(
    const struct sw_job *job, const struct sw_forecast_input *o, const struct regime *r, int next)
{
	struct duration duration[SW_PRIOR_DEPTH];
	double most = o->epochs - r->start, surviving = 1, mean = 0;
	int n = o->peers == NULL ? 0 : collect_durations(duration, job, o, r, next);

	for (int i = 0; i < n; i++)
		if (duration[i].ended) {
			mean += surviving / (n - i) * fmin(duration[i].epochs, most);
			surviving -= surviving / (n - i);
		}
	return n == 0 ? NAN : mean + surviving * most;
}

/*
 * The restatement rule: completed regimes keep their lengths, and the rest share the remaining
 * epochs evenly. One that has outlived its share ends now.
 */
static bool
restate(struct sw_job *job, const struct sw_forecast_input *o, struct regime r)
{
	size_t most = job->max_regimes > 0 ? (size_t)job->max_regimes : MOST_LEARNED_REGIMES;
	bool learned = false;
	int left = 0;

	while (o->epochs - r.start > 1e-9) {
		int next = r.number + 1 < most ? next_batch(job, o->peers, &r) : 0;
		double length = next == 0 ? o->epochs - r.start : learned_length(job, o, &r, next);

		if (isnan(length)) {
			left = left > 0 ? left : regimes_left(job, o->peers, r);
			length = (o->epochs - r.start) / left;
		} else {
			learned |= next != 0;
		}
		length = fmax(length, r.elapsed);
		sw_trajectory_add(&job->forecast.regimes, r.batch, length);
		r = step(&r, next, length);
		left--;
	}
	return learned;
}

/* The standard Dirichlet update: each regime's count is added to its prior of E / K. */
static void
update_dirichlet(struct sw_job *job, const struct sw_forecast_input *o, struct regime r)
{
	struct sw_pairs *f = &job->forecast.regimes;
	int left = regimes_left(job, NULL, r);

	for (; left > 0; left--) {
		sw_pairs_add(f, r.batch, r.elapsed);
		r = step(&r, next_batch(job, NULL, &r), 0);
	}

	double seen = sw_trajectory_epochs(f);

	for (size_t i = 0; i < f->count; i++)
		f->pair[i].value = (o->epochs / (double)f->count + f->pair[i].value) * o->epochs /
		    (o->epochs + seen);
}

/* Follows the declared schedule. A job that has left it is taken to rejoin at the next change. */
static void
follow_declared(struct sw_job *job, const struct sw_forecast_input *o, const struct regime *r)
{
	double at = r->start + r->elapsed, end = 0;
	int batch = r->batch;

	sw_trajectory_add(&job->forecast.regimes, batch, r->elapsed);
	for (size_t i = 0; i < job->declared.count; i++) {
		if (end >= at)
			batch = job->declared.pair[i].batch;
		end = fmin(end + job->declared.pair[i].value, o->epochs);
		sw_trajectory_add(&job->forecast.regimes, batch, end - at);
		at = fmax(at, end);
	}
	sw_trajectory_add(&job->forecast.regimes, batch, o->epochs - at);
}

/* Puts the completed regimes in the forecast, and returns the present one. */
static struct regime
copy_completed(struct sw_job *job, const struct sw_forecast_input *o)
{
	const struct sw_pairs *seen = &job->log->regimes;
	struct regime r = {.number = seen->count, .batch = o->batch};

	if (seen->count > 0 && seen->pair[seen->count - 1].batch == o->batch)
		r.number--;
	job->forecast.regimes.count = 0;
	for (size_t i = 0; i < r.number; i++) {
		sw_pairs_add(&job->forecast.regimes, seen->pair[i].batch, seen->pair[i].value);
		r.previous = seen->pair[i].batch;
		r.start += seen->pair[i].value;
	}
	/* An epoch that has begun will be finished at its size. */
	r.elapsed = fmin(job->log->begun ? job->log->done + 1 : o->done, o->epochs) - r.start;
	return r;
}

bool
sw_regimes_forecast(struct sw_job *job, const struct sw_forecast_input *input)
{
	struct sw_pairs *f = &job->forecast.regimes;
	struct regime r = copy_completed(job, input);
	bool learned = false;

	if (input->rule == SW_AGNOSTIC) {
		int first = sw_progress_first_batch(job);

		f->count = 0;
		sw_pairs_add(f, first != 0 ? first : r.batch, input->epochs);
	} else if (input->rule == SW_GREEDY) {
		sw_trajectory_add(f, r.batch, input->epochs - r.start);
	} else if (job->declared.count > 0) {
		follow_declared(job, input, &r);
	} else if (input->rule == SW_BAYES) {
		update_dirichlet(job, input, r);
	} else {
		learned = restate(job, input, r);
	}
	/* Round each regime's end rather than its length, so that the lengths keep their sum. */
	double end = 0, rounded = 0;

	for (size_t i = 0; i < f->count; i++) {
		end += f->pair[i].value;
		f->pair[i].value = sw_number_round(sw_number_round(end, 6) - rounded, 6);
		rounded += f->pair[i].value;
	}
	return learned;
}
