/* Which running jobs must make way for a waiting one, judged from the state at this moment. */
#include "exec-slurm/steer.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "exec-slurm/capture.h"
#include "slurm-parse/access.h"

/* A job is not requeued until it has run this long, since its launch may still be under way. */
enum { MIN_RUN_S = 3 };

enum { MIN_LEAD = 100 };

int
sw_victims_refresh(struct sw_victims *v, struct sw_error *e)
{
	sw_node_fit_free(&v->fit);
	v->count = 0;
	if (v->job == NULL) {
		v->job = sw_alloc(v->planned, sizeof(const struct sw_slurm_job *));
		if (sw_access_has_database(&v->control->conf) &&
		    sw_qos_query(&v->qos, v->control->config->call_timeout_s, e) == -1)
			return -1;
		sw_qos_classify(&v->qos, &v->control->conf, v->control->config->same_class);
	}
	if (sw_nodes_query(&v->nodes, v->control->config->call_timeout_s, e) == -1)
		return -1;
	return sw_node_fit_make(&v->fit, &v->nodes, &v->control->queue, &v->control->conf, e);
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
may_stop(const struct sw_victims *v, const struct sw_planned_job *p, const struct sw_slurm_job *job)
{
	double now = v->control->queue.now;

	/* It must be the run that the plan saw, and not one that its time limit is about to end. */
	return p->job->preemptible && job != NULL && job->phase == SW_SLURM_RUNNING &&
	    job->restarts + 1 == p->job->lease->starts && job->start + MIN_RUN_S <= now &&
	    !(job->end < now + sw_slurm_config_number(&v->control->conf, "KillWait")) &&
	    job->requeueable && job->node_list != NULL && sw_nodes_tier(&v->nodes, job) >= 0 &&
	    sw_exec_config_covers(v->control->config, job) && opts_in(job);
}

/*
 * The plan counts GPUs, and may free them on several nodes for a job that needs them on one. A job
 * that it ranks below the preemptor is then stopped instead. A later round swaps that job back in.
 */
static bool
may_substitute(const struct sw_victims *v, const struct sw_planned_job *p, int preemptor_rank)
{
	return p->lapse == NULL && p->job->lease->state == SW_RUNNING &&
	    p->job->rank > preemptor_rank &&
	    p->job->lease->since + v->min_lease_s <= v->control->queue.now;
}

/* Whether Slurm itself would take the GPUs of one job for the other. */
static bool
preempts(const struct sw_victims *v, const struct sw_slurm_job *a, const struct sw_slurm_job *b)
{
	return sw_qos_preempts(&v->qos, &v->control->conf, a->qos, b->qos);
}

/* Lists the candidates, from least to most expendable, and counts their GPUs as free. */
static size_t
list_candidates(struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	const struct sw_planned_job *end = v->order + v->planned;
	size_t candidates = 0;
	int rank = INT_MAX, class = INT_MIN;

	for (const struct sw_planned_job *p = v->order; p < end; p++)
		if (strcmp(p->job->name, preemptor->name) == 0) {
			rank = p->job->rank;
			class = p->job->priority_class;
		}
	for (int planned = 0; planned <= 1; planned++)
		for (const struct sw_planned_job *p = v->order; p < end; p++) {
			const struct sw_slurm_job *job =
			    sw_squeue_find(&v->control->queue, p->job->name);

			if ((planned ? p->lapse != NULL : may_substitute(v, p, rank)) &&
			    p->job->priority_class <= class && may_stop(v, p, job) &&
			    !preempts(v, job, preemptor)) {
				v->job[candidates++] = job;
				sw_node_fit_release(&v->fit, job, 1);
			}
		}
	return candidates;
}

bool
sw_victims_choose(struct sw_victims *v, const struct sw_slurm_job *preemptor, const char *excluded)
{
	v->count = 0;
	if (sw_node_fit_fits(&v->fit, preemptor, excluded, false))
		return true;

	size_t candidates = list_candidates(v, preemptor);
	bool possible = candidates > 0 && sw_node_fit_fits(&v->fit, preemptor, excluded, false);

	for (size_t i = 0; i < candidates; i++) {
		sw_node_fit_release(&v->fit, v->job[i], -1);
		if (possible && !sw_node_fit_fits(&v->fit, preemptor, excluded, false)) {
			sw_node_fit_release(&v->fit, v->job[i], 1);
			v->job[v->count++] = v->job[i];
		}
	}
	for (size_t i = 0; i < v->count; i++)
		sw_node_fit_release(&v->fit, v->job[i], -1);
	return possible;
}

double
sw_victims_lead(const struct sw_victims *v)
{
	return fmax(MIN_LEAD, floor((1 - SW_ORDERING_SHARE) / 2 * v->control->config->site_factor));
}

/*
 * Slurm looks at who may preempt whom, then at the partition's tier, and then at the priority, to
 * which `margin` is added for the first job.
 */
static bool
comes_first(const struct sw_victims *v, const struct sw_slurm_job *a, const struct sw_slurm_job *b,
    double margin)
{
	double lead = sw_nodes_tier(&v->nodes, a) - sw_nodes_tier(&v->nodes, b);

	if (preempts(v, a, b) || preempts(v, b, a))
		return preempts(v, a, b);
	return lead != 0 ? lead > 0 : a->priority + margin >= b->priority;
}

static bool
awaits_its_turn(const struct sw_victims *v, const struct sw_slurm_job *job)
{
	return job->phase == SW_SLURM_PENDING && !sw_squeue_blocked(job, v->control->queue.now);
}

/* Whether a job could use some of the marked GPUs or, if it wants no GPUs, one of their nodes. */
static bool
could_use(const struct sw_nodes *nodes, const struct sw_slurm_job *job, const bool *marked)
{
	struct sw_error ignored;
	size_t *named, count;
	bool confined = sw_nodes_list(nodes, job->required_nodes, &named, &count, &ignored) == 0 &&
	    (double)count >= fmax(job->nodes, job->max_nodes);
	bool could = false;

	for (size_t i = 0; i < (confined ? count : nodes->count) && !could; i++) {
		const struct sw_sinfo_node *node = &nodes->node[confined ? named[i] : i];

		for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
			could |= marked[g] && sw_nodes_usable_by(nodes, g, job);
	}
	free(named);
	return could;
}

/* Marks what the preemptor could take: the victims' GPUs, and the idle ones that suit it. */
static bool *
mark_gpus_at_stake(const struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	bool *marked = sw_alloc(v->nodes.gres_count, sizeof *marked);

	for (size_t g = 0; g < v->nodes.gres_count; g++)
		marked[g] = v->fit.gpus[g] > 0 &&
		    v->nodes.node[v->nodes.gres[g].node].state == SW_UP &&
		    sw_nodes_usable_by(&v->nodes, g, preemptor);
	for (size_t i = 0; i < v->count; i++) {
		const struct sw_allocation *held =
		    &v->fit.allocation[v->job[i] - v->fit.queue->job];

		for (int k = 0; k < held->count; k++)
			marked[held->gpu[k].gres] = true;
	}
	return marked;
}

/* The plan has no class for a job without GPUs, or for one that came since. */
static int
class_of(const struct sw_victims *v, const struct sw_slurm_job *job)
{
	return sw_qos_class(
	    &v->qos, job->qos, sw_nodes_tier(&v->nodes, job) - sw_nodes_top_tier(&v->nodes));
}

/* Whether a job other than `except` waits for marked GPUs, and `own` may not pass it. */
static bool
has_superior(const struct sw_victims *v, const struct sw_slurm_job *own,
    const struct sw_slurm_job *except, const bool *marked)
{
	const struct sw_squeue *q = &v->control->queue;
	int class = class_of(v, own);

	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++)
		if (job != except && awaits_its_turn(v, job) && class_of(v, job) != class &&
		    (class_of(v, job) > class || comes_first(v, job, own, 0)) &&
		    could_use(&v->nodes, job, marked))
			return true;
	return false;
}

