#include "sim/truth.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "model/trajectory.h"
#include "predict/progress.h"

int
sw_truth_of_trace(struct sw_truth *truth, const struct sw_jobs *trace, const struct sw_job *job,
    struct sw_error *e)
{
	static const struct sw_field field = {
	    SW_FIELD("regimes", SW_PAIRS, struct sw_truth, regimes), 0, SW_MAX_INT};
	const char *text = sw_jobs_cell(trace, job, field.name);

	if (text == NULL || text[0] == '\0')
		return sw_jobs_fail(
		    trace, job, e, "regimes: a trace must say what each job really does");
	if (sw_field_parse(&field, text, truth, NULL, e) == -1)
		return sw_fail_in(e, "%s:%zu: regimes", trace->file, job->line);
	for (size_t i = 0; i < truth->regimes.count; i++)
		if (sw_pairs_find(&job->profile, truth->regimes.pair[i].batch) == NULL)
			return sw_jobs_fail(trace, job, e,
			    "regimes: batch size %d is not in the profile",
			    truth->regimes.pair[i].batch);
	sw_trajectory_copy(&truth->epoch_s, &job->profile);
	truth->total_s = sw_trajectory_seconds(&truth->regimes, &truth->epoch_s, 0);
	truth->outcome = job->outcome;
	truth->scaling = job->scaling;
	truth->speeds = job->speeds;
	if (truth->total_s < SW_MIN_EPOCH_S || truth->total_s > SW_MAX_SECONDS ||
	    sw_trajectory_epochs(&truth->regimes) > SW_MAX_INT)
		return sw_jobs_fail(trace, job, e, "regimes: the job has %s work",
		    truth->total_s < SW_MIN_EPOCH_S ? "no" : "too much");
	return 0;
}

static double
work_before_s(const struct sw_truth *truth, double epochs)
{
	return sw_trajectory_seconds(&truth->regimes, &truth->epoch_s, 0) -
	    sw_trajectory_seconds(&truth->regimes, &truth->epoch_s, epochs);
}

void
sw_truth_of_forecast(struct sw_truth *truth, const struct sw_job *job)
{
	sw_trajectory_copy(&truth->regimes, &job->forecast.regimes);
	sw_trajectory_copy(&truth->epoch_s, &job->forecast.epoch_s);
	truth->reports = sw_trajectory_epochs(&job->forecast.regimes) > job->forecast.epochs_done;
	truth->worked_s = truth->reports ? work_before_s(truth, job->forecast.epochs_done)
					 : job->forecast.attained_s;
	truth->total_s = truth->worked_s + job->forecast.remaining_s;
	truth->speed = job->scaling.count == 0 ? sw_fit_speed(job, 0) : 0;
	truth->speeds =
	    job->forecast.type_speeds.count > 0 ? job->forecast.type_speeds : job->speeds;
	sw_trajectory_copy(&truth->width_speeds, &job->forecast.width_speeds);
}

void
sw_truth_resume(
    struct sw_truth *truth, const struct sw_job *job, const struct sw_settings *settings)
{
	truth->worked_s = fmin(truth->total_s,
	    work_before_s(truth, job->log->done) +
		sw_progress_unlogged_s(job, settings->now, settings->restart_s));
}

/* Fills an epoch's row, and sets *end_s to the work done by its end. False past the last. */
static bool
find_epoch(struct sw_truth *truth, int epoch, double *end_s, struct sw_epoch *row)
{
	for (; truth->regime < truth->regimes.count; truth->regime++) {
		const struct sw_pair *r = &truth->regimes.pair[truth->regime];

		row->seconds = sw_trajectory_epoch_s(&truth->epoch_s, r->batch);
		if (epoch <= truth->before + r->value + 1e-9) {
			*end_s = truth->before_s + (epoch - truth->before) * row->seconds;
			row->epoch = epoch;
			row->batch = r->batch;
			return true;
		}
		truth->before += r->value;
		truth->before_s += r->value * row->seconds;
	}
	return false;
}

/* The complete epochs of the present regime, from the row's on. That one is complete. */
static int
epochs_alike(const struct sw_truth *truth, const struct sw_epoch *row)
{
	double done = fmin(truth->regimes.pair[truth->regime].value + 1e-9,
	    (truth->worked_s + 1e-6 - truth->before_s) / row->seconds);

	return (int)fmax(1, floor(truth->before + done) - row->epoch + 1);
}

