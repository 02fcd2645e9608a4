/* One preemption from end to end. sw-exec-slurm(1) lists its steps. */
#include "exec-slurm/steer.h"

#include <math.h>
#include <string.h>

#include "exec-slurm/reservation.h"
#include "os/clock.h"

enum {
	EPILOG_S = 30,    /* beyond KillWait, for a node to clean up */
	ELIGIBLE_S = 15,  /* from then until the victims can start */
	BACK_OFF_S = 600, /* before another try for a job; it doubles with each failure */
};

struct victim {
	const char *name, *nodes;
	int restarts;
	bool stopped;
};

struct preemption {
	struct sw_job_control *ctl;
	struct sw_victims *choice;
	const char *preemptor;
	int preemptor_restarts;
	double preemptor_factor; /* before it was put first */
	bool outranked;          /* a job of a higher class waits too */
	struct victim *victim;
	size_t victims;
	const char *names;     /* of them all, for squeue */
	struct sw_squeue seen; /* those jobs, at the last poll */
};

/* The longest that victims may take to leave their nodes. */
static double
stop_time_s(const struct sw_job_control *ctl)
{
	return sw_slurm_config_number(&ctl->conf, "KillWait") + EPILOG_S;
}

/* Polls until the condition holds. A failed query is retried: the controller may be restarting. */
static bool
await(struct preemption *s, bool (*holds)(const struct preemption *), double timeout_s)
{
	double deadline = sw_clock_seconds() + timeout_s;

	for (int tries = 0;; tries++) {
		double pause_s = fmin(0.1 * pow(1.5, tries), 2.5);
		struct sw_squeue queue = {0};
		struct sw_error ignored;

		if (sw_squeue_query(&queue, &s->ctl->conf, s->names, s->ctl->config->call_timeout_s,
			&ignored) == 0) {
			sw_squeue_free(&s->seen);
			s->seen = queue;
			if (holds(s))
				return true;
		}
		if (sw_clock_seconds() > deadline)
			return false;
		sw_clock_sleep(pause_s);
	}
}

static bool
preemptor_started(const struct preemption *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->preemptor);

	return job != NULL && job->phase != SW_SLURM_PENDING && job->node_list != NULL &&
	    job->restarts == s->preemptor_restarts;
}

/* Whether there is no point in waiting for it any longer. */
static bool
preemptor_stopped_waiting(const struct preemption *s)
{
	return !sw_squeue_awaits_turn(&s->seen, sw_squeue_find(&s->seen, s->preemptor));
}

/*
 * Slurm gives the reason Resources to the first job of a partition, once it has passed every limit.
 * A job that must stay behind a higher class shows the same by the start that backfill plans.
 */
static bool
preemptor_evaluated(const struct preemption *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->preemptor);

	return preemptor_stopped_waiting(s) || strcmp(job->reason, "Resources") == 0 ||
	    (s->outranked && strcmp(job->reason, "Priority") == 0 && job->start > 0);
}

static bool
higher_class_waits(const struct sw_job_control *ctl, const struct sw_slurm_job *own)
{
	int level = sw_qos_class(&ctl->qos, own->qos, 0);

	for (size_t i = 0; i < ctl->queue.count; i++)
		if (ctl->queue.job[i].phase == SW_SLURM_PENDING &&
		    sw_qos_class(&ctl->qos, ctl->queue.job[i].qos, 0) > level)
			return true;
	return false;
}

static size_t
count_victims(const struct preemption *s, enum sw_slurm_phase phase)
{
	size_t count = 0;

	for (size_t i = 0; i < s->victims; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->victim[i].name);

		count += job != NULL && job->phase == phase;
	}
	return count;
}

static bool
victims_gone(const struct preemption *s)
{
	return count_victims(s, SW_SLURM_COMPLETING) == 0;
}

static bool
victims_eligible(const struct preemption *s)
{
	for (size_t i = 0; i < s->victims; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->victim[i].name);

		if (job != NULL && job->phase == SW_SLURM_PENDING && job->eligible >= s->seen.now)
			return false;
	}
	return true;
}

static bool
victims_back(const struct preemption *s)
{
	return victims_gone(s) && count_victims(s, SW_SLURM_PENDING) == 0;
}

