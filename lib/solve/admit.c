#include "solve/admit.h"

#include <limits.h>
#include <stdlib.h>

#include "model/leases.h"
#include "model/scaling.h"
#include "solve/offers.h"
#include "solve/pools.h"
#include "solve/protect.h"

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

/* The GPUs for sale that a running job takes where it is. */
static int
present_gpus(struct sw_admission *a, struct sw_bidder *b, bool use_own)
{
	b->width = b->job->lease->place.count;
	sw_pools_assign(a->p, b, b->pool);

	int own = sw_timeline_own(&a->timeline, b, use_own);

	return own == SW_ALL_OWN ? 0
				 : sw_timeline_need(&a->timeline, b->job, b->pool, b->width) - own;
}

/* Keeps a running job where it is for so many rounds. After those it bids like any other. */
static void
keep(struct sw_admission *a, struct sw_bidder *b, double rounds)
{
	b->gpus = present_gpus(a, b, true);
	b->most = sw_problem_most(a->p, b);

	struct sw_end_round end = {b->gpus == 0 ? b->most : fmin(rounds, b->most),
	    fmin(rounds, sw_booking_rounds(a->p, b))};

	b->held = b->first = sw_timeline_keep(&a->timeline, b, end);
	b->gpus = b->gpus > 0 ? b->gpus : b->width * a->p->slices;
	b->firm = true;
	b->job->plan.firm = a->starting_class <= b->priority_class;
}

/* Puts on the timeline what no bid can change. */
static void
lay_out_fixed(struct sw_admission *a)
{
	struct sw_problem *p = a->p;
	bool again = decided(p);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		b->width = sw_offers_trial_width(p, b);
		b->gpus = b->width * p->slices;
		if (b->lease_status != SW_PINNED && b->lease_status != SW_DRAINS)
			continue;
		sw_pools_assign(p, b, b->pool);
		b->held = b->first = b->most = sw_problem_most(p, b);
		sw_timeline_add_lease(
		    &a->timeline, b->job, (struct sw_end_round){b->held, sw_booking_rounds(p, b)});
	}
	sw_timeline_add_stopping(&a->timeline);
	sw_timeline_add_reservations(&a->timeline);
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (b->lease_status == SW_STAYS &&
		    (again || b->job->now - b->job->lease->since < p->settings->min_lease_s))
			keep(a, b, fmax(1, sw_protected_rounds(p, b)));
}

static int
by_width(const void *pa, const void *pb)
{
	const struct sw_bidder *a = *(struct sw_bidder *const *)pa,
			       *b = *(struct sw_bidder *const *)pb;
	int wider = b->job->lease->place.count - a->job->lease->place.count;

	return wider != 0 ? wider : SW_ORDER(a, b);
}

/*
 * Keeps the runs of a class that have not repaid their restart, in what the higher classes have
 * left. If that is too little, the widest go first, so that the fewest GPUs restart.
 */
static void
keep_young_runs(struct sw_admission *a, struct sw_bidder *first, const struct sw_bidder *end)
{
	struct sw_bidder **young = sw_alloc((size_t)(end - first), sizeof(struct sw_bidder *));
	size_t count = 0;

	for (struct sw_bidder *b = first; b < end; b++)
		if (b->lease_status == SW_STAYS && !b->firm && sw_protected_rounds(a->p, b) > 0)
			young[count++] = b;
	sw_sort(young, count, sizeof(struct sw_bidder *), by_width);
	for (size_t i = 0; i < count; i++) {
		struct sw_bidder there = *young[i];

		if (present_gpus(a, &there, false) <= sw_pools_vacant(a, there.pool)) {
			sw_pools_count(a, young[i], -1);
			keep(a, young[i], sw_protected_rounds(a->p, young[i]));
		}
	}
	free(young);
}

/*
 * Books the rounds in which no later job can have this one's GPUs. A job that can be preempted
 * gives way to the bookings made before its turn, as soon as it is no longer protected.
 */
