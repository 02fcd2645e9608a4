/* Finish-time fairness of a finished run: rho = completion time / fair time, of three kinds. */
#ifndef SW_REPORT_FAIRNESS_H
#define SW_REPORT_FAIRNESS_H

#include "model/job_result.h"

enum sw_fairness { SW_RHO_STATIC, SW_RHO_AVG, SW_RHO_SHARE, SW_RHO_KINDS };

struct sw_scored {
	struct sw_job_result result;
	double rho[SW_RHO_KINDS]; /* NAN for a job that never finished, or has no GPUs */
};

/* Sets rho for all the jobs of one run. Those without one take no part in the others'. */
void sw_fairness_score(struct sw_scored *job, size_t count);

#endif
