#include "model/eligible.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/number.h"

/* An item of the `quotas` column. */
struct quota {
	const char *key; /* NAME:jobs or NAME:gpus */
	double most, wanted;
};

struct eligibility {
	struct sw_jobs *jobs;
	const struct sw_settings *settings;
	struct sw_index names; /* of the jobs; filled at the first need */
	struct sw_index quotas;
	double *used; /* by the number of a quota */
	size_t room;
	struct sw_arena arena;
};

/* Cuts the item at its '='. Returns false if it is malformed. */
static bool
parse_quota(char *item, const struct sw_job *job, struct quota *q)
{
	char *unit = strrchr(item, ':');

	if (unit == NULL || (strncmp(unit, ":jobs=", 6) != 0 && strncmp(unit, ":gpus=", 6) != 0) ||
	    !sw_number_parse(unit + 6, &q->most) || q->most < 0)
		return false;
	unit[5] = '\0';
	q->key = item;
	q->wanted = unit[1] == 'j' ? 1 : job->gpus * sw_job_share(job);
	return true;
}

int
sw_job_check_conditions(const struct sw_job *job, struct sw_error *e)
{
	struct sw_arena arena = {0};
	const char *list = job->quotas;
	struct quota q;
	int status = 0;

	for (char *item; status == 0 && (item = sw_list_take(&list, ",", &arena)) != NULL;)
		if (!parse_quota(item, job, &q))
			status = sw_fail(
			    e, "quotas: '%.80s' is not like sweep:jobs=4 or ann:gpus=8", item);
	list = job->after;
	for (char *item; status == 0 && (item = sw_list_take(&list, ",", &arena)) != NULL;)
		if (strcmp(item, job->name) == 0)
			status = sw_fail(e, "after: '%.80s' cannot wait for itself", item);
	sw_arena_free(&arena);
	return status;
}

static void
wait_for_dependencies(struct eligibility *x, struct sw_job *job)
{
	struct sw_jobs *jobs = x->jobs;
	const char *list = job->after;

	/* The simulator's table changes every round, and keeps no index of its own. */
	for (size_t i = x->names.count; i < jobs->count; i++)
		sw_index_add(&x->names, jobs->job[i].name, i);
	for (char *name;
	     job->status != SW_UNFIT && (name = sw_list_take(&list, ",", &x->arena)) != NULL;) {
		size_t i = sw_index_find(&x->names, name);

		if (i == SW_NONE)
			continue;

		const struct sw_job *other = &jobs->job[i];

		if (other->status != SW_FINISHED && job->status == SW_ACTIVE) {
			job->status = SW_HELD;
			job->reason =
			    sw_arena_printf(&jobs->notes, "not yet: it waits for %s to %s", name,
				sw_list_has(job->may_fail, name) ? "end" : "be done");
		} else if (other->status == SW_FINISHED &&
		    (other->outcome == SW_FAILED || other->outcome == SW_CANCELLED) &&
		    !sw_list_has(job->may_fail, name)) {
			job->status = SW_UNFIT;
			job->reason = sw_arena_printf(&jobs->notes,
			    "never starts: it needs %s to be done, but that %s", name,
			    other->outcome == SW_FAILED ? "failed" : "was cancelled");
		}
	}
}

/* What the jobs that were counted so far use of a quota. */
static double *
use_of(struct eligibility *x, const struct quota *q)
{
	size_t count = x->quotas.count, i = sw_index_add(&x->quotas, q->key, count);

	if (i == count) {
		x->used = sw_grow(x->used, &x->room, count + 1, sizeof *x->used);
		x->used[i] = 0;
	}
	return &x->used[i];
}

static void
count_against_quotas(struct eligibility *x, const struct sw_job *job)
{
	const char *list = job->quotas;
	struct quota q;

	for (char *item; (item = sw_list_take(&list, ",", &x->arena)) != NULL;)
		if (parse_quota(item, job, &q))
			*use_of(x, &q) += q.wanted;
}

/* A job that only one quota has held for too long claims its part, or narrower ones starve it. */
static void
wait_for_quotas(struct eligibility *x, struct sw_job *job)
{
	const char *list = job->quotas;
	struct quota q, full;
	int fulls = 0;

	for (char *item;
	     job->status != SW_UNFIT && (item = sw_list_take(&list, ",", &x->arena)) != NULL;) {
		if (!parse_quota(item, job, &q) || *use_of(x, &q) + q.wanted <= q.most + 1e-9)
			continue;
		job->status = q.wanted > q.most ? SW_UNFIT : SW_HELD;
		job->reason = sw_arena_printf(&x->jobs->notes,
		    q.wanted > q.most ? "never fits: it alone is over the quota %s=%g"
				      : "not yet: running or earlier jobs fill the quota %s=%g",
		    q.key, q.most);
		full = q;
		fulls++;
	}
	if (fulls == 1 && job->status == SW_HELD &&
	    x->settings->now - job->submit >= x->settings->wait_target_s)
		*use_of(x, &full) += full.wanted;
}

/* Without its lease, a job that has had service may be running, and must not be held. */
static bool
holds_gpus(const struct sw_job *job)
{
	if (job->status == SW_FINISHED || job->lease->state == SW_SUSPENDED)
		return false;
	return job->lease->state != SW_NO_LEASE || job->forecast.attained_s > 0;
}

void
sw_eligible_hold_after(struct sw_jobs *jobs)
{
	struct eligibility x = {jobs};

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->after != NULL && job->status == SW_ACTIVE && !holds_gpus(job))
			wait_for_dependencies(&x, job);
	sw_index_free(&x.names);
	sw_arena_free(&x.arena);
}

void
sw_eligible_hold_quotas(struct sw_jobs *jobs, const struct sw_settings *settings)
{
	struct sw_job *end = jobs->job + jobs->count;
	struct eligibility x = {jobs, settings};

	for (const struct sw_job *job = jobs->job; job < end; job++)
		if (job->quotas != NULL && holds_gpus(job))
			count_against_quotas(&x, job);
	for (struct sw_job *job = jobs->job; job < end; job++) {
		if (job->quotas == NULL || job->status != SW_ACTIVE || holds_gpus(job))
			continue;
		wait_for_quotas(&x, job);
		if (job->status == SW_ACTIVE)
			count_against_quotas(&x, job);
	}
	free(x.used);
	sw_index_free(&x.quotas);
	sw_arena_free(&x.arena);
}