static void
book_run(struct sw_admission *a, const struct sw_bidder *b, double from)
{
	const struct sw_bookings *bookings = &a->pool[b->pool].bookings;
	double to = b->non_preemptible || bookings->count == 0
	    ? sw_booking_rounds(a->p, b)
	    : sw_booking_hold_rounds(a->p, bookings, b);

	if (to > from)
		sw_availability_book(&a->timeline.free[b->pool], b->gpus, from, to);
}

/*
 * The market chooses no width for a job with reserved GPUs, so it takes as much of its own width as
 * has room. It does not grow into other GPUs while an overdue job waits for them.
 */
static void
widen_on_own(struct sw_admission *a, struct sw_bidder *b)
{
	struct sw_width width[SW_MAX_WIDTHS];

	for (int i = 0, count = sw_scaling_widths(b->job, width); i < count; i++) {
		struct sw_bidder wider = *b;

		wider.width = width[i].gpus;
		if (wider.width > b->width && wider.width <= b->job->gpus &&
		    sw_fit_width(b->job, &a->p->cluster->pool[b->pool], wider.width) &&
		    sw_pools_try(a, &wider, b->pool) == SW_ROOM &&
		    (wider.gpus == 0 || !a->timeline.awaited[b->pool] ||
			(b->running && wider.width == b->job->lease->place.count)))
			*b = wider;
	}
}

static void
start(struct sw_admission *a, struct sw_bidder *b)
{
	bool own = sw_timeline_own(&a->timeline, b, true) > 0;

	b->most = sw_problem_most(a->p, b);
	b->confined = own || (a->pool[b->pool].bookings.count > 0 && sw_booking_binds(a->p, b));
	if (!b->running && b->priority_class > a->starting_class)
		a->starting_class = b->priority_class;
	if (b->gpus > 0) {
		a->pool[b->pool].started += b->gpus;
		book_run(a, b, 0);
		return;
	}
	/* All of its GPUs are reserved for it, so the market has no say. */
	b->gpus = b->width * a->p->slices;
	b->held = b->first = b->most;
	b->non_preemptible = false;
}

static const char *
booking_reason(struct sw_admission *a, const struct sw_bidder *b)
{
	struct sw_pool_state *f = &a->pool[b->pool];
	const struct sw_bidder *holder = f->bookings.holder;

	if (b->non_preemptible && f->reason != NULL)
		return f->reason;

	const char *cause = b->non_preemptible
	    ? f->bookings.pressing ? "it has no time limit that is short enough"
				   : "it may not be preempted"
	    : sw_arena_printf(a->notes,
		  "it would keep its GPUs for up to %.0f s, until its restart is repaid",
		  sw_protected_rounds(a->p, b) * a->p->settings->round_s);
	const char *reason =
	    sw_arena_printf(a->notes, "not yet: %s, and would delay %s, which needs %d GPU%s",
		cause, holder->job->name, holder->width, holder->width == 1 ? "" : "s");

	return b->non_preemptible ? f->reason = reason : reason;
}

/* The market may still find room for a job now, unless that start would bind or cannot be made. */
static void
put_off(struct sw_admission *a, struct sw_bidder *b, enum sw_room room)
{
	const struct sw_problem *p = a->p;
	struct sw_pool_state *f = &a->pool[b->pool];
	/* A holder that still runs may never be stopped. It bars only a start for good. */
	bool yields = f->bookings.count > 0 && sw_booking_binds(p, b) &&
	    (b->non_preemptible || !f->bookings.holder->running);

	if (room == SW_BOOKED)
		b->job->reason = booking_reason(a, b);
	sw_booking_ask(&a->timeline, &f->bookings, b);
	if (f->bookings.holder == b)
		b->confined = sw_timeline_own(&a->timeline, b, true) > 0;
	else
		f->queued +=
		    b->gpus * b->job->forecast.remaining_s / b->speed / p->settings->round_s;

	double first = yields && f->bookings.holder->gpus > b->gpus ? f->bookings.start
	    : room == SW_NO_NODES ? fmax(1, b->job->plan.booked_round)
				  : yields || b->non_preemptible;

	b->first = first < p->window ? (int)first : p->window;
	b->most = sw_problem_most(p, b);
}

