#include "plan/plan.h"

#include "estimate/estimate.h"
#include "estimate/load.h"
#include "place/place.h"
#include "predict/predict.h"

/* Writes what the pipe would carry after a stage: the columns of all stages up to it. */
static int
keep(const struct sw_plan *plan, struct sw_snapshot *snapshot, enum sw_stage stage,
    const char *name, struct sw_error *e)
{
	struct sw_jobs *jobs = &snapshot->jobs;
	unsigned run = snapshot->ledger.listed > 0 ? SW_PIPELINE : SW_PIPELINE & ~SW_BUDGET;

	if (plan == NULL || plan->keep == NULL || !(stage & run))
		return 0;
	if (sw_snapshot_folder(plan->keep, e) == -1)
		return -1;
	return sw_jobs_write(jobs, sw_arena_printf(&jobs->notes, "%s/%s.tsv", plan->keep, name),
	    (2 * stage - 1) & run, e);
}

int
sw_plan_assess(const struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e)
{
	struct sw_jobs *jobs = &snapshot->jobs;

	sw_predict(jobs, &snapshot->priors, &snapshot->cluster, &snapshot->settings);
	if (keep(plan, snapshot, SW_PREDICT, "predict", e) == -1)
		return -1;
	if (plan != NULL && plan->shed)
		sw_jobs_shed(jobs, snapshot->settings.objective == SW_PAPER || plan->keep != NULL);
	sw_estimate(jobs, &snapshot->cluster, &snapshot->settings);
	if (keep(plan, snapshot, SW_ESTIMATE, "estimate", e) == -1)
		return -1;
	sw_ledger_set_weights(&snapshot->ledger, jobs, &snapshot->cluster, &snapshot->settings);
	return keep(plan, snapshot, SW_BUDGET, "budget", e);
}

void
sw_plan_archive(struct sw_snapshot *snapshot, const struct sw_job *job)
{
	sw_priors_learn(&snapshot->priors, job);
	sw_load_archive(&snapshot->jobs, job);
}

int
sw_plan_make(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e)
{
	const struct sw_settings *settings = &snapshot->settings;
	const struct sw_cluster *cluster = &snapshot->cluster;
	struct sw_jobs *jobs = &snapshot->jobs;

	if (sw_plan_assess(plan, snapshot, e) == -1 ||
	    sw_solve(jobs, cluster, settings, plan->files, &plan->stats, e) == -1 ||
	    keep(plan, snapshot, SW_SOLVE, "solve", e) == -1 ||
	    sw_place(jobs, cluster, settings, e) == -1 ||
	    keep(plan, snapshot, SW_PLACE, "place", e) == -1 ||
	    sw_lease_decide(&plan->actions, jobs, settings, e) == -1)
		return -1;
	if (plan->keep == NULL)
		return 0;
	return sw_lease_write(&plan->actions,
	    sw_arena_printf(&jobs->notes, "%s/lease.tsv", plan->keep), jobs, NULL, settings->now,
	    e);
}
