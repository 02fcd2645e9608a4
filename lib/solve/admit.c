#include "solve/admit.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "model/reservations.h"
#include "solve/booking.h"
#include "solve/constants.h"
#include "solve/offers.h"
#include "solve/protect.h"

/* Reservations count GPUs, so they cannot tell which starts would delay a gang with max_nodes. */
static bool
any_awaits_nodes(const struct sw_problem *p)
{
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (!b->running && b->job->max_nodes > 0 && b->job->max_nodes < b->job->gpus)
			return true;
	return false;
}

static bool
any_binds(const struct sw_problem *p)
{
	for (size_t j = 0; j < p->count; j++)
		if (sw_booking_binds(p, &p->bidder[j]))
			return true;
	return false;
}

static bool
goes_by_rank(const struct sw_problem *p, bool reserving)
{
	if (p->settings->opening == SW_OPEN_RANK)
		return true;
	/* The paper's counts say nothing of a start that cannot be undone, of types or of classes.
	 */
	return p->paper &&
	    (p->cluster->pools > 1 || reserving ||
		(p->count > 0 && sw_problem_class_end(p, 0) < p->count));
}

static void
assign(const struct sw_problem *p, struct sw_bidder *b, int pool)
{
	b->pool = pool;
	b->speed =
	    sw_fit_speed(b->job, sw_fit_work_speed(b->job, &p->cluster->pool[pool], b->gpus));
}

static int
within_window(const struct sw_problem *p, double rounds)
{
	return rounds < p->window ? (int)rounds : p->window;
}

static void
take_capacity(struct sw_problem *p, int pool, int rounds, int gpus)
{
	for (int t = 0; t < rounds; t++)
		p->capacity[pool * p->window + t] -= gpus;
}

static void
withdraw_gpus(struct sw_admission *a, int pool, int gpus, int rounds, double booked)
{
	if (gpus == 0)
		return;
	take_capacity(a->p, pool, rounds, gpus);
	a->pool[pool].vacant -= gpus;
	if (a->reserving)
		sw_availability_book(&a->pool[pool].line, gpus, 0, booked);
}

/* Withdraws the GPUs of a lease that is outside the market, but for those already counted. */
static void
withdraw(struct sw_admission *a, const struct sw_bidder *b, int rounds, double booked,
    const bool *counted)
{
	const struct sw_gpus *place = &b->job->lease->place;
	int pool = b->pool, gpus = 0;

	for (int i = 0; i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(a->p->cluster, place, i);

		if (node == NULL || node->state != SW_UP ||
		    (counted != NULL && counted[place->gpu[i]]) ||
		    (a->off_sale != NULL && a->off_sale[place->gpu[i]] > 0))
			continue;
		if (node->pool != pool) {
			withdraw_gpus(a, pool, gpus, rounds, booked);
			pool = node->pool;
			gpus = 0;
		}
		gpus++;
	}
	withdraw_gpus(a, pool, gpus, rounds, booked);
}

/* GPUs that are reserved for nobody now are not for sale until that ends. */
static void
withdraw_reserved(struct sw_admission *a)
{
	const struct sw_problem *p = a->p;
	const struct sw_cluster *cluster = p->cluster;

	if (cluster->reservations == 0 || p->count == 0)
		return;
	a->off_sale = sw_alloc((size_t)cluster->gpus, sizeof *a->off_sale);
	for (size_t i = 0; i < cluster->reservations; i++) {
		const struct sw_reservation *r = &cluster->reservation[i];
		double now = p->bidder[0].job->now;
		double rounds =
		    ceil((fmin(r->end, 2 * SW_MAX_SECONDS) - now) / p->settings->round_s);

		if (r->users == NULL && r->accounts == NULL && sw_reservation_holds(r, now))
			for (size_t k = 0; k < r->gpus; k++)
				a->off_sale[r->gpu[k]] = fmax(a->off_sale[r->gpu[k]], rounds);
	}
	for (int gpu = 0; gpu < cluster->gpus; gpu++) {
		const struct sw_node *node = &cluster->node[cluster->node_of[gpu]];

		if (a->off_sale[gpu] > 0 && node->state == SW_UP)
			withdraw_gpus(
			    a, node->pool, 1, within_window(p, a->off_sale[gpu]), a->off_sale[gpu]);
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
withdraw_stopping(struct sw_admission *a)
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
					mark(counted, &p->bidder[j].job->lease->place);
		}
		withdraw(a, b, 1, 1, counted);
		mark(counted, &b->job->lease->place);
	}
	free(counted);
}