/* Logs the epochs that are complete at `now`, for a job that has been running at `speed`. */
static void
report(struct sw_truth *truth, struct sw_job *job, double now, double speed)
{
	struct sw_epoch row = {.job = job->name};
	double end_s, last_s = NAN;

	while (truth->reports && find_epoch(truth, job->log->done + 1, &end_s, &row)) {
		if (end_s <= truth->worked_s + 1e-6) {
			/* An epoch that began on another width or type tells of neither. */
			bool all_here = end_s - row.seconds >= truth->placed_s - 1e-6;
			int count = all_here ? epochs_alike(truth, &row) : 1;

			last_s = end_s + (count - 1) * row.seconds;
			if (truth->place.gpus > 0 && all_here)
				sw_log_measure(sw_job_edit_log(job),
				    (struct sw_measurement){row.batch, truth->place.gpus,
					truth->place.type, count, count * row.seconds / speed});
			row.seconds *= sw_lease_speed(job->lease) / speed;
			sw_log_add_alike(sw_job_edit_log(job), &row, count);
			continue;
		}
		/* A new batch size is logged as soon as the epoch before it ends. */
		row.seconds = NAN;
		if (!isnan(last_s) && row.batch != job->log->batch)
			sw_log_add(sw_job_edit_log(job), &row);
		break;
	}
	if (!isnan(last_s))
		sw_job_edit_log(job)->time =
		    fmin(now, sw_number_round(now - (truth->worked_s - last_s) / speed, 6));
}

static void
note_place(struct sw_truth *truth, const struct sw_gpus *place)
{
	int gpus = place->count;
	const char *type =
	    gpus > 0 && truth->cluster != NULL ? sw_fit_node(truth->cluster, place, 0)->type : NULL;

	type = type != NULL ? type : "";
	if (gpus != truth->place.gpus || (gpus > 0 && strcmp(type, truth->place.type) != 0))
		truth->placed_s = truth->worked_s;
	truth->place = (struct sw_measurement){.gpus = gpus, .type = type};
}

/* A part of a job's work in which its width gives it one speed. */
struct stretch {
	int batch;
	double speed, end_s;
};

/* The stretch that follows `worked_s` of work. Its speed is 0 if the width is not allowed in it. */
static struct stretch
stretch_after(const struct sw_truth *truth, const struct sw_job *job, double worked_s)
{
	const struct sw_pair *r = truth->regimes.pair;
	int gpus = job->lease->place.count;
	const struct sw_pair *believed = sw_pairs_find(&truth->width_speeds, gpus);
	struct stretch s = {0};

	if (truth->scaling.count == 0 || gpus == job->gpus)
		return (struct stretch){0, believed != NULL ? believed->value : 1, truth->total_s};
	for (size_t i = 0; i < truth->regimes.count && s.end_s <= worked_s; i++) {
		s.batch = r[i].batch;
		s.end_s += r[i].value * sw_trajectory_epoch_s(&truth->epoch_s, s.batch);
	}
	if (s.end_s <= worked_s || s.end_s > truth->total_s)
		s.end_s = truth->total_s;

	struct sw_job real = sw_job_default;

	real.gpus = job->gpus;
	real.scaling = truth->scaling;
	struct sw_width width[SW_MAX_WIDTHS];
	int count = sw_scaling_claims(&real, s.batch, width);

	sw_scaling_guess(width, count);
	for (int i = 0; i < count; i++)
		if (width[i].gpus == gpus)
			s.speed = width[i].speed;
	return s;
}

double
sw_truth_left_s(const struct sw_truth *truth, const struct sw_job *job, double speed)
{
	double left_s = truth->owed_s;

	for (double worked_s = truth->worked_s; worked_s < truth->total_s;) {
		struct stretch s = stretch_after(truth, job, worked_s);

		if (s.speed == 0)
			return INFINITY;
		left_s += (s.end_s - worked_s) / (speed * s.speed);
		worked_s = s.end_s;
	}
	return left_s;
}

double
sw_truth_run(struct sw_truth *truth, struct sw_job *job, double speed, double span_s, double until)
{
	double spare_s = span_s - truth->owed_s;

	truth->owed_s = fmax(0, -spare_s);
	if (sw_scaling_given(job))
		note_place(truth, &job->lease->place);
	for (;;) {
		struct stretch s = stretch_after(truth, job, truth->worked_s);

		if (s.speed == 0) {
			/* It stalls, and says at which batch size. */
			sw_log_add(sw_job_edit_log(job),
			    &(struct sw_epoch){job->name, job->log->done + 1, s.batch, NAN, until});
			return NAN;
		}

		double need_s = (s.end_s - truth->worked_s) / (speed * s.speed);

		if (need_s > spare_s + SW_TRUTH_TOLERANCE_S) {
			truth->worked_s += fmax(0, spare_s) * speed * s.speed;
			report(truth, job, until, speed * s.speed);
			return NAN;
		}
		spare_s -= need_s;
		truth->worked_s = s.end_s;
		report(truth, job, until - fmax(0, spare_s), speed * s.speed);
		if (s.end_s == truth->total_s)
			return until - spare_s;
	}
}

void
sw_truth_free(struct sw_truth *truth)
{
	sw_pairs_free(&truth->regimes);
	sw_pairs_free(&truth->epoch_s);
	sw_pairs_free(&truth->width_speeds);
	sw_recorded_free(&truth->recorded);
}
