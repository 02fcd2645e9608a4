/*
 * An epoch takes base(batch) / (speed of its width x speed of its type). Types are compared only
 * between epochs of one batch size and width; what is then left of a time is put down to the width.
 */
#include "predict/widths.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/scaling.h"
#include "predict/measured.h"
#include "predict/progress.h"

enum { DIGITS = 4 }; /* of a speed that is published */

struct learner {
	const struct sw_cluster *cluster;
	struct sw_models peers;
	double *speed, *fitted; /* by pool, for the job in hand */
};

static double
publish(double speed)
{
	return fmin(fmax(sw_number_digits(speed, DIGITS), SW_MIN_SPEED), SW_MAX_SPEED);
}

static void
gather_peers(struct learner *l, const struct sw_jobs *jobs, const struct sw_priors *priors)
{
	size_t count;
	struct sw_example *example = sw_priors_list(priors, &count);
	struct sw_error checked_when_read;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		for (size_t i = 0; i < job->log->measurements && sw_scaling_given(job); i++)
			sw_models_add(&l->peers, job->model, job->log->measurement[i]);
	for (size_t i = 0; i < count; i++)
		sw_models_parse(
		    &l->peers, example[i].model, example[i].measured, &checked_when_read);
	sw_models_keep_medians(&l->peers);
	free(example);
}

static int
pool_of(const struct learner *l, const struct sw_measurement *m)
{
	if (m->type[0] == '\0')
		return l->cluster->pools == 1 ? 0 : -1;
	return l->cluster->pools == 0 ? -1 : sw_cluster_pool(l->cluster, m->type);
}

static bool
are_comparable(const struct sw_measurement *a, const struct sw_measurement *b)
{
	return a->batch == b->batch && a->gpus == b->gpus;
}

/* The geometric mean of the speeds that comparisons with fitted pools give this pool, or NAN. */
static double
compare_pool(const struct learner *l, struct sw_measurements ev, int pool)
{
	double sum = 0, count = 0;

	for (size_t i = 0, first = 0; i < ev.count; i++) {
		first = are_comparable(&ev.item[first], &ev.item[i]) ? first : i;
		if (pool_of(l, &ev.item[i]) != pool)
			continue;
		for (size_t k = first; k < ev.count && are_comparable(&ev.item[k], &ev.item[i]);
		     k++) {
			int other = pool_of(l, &ev.item[k]);

			if (other == -1 || isnan(l->fitted[other]))
				continue;
			sum += log(l->fitted[other] * sw_measurement_epoch_s(&ev.item[k]) /
			    sw_measurement_epoch_s(&ev.item[i]));
			count++;
		}
	}
	return count > 0 ? exp(sum / count) : NAN;
}

/* Sets fitted[], NAN if unknown. The fastest type that can be compared keeps its speed. */
static void
fit_types(struct learner *l, struct sw_measurements ev)
{
	int anchor = -1;

	for (int pool = 0; pool < l->cluster->pools; pool++)
		l->fitted[pool] = NAN;
	for (size_t i = 0; i < ev.count; i++) {
		bool paired = (i > 0 && are_comparable(&ev.item[i - 1], &ev.item[i])) ||
		    (i + 1 < ev.count && are_comparable(&ev.item[i], &ev.item[i + 1]));
		int pool = paired ? pool_of(l, &ev.item[i]) : -1;

		if (pool != -1 && (anchor == -1 || l->speed[pool] > l->speed[anchor]))
			anchor = pool;
	}
	if (anchor == -1)
		return;
	l->fitted[anchor] = l->speed[anchor];
	for (bool more = true; more;) {
		more = false;
		for (int pool = 0; pool < l->cluster->pools; pool++)
			if (isnan(l->fitted[pool]))
				more |= !isnan(l->fitted[pool] = compare_pool(l, ev, pool));
	}
}

static double
claimed_speed(const struct sw_job *job, const char *type)
{
	const struct sw_rate *claim = sw_rates_of_type(&job->speeds, type);

	return claim != NULL && claim->speed > 0 ? claim->speed : NAN;
}

/* Sets speed[] from the job's own epochs, else its claims, else its peers, else the cluster. */
static void
learn_types(struct learner *l, struct sw_job *job, struct sw_measurements own,
    struct sw_measurements peers, struct sw_arena *arena)
{
	const struct sw_pool *pool = l->cluster->pool;
	int pools = l->cluster->pools;
	struct sw_rate *rate = sw_alloc((size_t)pools, sizeof *rate);
	size_t count = 0;
	bool unclaimed = false, same = true;

	for (int p = 0; p < pools; p++) {
		double claim = claimed_speed(job, pool[p].type);

		l->speed[p] = isnan(claim) ? pool[p].speed : claim;
		unclaimed |= isnan(claim);
	}
	fit_types(l, unclaimed ? peers : (struct sw_measurements){0});
	for (int p = 0; p < pools; p++)
		if (!isnan(l->fitted[p]) && isnan(claimed_speed(job, pool[p].type)))
			l->speed[p] = publish(l->fitted[p]);
	fit_types(l, own);
	for (int p = 0; p < pools; p++) {
		double claim = claimed_speed(job, pool[p].type);
		const struct sw_rate *before =
		    sw_rates_of_type(&job->forecast.type_speeds, pool[p].type);

		l->speed[p] = isnan(l->fitted[p]) ? l->speed[p] : publish(l->fitted[p]);
		if (l->speed[p] == (isnan(claim) ? pool[p].speed : claim) || pool[p].type == NULL ||
		    strchr(pool[p].type, ',') != NULL)
			continue;
		rate[count++] = (struct sw_rate){.type = pool[p].type, .speed = l->speed[p]};
		same &= before != NULL && before->speed == l->speed[p];
	}
	if (!same || count != job->forecast.type_speeds.count)
		job->forecast.type_speeds = sw_rates_make(rate, count, arena);
	free(rate);
}