/* Whether a lease was dispatched at this very moment: then the round has been decided before. */
static bool
decided(const struct sw_problem *p)
{
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_job *job = p->bidder[j].job;

		if (job->lease->state == SW_DISPATCHED && job->lease->since == job->now)
			return true;
	}
	return false;
}

/* Gives the job its GPUs of round 0, and holds so many rounds for it whatever the market does. */
static void
award(struct sw_admission *a, struct sw_bidder *b, double rounds)
{
	struct sw_pool_state *f = &a->pool[b->pool];

	f->vacant -= b->gpus;
	f->backlog += b->gpus * b->job->remaining_s;
	b->most = sw_problem_most(a->p, b);
	b->held = b->first = rounds < b->most ? (int)rounds : b->most;
	take_capacity(a->p, b->pool, b->held, b->gpus);
}

/* Keeps a running job where it is for so many rounds. After those it bids like any other. */
static void
keep(struct sw_admission *a, struct sw_bidder *b, double rounds)
{
	b->gpus = b->job->lease->place.count;
	assign(a->p, b, b->pool);
	award(a, b, rounds);
	b->firm = true;
	b->job->firm = a->starting_class <= b->job->priority_class;
	a->kept[b - a->p->bidder] = fmin(rounds, sw_booking_rounds(a->p, b));
	if (a->reserving)
		sw_availability_book(&a->pool[b->pool].line, b->gpus, 0, a->kept[b - a->p->bidder]);
}

/* Settles the jobs that keep running whatever they bid. */
static void
keep_protected(struct sw_admission *a)
{
	struct sw_problem *p = a->p;
	bool again = decided(p);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		double owed = sw_min_lease_rounds(p, b);

		if (b->running)
			assign(p, b, b->pool);
		if (b->lease_status == SW_PINNED || b->lease_status == SW_DRAINS) {
			b->held = b->first = b->most = sw_problem_most(p, b);
			withdraw(a, b, b->held, sw_booking_rounds(p, b), NULL);
		} else if (b->lease_status == SW_STAYS && (owed > 0 || again)) {
			keep(a, b, fmax(fmax(owed, again), sw_protected_rounds(p, b)));
		} else if (b->lease_status == SW_STAYS) {
			a->pool[b->pool].incumbent += b->gpus;
		}
	}
	withdraw_stopping(a);
}

static bool
can_start(struct sw_admission *a, const struct sw_bidder *b, int pool)
{
	struct sw_pool_state *f = &a->pool[pool];

	if (f->vacant < b->gpus || !sw_fit_width(b->job, &a->p->cluster->pool[pool], b->gpus))
		return false;
	if (f->reservations == 0 || !sw_booking_binds(a->p, b))
		return true;

	struct sw_bidder there = *b;

	assign(a->p, &there, pool);
	return sw_availability_start(
		   &f->line, b->gpus, sw_booking_rounds_to_clear(a, &there, f), 0, 0) == 0;
}

/* Its own pool, else the tightest where it displaces nobody, else where it displaces least; or -1.
 */
static int
pool_to_start(struct sw_admission *a, const struct sw_bidder *b)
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
faster_pool(struct sw_admission *a, const struct sw_bidder *b, int pool)
{
	const struct sw_cluster *cluster = a->p->cluster;
	double restart_s = sw_job_restart_s(b->job, a->p->settings->restart_s);
	double work_s = b->job->remaining_s,
	       best_s = work_s / sw_fit_work_speed(b->job, &cluster->pool[pool], b->gpus);
	int best = pool;

	for (int other = 0; other < cluster->pools; other++) {
		const struct sw_pool_state *f = &a->pool[other];
		int restarts =
		    (b->running && pool == b->pool) + (f->vacant - f->incumbent < b->gpus);
		double end_s = work_s / sw_fit_work_speed(b->job, &cluster->pool[other], b->gpus) +
		    sw_constants.worth_moving * restarts * restart_s;

		if (end_s < best_s && can_start(a, b, other)) {
			best = other;
			best_s = end_s;
		}
	}
	return best;
}

