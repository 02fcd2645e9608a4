/* Why a job runs or waits, in words that need no knowledge of the market. */
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "model/leases.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/command.h"
#include "round/start_estimate.h"
#include "status/why.h"

#define HEAVIER 1.1 /* a smaller difference of weights is no reason to give */

bool
sw_why_is_pinned(const struct sw_job *job)
{
	return !job->preemptible && sw_lease_live(job->lease);
}

enum holder { PINNED, AHEAD, BEHIND, LEAVING, UNSTARTED, IDLE, HOLDERS };

/* A part of a GPU counts as that part. */
static void
count_gpus(const struct sw_view *view, const struct sw_job *job, double gpus[HOLDERS])
{
	const struct sw_jobs *jobs = &view->jobs;

	memset(gpus, 0, HOLDERS * sizeof *gpus);
	for (const struct sw_job *x = jobs->job; x < jobs->job + jobs->count; x++)
		if (x->status != SW_FINISHED && x->lease->state == SW_STOPPING)
			gpus[LEAVING] += x->lease->place.count * sw_job_share(x);
		else if (x->place.count > 0)
			gpus[sw_view_job_state(view, x) == SW_IS_WAITING ? UNSTARTED
				: !x->preemptible                        ? PINNED
				: x->plan.rank <= job->plan.rank         ? AHEAD
									 : BEHIND] +=
			    x->place.count * sw_job_share(x);
	/* A stopping job's GPUs may have been given to another already. */
	gpus[LEAVING] = fmin(gpus[LEAVING],
	    view->cluster.up - gpus[PINNED] - gpus[AHEAD] - gpus[BEHIND] - gpus[UNSTARTED]);
	gpus[IDLE] = view->cluster.up;
	for (int i = 0; i < IDLE; i++) {
		gpus[i] = sw_number_round(fmax(0, gpus[i]), 2);
		gpus[IDLE] = sw_number_round(fmax(0, gpus[IDLE] - gpus[i]), 2);
	}
}

const char *
sw_why_holders(struct sw_view *view, const struct sw_job *job)
{
	static const char *const who[] = {"held by jobs that may not be preempted",
	    "held by jobs that come first", "held by jobs that are not worth stopping yet",
	    "held by jobs that are stopping", "given to jobs that have not started"};
	double gpus[HOLDERS], width = sw_number_round(sw_job_width(job) * sw_job_share(job), 2);

	count_gpus(view, job, gpus);

	const char *text =
	    sw_view_text(view, "it needs %s; of %s, %g free", sw_view_count(view, width, "GPU"),
		sw_view_count(view, view->cluster.up, "GPU"), gpus[IDLE]);

	for (int i = 0; i < IDLE; i++)
		if (gpus[i] > 0)
			text = sw_view_text(view, "%s, %g %s", text, gpus[i], who[i]);
	return text;
}

enum advantage { CLASS, OVERDUE, WEIGHT, SHORTER, NARROWER, UNFAIRLY_TREATED, OTHER, ADVANTAGES };

/* The plainest reason for which `other` ranks above the job. */
static enum advantage
advantage_of(const struct sw_job *other, const struct sw_job *job)
{
	double weight = sw_job_weight(other) / sw_job_weight(job);

	if (other->priority_class > job->priority_class)
		return CLASS;
	if (other->overdue >= 1)
		return OVERDUE;
	if (weight > HEAVIER && weight * other->forecast.remaining_s >= job->forecast.remaining_s)
		return WEIGHT;
	if (other->forecast.remaining_s < job->forecast.remaining_s)
		return SHORTER;
	if (other->gpus < job->gpus)
		return NARROWER;
	return other->rho > job->rho ? UNFAIRLY_TREATED : OTHER;
}

