#include "lease/lease.h"

#include <math.h>
#include <stdlib.h>

#include "model/leases.h"
#include "model/scaling.h"
#include "table/writer.h"

static const char *const kinds[] = {"complete", "lapse", "extend", "create", NULL};

const struct sw_field sw_action_fields[] = {
    {SW_FIELD("job", SW_NAME, struct sw_action, job)},
    {SW_FIELD("action", SW_WORD, struct sw_action, action), .words = kinds},
    {SW_FIELD("place", SW_NAME, struct sw_action, place)},
    {0},
};

/* The lease state machine: the set of actions, a bit each, that takes a job to its place. */
static unsigned
transition(const struct sw_job *job)
{
	bool live = sw_lease_live(job->lease), placed = job->place.text != NULL;

	if (job->status == SW_FINISHED)
		return job->lease->state != SW_NO_LEASE ? 1U << SW_COMPLETE : 0;
	if (live && sw_gpus_same(&job->place, &job->lease->place))
		return 1U << SW_EXTEND;
	return (live ? 1U << SW_LAPSE : 0) | (placed ? 1U << SW_CREATE : 0);
}

static int
check_place(const struct sw_jobs *jobs, size_t j, struct sw_index *given, double *shared,
    struct sw_arena *arena, struct sw_error *e)
{
	const struct sw_job *job = &jobs->job[j];
	const char *p = job->place.text;
	struct sw_gpu_name gpu;

	if (p != NULL && job->place.count == 0 && sw_jobs_cell(jobs, job, "gpus") == NULL)
		return sw_jobs_fail(jobs, job, e,
		    "place: '%.80s' names no GPU, and no column says that the job needs none", p);
	if ((transition(job) & 1U << SW_CREATE) && job->gpus != 0 &&
	    !sw_scaling_names(job, job->place.count))
		return sw_jobs_fail(jobs, job, e, "place: %d GPU%s for a job that needs %d%s",
		    job->place.count, job->place.count == 1 ? "" : "s", job->gpus,
		    job->scaling.count > 0 ? " or another width in its scaling" : "");
	if ((transition(job) & 1U << SW_LAPSE) && !job->preemptible && !job->lease_lost &&
	    !sw_job_ended(job, isnan(job->now) ? INFINITY : job->now))
		return sw_jobs_fail(jobs, job, e,
		    "place: '%.80s' runs on %.80s and may not be preempted, so it cannot be %s",
		    job->name, job->lease->place.text, p == NULL ? "stopped" : "moved");
	while (job->status != SW_FINISHED && sw_gpus_next(&p, &gpu)) {
		const char *name =
		    sw_arena_printf(arena, "%.*s:%d", gpu.length, gpu.node, gpu.index);
		size_t first = sw_index_add(given, name, j);

		if (job->shape.gpu_mem_gib > 0 && jobs->job[first].shape.gpu_mem_gib > 0 &&
		    ((shared[first] += sw_job_share(job)) <= 1 + 1e-6 ||
			transition(job) == 1U << SW_EXTEND))
			continue;
		if (first != j)
			return sw_jobs_fail(jobs, job, e, "place: %.80s is also given to '%.80s'",
			    name, jobs->job[first].name);
	}
	return 0;
}

int
sw_lease_check(const struct sw_jobs *jobs, struct sw_error *e)
{
	struct sw_index given = {0};
	struct sw_arena arena = {0};
	double *shared = sw_alloc(jobs->count, sizeof *shared); /* by a GPU's first job */
	int status = 0;

	/* Parts that go on come first: only a start can overfill a GPU. */
	for (int starts = 0; starts < 2; starts++)
		for (size_t j = 0; j < jobs->count && status == 0; j++)
			if (starts !=
			    (jobs->job[j].shape.gpu_mem_gib > 0 &&
				transition(&jobs->job[j]) == 1U << SW_EXTEND))
				status = check_place(jobs, j, &given, shared, &arena, e);
	free(shared);
	sw_index_free(&given);
	sw_arena_free(&arena);
	return status;
}

static void
add(struct sw_actions *actions, const char *job, int kind, const char *place)
{
	*SW_PUSH(actions->action, actions->count, actions->room) =
	    (struct sw_action){job, kind, place};
}

int
sw_lease_decide(struct sw_actions *actions, const struct sw_jobs *jobs,
    const struct sw_settings *settings, struct sw_error *e)
{
	actions->count = 0;
	for (int kind = SW_COMPLETE; kind <= SW_CREATE; kind++) {
		for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
			const char *held =
			    job->lease->state == SW_SUSPENDED ? NULL : job->lease->place.text;

			if (transition(job) & 1U << kind)
				add(actions, job->name, kind,
				    kind == SW_CREATE ? job->place.text : held);
		}
		for (size_t i = 0; kind == SW_LAPSE && i < jobs->orphans; i++) {
			const struct sw_lease *lease = &jobs->orphan[i];

			if (lease->state != SW_SUSPENDED && !settings->lapse_missing)
				return sw_fail(e,
				    "%s:%zu: job: '%.80s' holds GPUs but has no row in %s; "
				    "--lapse-missing would stop it",
				    jobs->lease_file, lease->line, lease->job, jobs->file);
			if (sw_lease_live(lease))
				add(actions, lease->job, kind, lease->place.text);
		}
	}
	return 0;
}

static void
dispatch(const struct sw_job *job, struct sw_lease *lease, double now, struct sw_arena *arena)
{
	const struct sw_gpus *place = &job->place;
	size_t size = (size_t)place->count * sizeof *place->gpu;

	lease->job = job->name;
	lease->state = SW_DISPATCHED;
	lease->since = now;
	lease->speed = job->speed > 0 ? job->speed : 1;
	lease->starts += lease->starts < SW_MAX_INT;
	lease->place = (struct sw_gpus){sw_arena_text(arena, place->text),
	    place->gpu == NULL ? NULL : sw_arena_copy(arena, place->gpu, size), place->count};
}

void
sw_lease_advance(struct sw_jobs *jobs, double now)
{
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		unsigned todo = transition(job);

		if (todo == 0)
			continue;

		struct sw_lease *lease = sw_job_edit_lease(job, &jobs->arena);

		if (todo & 1U << SW_COMPLETE)
			*lease = sw_no_lease;
		if (todo & (1U << SW_LAPSE | 1U << SW_CREATE))
			sw_lease_suspend(lease, now);
		if (todo & 1U << SW_CREATE)
			dispatch(job, lease, now, &jobs->arena);
		if (todo & 1U << SW_EXTEND)
			lease->state = SW_RUNNING;
		if ((todo & 1U << SW_EXTEND) &&
		    (job->speed > 0 || job->scaling.count + job->speeds.count > 0))
			lease->speed = job->speed > 0 ? job->speed : 1;
	}
	for (size_t i = 0; i < jobs->orphans; i++)
		if (sw_lease_live(&jobs->orphan[i]))
			sw_lease_suspend(&jobs->orphan[i], now);
}

int
sw_lease_write(const struct sw_actions *actions, const char *path, struct sw_jobs *jobs,
    const char *next, double now, struct sw_error *e)
{
	/* The leases go first: if they cannot be recorded, nobody must act. */
	if (next != NULL) {
		sw_lease_advance(jobs, now);
		if (sw_leases_write(jobs, next, e) == -1)
			return -1;
	}
	return sw_table_write(
	    sw_action_fields, path, actions->action, actions->count, sizeof *actions->action, e);
}

void
sw_actions_free(struct sw_actions *actions)
{
	free(actions->action);
	*actions = (struct sw_actions){0};
}