static void
admit(struct sw_admission *a, struct sw_bidder *b)
{
	enum sw_room room = SW_NO_NODES;

	sw_pools_count(a, b, -1);
	if (!sw_pools_choose(a, b, &room)) {
		b->job->reason = sw_fit_why_not(b->job, a->p->cluster, a->notes);
		b->non_preemptible = false;
		return;
	}

	const struct sw_bookings *bookings = &a->pool[b->pool].bookings;

	if (room == SW_ROOM && b->job->scaling.count > 0 &&
	    sw_timeline_own(&a->timeline, b, false) > 0)
		widen_on_own(a, b);
	if (bookings->keeps_nodes && sw_booking_binds(a->p, b))
		b->job->plan.hold_rounds =
		    (int)fmin(sw_booking_hold_rounds(a->p, bookings, b), SW_MAX_INT);
	if (room == SW_ROOM)
		start(a, b);
	else
		put_off(a, b, room);
}

/*
 * A job for which the reservations leave no room does not bid. Once overdue it books their next
 * gap, or other jobs would run on through every gap.
 */
static void
book_gap(struct sw_admission *a, struct sw_job *job)
{
	const struct sw_problem *p = a->p;
	struct sw_bidder b = {.job = job, .non_preemptible = !job->preemptible};
	double opening = INFINITY;

	b.width = sw_offers_trial_width(p, &b);
	for (int pool = 0; pool < p->cluster->pools; pool++) {
		struct sw_planned_run run = sw_reserved_run(p->cluster, job, pool, p->settings);
		double start = sw_fit_width(job, &p->cluster->pool[pool], b.width)
		    ? sw_occupancy_opening(p->cluster, run, pool, b.width, INFINITY)
		    : INFINITY;

		if (start < opening) {
			opening = start;
			sw_pools_assign(p, &b, pool);
		}
	}
	if (isinf(opening) || opening == job->now)
		return;
	b.gpus = abs(sw_timeline_need(&a->timeline, job, b.pool, b.width));
	sw_booking_make(&a->timeline, &a->pool[b.pool].bookings,
	    sw_arena_copy(a->notes, &b, sizeof b), opening);
	if (job->plan.booked_round > 0)
		job->plan.pool = sw_cluster_pool_name(p->cluster, b.pool);
}

/* Such jobs book ahead of their class. These are the ones whose turn comes before this bidder's. */
static void
book_gaps(struct sw_admission *a, struct sw_jobs *jobs, const struct sw_bidder *first)
{
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->status == SW_UNFIT && job->overdue >= 1 && job->gpus > 0 &&
		    !sw_lease_live(job->lease) && job->priority_class >= first->priority_class &&
		    (first == a->p->bidder || job->priority_class < first[-1].priority_class))
			book_gap(a, job);
}

void
sw_admit(struct sw_problem *p, struct sw_jobs *jobs)
{
	struct sw_admission a = {.p = p,
	    .pool = sw_alloc((size_t)p->cluster->pools, sizeof *a.pool),
	    .notes = &jobs->notes,
	    .starting_class = INT_MIN};

	sw_timeline_init(&a.timeline, p);
	lay_out_fixed(&a);
	sw_pools_count_all(&a);
	for (size_t j = 0; j < p->count;) {
		size_t end = sw_problem_class_end(p, j);

		keep_young_runs(&a, &p->bidder[j], &p->bidder[end]);
		if (p->cluster->reservations > 0)
			book_gaps(&a, jobs, &p->bidder[j]);
		for (; j < end; j++)
			if (sw_pools_competes(&p->bidder[j]))
				admit(&a, &p->bidder[j]);
			else if (p->bidder[j].firm)
				book_run(&a, &p->bidder[j],
				    fmax(1, sw_protected_rounds(p, &p->bidder[j])));
	}
	sw_offers_list(&a.timeline);
	sw_timeline_free(&a.timeline);
	free(a.pool);
	free(a.only_pool);
}
