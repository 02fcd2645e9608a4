#include "predict/progress.h"

#include <math.h>

#include "base/number.h"
#include "model/fit.h"
#include "model/leases.h"

double
sw_progress_attained_s(const struct sw_job *job, double now)
{
	return sw_number_round(fmax(sw_lease_work_s(job->lease, now), job->log->seconds), 3);
}

double
sw_progress_final_s(const struct sw_job *job)
{
	if (!isnan(job->run_s))
		return job->run_s * sw_lease_mean_speed(job->lease, job->finish);

	double attained_s = sw_progress_attained_s(job, job->finish);

	if (attained_s > 0 || job->outcome == SW_CANCELLED || isnan(job->finish))
		return attained_s;
	return sw_number_round(fmax(0, job->finish - sw_job_start(job)), 3);
}

double
sw_progress_unlogged_s(const struct sw_job *job, double now, double restart_s)
{
	const struct sw_lease *lease = job->lease;
	double lost_s =
	    sw_job_restart_s(job, restart_s) * lease->starts * sw_lease_mean_speed(lease, now);
	double unlogged_s = fmax(0, sw_lease_work_s(lease, now) - job->log->seconds - lost_s);

	if (job->log->batch == 0 || isnan(job->log->time) || lease->state == SW_NO_LEASE)
		return unlogged_s;
	/* Prefer the last row's time: the totals would count every pause between epochs as work. */
	if (sw_lease_live(lease) && !(lease->since > job->log->time))
		return fmax(0, now - job->log->time) * sw_lease_speed(lease);
	return fmin(unlogged_s, fmax(0, now - job->log->time) * sw_lease_speed(lease));
}

double
sw_progress_allowed_s(const struct sw_job *job, double now)
{
	return sw_fit_allowed_s(job, now) * sw_lease_speed(job->lease);
}

double
sw_progress_most_s(const struct sw_job *job, const struct sw_cluster *cluster, double now)
{
	double allowed_s = sw_fit_allowed_s(job, now);

	if (!(allowed_s > 0))
		return INFINITY;
	return allowed_s *
	    (sw_lease_live(job->lease) ? sw_lease_speed(job->lease)
				       : sw_fit_speed(job, sw_fit_speeds(job, cluster).best));
}

int
sw_progress_first_batch(const struct sw_job *job)
{
	if (job->log->regimes.count > 0)
		return job->log->regimes.pair[0].batch;
	if (job->log->batch != 0)
		return job->log->batch;
	if (job->declared.count > 0)
		return job->declared.pair[0].batch;
	if (job->batch != 0)
		return job->batch;
	return job->profile.count > 0 ? job->profile.pair[0].batch : 0;
}
