#include "solve/admit.h"

#include <math.h>
#include <stdlib.h>

#include "model/availability.h"
#include "model/leases.h"

/* A move to a faster type must save this many times what its restarts cost. */
#define WORTH_MOVING 3

/* Only so many waiting jobs of a pool get a reservation, which bounds the work. */
enum { RESERVATIONS = 64 };

struct pool_state {
	int vacant;     /* GPUs of round 0 that nobody has won yet */
	int incumbent;  /* those of them on which a job of lower rank runs */
	double captive; /* the GPUs that jobs of lower rank ask for, which fit no other pool */
	double backlog; /* GPU-seconds of the jobs that bid here */

	struct sw_availability line; /* kept only if a waiting job may not be preempted */
	int reservations;
	double first_start, last_start;
	bool just_started; /* a job that may not be preempted starts now, ahead of every reservation
			    */
	const struct sw_bidder *widest; /* of those that wait */
};

struct admission {
	struct sw_problem *p;
	struct pool_state *pool; /* by pool */
	struct sw_arena *notes;
	bool reserving;
	int *sole; /* by bidder: the one pool of several that it fits, or -1 */
};

static bool
any_non_preemptible(const struct sw_problem *p)
{
	for (size_t j = 0; j < p->count; j++)
		if (p->bidder[j].non_preemptible)
			return true;
	return false;
}

static bool
goes_by_rank(const struct sw_problem *p)
{
	const struct sw_settings *s = p->settings;

	if (s->opening == SW_OPEN_RANK || (s->opening == SW_OPEN_AUTO && s->objective != SW_PAPER))
		return true;
	/* Counts say nothing of a start that cannot be undone, of types or of classes. */
	return p->cluster->pools > 1 || any_non_preemptible(p) ||
	    (p->count > 0 &&
		p->bidder[0].job->priority_class != p->bidder[p->count - 1].job->priority_class);
}

static void
assign(const struct sw_problem *p, struct sw_bidder *b, int pool)
{
	b->pool = pool;
	b->speed = sw_fit_speed(b->job, p->cluster->pool[pool].speed);
}

static int
within_window(const struct sw_problem *p, double rounds)
{
	return rounds < p->window ? (int)rounds : p->window;
}

static int
useful_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	return within_window(p, sw_problem_rounds(p, b, b->job->remaining_s));
}

/* Reservations go by the pessimistic time. */
static double
booked_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	return sw_problem_rounds(p, b, fmax(b->job->remaining_hi_s, b->job->remaining_s));
}

static void
take_capacity(struct sw_problem *p, int pool, int rounds, int gpus)
{
	for (int t = 0; t < rounds; t++)
		p->capacity[pool * p->window + t] -= gpus;
}

/* Withdraws the GPUs of a lease that is outside the market, but for those already counted. */
static void
withdraw(
    struct admission *a, const struct sw_bidder *b, int rounds, double booked, const bool *counted)
{
	const struct sw_gpus *place = &b->job->lease.place;

	for (int i = 0; i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(a->p->cluster, place, i);

		if (node == NULL || node->state != SW_UP ||
		    (counted != NULL && counted[place->gpu[i]]))
			continue;
		take_capacity(a->p, node->pool, rounds, 1);
		a->pool[node->pool].vacant--;
		if (a->reserving)
			sw_availability_book(&a->pool[node->pool].line, 1, 0, booked);
	}
}

static void
mark(bool *counted, const struct sw_gpus *place)
{
	for (int i = 0; i < place->count; i++)
		if (place->gpu[i] != -1)
			counted[place->gpu[i]] = true;
}

/* A stopping job blocks its GPUs for a round, unless they have been handed to another already. */
static void
withdraw_stopping(struct admission *a)
{
	const struct sw_problem *p = a->p;
	bool *counted = NULL;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		if (b->lease_status != SW_LEAVING)
			continue;
		if (counted == NULL) {
			counted = sw_alloc((size_t)p->cluster->gpus, sizeof *counted);
			for (size_t j = 0; j < p->count; j++)
				if (p->bidder[j].running)
					mark(counted, &p->bidder[j].job->lease.place);
		}
		withdraw(a, b, 1, 1, counted);
		mark(counted, &b->job->lease.place);
	}
	free(counted);
}

/* Whether a lease was dispatched at this very moment: then the round has been decided before. */
static bool
decided(const struct sw_problem *p)
{
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_job *job = p->bidder[j].job;

		if (job->lease.state == SW_DISPATCHED && job->lease.since == job->now)
			return true;
	}
	return false;
}

static void
award(struct admission *a, struct sw_bidder *b, int rounds)
{
	struct pool_state *f = &a->pool[b->pool];

	f->vacant -= b->gpus;
	f->backlog += b->gpus * b->job->remaining_s;
	b->most = useful_rounds(a->p, b);
	b->held = b->first = rounds < b->most ? rounds : b->most;
	take_capacity(a->p, b->pool, b->held, b->gpus);
	/* A job that can be preempted delays no reservation made before it. */
	if (a->reserving && (b->non_preemptible || f->reservations == 0))
		sw_availability_book(&f->line, b->gpus, 0, booked_rounds(a->p, b));
	f->just_started |= b->non_preemptible && f->reservations == 0;
	b->non_preemptible = false;
}

