#include "predict/predict.h"

#include <math.h>

#include "base/number.h"
#include "base/random.h"
#include "model/trajectory.h"
#include "predict/forecast.h"
#include "predict/guess.h"
#include "predict/progress.h"
#include "predict/widths.h"
#include "table/writer.h"

/* An epoch is not over until the log says so. */
#define NEARLY_DONE 0.99

/* The pessimistic time of an Accordion job assumes its slowest batch size with this weight. */
#define SLOW_SIZE_WEIGHT 0.4

struct predictor {
	const struct sw_settings *settings;
	const struct sw_cluster *cluster;
	const struct sw_priors *priors; /* or NULL */
	struct sw_speeds speeds;
	struct sw_guesser guesser;
};

/* Sets epoch_s to the times of the sizes in the forecast. */
static void
list_times(struct predictor *p, struct sw_job *job)
{
	job->forecast.epoch_s.count = 0;
	for (size_t i = 0; i < job->forecast.regimes.count; i++) {
		int batch = job->forecast.regimes.pair[i].batch;

		if (sw_pairs_find(&job->forecast.epoch_s, batch) == NULL)
			sw_pairs_add(&job->forecast.epoch_s, batch,
			    sw_speeds_epoch_s(&p->speeds, job, batch));
	}
}

/* For a job that is not forecast in epochs, `forecast` lists only its logged regimes. */
static void
list_past(struct predictor *p, struct sw_job *job)
{
	const struct sw_log *log = job->log;

	job->forecast.regimes.count = 0;
	if (log->timings > 0)
		sw_trajectory_copy(&job->forecast.regimes, &log->regimes);
	list_times(p, job);
	job->forecast.epochs_done = log->done;
}

static const char *
training_basis(const struct sw_job *job, bool learned)
{
	if (job->declared.count > 0)
		return "declared";
	if (learned || (job->log->timings == 0 && job->profile.count == 0))
		return "model";
	return job->log->timings > 0 ? "log" : "profile";
}

/* Assumes no more speed-ups: many jobs never grow their batch, and Accordion shrinks it again. */
static double
pessimistic_s(const struct sw_job *job, double epochs, double now_s)
{
	double hi_s = fmax(job->forecast.remaining_s, epochs * now_s), slowest_s = now_s;

	if (job->declared.count > 0)
		return job->forecast.remaining_s;
	for (size_t i = 0; job->mode == SW_ACCORDION && i < job->forecast.epoch_s.count; i++)
		slowest_s = fmax(slowest_s, job->forecast.epoch_s.pair[i].value);
	return hi_s + SLOW_SIZE_WEIGHT * fmax(0, epochs * slowest_s - hi_s);
}

/* Returns false if the job has no epochs to go by, or no idea of their length. */
static bool
predict_training(struct predictor *p, struct sw_job *job)
{
	const struct sw_log *log = job->log;
	double claimed = isnan(job->epochs) ? sw_trajectory_epochs(&job->declared) : job->epochs;
	struct sw_forecast_input o = {.rule = p->settings->rule, .epochs = claimed};

	if (claimed == 0 || (o.batch = sw_speeds_batch(&p->speeds, job)) == 0)
		return false;

	double now_s = sw_speeds_epoch_s(&p->speeds, job, o.batch);
	double unlogged_s = sw_progress_unlogged_s(job, p->settings->now, p->settings->restart_s);

	if (isnan(now_s))
		return false;
	/* Allow one more epoch after the declared ones. Past that, expect the total to double. */
	if (log->done >= claimed)
		o.epochs = log->done > ceil(claimed) ? 2.0 * log->done : log->done + 1.0;
	o.done = log->done + fmin(unlogged_s / now_s, NEARLY_DONE * fmin(1, o.epochs - log->done));
	if (p->priors != NULL && (job->mode == SW_GNS || job->mode == SW_ACCORDION))
		o.peers = sw_priors_of_kind(p->priors, job);
	job->forecast.basis = training_basis(job, sw_regimes_forecast(job, &o));
	list_times(p, job);

	double overdue_s =
	    o.epochs - log->done <= 1 ? unlogged_s - (o.epochs - log->done) * now_s : 0;

	/* A job that has never reported is taken to follow its forecast, until it outlives it. */
	if (log->batch == 0) {
		if (unlogged_s >
		    sw_trajectory_seconds(&job->forecast.regimes, &job->forecast.epoch_s, 0) + 1e-3)
			return false;
		o.done = sw_trajectory_advance(
		    &job->forecast.regimes, &job->forecast.epoch_s, 0, unlogged_s);
	}
	job->forecast.epochs_done = sw_number_round(o.done, 9);
	job->forecast.remaining_s =
	    fmax(sw_trajectory_seconds(&job->forecast.regimes, &job->forecast.epoch_s, o.done),
		overdue_s);
	job->forecast.remaining_hi_s = pessimistic_s(job, o.epochs - o.done, now_s);

	double most_s = sw_progress_most_s(job, p->cluster, p->settings->now);

	job->forecast.remaining_s = fmin(job->forecast.remaining_s, most_s);
	job->forecast.remaining_hi_s = fmin(job->forecast.remaining_hi_s, most_s);
	return true;
}