/* The mean time of an epoch at this batch size and width on a type of speed 1, or NAN. */
static double
epoch_s(const struct learner *l, const struct sw_job *job, struct sw_measurements ev, int batch,
    int gpus)
{
	double seconds = 0, epochs = 0;

	for (const struct sw_measurement *m = ev.item; m != NULL && m < ev.item + ev.count; m++) {
		if (m->batch != batch || m->gpus != gpus)
			continue;

		int pool = pool_of(l, m);
		double speed = pool != -1 ? l->speed[pool] : claimed_speed(job, m->type);

		/* Its type's speed is not known, and may not be 1. */
		if (isnan(speed) && (l->cluster->pools > 0 || job->speeds.count > 0))
			continue;
		seconds += sw_measurement_epoch_s(m) * m->epochs * (isnan(speed) ? 1 : speed);
		epochs += m->epochs;
	}
	return epochs > 0 ? seconds / epochs : NAN;
}

/* The speeds of a job's widths at one batch size. */
struct curve {
	struct sw_width width[SW_MAX_WIDTHS];
	int count;
	double base_s; /* an epoch at the job's own width, or NAN */
	bool measured; /* the job itself has been timed at one of the widths */
};

/* Takes each speed from the job's own epochs, else its claims, else its peers, else a guess. */
static void
fit_curve(struct curve *c, const struct learner *l, const struct sw_job *job,
    struct sw_measurements own, struct sw_measurements peers, int batch)
{
	const struct sw_pair *profile = sw_pairs_find(&job->profile, batch);
	double own_s[SW_MAX_WIDTHS] = {0}, peer_s[SW_MAX_WIDTHS], sum = 0, common = 0;
	struct sw_width prior[SW_MAX_WIDTHS] = {0};
	int home = 0;

	c->count = sw_scaling_claims(job, batch, c->width);
	c->measured = false;
	for (int i = 0; i < c->count; i++) {
		own_s[i] = epoch_s(l, job, own, batch, c->width[i].gpus);
		peer_s[i] = epoch_s(l, job, peers, batch, c->width[i].gpus);
		c->measured |= !isnan(own_s[i]);
		if (c->width[i].gpus == job->gpus && isnan(own_s[home = i]) && profile != NULL)
			own_s[i] = profile->value;
		if (!isnan(own_s[i] / peer_s[i])) {
			sum += log(own_s[i] / peer_s[i]);
			common++;
		}
	}
	/* The job's epochs may be longer or shorter than its peers', but by one factor. */
	for (int i = 0; i < c->count; i++)
		if (isnan(own_s[i]) && (i == home || isnan(c->width[i].speed)))
			own_s[i] = peer_s[i] * (common > 0 ? exp(sum / common) : 1);
	c->base_s = own_s[home];
	if (isnan(c->base_s)) {
		memcpy(prior, c->width, (size_t)c->count * sizeof *prior);
		sw_scaling_guess(prior, c->count);
		for (int i = 0; i < c->count && isnan(c->base_s); i++)
			c->base_s = own_s[i] * prior[i].speed;
	}
	for (int i = 0; i < c->count; i++)
		if (!isnan(own_s[i]))
			c->width[i].speed = publish(c->base_s / own_s[i]);
	sw_scaling_guess(c->width, c->count);
}

static void
learn_job(struct learner *l, struct sw_job *job, struct sw_arena *arena)
{
	struct sw_measurements own = {job->log->measurement, job->log->measurements};
	struct sw_measurements peers = sw_models_find(&l->peers, job->model);
	struct curve c;

	learn_types(l, job, own, peers, arena);
	/* The log was put at a speed of 1 by what was believed at the time. */
	for (size_t i = 0; i < job->log->timings; i++) {
		struct sw_timing *t = &job->log->timing[i];

		fit_curve(&c, l, job, own, peers, t->batch);
		if (c.measured)
			t->seconds = c.base_s * t->epochs;
	}
	if (job->scaling.count == 0)
		return;
	fit_curve(&c, l, job, own, peers,
	    job->log->batch != 0 ? job->log->batch : sw_progress_first_batch(job));
	job->forecast.width_speeds.count = 0;
	for (int i = 0; i < c.count; i++)
		sw_pairs_add(&job->forecast.width_speeds, c.width[i].gpus, c.width[i].speed);
}

void
sw_widths_predict(
    struct sw_jobs *jobs, const struct sw_priors *priors, const struct sw_cluster *cluster)
{
	struct learner l = {.cluster = cluster};

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		if (!sw_scaling_given(job))
			continue;
		if (l.speed == NULL) {
			l.speed = sw_alloc(2 * (size_t)cluster->pools, sizeof *l.speed);
			l.fitted = l.speed + cluster->pools;
			if (priors != NULL)
				gather_peers(&l, jobs, priors);
		}
		learn_job(&l, job, &jobs->arena);
	}
	free(l.speed);
	sw_models_free(&l.peers);
}