/* Settles the jobs that keep running whatever they bid. */
static void
keep_protected(struct admission *a)
{
	struct sw_problem *p = a->p;
	int least = decided(p);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		double owed_s = b->job->lease.since + p->settings->min_lease_s - b->job->now;
		int owed = p->settings->min_lease_s > 0 && owed_s > 0
		    ? within_window(p, ceil(owed_s / p->settings->round_s))
		    : least;

		if (b->running)
			assign(p, b, b->pool);
		if (b->lease_status == SW_PINNED || b->lease_status == SW_DRAINS) {
			b->held = b->first = b->most = useful_rounds(p, b);
			withdraw(a, b, b->held, booked_rounds(p, b), NULL);
		} else if (b->lease_status == SW_STAYS && owed > 0) {
			award(a, b, owed);
			b->job->firm = true;
		} else if (b->lease_status == SW_STAYS) {
			a->pool[b->pool].incumbent += b->gpus;
		}
	}
	withdraw_stopping(a);
}

/* Whether nothing bounds the job's length: it has neither epochs nor a time limit. */
static bool
only_guessed(const struct sw_job *job)
{
	return isnan(job->limit_s) && sw_job_guessed(job);
}

/*
 * Normally a job without a time limit may not backfill. Allow it if another job started this round,
 * because the reserved gang must wait for that one anyway.
 */
static double
rounds_to_clear(const struct admission *a, const struct sw_bidder *b, const struct pool_state *f)
{
	double rounds = booked_rounds(a->p, b);

	return only_guessed(b->job) && !f->just_started ? fmax(rounds, f->first_start + 1) : rounds;
}

static bool
can_start(struct admission *a, const struct sw_bidder *b, int pool)
{
	struct pool_state *f = &a->pool[pool];

	if (f->vacant < b->gpus || !sw_fit_pool(b->job, &a->p->cluster->pool[pool]))
		return false;
	if (!b->non_preemptible || f->reservations == 0)
		return true;

	struct sw_bidder there = *b;

	assign(a->p, &there, pool);
	return sw_availability_start(&f->line, b->gpus, rounds_to_clear(a, &there, f), 0, 0) == 0;
}

/* Its own pool, else the tightest where it displaces nobody, else where it displaces least; or -1.
 */
static int
pool_to_start(struct admission *a, const struct sw_bidder *b)
{
	int best = -1, best_spare = 0;

	if (b->running && can_start(a, b, b->pool))
		return b->pool;
	for (int pool = 0; pool < a->p->cluster->pools; pool++) {
		int spare = a->pool[pool].vacant - a->pool[pool].incumbent - b->gpus;

		if (!can_start(a, b, pool))
			continue;
		if (spare >= 0 && pool == b->pool)
			return pool;
		if (best == -1 ||
		    (best_spare < 0 ? spare > best_spare : spare >= 0 && spare < best_spare)) {
			best = pool;
			best_spare = spare;
		}
	}
	return best;
}

/* The pool where the job ends soonest, if that repays the restarts of going there; else `pool`. */
static int
faster_pool(struct admission *a, const struct sw_bidder *b, int pool)
{
	const struct sw_cluster *cluster = a->p->cluster;
	double restart_s = sw_job_restart_s(b->job, a->p->settings->restart_s);
	double work_s = b->job->remaining_s, best_s = work_s / cluster->pool[pool].speed;
	int best = pool;

	for (int other = 0; other < cluster->pools; other++) {
		const struct pool_state *f = &a->pool[other];
		int restarts =
		    (b->running && pool == b->pool) + (f->vacant - f->incumbent < b->gpus);
		double end_s =
		    work_s / cluster->pool[other].speed + WORTH_MOVING * restarts * restart_s;

		if (end_s < best_s && can_start(a, b, other)) {
			best = other;
			best_s = end_s;
		}
	}
	return best;
}

static bool
crowds_out(const struct pool_state *f, const struct sw_bidder *b)
{
	return f->captive > 0 && f->vacant - f->captive < b->gpus;
}

/* Idle GPUs elsewhere, if `pool` is needed by jobs that can go nowhere else; else `pool`. */
static int
uncontested_pool(struct admission *a, const struct sw_bidder *b, int pool)
{
	const struct sw_cluster *cluster = a->p->cluster;
	int best = pool;

	for (int other = 0; other < cluster->pools && crowds_out(&a->pool[pool], b); other++) {
		const struct pool_state *f = &a->pool[other];

		if (!crowds_out(f, b) && f->vacant - f->incumbent >= b->gpus &&
		    can_start(a, b, other) &&
		    (best == pool || cluster->pool[other].speed > cluster->pool[best].speed))
			best = other;
	}
	return best;
}

