/* Which running jobs must make way for a waiting one, judged from the state at this moment. */
#include "exec-slurm/steer.h"

#include <math.h>

#include "exec-slurm/capture.h"

/* A job is not requeued until it has run this long, since its launch may still be under way. */
enum { MIN_RUN_S = 3 };

/* The context of sw_steering_victims. */
struct victim_search {
	struct sw_victims *v;
	const struct sw_slurm_job *preemptor;
};

int
sw_victims_refresh(struct sw_victims *v, struct sw_error *e)
{
	struct sw_job_control *ctl = v->control;

	sw_node_fit_free(&v->fit);
	v->count = 0;
	if (sw_nodes_query(&ctl->nodes, ctl->config->call_timeout_s, e) == -1)
		return -1;
	return sw_node_fit_make(&v->fit, &ctl->nodes, &ctl->queue, &ctl->conf, e);
}

/* The owner may have changed the comment since the plan. */
static bool
opts_in(const struct sw_slurm_job *job, struct sw_arena *arena)
{
	struct sw_job declared = sw_job_default;
	struct sw_error ignored;

	sw_declare(&declared, job->comment, arena, &ignored);
	sw_job_free(&declared);
	return declared.preemptible;
}

/* Whether Slurm itself would take the GPUs of one job for the other. */
static bool
preempts(const struct sw_victims *v, const struct sw_slurm_job *a, const struct sw_slurm_job *b)
{
	return sw_qos_preempts(&v->control->qos, &v->control->conf, a->qos, b->qos);
}

static bool
may_stop(void *context, const struct sw_job *planned)
{
	const struct victim_search *s = context;
	const struct sw_job_control *ctl = s->v->control;
	const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, planned->name);
	double now = ctl->queue.now;

	/* It must be the run that the plan saw, and not one that its time limit is about to end. */
	return job != NULL && job->phase == SW_SLURM_RUNNING &&
	    job->restarts + 1 == planned->lease->starts && job->start + MIN_RUN_S <= now &&
	    !(job->end < now + sw_slurm_config_number(&ctl->conf, "KillWait")) &&
	    job->requeueable && job->node_list != NULL && sw_nodes_tier(&ctl->nodes, job) >= 0 &&
	    sw_exec_config_covers(ctl->config, job) && opts_in(job, &s->v->fit.arena) &&
	    !preempts(s->v, job, s->preemptor);
}

static void
release(void *context, const struct sw_job *planned, int sign)
{
	struct sw_node_fit *fit = &((struct victim_search *)context)->v->fit;

	sw_node_fit_release(fit, sw_squeue_find(fit->queue, planned->name), sign);
}

static bool
fits(void *context)
{
	const struct victim_search *s = context;

	return sw_node_fit_fits(&s->v->fit, s->preemptor, false);
}

bool
sw_victims_choose(struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	struct victim_search search = {v, preemptor};
	struct sw_swap swap = {v->order, v->jobs->count, v->control->queue.now, v->min_lease_s,
	    &search, may_stop, release, fits};
	const struct sw_job **victim =
	    sw_arena_alloc(&v->fit.arena, swap.count * sizeof(const struct sw_job *));
	int count = sw_steering_victims(&swap, sw_jobs_find(v->jobs, preemptor->name), victim);

	v->job = sw_arena_alloc(
	    &v->fit.arena, (size_t)(count + 1) * sizeof(const struct sw_slurm_job *));
	for (v->count = 0; (int)v->count < count; v->count++)
		v->job[v->count] = sw_squeue_find(&v->control->queue, victim[v->count]->name);
	return count != -1;
}

double
sw_victims_lead(struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	return fmax(SW_MIN_SWAP_ROOM / 2.0,
	    floor((1 - SW_ORDERING_SHARE) / 2 * sw_job_control_most(v->control, preemptor)));
}

/*
 * Slurm looks at who may preempt whom, then at the partition's tier, and then at the priority, to
 * which `margin` is added for the first job.
 */
