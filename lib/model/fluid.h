/*
 * Equal sharing as a fluid: at each moment the GPUs are divided max-min equally among the jobs that
 * are present, and no job takes more than its width. It is the yardstick of share fairness.
 */
#ifndef SW_MODEL_FLUID_H
#define SW_MODEL_FLUID_H

#include <stddef.h>

struct sw_fluid_job {
	double arrival, work_s;
	int gpus;      /* at least 1 */
	double finish; /* the result */
};

/* Sets each job's finish, in O(n (log n + widths)). The jobs may be in any order. */
void sw_fluid_run(struct sw_fluid_job *job, size_t count, double gpus);

#endif