static bool
crowds_out(const struct sw_pool_state *f, const struct sw_bidder *b)
{
	return f->captive > 0 && f->vacant - f->captive < b->gpus;
}

/* Idle GPUs elsewhere, if `pool` is needed by jobs that can go nowhere else; else `pool`. */
static int
uncontested_pool(struct sw_admission *a, const struct sw_bidder *b, int pool)
{
	const struct sw_cluster *cluster = a->p->cluster;
	int best = pool;

	for (int other = 0; other < cluster->pools && crowds_out(&a->pool[pool], b); other++) {
		const struct sw_pool_state *f = &a->pool[other];

		if (!crowds_out(f, b) && f->vacant - f->incumbent >= b->gpus &&
		    can_start(a, b, other) &&
		    (best == pool || cluster->pool[other].speed > cluster->pool[best].speed))
			best = other;
	}
	return best;
}

static double
backlog_s(const struct sw_admission *a, int pool)
{
	const struct sw_pool *p = &a->p->cluster->pool[pool];

	return a->pool[pool].backlog / p->up / p->speed;
}

/* The pool with the least work for its size and speed. */
static int
pool_to_wait(const struct sw_admission *a, const struct sw_bidder *b)
{
	const struct sw_cluster *cluster = a->p->cluster;
	int best = -1;

	for (int pool = 0; pool < cluster->pools; pool++)
		if (sw_fit_width(b->job, &cluster->pool[pool], b->gpus) &&
		    (best == -1 || backlog_s(a, pool) < backlog_s(a, best)))
			best = pool;
	return best;
}

/* A pool that has room for the job now, so that only a reservation can have kept it out; or NULL.
 */
static const struct sw_pool_state *
reserved_room(const struct sw_admission *a, const struct sw_bidder *b)
{
	for (int pool = 0; pool < a->p->cluster->pools; pool++)
		if (a->pool[pool].vacant >= b->gpus &&
		    sw_fit_width(b->job, &a->p->cluster->pool[pool], b->gpus))
			return &a->pool[pool];
	return NULL;
}

static void
turn_down(struct sw_admission *a, struct sw_bidder *b)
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

	/* The market may still find room for a preemptible job, unless a reservation refused it. */
	const struct sw_pool_state *room =
	    a->reservations > 0 && !b->non_preemptible ? reserved_room(a, b) : NULL;
	bool barred = p->ranked || b->non_preemptible || room != NULL ||
	    (a->awaits_nodes && a->reservations > 0 && sw_booking_binds(p, b));

	if (room != NULL && room->widest != NULL)
		b->job->reason = sw_booking_reason(a, room,
		    sw_arena_printf(a->notes,
			"it would keep its GPUs for up to %.0f s, until its restart is repaid",
			sw_protected_rounds(p, b) * p->settings->round_s));

	double turn = a->reserving ? sw_booking_reserve(a, b) : 1;

	b->first = barred ? within_window(p, turn) : 0;
	b->most = sw_problem_most(p, b);
}

static bool
competes(const struct sw_bidder *b)
{
	return b->held == 0 && b->lease_status != SW_LEAVING;
}

static void
count_captive_demand(struct sw_admission *a)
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

/* Takes a job out of the demand that is still to come. */
static void
leave_queue(struct sw_admission *a, const struct sw_bidder *b)
{
	int sole = a->sole[b - a->p->bidder];

	if (sole != -1)
		a->pool[sole].captive -= b->gpus;
	if (b->running)
		a->pool[b->pool].incumbent -= b->gpus;
}

