#include "sim/truth.h"

#include <math.h>

#include "base/number.h"
#include "model/fit.h"
#include "model/leases.h"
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
	sw_trajectory_copy(&truth->regimes, &job->forecast);
	sw_trajectory_copy(&truth->epoch_s, &job->epoch_s);
	truth->reports = sw_trajectory_epochs(&job->forecast) > job->epochs_done;
	truth->worked_s = truth->reports ? work_before_s(truth, job->epochs_done) : job->attained_s;
	truth->total_s = truth->worked_s + job->remaining_s;
	truth->speed = sw_fit_speed(job, 0);
}

void
sw_truth_resume(
    struct sw_truth *truth, const struct sw_job *job, const struct sw_settings *settings)
{
	truth->worked_s = fmin(truth->total_s,
	    work_before_s(truth, job->log.done) +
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

void
sw_truth_report(struct sw_truth *truth, struct sw_job *job, double now, double speed)
{
	struct sw_epoch row = {.job = job->name};
	double end_s, last_s = NAN;

	while (truth->reports && find_epoch(truth, job->log.done + 1, &end_s, &row)) {
		if (end_s <= truth->worked_s + 1e-6) {
			last_s = end_s;
			row.seconds *= sw_lease_speed(&job->lease) / speed;
			sw_log_add(&job->log, &row);
			continue;
		}
		/* A new batch size is logged as soon as the epoch before it ends. */
		row.seconds = NAN;
		if (!isnan(last_s) && row.batch != job->log.batch)
			sw_log_add(&job->log, &row);
		break;
	}
	if (!isnan(last_s))
		job->log.time =
		    fmin(now, sw_number_round(now - (truth->worked_s - last_s) / speed, 6));
}