static double
backlog_s(const struct admission *a, int pool)
{
	const struct sw_pool *p = &a->p->cluster->pool[pool];

	return a->pool[pool].backlog / p->up / p->speed;
}

/* The pool with the least work for its size and speed. */
static int
pool_to_wait(const struct admission *a, const struct sw_bidder *b)
{
	const struct sw_cluster *cluster = a->p->cluster;
	int best = -1;

	for (int pool = 0; pool < cluster->pools; pool++)
		if (sw_fit_pool(b->job, &cluster->pool[pool]) &&
		    (best == -1 || backlog_s(a, pool) < backlog_s(a, best)))
			best = pool;
	return best;
}

/* Books the job's turn, and returns the round before which it would delay a wider one. */
static double
reserve(struct admission *a, const struct sw_bidder *b)
{
	struct pool_state *f = &a->pool[b->pool];
	bool yields = b->non_preemptible && f->widest != NULL && f->widest->gpus > b->gpus;

	if (yields && f->vacant >= b->gpus)
		b->job->reason = sw_arena_printf(a->notes,
		    "not yet: it may not be preempted, and would delay %s, which needs %d GPUs",
		    f->widest->job->name, f->widest->gpus);
	if (f->reservations < RESERVATIONS) {
		f->last_start =
		    sw_availability_start(&f->line, b->gpus, rounds_to_clear(a, b, f), 1, INFINITY);
		sw_availability_book(
		    &f->line, b->gpus, f->last_start, f->last_start + booked_rounds(a->p, b));
		if (f->reservations++ == 0)
			f->first_start = f->last_start;
		if (f->widest == NULL || b->gpus > f->widest->gpus)
			f->widest = b;
	}
	return yields ? f->last_start : 1;
}

static void
turn_down(struct admission *a, struct sw_bidder *b)
{
	struct sw_problem *p = a->p;
	int pool = b->running ? b->pool : pool_to_wait(a, b);

	if (pool == -1) {
		b->job->reason = sw_fit_why_not(b->job, p->cluster, a->notes);
		b->non_preemptible = false;
		return;
	}
	assign(p, b, pool);
	a->pool[pool].backlog += b->gpus * b->job->remaining_s;
	b->first = a->reserving ? within_window(p, reserve(a, b)) : a->p->ranked;
	b->most = useful_rounds(p, b);
	if (b->most > p->window - b->first)
		b->most = p->window - b->first;
}

static bool
competes(const struct sw_bidder *b)
{
	return b->held == 0 && b->lease_status != SW_LEAVING;
}

static void
count_captive_demand(struct admission *a)
{
	const struct sw_problem *p = a->p;

	for (size_t j = 0; j < p->count; j++) {
		int fits = 0;

		for (int pool = 0; p->cluster->pools > 1 && pool < p->cluster->pools && fits < 2;
		     pool++)
			if (competes(&p->bidder[j]) &&
			    sw_fit_pool(p->bidder[j].job, &p->cluster->pool[pool]) && fits++ == 0)
				a->sole[j] = pool;
		if (fits == 1)
			a->pool[a->sole[j]].captive += p->bidder[j].gpus;
		else
			a->sole[j] = -1;
	}
}

static void
consider(struct admission *a, struct sw_bidder *b)
{
	int sole = a->sole[b - a->p->bidder];

	if (sole != -1)
		a->pool[sole].captive -= b->gpus;
	if (b->running)
		a->pool[b->pool].incumbent -= b->gpus;

	int pool = pool_to_start(a, b);

	if (pool == -1) {
		turn_down(a, b);
		return;
	}
	pool = uncontested_pool(a, b, faster_pool(a, b, pool));
	b->running &= pool == b->pool;
	assign(a->p, b, pool);
	award(a, b, b->non_preemptible ? a->p->window : a->p->ranked);
}

void
sw_admit(struct sw_problem *p, struct sw_arena *notes)
{
	const struct sw_cluster *cluster = p->cluster;
	struct admission a = {.p = p,
	    .pool = sw_alloc((size_t)cluster->pools, sizeof *a.pool),
	    .notes = notes,
	    .reserving = any_non_preemptible(p),
	    .sole = sw_alloc(p->count, sizeof *a.sole)};

	p->ranked = goes_by_rank(p);
	p->capacity = sw_alloc((size_t)cluster->pools * p->window, sizeof *p->capacity);
	for (int pool = 0; pool < cluster->pools; pool++) {
		take_capacity(p, pool, p->window, -cluster->pool[pool].up);
		a.pool[pool].vacant = cluster->pool[pool].up;
		if (a.reserving)
			sw_availability_init(&a.pool[pool].line, 0, cluster->pool[pool].up);
	}
	keep_protected(&a);
	count_captive_demand(&a);
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (competes(b))
			consider(&a, b);
	for (int pool = 0; pool < cluster->pools; pool++) {
		if (p->ranked)
			p->capacity[pool * p->window] = 0;
		sw_availability_free(&a.pool[pool].line);
	}
	free(a.pool);
	free(a.sole);
}
