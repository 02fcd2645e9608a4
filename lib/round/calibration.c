#include "round/calibration.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "os/files.h"
#include "table/rows.h"
#include "table/writer.h"

#define SURE_PART 0.75  /* at most this part of a lead time is taken to be certain */
#define ASSUMED_TIMES 2 /* the assumed errors count as so many, beside the real ones */

/* The future differs from the past, so a range must hold a little more of it to hold 8 in 10. */
#define TAIL 0.08

enum {
	KEPT_ROWS = 400,
	LEAST_ERRORS = 10, /* with fewer, only the assumed errors count */
};

/* The deciles of the errors that a new cluster is taken to make, or half, if declared. */
static const double assumed[] = {-0.5, -0.33, -0.2, -0.1, 0, 0.15, 0.3, 0.5, 0.75};

#define ROW(name, type, member)                                                                    \
	{                                                                                          \
		SW_FIELD(name, type, struct sw_past_estimate, member), 0, SW_MAX_SECONDS           \
	}

static const struct sw_field fields[] = {
    ROW("job", SW_NAME, job),
    ROW("time", SW_TIME, time),
    ROW("watched_s", SW_SECONDS, watched_s),
    ROW("simulated_start_s", SW_SECONDS, until[SW_START].simulated_s),
    ROW("soonest_start_s", SW_SECONDS, until[SW_START].soonest_s),
    ROW("start_s", SW_SECONDS, until[SW_START].real_s),
    ROW("simulated_finish_s", SW_SECONDS, until[SW_FINISH].simulated_s),
    ROW("soonest_finish_s", SW_SECONDS, until[SW_FINISH].soonest_s),
    ROW("finish_s", SW_SECONDS, until[SW_FINISH].real_s),
    {SW_FIELD("reported", SW_BOOL, struct sw_past_estimate, reported)},
    {0},
};

void
sw_calibration_read(struct sw_calibration *c, const char *folder)
{
	static const struct sw_past_estimate unknown = {
	    .until = {{NAN, NAN, NAN}, {NAN, NAN, NAN}}};
	static const struct sw_table table = {.fields = fields,
	    .required = "time",
	    .size = sizeof unknown,
	    .defaults = &unknown,
	    .strict = true};
	struct sw_error unused;

	if (folder != NULL)
		c->row = sw_rows_read(&table, sw_files_path(&c->arena, folder, SW_ESTIMATES_FILE),
		    &c->count, &c->arena, &unused);
}

int
sw_calibration_write(struct sw_calibration *c, const char *folder, struct sw_error *e)
{
	size_t kept = c->count < KEPT_ROWS ? c->count : KEPT_ROWS;

	return kept == 0
	    ? 0
	    : sw_table_write(fields, sw_files_path(&c->arena, folder, SW_ESTIMATES_FILE),
		  &c->row[c->count - kept], kept, sizeof *c->row, e);
}

/* A duration as the table holds it. */
static double
stored_s(double seconds)
{
	return isnan(seconds) ? NAN : sw_number_round(fmin(fmax(seconds, 0), SW_MAX_SECONDS), 1);
}

void
sw_calibration_watch(struct sw_calibration *c, const struct sw_jobs *jobs,
    const struct sw_job_history *history, double now)
{
	for (size_t i = 0; i < c->count; i++) {
		struct sw_past_estimate *row = &c->row[i];
		const struct sw_job *job = row->job != NULL ? sw_jobs_find(jobs, row->job) : NULL;

		/* A hold, or a cancellation before the start, is no error of the estimate. */
		if (job == NULL || job->held) {
			row->job = NULL;
			continue;
		}

		double start = sw_job_history_find(history, job->name)->start;

		row->until[SW_START].real_s = stored_s(start - row->time);
		row->watched_s = stored_s(fmin(now, job->finish) - row->time);
		if (job->status == SW_FINISHED) {
			row->until[SW_FINISH].real_s = isnan(start) ? NAN : row->watched_s;
			row->job = NULL;
		}
	}
}

void
sw_calibration_add(struct sw_calibration *c, struct sw_past_estimate row)
{
	for (struct sw_lead_time *lead = row.until; lead < row.until + SW_MILESTONES; lead++)
		*lead = (struct sw_lead_time){
		    stored_s(lead->simulated_s), stored_s(lead->soonest_s), NAN};
	*SW_APPEND(c->row, c->count, &c->arena) = row;
}

/* Errors are ratios. This is added to both times, so that 2 s for 20 s is no great error. */
static double
margin_s(const struct sw_calibration *c)
{
	return fmin(c->round_s, 60);
}

/* A logarithm that goes through 0, and takes negative times too. */
static double
log_of(const struct sw_calibration *c, double seconds)
{
	return copysign(log1p(fabs(seconds) / margin_s(c)), seconds);
}

static double
seconds_of(const struct sw_calibration *c, double logarithm)
{
	return copysign(margin_s(c) * expm1(fabs(logarithm)), logarithm);
}

/* The part of a lead time that no wrong guess can shorten. */
static double
sure_s(struct sw_lead_time lead)
{
	return fmin(lead.soonest_s, SURE_PART * lead.simulated_s);
}