static void
add_noise(const struct sw_settings *settings, struct sw_job *job)
{
	struct sw_random random = sw_random_named(settings->seed, job->name, "noise");
	double factor = 1 + settings->noise * (2 * sw_random_unit(&random) - 1);

	job->forecast.remaining_s *= factor;
	job->forecast.remaining_hi_s *= factor;
	for (struct sw_pair *t = job->forecast.epoch_s.pair;
	     t < job->forecast.epoch_s.pair + job->forecast.epoch_s.count; t++)
		t->value = fmax(sw_number_round(t->value * factor, 6), SW_MIN_EPOCH_S);
}

static void
predict_job(struct predictor *p, struct sw_job *job)
{
	job->forecast.basis_jobs = 0;
	if (sw_job_ended(job, p->settings->now)) {
		list_past(p, job);
		job->forecast.basis = "finished";
		job->forecast.attained_s = job->forecast.total_s = sw_progress_final_s(job);
		job->forecast.remaining_s = job->forecast.remaining_hi_s = 0;
		return;
	}
	if (!predict_training(p, job)) {
		list_past(p, job);
		sw_guess(&p->guesser, job);
	}
	if (p->settings->noise > 0)
		add_noise(p->settings, job);
	job->forecast.remaining_s = fmax(sw_number_round(job->forecast.remaining_s, 3), 1e-3);
	job->forecast.remaining_hi_s =
	    fmax(sw_number_round(job->forecast.remaining_hi_s, 3), job->forecast.remaining_s);
	job->forecast.total_s =
	    sw_number_round(job->forecast.attained_s + job->forecast.remaining_s, 3);
}

void
sw_predict(struct sw_jobs *jobs, struct sw_priors *priors, const struct sw_cluster *cluster,
    const struct sw_settings *settings)
{
	struct predictor p = {
	    .settings = settings, .cluster = cluster, .priors = settings->learn ? priors : NULL};

	sw_widths_predict(jobs, p.priors, cluster);
	p.speeds = (struct sw_speeds){.jobs = jobs, .priors = p.priors, .now = settings->now};
	p.guesser =
	    (struct sw_guesser){.settings = settings, .cluster = cluster, .priors = p.priors};
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		if (sw_job_ended(job, settings->now)) {
			sw_priors_learn(priors, job);
		} else {
			job->forecast.attained_s = sw_progress_attained_s(job, settings->now);
			sw_guesser_observe(&p.guesser, job);
		}
	}
	for (size_t i = 0; i < jobs->count; i++)
		predict_job(&p, &jobs->job[i]);
	sw_models_free(&p.speeds.models);
	sw_guesser_free(&p.guesser);
}

int
sw_predict_write_long(const struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);

	sw_writef(&w, "job\tregime\tbatch\tepochs\tepochs_done\tepoch_s\tseconds\n");
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		double done = job->forecast.epochs_done;

		for (size_t i = 0; i < job->forecast.regimes.count; i++) {
			const struct sw_pair *r = &job->forecast.regimes.pair[i];
			double epoch_s = sw_trajectory_epoch_s(&job->forecast.epoch_s, r->batch);

			sw_put_text(&w, job->name);
			SW_PUT_NUMBERS(&w, (double)i + 1, r->batch, r->value,
			    sw_number_round(fmin(fmax(done, 0), r->value), 6), epoch_s,
			    sw_number_round(r->value * epoch_s, 3));
			sw_put_end(&w);
			done -= r->value;
		}
	}
	return sw_writer_close(&w, e);
}
