/* Epoch times: a job's own, else its profile's, else those measured on jobs of the same model. */
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "model/trajectory.h"
#include "predict/forecast.h"
#include "predict/progress.h"

static void
add(struct sw_speeds *s, const char *model, int gpus, int batch, double epoch_s)
{
	sw_models_add(&s->models, model, (struct sw_measurement){batch, gpus, "", 1, epoch_s});
}

static void
gather(struct sw_speeds *s)
{
	size_t count;
	struct sw_example *list = sw_priors_list(s->priors, &count);

	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < list[i].epoch_s.count; k++)
			add(s, list[i].model, list[i].gpus, list[i].epoch_s.pair[k].batch,
			    list[i].epoch_s.pair[k].value);
	free(list);
	for (size_t i = 0; i < s->jobs->count; i++) {
		const struct sw_job *job = &s->jobs->job[i];

		for (size_t k = 0; k < job->log->timings && !sw_job_ended(job, s->now); k++)
			add(s, job->model, job->gpus, job->log->timing[k].batch,
			    sw_log_epoch_s(job->log, k));
	}
	sw_models_keep_medians(&s->models);
	s->gathered = true;
}

static double
distance(int a, int b)
{
	return a == 0 || b == 0 ? 1 : fmax((double)a / b, (double)b / a);
}

/* In width, and then in batch size. */
static bool
is_nearer(const struct sw_measurement *a, const struct sw_measurement *b, int gpus, int batch)
{
	double wider = distance(a->gpus, gpus) - distance(b->gpus, gpus);

	return wider != 0 ? wider < 0 : distance(a->batch, batch) < distance(b->batch, batch);
}

/* The model's nearest sample, or NULL. */
static const struct sw_measurement *
nearest_sample(struct sw_speeds *s, const struct sw_job *job, int batch)
{
	const struct sw_measurement *best = NULL;

	if (s->priors == NULL || job->model == NULL)
		return NULL;
	if (!s->gathered)
		gather(s);

	struct sw_measurements list = sw_models_find(&s->models, job->model);

	for (size_t i = 0; i < list.count; i++)
		if (best == NULL || is_nearer(&list.item[i], best, job->gpus, batch))
			best = &list.item[i];
	return best;
}

/* The job's own time at this batch size exactly, or NAN. */
static double
own_s(const struct sw_job *job, int batch)
{
	double measured_s = sw_log_measured_s(job->log, batch);

	if (!isnan(measured_s))
		return measured_s;

	const struct sw_pair *declared = sw_pairs_find(&job->profile, batch);

	return declared == NULL ? NAN : declared->value;
}

/* The job's own time at the nearest batch size, or NAN. */
static double
own_nearest_s(const struct sw_job *job, int batch)
{
	int nearest = 0;

	for (size_t i = 0; i < job->log->timings + job->profile.count; i++) {
		int known = i < job->log->timings ? job->log->timing[i].batch
						  : job->profile.pair[i - job->log->timings].batch;

		if (nearest == 0 || distance(known, batch) < distance(nearest, batch))
			nearest = known;
	}
	return own_s(job, nearest);
}

double
sw_speeds_epoch_s(struct sw_speeds *speeds, const struct sw_job *job, int batch)
{
	double epoch_s = own_s(job, batch);

	if (!isnan(epoch_s))
		return epoch_s;

	const struct sw_measurement *x = nearest_sample(speeds, job, batch);

	epoch_s = own_nearest_s(job, batch);
	if (x == NULL || (!isnan(epoch_s) && (x->gpus != job->gpus || x->batch != batch)))
		return epoch_s;
	/* A sample of another width is the last resort, and is taken to scale linearly. */
	epoch_s = x->gpus == 0 || job->gpus == 0 ? x->seconds : x->seconds * x->gpus / job->gpus;
	return fmax(sw_number_round(epoch_s, 6), SW_MIN_EPOCH_S);
}

int
sw_speeds_batch(struct sw_speeds *speeds, const struct sw_job *job)
{
	int batch = job->log->batch != 0 ? job->log->batch : sw_progress_first_batch(job);
	const struct sw_measurement *x = batch == 0 ? nearest_sample(speeds, job, 0) : NULL;

	return x != NULL ? x->batch : batch;
}
