/* The two parts of a training job's forecast: its epoch times, and its batch sizes. */
#ifndef SW_PREDICT_FORECAST_H
#define SW_PREDICT_FORECAST_H

#include "predict/measured.h"
#include "predict/priors.h"

/* Set the first three members and zero the rest. Others' times are gathered at the first need. */
struct sw_speeds {
	const struct sw_jobs *jobs;
	const struct sw_priors *priors; /* NULL: learn nothing from other jobs */
	double now;

	bool gathered;
	struct sw_models models; /* the holder frees it */
};

/* The time of one epoch at this batch size, or NAN if nothing is known. */
double sw_speeds_epoch_s(struct sw_speeds *speeds, const struct sw_job *job, int batch);

/* The job's present batch size, else the least that its model was timed at, else 0. */
int sw_speeds_batch(struct sw_speeds *speeds, const struct sw_job *job);

struct sw_forecast_input {
	enum sw_rule rule;
	const struct sw_peers *peers; /* finished jobs of its kind, or NULL */
	int batch;                    /* the present size */
	double done;                  /* epochs, with the part of the present one */
	double epochs;                /* in all: more than done */
};

/* Sets job->forecast. Returns whether it used the peers. */
bool sw_regimes_forecast(struct sw_job *job, const struct sw_forecast_input *input);

#endif
