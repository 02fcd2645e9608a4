#include "exec-slurm/preempt.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "exec-slurm/reservation.h"
#include "os/clock.h"

enum {
	EPILOG_S = 30,    /* beyond KillWait, for a node to clean up */
	READMIT_S = 15,   /* from then until the victims can start */
	LEAD = 8,         /* of the gainer's priority over theirs */
	BACK_OFF_S = 600, /* before another try for a job; it doubles with each failure */
};

struct victim {
	const char *name, *nodes;
	int restarts;
	bool stopped;
};

struct swap {
	struct sw_job_control *h;
	const char *gainer;
	int gainer_restarts;
	double gainer_factor; /* before it was put first */
	struct victim *victim;
	size_t victims;
	const char *names;     /* of them all, for squeue */
	struct sw_squeue seen; /* those jobs, at the last answer */
};

/* Polls until the condition holds. A controller that restarts is given the same time as a job. */
static bool
await(struct swap *s, bool (*holds)(const struct swap *), double timeout_s)
{
	double deadline = sw_clock_seconds() + timeout_s;

	for (int pause_ms = 100;; pause_ms = pause_ms < 2000 ? pause_ms * 3 / 2 : pause_ms) {
		struct sw_squeue answer = {0};
		struct sw_error ignored;

		if (sw_squeue_ask(&answer, s->names, s->h->mandate->call_timeout_s, &ignored) ==
		    0) {
			sw_squeue_free(&s->seen);
			s->seen = answer;
			if (holds(s))
				return true;
		}
		if (sw_clock_seconds() > deadline)
			return false;
		poll(NULL, 0, pause_ms);
	}
}

static bool
gainer_started(const struct swap *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->gainer);

	return job != NULL && job->phase != SW_SLURM_PENDING && job->node_list != NULL &&
	    job->restarts == s->gainer_restarts;
}

/* Whether there is no point in waiting for it any longer. */
static bool
gainer_settled(const struct swap *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->gainer);

	return job == NULL || job->phase != SW_SLURM_PENDING || sw_squeue_barred(job, s->seen.now);
}

/* Slurm gives this reason to the first job of a partition, once it has passed every limit. */
static bool
gainer_judged(const struct swap *s)
{
	return gainer_settled(s) ||
	    strcmp(sw_squeue_find(&s->seen, s->gainer)->reason, "Resources") == 0;
}

static size_t
count_victims(const struct swap *s, enum sw_slurm_phase phase)
{
	size_t count = 0;

	for (size_t i = 0; i < s->victims; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->victim[i].name);

		count += job != NULL && job->phase == phase;
	}
	return count;
}

static bool
victims_gone(const struct swap *s)
{
	return count_victims(s, SW_SLURM_COMPLETING) == 0;
}

static bool
victims_eligible(const struct swap *s)
{
	for (size_t i = 0; i < s->victims; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->victim[i].name);

		if (job != NULL && job->phase == SW_SLURM_PENDING && job->eligible >= s->seen.now)
			return false;
	}
	return true;
}

static bool
victims_back(const struct swap *s)
{
	return victims_gone(s) && count_victims(s, SW_SLURM_PENDING) == 0;
}

/* The gainer's reason is of no use here: it may still speak of the fence. */
static bool
decided(const struct swap *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->gainer);

	if (job == NULL || job->phase != SW_SLURM_PENDING || !(job->priority > 0))
		return true;
	/* A victim that has found room elsewhere says nothing of the gainer's chances. */
	for (const struct victim *m = s->victim; m < s->victim + s->victims; m++)
		if ((job = sw_squeue_find(&s->seen, m->name)) == NULL ||
		    job->phase != SW_SLURM_RUNNING || sw_name_order(job->node_list, m->nodes) != 0)
			return false;
	return true;
}

static void
conclude(struct swap *s, enum sw_result_kind result, const char *detail)
{
	sw_results_add(&s->h->results, s->gainer, "create", result, detail);
}

static void
back_off(struct swap *s, bool failed)
{
	struct sw_touch *t = sw_changes_enter(&s->h->changes, s->gainer);

	t->failures += failed;
	t->not_before = s->h->queue.now + ldexp(BACK_OFF_S, t->failures > 8 ? 7 : t->failures - 1);
}

static const char *
gainer_state(const struct swap *s)
{
	const struct sw_slurm_job *job = sw_squeue_find(&s->seen, s->gainer);

	if (job == NULL || job->phase != SW_SLURM_PENDING)
		return "it no longer waits";
	return sw_arena_printf(&s->h->arena, "Slurm's reason is %s", job->reason);
}

