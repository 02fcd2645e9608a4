/* Finish-time fairness of a run: rho = completion time / fair time. See sw-method(7). */
#ifndef SW_REPORT_FAIRNESS_H
#define SW_REPORT_FAIRNESS_H

#include "model/job_result.h"

enum sw_rho_kind { SW_RHO_STATIC, SW_RHO_AVG, SW_RHO_SHARE, SW_RHO_KINDS };

struct sw_job_fairness {
	struct sw_job_result result;
	double rho[SW_RHO_KINDS]; /* NAN for a job that never finished, or has no GPUs */
};

/* Sets rho for all the jobs of one run. A job that gets no rho does not affect the others. */
void sw_fairness_measure(struct sw_job_fairness *job, size_t count);

#endif