/*
 * Later jobs can stretch all of a wait, so a late time's error is ln(real / simulated). Wrong
 * guesses shorten only the part beyond the sure one, so an early time's error compares those parts.
 * It goes from 0 to -1, which is the sure time however far off that is. So when one long job ends
 * early, all the jobs behind it have about the same error, wherever they are in the queue.
 */
static double
error_of(const struct sw_calibration *c, struct sw_lead_time lead, double real_s)
{
	if (real_s >= lead.simulated_s)
		return log_of(c, real_s) - log_of(c, lead.simulated_s);
	return log_of(c, real_s - sure_s(lead)) / log_of(c, lead.simulated_s - sure_s(lead)) - 1;
}

/* The inverse of error_of. */
static double
corrected_s(const struct sw_calibration *c, struct sw_lead_time lead, double error)
{
	if (error >= 0)
		return lead.simulated_s + (lead.simulated_s + margin_s(c)) * expm1(error);
	return fmax(0,
	    sure_s(lead) + seconds_of(c, (1 + error) * log_of(c, lead.simulated_s - sure_s(lead))));
}

struct error_sample {
	double error, weight;
	bool pending; /* it has not happened yet, so its error is larger than this */
};

static int
by_error(const void *pa, const void *pb)
{
	const struct error_sample *a = pa, *b = pb;

	if (a->error != b->error)
		return a->error < b->error ? -1 : 1;
	return a->pending != b->pending ? a->pending - b->pending : SW_ORDER(a->weight, b->weight);
}

/* Kaplan and Meier's estimate: a pending sample passes its weight on to all larger ones. */
static double
quantile(const struct error_sample *sorted, size_t count, double fraction)
{
	double at_risk = 0, beyond = 1;
	size_t i = 0;

	for (size_t k = 0; k < count; k++)
		at_risk += sorted[k].weight;
	for (; i + 1 < count; i++) {
		beyond *= sorted[i].pending ? 1 : 1 - sorted[i].weight / at_risk;
		at_risk -= sorted[i].weight;
		if (beyond <= 1 - fraction)
			break;
	}
	return sorted[i].error;
}

static int
kind_of(const struct sw_past_estimate *estimate, enum sw_milestone which)
{
	struct sw_lead_time lead = estimate->until[which];

	if (estimate->reported)
		return SW_LEAD_REPORTED;
	return (sure_s(lead) < SURE_PART * lead.simulated_s ? SW_LEAD_GUESSED : 0) +
	    (estimate->until[SW_START].simulated_s > 0 ? SW_LEAD_QUEUED : 0);
}

/* Of a range of kinds. One job's finish is the next one's start, so both count alike. */
static struct sw_quantiles
errors_of(const struct sw_calibration *c, int first, int last)
{
	size_t deciles = SW_COUNT(assumed), count = 0, known = 0;
	double scale = last & (SW_LEAD_GUESSED | SW_LEAD_REPORTED) ? 1 : 0.5;
	struct error_sample *sample = sw_alloc(SW_MILESTONES * c->count + deciles, sizeof *sample);

	for (size_t i = 0; i < c->count; i++)
		for (int k = 0; k < SW_MILESTONES; k++) {
			struct sw_lead_time lead = c->row[i].until[k];
			int kind = kind_of(&c->row[i], k);
			bool pending = isnan(lead.real_s);

			if (!(lead.simulated_s > 0) || kind < first || kind > last)
				continue;

			double error =
			    error_of(c, lead, pending ? c->row[i].watched_s : lead.real_s);

			sample[count++] = (struct error_sample){error, 1, pending};
			known += !pending || error > 0;
		}
	if (known < LEAST_ERRORS)
		count = 0;
	for (size_t k = 0; k < deciles; k++)
		sample[count++] =
		    (struct error_sample){assumed[k] * scale, ASSUMED_TIMES / (double)deciles};
	sw_sort(sample, count, sizeof *sample, by_error);

	struct sw_quantiles q = {quantile(sample, count, TAIL), quantile(sample, count, 0.5),
	    quantile(sample, count, 1 - TAIL)};

	free(sample);
	return q;
}

void
sw_calibration_fit(struct sw_calibration *c)
{
	double middle = errors_of(c, 0, SW_LEAD_REPORTED - 1).middle;

	for (int kind = 0; kind < SW_LEAD_KINDS; kind++) {
		c->errors[kind] = errors_of(c, kind, kind);
		c->errors[kind].middle = kind == SW_LEAD_REPORTED ? 0 : middle;
	}
}

/* The soonest time allows for reservations and declared lengths, so the middle keeps to it. */
struct sw_quantiles
sw_calibration_apply(const struct sw_calibration *c, const struct sw_past_estimate *estimate,
    enum sw_milestone which)
{
	struct sw_lead_time lead = estimate->until[which];
	struct sw_quantiles errors = c->errors[kind_of(estimate, which)];
	double middle_s =
	    fmax(corrected_s(c, lead, errors.middle), fmin(lead.soonest_s, lead.simulated_s));

	return (struct sw_quantiles){fmin(corrected_s(c, lead, errors.early), middle_s), middle_s,
	    fmax(corrected_s(c, lead, errors.late), middle_s)};
}

void
sw_calibration_free(struct sw_calibration *c)
{
	sw_arena_free(&c->arena);
}