static bool
comes_first(const struct sw_victims *v, const struct sw_slurm_job *a, const struct sw_slurm_job *b,
    double margin)
{
	double lead = sw_nodes_tier(v->fit.nodes, a) - sw_nodes_tier(v->fit.nodes, b);

	if (preempts(v, a, b) || preempts(v, b, a))
		return preempts(v, a, b);
	return lead != 0 ? lead > 0 : a->priority + margin >= b->priority;
}

/* Whether a job could use some of the marked GPUs or, if it wants no GPUs, one of their nodes. */
static bool
could_use(struct sw_node_fit *fit, const struct sw_slurm_job *job, const bool *marked)
{
	const struct sw_nodes *nodes = fit->nodes;
	struct sw_error ignored;
	const struct sw_sinfo_node *const *named = job->required_nodes != NULL
	    ? sw_nodes_list(nodes, job->required_nodes, &fit->arena, &ignored)
	    : NULL;
	size_t count = 0;

	while (named != NULL && named[count] != NULL)
		count++;

	bool confined = named != NULL && (double)count >= fmax(job->nodes, job->max_nodes);

	for (size_t i = 0; i < (confined ? count : nodes->count); i++) {
		const struct sw_sinfo_node *node = confined ? named[i] : &nodes->node[i];

		for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
			if (marked[g] && sw_nodes_usable_by(nodes, g, job))
				return true;
	}
	return false;
}

/* Marks what the preemptor could take: the victims' GPUs, and the idle ones that suit it. */
static const bool *
gpus_at_stake(struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	bool *marked = sw_arena_alloc(&v->fit.arena, v->fit.nodes->gres_count * sizeof *marked);

	for (size_t g = 0; g < v->fit.nodes->gres_count; g++)
		marked[g] = sw_node_fit_idle(&v->fit, g, preemptor) > 0;
	for (size_t i = 0; i < v->count; i++) {
		const struct sw_allocation *held =
		    &v->fit.allocation[v->job[i] - v->fit.queue->job];

		for (int k = 0; k < held->count; k++)
			marked[held->gpu[k].gres] = true;
	}
	return marked;
}

/*
 * Whether a job other than `except` waits for marked GPUs, and `own` may not pass it. The plan's
 * classes will not do: it has none for a job without GPUs, or for one that came since.
 */
static bool
has_superior(struct sw_victims *v, const struct sw_slurm_job *own,
    const struct sw_slurm_job *except, const bool *marked)
{
	const struct sw_job_control *ctl = v->control;
	const struct sw_squeue *q = &ctl->queue;
	int class = sw_cluster_class(&ctl->nodes, &ctl->qos, own);

	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++) {
		int other = sw_cluster_class(&ctl->nodes, &ctl->qos, job);

		if (job != except && other != class && sw_squeue_awaits_turn(q, job) &&
		    (other > class || comes_first(v, job, own, 0)) &&
		    could_use(&v->fit, job, marked))
			return true;
	}
	return false;
}

const char *
sw_victims_class_obstacle(struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	return has_superior(v, preemptor, NULL, gpus_at_stake(v, preemptor))
	    ? "a job of another class is ahead of it for those GPUs"
	    : NULL;
}

bool
sw_victims_may_raise(
    struct sw_victims *v, const struct sw_slurm_job *victim, const struct sw_slurm_job *preemptor)
{
	bool *marked = sw_arena_alloc(&v->fit.arena, v->fit.nodes->gres_count * sizeof *marked);

	for (size_t g = 0; g < v->fit.nodes->gres_count; g++)
		marked[g] = sw_nodes_usable_by(v->fit.nodes, g, victim);
	return !has_superior(v, victim, preemptor, marked);
}

const struct sw_slurm_job *
sw_victims_competitor(struct sw_victims *v, const struct sw_slurm_job *preemptor)
{
	const struct sw_squeue *q = &v->control->queue;
	const bool *marked = gpus_at_stake(v, preemptor);

	for (size_t i = 0; i < v->count; i++)
		if (comes_first(v, v->job[i], preemptor, sw_victims_lead(v, preemptor)))
			return v->job[i];
	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++)
		if (job != preemptor && sw_squeue_awaits_turn(q, job) &&
		    comes_first(v, job, preemptor, 0) && could_use(&v->fit, job, marked))
			return job;
	return NULL;
}