/* The preemptor's reason is of no use here: it may still name our reservation. */
static bool
start_decided(const struct preemption *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->preemptor);

	if (job == NULL || job->phase != SW_SLURM_PENDING || !(job->priority > 0))
		return true;
	/* A victim that has found room elsewhere says nothing of the preemptor's chances. */
	for (const struct victim *m = s->victim; m < s->victim + s->victims; m++)
		if ((job = sw_squeue_find(&s->seen, m->name)) == NULL ||
		    job->phase != SW_SLURM_RUNNING || sw_name_order(job->node_list, m->nodes) != 0)
			return false;
	return true;
}

static void
add_result(struct preemption *s, enum sw_result_kind result, const char *detail)
{
	sw_results_add(&s->ctl->results, s->preemptor, "create", result, detail);
}

static void
back_off(struct preemption *s, bool failed)
{
	struct sw_job_change *c = sw_changes_add(&s->ctl->changes, s->preemptor);

	c->failures += failed;
	c->not_before =
	    s->ctl->queue.now + ldexp(BACK_OFF_S, c->failures > 8 ? 7 : c->failures - 1);
}

static const char *
preemptor_state(const struct preemption *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->preemptor);

	if (job == NULL || job->phase != SW_SLURM_PENDING)
		return "it no longer waits";
	return sw_arena_printf(&s->ctl->arena, "Slurm's reason is %s", job->reason);
}

/* Puts the job first. Returns 1 if Slurm confirms that it only lacks resources, else 0, or -1. */
static int
promote(struct preemption *s, struct sw_error *e)
{
	struct sw_job_control *ctl = s->ctl;
	const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, s->preemptor);

	s->outranked = higher_class_waits(ctl, job);
	s->preemptor_restarts = job->restarts;
	s->preemptor_factor = sw_job_control_factor(ctl, job);
	sw_job_control_request_factor(ctl, job, INFINITY);
	if (sw_job_control_apply(ctl, e) == -1)
		return -1;

	bool evaluated =
	    ctl->applied && await(s, preemptor_evaluated, ctl->config->start_timeout_s);

	if (evaluated && !preemptor_stopped_waiting(s))
		return 1;
	if (!evaluated)
		back_off(s, false);
	if (preemptor_started(s))
		add_result(s, SW_RESULT_DONE, "it needed no preemption");
	else
		add_result(s, SW_RESULT_SKIPPED,
		    ctl->applied ? preemptor_state(s) : "its priority was not raised");
	return 0;
}

/* Closes the nodes that will be reserved before the job, once started, reaches its limit. */
static int
close_reserved(struct sw_node_fit *fit, struct sw_job_control *ctl, const struct sw_slurm_job *job,
    struct sw_error *e)
{
	const struct sw_slurm_reservation *r =
	    sw_scontrol_reservations(ctl->config->call_timeout_s, &ctl->arena, e);
	double end = ctl->queue.now + stop_time_s(ctl) + ELIGIBLE_S + job->limit_s;
	const struct sw_sinfo_node *const *node;

	for (; r != NULL && r->name != NULL; r++) {
		if ((node = sw_nodes_list(fit->nodes, r->nodes, &ctl->arena, e)) == NULL)
			return sw_fail_in(e, "scontrol: reservation %s", r->name);
		for (; *node != NULL; node++)
			fit->node[*node - fit->nodes->node].closed |= !(end <= r->start);
	}
	return r != NULL ? 0 : -1;
}

