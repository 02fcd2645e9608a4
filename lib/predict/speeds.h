/* Epoch times: a job's own, else its profile's, else those measured on jobs of the same model. */
#ifndef SW_PREDICT_SPEEDS_H
#define SW_PREDICT_SPEEDS_H

#include "predict/priors.h"

/* Set the first three members and zero the rest. Others' times are gathered at the first need. */
struct sw_speeds {
	const struct sw_jobs *jobs;
	const struct sw_priors *priors; /* NULL: learn nothing from other jobs */
	double now;

	bool gathered;
	struct sw_sample *sample;
	size_t count, room;
};

/* The time of one epoch at this batch size, or NAN if nothing is known. */
double sw_speeds_epoch_s(struct sw_speeds *speeds, const struct sw_job *job, int batch);

/* The job's present batch size, else the least that its model was timed at, else 0. */
int sw_speeds_batch(struct sw_speeds *speeds, const struct sw_job *job);

void sw_speeds_free(struct sw_speeds *speeds);

#endif