const char *
sw_why_queue(struct sw_view *view, const struct sw_job *job)
{
	const char *accounts = NULL, *text = NULL;
	struct sw_error ignored;

	sw_snapshot_find(&accounts, view->record.folder, "accounts", &view->state.arena, &ignored);

	bool replaced =
	    sw_files_exist(sw_command_kept(view->record.folder, "solve", &view->state.arena));
	const char *const words[] = {"of a higher priority class", "that waited too long",
	    accounts != NULL ? "whose owner is due more GPU time" : "with a greater weight",
	    "with less time left to run", "with fewer GPUs", "that got less of a fair share so far",
	    replaced ? "that this cluster's own solver puts first"
		     : "that came earlier or would otherwise end last"};
	int count[ADVANTAGES] = {0};

	for (const struct sw_job *x = view->jobs.job; x < view->jobs.job + view->jobs.count; x++)
		if (x->plan.rank > 0 && x->plan.rank < job->plan.rank && x->status == SW_ACTIVE &&
		    !sw_why_is_pinned(x) &&
		    (x->plan.pool == NULL || job->plan.pool == NULL ||
			strcmp(x->plan.pool, job->plan.pool) == 0))
			count[replaced ? OTHER : advantage_of(x, job)]++;
	for (int i = 0; i < ADVANTAGES; i++)
		if (count[i] > 0 && text == NULL)
			text = sw_view_text(view, "it waits behind %s %s",
			    sw_view_count(view, count[i], "job"), words[i]);
		else if (count[i] > 0)
			text = sw_view_text(view, "%s, and %d %s", text, count[i], words[i]);
	return text;
}

/* Why the job has not started although the plan gives it GPUs. */
static const char *
start_blocker(struct sw_view *view, const struct sw_job *job)
{
	const struct sw_result *r = sw_results_find(&view->results, job->name, "create");

	if (sw_lease_live(job->lease) || (r != NULL && r->result == SW_RESULT_PENDING))
		return "waits for those GPUs to be released";
	if (r != NULL)
		return r->detail != NULL ? r->detail : "the executor has not started it";
	if (view->record.mode == SW_ROUND_PRINT)
		return "the last round ran without --act";
	return view->record.mode == SW_ROUND_PAUSED ||
		(!view->of_record && sw_state_paused(&view->state) != NULL)
	    ? "the planner is paused"
	    : "the round has not finished its actions";
}

static const char *
turn_blocker(const struct sw_view *view, const struct sw_job *job)
{
	double gpus[HOLDERS], width = sw_job_width(job) * sw_job_share(job);

	count_gpus(view, job, gpus);
	if (gpus[IDLE] >= width)
		return "not yet: the plan has no place for it on the free GPUs";
	if (view->cluster.up - gpus[PINNED] < width)
		return "not yet: jobs that may not be preempted hold the GPUs";
	if (gpus[IDLE] + gpus[LEAVING] >= width)
		return "not yet: other jobs are still stopping";
	if (gpus[IDLE] + gpus[BEHIND] >= width)
		return "not yet: stopping other jobs now would waste more time than it saves";
	return "not yet: other jobs come first";
}

const char *
sw_why_cause(struct sw_view *view, const struct sw_job *job)
{
	enum sw_job_state state = sw_view_job_state(view, job);
	const char *unmodelled = sw_job_history_unmodelled(&view->jobs, job);

	if (state == SW_IS_RUNNING)
		return sw_view_text(view, "it runs on %s, and %s", sw_view_place(view, job).text,
		    job->preemptible ? "may be preempted" : "will not be preempted");
	if (unmodelled != NULL)
		return sw_view_text(view, "not yet: Slurm decides, since %s", unmodelled);
	if (state == SW_IS_STOPPING)
		return sw_view_text(view, "%s to release %s",
		    view->of_snapshot ? "the plan tells it" : "it has been told",
		    job->lease->place.text);
	if (job->place.text != NULL && view->of_snapshot)
		return sw_view_text(view,
		    sw_gpus_same(&job->place, &job->lease->place) && sw_lease_live(job->lease)
			? "an earlier plan gave it %s, and this one keeps it there"
			: "the plan starts it now, on %s",
		    job->place.text);
	if (job->place.text != NULL)
		return sw_view_text(view, "not yet: it is given %s, but %s", job->place.text,
		    start_blocker(view, job));

	double begin = job->status == SW_FUTURE ? job->submit : sw_start_begin(&view->jobs, job);

	if (!isnan(begin))
		return sw_view_text(view, "not yet: it becomes eligible %s%s",
		    begin < SW_EARLIEST_UNIX_TIME ? "" : "at ", sw_view_moment(view, begin));
	if (job->reason != NULL)
		return job->reason;
	if (job->status != SW_ACTIVE)
		return job->status == SW_HELD ? "not yet: it is held, so it is not scheduled"
					      : "it does not fit the cluster";
	return turn_blocker(view, job);
}