/* Chooses the victims from a fresh queue. Returns 1 if there are some, else 0, or -1. */
static int
choose(struct preemption *s, struct sw_error *e)
{
	struct sw_victims *v = s->choice;
	struct sw_job_control *ctl = s->ctl;
	const struct sw_slurm_job *job, *competitor;
	const char *obstacle = NULL;

	if (sw_job_control_refresh(ctl, e) == -1 ||
	    sw_cluster_waiting_query(&ctl->queue, NULL, ctl->config->call_timeout_s, e) == -1 ||
	    sw_victims_refresh(v, e) == -1)
		return -1;
	job = sw_squeue_find(&ctl->queue, s->preemptor);
	if (job != NULL && close_reserved(&v->fit, ctl, job, e) == -1)
		return -1;
	if (sw_state_paused(ctl->state) != NULL)
		obstacle = "the planner is paused";
	else if (!sw_squeue_awaits_turn(&ctl->queue, job))
		obstacle = "it no longer waits for its turn";
	else if (!sw_victims_choose(v, job))
		obstacle = "it would not fit on what the plan frees";
	else if ((competitor = sw_victims_competitor(v, job)) != NULL)
		obstacle =
		    sw_arena_printf(&ctl->arena, "Slurm would start %s first", competitor->name);
	else if (v->count > 0)
		obstacle = sw_victims_class_obstacle(v, job);
	if (obstacle != NULL || v->count == 0) {
		add_result(s, obstacle != NULL ? SW_RESULT_SKIPPED : SW_RESULT_PENDING, obstacle);
		return 0;
	}
	s->victim = sw_arena_alloc(&ctl->arena, v->count * sizeof *s->victim);
	for (; s->victims < v->count; s->victims++) {
		job = v->job[s->victims];
		s->victim[s->victims] = (struct victim){sw_arena_text(&ctl->arena, job->name),
		    sw_arena_text(&ctl->arena, job->node_list), job->restarts};
		s->names = sw_arena_printf(&ctl->arena, "%s,%s", s->names, job->name);
	}
	return 1;
}

static int
requeue_victims(struct preemption *s, double timeout_s, struct sw_error *e)
{
	const struct sw_victims *v = s->choice;
	struct sw_job_control *ctl = s->ctl;
	struct sw_error refusal;

	if (sw_job_control_requeue(ctl, v->job, v->count, &refusal, e) == -1)
		return -1;

	bool gone = await(s, victims_gone, timeout_s);

	for (struct victim *m = s->victim; m < s->victim + s->victims; m++) {
		const struct sw_slurm_job *job = sw_squeue_find(&s->seen, m->name);
		enum sw_result_kind result = SW_RESULT_SKIPPED;
		const char *detail = "it had ended";

		if ((m->stopped = job != NULL && job->restarts > m->restarts)) {
			result =
			    job->phase == SW_SLURM_COMPLETING ? SW_RESULT_PENDING : SW_RESULT_DONE;
			detail = sw_arena_printf(&ctl->arena, "for %s", s->preemptor);
			sw_job_control_log(ctl, m->name, SW_REQUEUED);
		} else if (job == NULL ? !gone : job->phase == SW_SLURM_RUNNING) {
			result = SW_RESULT_FAILED;
			detail =
			    refusal.text[0] != '\0' ? refusal.text : "Slurm did not requeue it";
		}
		sw_results_add(&ctl->results, m->name, "lapse", result, detail);
	}
	return 0;
}

/*
 * Raises the stopped jobs to this priority, within the range, except one that could then take a
 * node from another class. NAN restores their own.
 */
static void
prioritize_victims(struct preemption *s, double priority)
{
	struct sw_job_control *ctl = s->ctl;
	const struct sw_slurm_job *preemptor = sw_squeue_find(&ctl->queue, s->preemptor);

	for (const struct victim *m = s->victim; m < s->victim + s->victims; m++) {
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, m->name);

		if (!m->stopped || job == NULL ||
		    (!isnan(priority) && !sw_victims_may_raise(s->choice, job, preemptor)))
			continue;

		sw_job_control_request_factor(
		    ctl, job, priority - job->priority + sw_job_control_factor(ctl, job));
	}
}

/* Makes the victims eligible next after the preemptor, so that either it starts or they do. */
static int
queue_victims(struct preemption *s, struct sw_error *e)
{
	struct sw_job_control *ctl = s->ctl;

	if (sw_job_control_end_requeue_delay(ctl, &s->seen, e) == -1)
		return -1;
	await(s, victims_eligible, ELIGIBLE_S);
	if (sw_job_control_refresh(ctl, e) == -1)
		return -1;

	const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, s->preemptor);
	bool waits = job != NULL && job->phase == SW_SLURM_PENDING && job->priority > 0;

	prioritize_victims(s, waits ? job->priority - sw_victims_lead(s->choice, job) : INFINITY);
	return sw_job_control_apply(ctl, e);
}