/* Puts the job first. Returns 1 if Slurm confirms that it only lacks resources, else 0, or -1. */
static int
promote(struct swap *s, struct sw_error *e)
{
	struct sw_job_control *h = s->h;
	const struct sw_slurm_job *job = sw_squeue_find(&h->queue, s->gainer);
	bool met;

	s->gainer_restarts = job->restarts;
	s->gainer_factor = sw_job_control_factor(h, job);
	sw_job_control_wish(h, job, h->mandate->site_factor);
	if (sw_job_control_apply(h, &met, e) == -1)
		return -1;

	bool judged = met && await(s, gainer_judged, h->mandate->start_timeout_s);

	if (judged && !gainer_settled(s))
		return 1;
	if (!judged)
		back_off(s, false);
	if (gainer_started(s))
		conclude(s, SW_RESULT_DONE, "it needed no preemption");
	else
		conclude(
		    s, SW_RESULT_SKIPPED, met ? gainer_state(s) : "its priority was not raised");
	return 0;
}

/* Only the short format has the nodes that a job excludes. */
static int
ask_excluded(struct swap *s, const char **excluded, struct sw_error *e)
{
	static const char *const fields[] = {"%i", "%x", NULL};
	const char *const argv[] = {"squeue", "--all", "--local", "-j", s->gainer, NULL};
	struct sw_listing l;
	int got = sw_listing_query(&l, argv, fields, s->h->mandate->call_timeout_s, e);

	if (got == 0 && (got = sw_listing_next(&l, e)) == 1)
		*excluded = sw_listing_text(&l, 1, &s->h->arena);
	sw_listing_close(&l);
	return got;
}

/* Chooses the victims from a fresh look. Returns 1 if there are some, else 0, or -1. */
static int
choose(struct swap *s, struct sw_victims *v, struct sw_error *e)
{
	struct sw_job_control *h = s->h;
	const struct sw_slurm_job *job, *rival;
	const char *excluded = NULL, *obstacle = NULL;

	if (ask_excluded(s, &excluded, e) == -1 || sw_job_control_look(h, e) == -1 ||
	    sw_victims_survey(v, e) == -1)
		return -1;
	job = sw_squeue_find(&h->queue, s->gainer);
	if (sw_state_paused(h->state) != NULL)
		obstacle = "the planner is paused";
	else if (job == NULL || job->phase != SW_SLURM_PENDING ||
	    sw_squeue_barred(job, h->queue.now))
		obstacle = "it no longer waits for its turn";
	else if (!sw_victims_choose(v, job, excluded))
		obstacle = "it would not fit on what the plan frees";
	else if ((rival = sw_victims_rival(v, job)) != NULL)
		obstacle = sw_arena_printf(&h->arena, "Slurm would start %s first", rival->name);
	if (obstacle != NULL || v->count == 0) {
		conclude(s, obstacle != NULL ? SW_RESULT_SKIPPED : SW_RESULT_PENDING, obstacle);
		return 0;
	}
	s->victim = sw_alloc(v->count, sizeof *s->victim);
	for (; s->victims < v->count; s->victims++) {
		job = v->job[s->victims];
		s->victim[s->victims] = (struct victim){sw_arena_text(&h->arena, job->name),
		    sw_arena_text(&h->arena, job->node_list), job->restarts};
		s->names = sw_arena_printf(&h->arena, "%s,%s", s->names, job->name);
	}
	return 1;
}

static int
stop(struct swap *s, const struct sw_victims *v, double timeout_s, struct sw_error *e)
{
	struct sw_job_control *h = s->h;
	struct sw_error refusal;

	if (sw_job_control_requeue(h, v->job, v->count, &refusal, e) == -1)
		return -1;

	bool gone = await(s, victims_gone, timeout_s);

	for (struct victim *m = s->victim; m < s->victim + s->victims; m++) {
		const struct sw_slurm_job *job = sw_squeue_find(&s->seen, m->name);
		enum sw_result_kind result = SW_RESULT_SKIPPED;
		const char *detail = "it had ended";

		if ((m->stopped = job != NULL && job->restarts > m->restarts)) {
			result =
			    job->phase == SW_SLURM_COMPLETING ? SW_RESULT_PENDING : SW_RESULT_DONE;
			detail = sw_arena_printf(&h->arena, "for %s", s->gainer);
		} else if (job == NULL ? !gone : job->phase == SW_SLURM_RUNNING) {
			result = SW_RESULT_FAILED;
			detail =
			    refusal.text[0] != '\0' ? refusal.text : "Slurm did not requeue it";
		}
		sw_results_add(&h->results, m->name, "lapse", result, detail);
	}
	return 0;
}

/* Puts the stopped jobs at this priority as far as the range allows, or with NAN back at their own.
 */
static void
wish_victims(struct swap *s, double priority)
{
	struct sw_job_control *h = s->h;

	for (const struct victim *m = s->victim; m < s->victim + s->victims; m++) {
		const struct sw_slurm_job *job = sw_squeue_find(&h->queue, m->name);

		if (!m->stopped || job == NULL)
			continue;

		double factor = priority - job->priority + sw_job_control_factor(h, job);

		sw_job_control_wish(
		    h, job, factor > h->mandate->site_factor ? h->mandate->site_factor : factor);
	}
}

