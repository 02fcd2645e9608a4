#include "predict/widths.h"

#include "model/scaling.h"
#include "predict/progress.h"

static int
present_batch(const struct sw_job *job)
{
	return job->log.batch != 0 ? job->log.batch : sw_progress_first_batch(job);
}

void
sw_widths_predict(struct sw_jobs *jobs)
{
	struct sw_width width[SW_MAX_WIDTHS];

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		if (job->scaling.count == 0)
			continue;

		int count = sw_scaling_claims(job, present_batch(job), width);

		sw_scaling_guess(width, count);
		job->width_speeds.count = 0;
		for (int i = 0; i < count; i++)
			sw_pairs_add(&job->width_speeds, width[i].gpus, width[i].speed);
	}
}