/* Restores the victims' own factors if the preemptor started, and else the preemptor's. */
static int
reset_loser(struct preemption *s, bool started, struct sw_error *e)
{
	struct sw_job_control *ctl = s->ctl;
	const struct sw_slurm_job *job;

	if (sw_job_control_refresh(ctl, e) == -1)
		return -1;
	if (started)
		prioritize_victims(s, NAN);
	else if ((job = sw_squeue_find(&ctl->queue, s->preemptor)) != NULL)
		sw_job_control_request_factor(ctl, job, NAN);
	return sw_job_control_apply(ctl, e);
}

static void
await_return(struct preemption *s)
{
	struct sw_job_control *ctl = s->ctl;
	const struct sw_slurm_job *job;

	await(s, victims_back, ctl->config->start_timeout_s);
	for (const struct victim *m = s->victim; m < s->victim + s->victims; m++) {
		bool back = (job = sw_squeue_find(&s->seen, m->name)) != NULL &&
		    job->phase != SW_SLURM_PENDING && job->phase != SW_SLURM_COMPLETING;

		if (m->stopped)
			sw_results_add(&ctl->results, m->name, "restore",
			    back ? SW_RESULT_DONE : SW_RESULT_FAILED,
			    back ? NULL : "it is in the queue, but has not started again");
	}
}

/* Reserves the victims' nodes and requeues them. Returns 1, 0 if Slurm will not reserve, or -1. */
static int
stop_victims(struct preemption *s, struct sw_error *e)
{
	const struct sw_victims *v = s->choice;
	struct sw_job_control *ctl = s->ctl;
	double stop_s = stop_time_s(ctl);
	double call_s = ctl->config->call_timeout_s;
	const char *nodes = v->job[0]->node_list;
	struct sw_error cause;
	int status = 1;

	for (size_t i = 1; i < v->count; i++)
		if (!sw_list_has(nodes, v->job[i]->node_list))
			nodes = sw_arena_printf(&ctl->arena, "%s,%s", nodes, v->job[i]->node_list);
	if (sw_reservation_create(ctl->state, nodes, stop_s + ELIGIBLE_S, call_s, &cause) == -1) {
		add_result(s, SW_RESULT_SKIPPED,
		    sw_arena_printf(
			&ctl->arena, "the nodes could not be reserved: %s", cause.text));
		back_off(s, false);
		status = 0;
	} else if (requeue_victims(s, stop_s, e) == -1 || queue_victims(s, e) == -1) {
		status = -1;
	}
	if (sw_reservation_delete(ctl->state, call_s, status == -1 ? &cause : e) == -1)
		return -1;
	return status;
}

static int
await_start(struct preemption *s, struct sw_error *e)
{
	struct sw_job_control *ctl = s->ctl;

	await(s, start_decided, ctl->config->start_timeout_s);
	if (preemptor_started(s)) {
		add_result(s, SW_RESULT_DONE, NULL);
		return reset_loser(s, true, e);
	}
	add_result(s, SW_RESULT_FAILED,
	    sw_arena_printf(&ctl->arena, "it did not start: %s", preemptor_state(s)));
	back_off(s, true);
	if (sw_changes_write(&ctl->changes, e) == -1 || reset_loser(s, false, e) == -1)
		return -1;
	await_return(s);
	return 0;
}

/* If nothing was stopped, lowers the job again so that it does not block the next preemptor. */
static int
demote(struct preemption *s, struct sw_error *e)
{
	const struct sw_result *r = sw_results_find(&s->ctl->results, s->preemptor, "create");
	const struct sw_slurm_job *job = sw_squeue_find(&s->ctl->queue, s->preemptor);

	if (job == NULL || r->result != SW_RESULT_SKIPPED)
		return 0;
	sw_job_control_request_factor(s->ctl, job, s->preemptor_factor);
	return sw_job_control_apply(s->ctl, e);
}

int
sw_preempt(struct sw_job_control *ctl, struct sw_victims *v, const char *name, struct sw_error *e)
{
	struct preemption s = {.ctl = ctl, .choice = v, .preemptor = name, .names = name};
	int status = promote(&s, e);

	if (status == 1)
		status = choose(&s, e);
	if (status == 1)
		status = stop_victims(&s, e);
	if (status == 1)
		status = await_start(&s, e);
	else if (status == 0)
		status = demote(&s, e);
	sw_squeue_free(&s.seen);
	return status == -1 ? -1 : sw_changes_write(&ctl->changes, e);
}
