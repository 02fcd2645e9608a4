/*
 * Dependencies and quotas in a simulation. model/eligible.h knows only the jobs that are present.
 * This adds those that have yet to arrive, and those that have left without being done.
 */
#include <math.h>

#include "base/list.h"
#include "model/eligible.h"
#include "sim/sim.h"

/* In place of an id: the job ended before the run began, and was not done. */
#define FAILED_EARLIER (SW_NONE - 1)

static bool
has_failed(int outcome)
{
	return outcome == SW_FAILED || outcome == SW_CANCELLED;
}

/* A trace's job is `held` only by sw_sim_hold_dependents, in the run that recorded the snapshot. */
bool
sw_sim_hold_may_end(const struct sw_sim *sim, const struct sw_job *job)
{
	return job->status == SW_HELD &&
	    (!job->held || (job->after != NULL && sw_jobs_find(&sim->trace, job->name) != NULL));
}

void
sw_sim_hold_note_ended(struct sw_sim *sim, const struct sw_job *job)
{
	if (has_failed(job->outcome))
		sw_index_add(&sim->by_name, job->name, FAILED_EARLIER);
}

static bool
has_dependencies(const struct sw_jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].after != NULL)
			return true;
	return false;
}

void
sw_sim_hold_prepare(struct sw_sim *sim)
{
	if (!has_dependencies(&sim->snapshot.jobs) && !has_dependencies(&sim->arrivals)) {
		sw_index_free(&sim->by_name);
		return;
	}
	for (size_t id = 0; id < sim->ids; id++)
		sw_index_add(&sim->by_name, sim->results.row[id].job, id);
	/* Only the trace's jobs that have no id are new to the index. They have ended. */
	for (size_t i = 0; i < sim->trace.count; i++)
		sw_sim_hold_note_ended(sim, &sim->trace.job[i]);
}

bool
sw_sim_hold_or_drop(struct sw_sim *sim, struct sw_job *job, struct sw_truth *truth)
{
	size_t first_to_come = sim->ids - sim->arrivals.count + sim->arrived;
	const char *list = job->after;

	job->held = false;
	for (char *name; (name = sw_list_take(&list, ",", &sim->snapshot.jobs.notes)) != NULL;) {
		size_t id = sw_index_find(&sim->by_name, name);

		if (id == SW_NONE)
			continue;

		bool fails = id == FAILED_EARLIER || sim->truth[id].skipped ||
		    (!isnan(sim->results.row[id].finish) && has_failed(sim->truth[id].outcome));

		truth->skipped |= fails && !sw_list_has(job->may_fail, name);
		truth->dropped |= truth->skipped || (!fails && sim->truth[id].dropped);
		job->held |= !fails && id >= first_to_come;
	}
	return truth->dropped;
}

void
sw_sim_hold_dependents(struct sw_sim *sim)
{
	struct sw_jobs *jobs = &sim->snapshot.jobs;

	/* A job may need a later one, so repeat until none is dropped. */
	for (bool again = sim->by_name.count > 0; again;) {
		again = false;
		for (size_t i = 0; i < jobs->count; i++) {
			struct sw_job *job = &jobs->job[i];
			struct sw_truth *truth = &sim->truth[sim->id[i]];

			if (job->after != NULL && job->lease->state == SW_NO_LEASE &&
			    !truth->dropped)
				again |= sw_sim_hold_or_drop(sim, job, truth);
		}
	}
}

void
sw_sim_hold_ineligible(struct sw_sim *sim)
{
	struct sw_jobs *jobs = &sim->snapshot.jobs;
	bool any = false;

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if ((job->after != NULL || job->quotas != NULL) && job->status != SW_UNFIT) {
			job->status = job->held ? SW_HELD : SW_ACTIVE;
			any = true;
		}
	if (any) {
		sw_eligible_hold_after(jobs);
		sw_eligible_hold_quotas(jobs, &sim->snapshot.settings);
	}
}