const char *
sw_victims_class_obstacle(const struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	bool *marked = mark_gpus_at_stake(v, preemptor);
	bool found = has_superior(v, preemptor, NULL, marked);

	free(marked);
	return found ? "a job of another class is ahead of it for those GPUs" : NULL;
}

bool
sw_victims_may_raise(const struct sw_victims *v, const struct sw_slurm_job *victim,
    const struct sw_slurm_job *preemptor)
{
	bool *marked = sw_alloc(v->nodes.gres_count, sizeof *marked);

	for (size_t g = 0; g < v->nodes.gres_count; g++)
		marked[g] = sw_nodes_usable_by(&v->nodes, g, victim);

	bool found = has_superior(v, victim, preemptor, marked);

	free(marked);
	return !found;
}

const struct sw_slurm_job *
sw_victims_competitor(const struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	const struct sw_squeue *q = &v->control->queue;
	const struct sw_slurm_job *first = NULL;

	for (size_t i = 0; i < v->count; i++)
		if (comes_first(v, v->job[i], preemptor, sw_victims_lead(v)))
			return v->job[i];

	bool *marked = mark_gpus_at_stake(v, preemptor);

	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count && first == NULL;
	     job++)
		if (job != preemptor && awaits_its_turn(v, job) &&
		    comes_first(v, job, preemptor, 0) && could_use(&v->nodes, job, marked))
			first = job;
	free(marked);
	return first;
}

void
sw_victims_free(struct sw_victims *v)
{
	sw_qos_free(&v->qos);
	sw_nodes_free(&v->nodes);
	sw_node_fit_free(&v->fit);
	free(v->job);
}
