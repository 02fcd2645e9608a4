/* The forecast of a job's trajectory: which batch sizes it will use, and for how many epochs. */
#ifndef SW_PREDICT_REGIMES_H
#define SW_PREDICT_REGIMES_H

#include "predict/priors.h"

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