/* Once the victims can start they stand right behind the gainer, so either it starts or they do. */
static int
line_up(struct swap *s, struct sw_error *e)
{
	struct sw_job_control *h = s->h;
	bool met;

	if (sw_job_control_readmit(h, &s->seen, e) == -1)
		return -1;
	await(s, victims_eligible, READMIT_S);
	if (sw_job_control_look(h, e) == -1)
		return -1;

	const struct sw_slurm_job *job = sw_squeue_find(&h->queue, s->gainer);
	bool waits = job != NULL && job->phase == SW_SLURM_PENDING && job->priority > 0;

	wish_victims(s, waits ? job->priority - LEAD : INFINITY);
	return sw_job_control_apply(h, &met, e);
}

/* Takes the priority from the side that has lost. */
static int
settle(struct swap *s, bool started, struct sw_error *e)
{
	struct sw_job_control *h = s->h;
	const struct sw_slurm_job *job;
	bool met;

	if (sw_job_control_look(h, e) == -1)
		return -1;
	if (started)
		wish_victims(s, NAN);
	else if ((job = sw_squeue_find(&h->queue, s->gainer)) != NULL)
		sw_job_control_wish(h, job, NAN);
	return sw_job_control_apply(h, &met, e);
}

static void
await_return(struct swap *s)
{
	struct sw_job_control *h = s->h;
	const struct sw_slurm_job *job;

	await(s, victims_back, h->mandate->start_timeout_s);
	for (const struct victim *m = s->victim; m < s->victim + s->victims; m++) {
		bool back = (job = sw_squeue_find(&s->seen, m->name)) != NULL &&
		    job->phase != SW_SLURM_PENDING && job->phase != SW_SLURM_COMPLETING;

		if (m->stopped)
			sw_results_add(&h->results, m->name, "restore",
			    back ? SW_RESULT_DONE : SW_RESULT_FAILED,
			    back ? NULL : "it is in the queue, but has not started again");
	}
}

/* Stops the victims behind a fence. Returns 1, or 0 if Slurm refuses the fence, or -1. */
static int
clear(struct swap *s, const struct sw_victims *v, struct sw_error *e)
{
	struct sw_job_control *h = s->h;
	double stop_s = sw_slurm_config_number(v->site, "KillWait") + EPILOG_S;
	double call_s = h->mandate->call_timeout_s;
	const char *nodes = v->job[0]->node_list;
	struct sw_error cause;
	int status = 1;

	for (size_t i = 1; i < v->count; i++)
		if (!sw_list_has(nodes, v->job[i]->node_list))
			nodes = sw_arena_printf(&h->arena, "%s,%s", nodes, v->job[i]->node_list);
	if (sw_reservation_create(h->state, nodes, stop_s + READMIT_S, call_s, &cause) == -1) {
		conclude(s, SW_RESULT_SKIPPED,
		    sw_arena_printf(&h->arena, "the nodes could not be reserved: %s", cause.text));
		back_off(s, false);
		status = 0;
	} else if (stop(s, v, stop_s, e) == -1 || line_up(s, e) == -1) {
		status = -1;
	}
	return sw_reservation_delete(h->state, call_s, status == -1 ? &cause : e) == -1 ? -1
											: status;
}

static int
hand_over(struct swap *s, struct sw_error *e)
{
	struct sw_job_control *h = s->h;

	await(s, decided, h->mandate->start_timeout_s);
	if (gainer_started(s)) {
		conclude(s, SW_RESULT_DONE, NULL);
		return settle(s, true, e);
	}
	conclude(s, SW_RESULT_FAILED,
	    sw_arena_printf(&h->arena, "it did not start: %s", gainer_state(s)));
	back_off(s, true);
	if (sw_changes_write(&h->changes, e) == -1 || settle(s, false, e) == -1)
		return -1;
	await_return(s);
	return 0;
}

/* A job for which nothing was stopped must not stay in the way of the next one. */
static int
demote(struct swap *s, struct sw_error *e)
{
	const struct sw_result *r = sw_results_find(&s->h->results, s->gainer, "create");
	const struct sw_slurm_job *job = sw_squeue_find(&s->h->queue, s->gainer);
	bool met;

	if (job == NULL || r->result != SW_RESULT_SKIPPED)
		return 0;
	sw_job_control_wish(s->h, job, s->gainer_factor);
	return sw_job_control_apply(s->h, &met, e);
}

int
sw_preempt(struct sw_job_control *h, struct sw_victims *v, const char *name, struct sw_error *e)
{
	struct swap s = {.h = h, .gainer = name, .names = name};
	int status = promote(&s, e);

	if (status == 1)
		status = choose(&s, v, e);
	if (status == 1)
		status = clear(&s, v, e);
	if (status == 1)
		status = hand_over(&s, e);
	else if (status == 0)
		status = demote(&s, e);
	sw_squeue_free(&s.seen);
	free(s.victim);
	return status == -1 ? -1 : sw_changes_write(&h->changes, e);
}
