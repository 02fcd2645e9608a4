#include "exec-slurm/victims.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "exec-slurm/declare.h"

/* A requeue must not overtake the launch of the run that it ends. */
enum { SETTLED_S = 3 };

int
sw_victims_survey(struct sw_victims *v, struct sw_error *e)
{
	sw_node_fit_free(&v->room);
	v->count = 0;
	if (v->job == NULL)
		v->job = sw_alloc(v->planned, sizeof(const struct sw_slurm_job *));
	if (sw_nodes_ask(&v->nodes, v->helm->mandate->call_timeout_s, e) == -1)
		return -1;
	return sw_node_fit_make(&v->room, &v->nodes, &v->helm->queue, v->site, e);
}

/* The owner may have changed the comment since the plan. */
static bool
opts_in(const struct sw_slurm_job *job)
{
	struct sw_job declared = sw_job_default;
	struct sw_arena arena = {0};
	struct sw_error ignored;

	sw_declare(&declared, job->comment, &arena, &ignored);
	sw_job_free(&declared);
	sw_arena_free(&arena);
	return declared.preemptible;
}

static bool
may_stop(const struct sw_victims *v, const struct sw_intent *p, const struct sw_slurm_job *job)
{
	double now = v->helm->queue.now;

	/* It must be the run that the plan saw, and not one that its time limit is about to end. */
	return p->job->preemptible && job != NULL && job->phase == SW_SLURM_RUNNING &&
	    job->restarts + 1 == p->job->lease.starts && job->start + SETTLED_S <= now &&
	    !(job->end < now + sw_slurm_config_number(v->site, "KillWait")) && job->requeueable &&
	    job->node_list != NULL && sw_nodes_tier(&v->nodes, job) >= 0 &&
	    sw_exec_config_covers(v->helm->mandate, job) && opts_in(job);
}

/*
 * The plan counts GPUs, and may free them on several nodes for a job that needs them on one. A job
 * that it ranks below the gainer can then stand in, and takes the place of another in a later
 * round.
 */
static bool
may_stand_in(const struct sw_victims *v, const struct sw_intent *p, int gainer_rank)
{
	return p->lapse == NULL && p->job->lease.state == SW_RUNNING &&
	    p->job->rank > gainer_rank &&
	    p->job->lease.since + v->min_lease_s <= v->helm->queue.now;
}

/* Lists the candidates, those that should most be spared first, and counts their GPUs as free. */
static size_t
offer(struct sw_victims *v, const struct sw_slurm_job *gainer)
{
	const struct sw_intent *end = v->order + v->planned;
	size_t offered = 0;
	int rank = INT_MAX;

	for (const struct sw_intent *p = v->order; p < end && p->create != NULL; p++)
		if (strcmp(p->job->name, gainer->name) == 0)
			rank = p->job->rank;
	for (int planned = 0; planned <= 1; planned++)
		for (const struct sw_intent *p = v->order; p < end; p++) {
			const struct sw_slurm_job *job =
			    sw_squeue_find(&v->helm->queue, p->job->name);

			if ((planned ? p->lapse != NULL : may_stand_in(v, p, rank)) &&
			    may_stop(v, p, job)) {
				v->job[offered++] = job;
				sw_node_fit_vacate(&v->room, job, 1);
			}
		}
	return offered;
}

bool
sw_victims_choose(struct sw_victims *v, const struct sw_slurm_job *gainer, const char *excluded)
{
	v->count = 0;
	if (sw_node_fit_fits(&v->room, gainer, excluded, false))
		return true;

	size_t offered = offer(v, gainer);
	bool possible = offered > 0 && sw_node_fit_fits(&v->room, gainer, excluded, false);

	for (size_t i = 0; i < offered; i++) {
		sw_node_fit_vacate(&v->room, v->job[i], -1);
		if (possible && !sw_node_fit_fits(&v->room, gainer, excluded, false)) {
			sw_node_fit_vacate(&v->room, v->job[i], 1);
			v->job[v->count++] = v->job[i];
		}
	}
	for (size_t i = 0; i < v->count; i++)
		sw_node_fit_vacate(&v->room, v->job[i], -1);
	return possible;
}

/* Slurm looks at the partition's tier before the priority. */
static bool
comes_first(const struct sw_victims *v, const struct sw_slurm_job *a, const struct sw_slurm_job *b)
{
	double lead = sw_nodes_tier(&v->nodes, a) - sw_nodes_tier(&v->nodes, b);

	return lead != 0 ? lead > 0 : a->priority >= b->priority;
}

const struct sw_slurm_job *
sw_victims_rival(const struct sw_victims *v, const struct sw_slurm_job *gainer)
{
	const struct sw_squeue *q = &v->helm->queue;

	for (size_t i = 0; i < v->count; i++)
		if (comes_first(v, v->job[i], gainer))
			return v->job[i];
	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++) {
		if (job == gainer || job->phase != SW_SLURM_PENDING || job->gpus == 0 ||
		    !comes_first(v, job, gainer) || sw_squeue_barred(job, q->now))
			continue;
		for (size_t i = 0; i < v->count; i++)
			if (sw_node_fit_covets(&v->room, job, v->job[i]))
				return job;
	}
	return NULL;
}

void
sw_victims_free(struct sw_victims *v)
{
	sw_nodes_free(&v->nodes);
	sw_node_fit_free(&v->room);
	free(v->job);
}
