/* The plan's order of waiting jobs, as SiteFactors. */
#include "exec-slurm/steer.h"

#include <math.h>

struct queue_order {
	struct sw_job_control *ctl;
	struct sw_raises raises;
	const struct sw_slurm_job **source; /* by job of the raises */
	struct sw_index index;              /* from a name to that job */
	size_t order[SW_MAX_ADVISED_JOBS];
};

static bool
is_eligible(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	return sw_squeue_awaits_turn(&ctl->queue, job) && !isnan(sw_job_control_factor(ctl, job));
}

/* Slurm shows no priority below 1, and sprio does not list the factor of a job that is blocked. */
static struct sw_waiting_job
describe(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	const struct sw_job_change *c = sw_changes_find(&ctl->changes, job->name);
	double factor = sw_job_control_factor(ctl, job), raise = 0;

	if (c != NULL && !isnan(c->original))
		raise = (isnan(factor) ? c->factor : factor) - c->original;
	return (struct sw_waiting_job){.own = job->priority - raise,
	    .base = job->priority > 1 ? job->priority - factor + job->nice : 0,
	    .nice = job->nice,
	    .most = sw_job_control_most(ctl, job),
	    .level = sw_qos_class(&ctl->qos, job->qos, 0),
	    .orderable =
		is_eligible(ctl, job) && job->gpus > 0 && sw_exec_config_covers(ctl->config, job)};
}

/* Returns whether they have QOS of several levels. */
static bool
list_waiting(struct queue_order *o)
{
	const struct sw_squeue *q = &o->ctl->queue;
	struct sw_raises *r = &o->raises;
	bool mixed = false;

	r->job = sw_arena_alloc(&o->ctl->arena, q->count * sizeof *r->job);
	o->source = sw_arena_alloc(&o->ctl->arena, q->count * sizeof(const struct sw_slurm_job *));
	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++)
		if (job->phase == SW_SLURM_PENDING) {
			sw_index_add(&o->index, job->name, r->count);
			o->source[r->count] = job;
			r->job[r->count] = describe(o->ctl, job);
			mixed |= r->job[r->count++].level != r->job[0].level;
		}
	return mixed;
}

/* Adds the jobs of one status whose base is at least `least`. */
static void
add_jobs(struct queue_order *o, const struct sw_planned_job *order, size_t count,
    enum sw_status status, double least)
{
	struct sw_raises *r = &o->raises;

	for (size_t k = 0; k < count && r->ordered < SW_MAX_ADVISED_JOBS; k++) {
		size_t i = sw_index_find(&o->index, order[k].job->name);

		if (order[k].job->status == (int)status && i != SW_NONE && r->job[i].orderable &&
		    r->job[i].base >= least)
			o->order[r->ordered++] = i;
	}
}

static bool
has_unmanaged_jobs(const struct queue_order *o)
{
	const struct sw_raises *r = &o->raises;

	for (size_t i = 0; i < r->count; i++) {
		const struct sw_slurm_job *job = o->source[i];

		if (r->job[i].orderable || !is_eligible(o->ctl, job))
			continue;
		for (size_t k = 0; k < r->ordered; k++)
			if (job->gpus > 0 ||
			    sw_lists_overlap(job->partition, o->source[o->order[k]]->partition))
				return true;
	}
	return sw_exec_config_restricts(o->ctl->config->accounts);
}

static bool
compete(const void *context, size_t a, size_t b)
{
	const struct queue_order *o = context;

	return sw_priority_decides(
	    &o->ctl->nodes, &o->ctl->qos, &o->ctl->conf, o->source[a], o->source[b]);
}

static void
request_factors(struct queue_order *o, const struct sw_planned_job *order, size_t count)
{
	struct sw_job_control *ctl = o->ctl;
	struct sw_raises *r = &o->raises;
	double top = 0;

	for (size_t i = 0; i < r->count; i++)
		top = fmax(top, r->job[i].orderable ? r->job[i].base : 0);
	/* A job that only Slurm can place, as on two types of GPU, stays first if it is first. */
	add_jobs(o, order, count, SW_UNFIT, top);
	add_jobs(o, order, count, SW_ACTIVE, -INFINITY);
	r->unmanaged = has_unmanaged_jobs(o);

	double step = sw_raises_set(r);

	for (size_t k = 0; k < ctl->changes.count; k++) {
		struct sw_job_change *c = &ctl->changes.entry[k];
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, c->job);
		size_t i = sw_index_find(&o->index, c->job);

		if (job != NULL && (i == SW_NONE || isnan(r->job[i].factor))) {
			c->ordered = false;
			sw_job_control_request_factor(ctl, job, NAN);
		}
	}
	for (const size_t *i = o->order; i < o->order + r->ordered; i++) {
		const struct sw_slurm_job *job = o->source[*i];
		struct sw_job_change *c = sw_changes_add(&ctl->changes, job->name);
		double present = sw_job_control_factor(ctl, job);

		if (!c->ordered && r->job[*i].most > 0) {
			c->ordered = true;
			sw_job_control_log(ctl, job->name, SW_ORDERED);
		}
		/* Priorities drift with age, and a small drift is not worth a call. */
		if (fabs(r->job[*i].factor - present) > step / 4 || present > r->job[*i].most)
			sw_job_control_request_factor(ctl, job, r->job[*i].factor);
	}
}

/* Reports each job that Slurm still has behind one of its class that the plan starts later. */
static void
report_left_behind(struct sw_job_control *ctl, const struct sw_planned_job *order, size_t count)
{
	const struct sw_slurm_job *later[SW_MAX_ADVISED_JOBS];
	size_t jobs = 0;

	for (size_t i = 0; i < count && jobs < SW_MAX_ADVISED_JOBS; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, order[i].job->name);

		if (order[i].job->status == SW_ACTIVE && sw_squeue_awaits_turn(&ctl->queue, job) &&
		    sw_exec_config_covers(ctl->config, job))
			later[jobs++] = job;
	}
	for (size_t i = 0; i < jobs; i++) {
		const struct sw_slurm_job *job = later[i];
		bool behind = false;

		for (size_t k = i + 1; k < jobs && !behind; k++)
			behind = later[k]->priority > job->priority &&
			    sw_lists_overlap(later[k]->partition, job->partition) &&
			    sw_qos_class(&ctl->qos, later[k]->qos, 0) ==
				sw_qos_class(&ctl->qos, job->qos, 0);
		if (behind)
			sw_results_add(&ctl->results, job->name, "priority", SW_RESULT_SKIPPED,
			    "it could not be raised to its place in the plan");
	}
}

int
sw_advise(struct sw_job_control *ctl, const struct sw_planned_job *order, size_t count,
    struct sw_error *e)
{
	struct queue_order o = {ctl, {.order = o.order, .compete = compete, .context = &o}};
	int status =
	    list_waiting(&o) ? sw_nodes_query(&ctl->nodes, ctl->config->call_timeout_s, e) : 0;

	if (status == 0)
		request_factors(&o, order, count);
	sw_index_free(&o.index);
	if (status == -1 || sw_job_control_apply(ctl, e) == -1)
		return -1;
	report_left_behind(ctl, order, count);
	return 0;
}