static int
by_width(const void *pa, const void *pb)
{
	const struct sw_bidder *a = *(struct sw_bidder *const *)pa,
			       *b = *(struct sw_bidder *const *)pb;

	int wider = b->job->lease->place.count - a->job->lease->place.count;

	return wider != 0 ? wider : (a > b) - (a < b);
}

/*
 * Keeps the runs of a class that have not repaid their restart, in what the higher classes have
 * left. If that is too little, the widest go first, so that the fewest GPUs restart.
 */
static void
keep_young_runs(struct sw_admission *a, struct sw_bidder *first, const struct sw_bidder *end)
{
	struct sw_bidder **young = NULL;
	size_t count = 0, room = 0;

	for (struct sw_bidder *b = first; b < end; b++)
		if (b->lease_status == SW_STAYS && !b->firm && sw_protected_rounds(a->p, b) > 0) {
			young = sw_grow(young, &room, count + 1, sizeof(struct sw_bidder *));
			young[count++] = b;
		}
	sw_sort(young, count, sizeof(struct sw_bidder *), by_width);
	for (size_t i = 0; i < count; i++)
		if (young[i]->job->lease->place.count <= a->pool[young[i]->pool].vacant) {
			leave_queue(a, young[i]);
			keep(a, young[i], sw_protected_rounds(a->p, young[i]));
		}
	free(young);
}

static void
consider(struct sw_admission *a, struct sw_bidder *b)
{
	const struct sw_problem *p = a->p;

	leave_queue(a, b);

	int pool = pool_to_start(a, b);

	if (pool == -1) {
		turn_down(a, b);
		return;
	}
	pool = uncontested_pool(a, b, faster_pool(a, b, pool));
	b->running &= pool == b->pool;
	assign(p, b, pool);
	if (a->reserving)
		sw_booking_add_run(a, b);
	if (!b->running && b->job->priority_class > a->starting_class)
		a->starting_class = b->job->priority_class;
	b->backfills = a->reservations > 0 && sw_booking_binds(p, b);
	award(a, b, !p->ranked ? 0 : b->non_preemptible ? p->window : 1);
	b->non_preemptible &= b->held == 0;
}

void
sw_admit(struct sw_problem *p, struct sw_arena *notes)
{
	const struct sw_cluster *cluster = p->cluster;
	struct sw_admission a = {.p = p,
	    .pool = sw_alloc((size_t)cluster->pools, sizeof *a.pool),
	    .notes = notes,
	    .reserving = any_binds(p),
	    .awaits_nodes = any_awaits_nodes(p),
	    .starting_class = INT_MIN,
	    .kept = sw_alloc(p->count, sizeof *a.kept),
	    .sole = sw_alloc(p->count, sizeof *a.sole)};

	p->ranked = goes_by_rank(p, a.reserving);
	for (size_t j = 0; j < p->count; j++)
		p->bidder[j].gpus = sw_offers_trial_width(p, &p->bidder[j]);
	p->capacity = sw_alloc((size_t)cluster->pools * p->window, sizeof *p->capacity);
	for (int pool = 0; pool < cluster->pools; pool++) {
		take_capacity(p, pool, p->window, -cluster->pool[pool].up);
		a.pool[pool].vacant = cluster->pool[pool].up;
		if (a.reserving)
			sw_availability_init(&a.pool[pool].line, 0, cluster->pool[pool].up);
	}
	withdraw_reserved(&a);
	keep_protected(&a);
	count_captive_demand(&a);
	for (size_t j = 0; j < p->count;) {
		size_t end = sw_problem_class_end(p, j);

		keep_young_runs(&a, &p->bidder[j], &p->bidder[end]);
		for (; j < end; j++)
			if (competes(&p->bidder[j]))
				consider(&a, &p->bidder[j]);
			else if (p->bidder[j].firm && a.reserving)
				sw_booking_add_run(&a, &p->bidder[j]);
	}
	for (int pool = 0; pool < cluster->pools; pool++) {
		if (p->ranked)
			p->capacity[pool * p->window] = 0;
		sw_availability_free(&a.pool[pool].line);
	}
	sw_waiting_free(&a.waiting);
	free(a.pool);
	free(a.kept);
	free(a.sole);
	free(a.off_sale);
}
