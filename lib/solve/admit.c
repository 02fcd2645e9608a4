#include "solve/admit.h"

#include <limits.h>
#include <stdlib.h>

#include "model/constants.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "solve/booking.h"
#include "solve/objective.h"
#include "solve/offers.h"
#include "solve/protect.h"

struct pool_state {
	int started;   /* GPUs of round 0 that the jobs so far would take */
	int incumbent; /* GPUs on which later jobs run */
	double tied;   /* GPUs that later jobs ask for, which fit no other pool */
	double queued; /* GPU-rounds of the jobs so far that wait for this pool */
	struct sw_bookings bookings;
	const char *reason; /* why a job that may not be preempted waits for the first booking */
};

struct admission {
	struct sw_problem *p;
	struct sw_timeline timeline;
	struct pool_state *pool;
	struct sw_arena *notes;
	int starting_class; /* the highest class of a job that starts now, or INT_MIN */
	int *only_pool;     /* by bidder: the one pool of several that it fits, or -1 */
};

/* What a job can expect of a pool. */
enum room {
	NO_NODES, /* it cannot run there now, whoever is stopped */
	NO_GPUS,  /* more urgent jobs would take them */
	BOOKED,   /* it would delay a booking */
	ROOM,
};

static int
vacant(const struct admission *a, int pool)
{
	return a->p->capacity[pool * a->p->window] - a->pool[pool].started;
}

static void
assign(const struct sw_problem *p, struct sw_bidder *b, int pool)
{
	b->running &= pool == b->pool;
	b->pool = pool;
	b->speed =
	    sw_fit_speed(b->job, sw_fit_work_speed(b->job, &p->cluster->pool[pool], b->width));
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

/* The GPUs for sale that a running job takes where it is. */
static int
present_gpus(struct admission *a, struct sw_bidder *b, bool use_own)
{
	b->width = b->job->lease->place.count;
	assign(a->p, b, b->pool);

	int own = sw_timeline_own(&a->timeline, b, use_own);

	return own == SW_ALL_OWN ? 0
				 : sw_timeline_need(&a->timeline, b->job, b->pool, b->width) - own;
}

/* Keeps a running job where it is for so many rounds. After those it bids like any other. */
static void
keep(struct admission *a, struct sw_bidder *b, double rounds)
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
lay_out_fixed(struct admission *a)
{
	struct sw_problem *p = a->p;
	bool again = decided(p);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		b->width = sw_offers_trial_width(p, b);
		b->gpus = b->width * p->slices;
		if (b->lease_status != SW_PINNED && b->lease_status != SW_DRAINS)
			continue;
		assign(p, b, b->pool);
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

static bool
competes(const struct sw_bidder *b)
{
	return b->held == 0 && b->lease_status != SW_LEAVING;
}

/* Adds a job to the demand that is still to come, or with a sign of -1 takes it out. */
static void
count_demand(struct admission *a, const struct sw_bidder *b, int sign)
{
	int only = a->only_pool == NULL ? -1 : a->only_pool[b - a->p->bidder];

	if (only != -1)
		a->pool[only].tied += sign * b->job->gpus * a->p->slices * sw_job_share(b->job);
	if (b->running)
		a->pool[b->pool].incumbent +=
		    sign * (int)(b->job->lease->place.count * a->p->slices * sw_job_share(b->job));
}

static void
count_all_demand(struct admission *a)
{
	const struct sw_cluster *cluster = a->p->cluster;

	if (cluster->pools == 1)
		return;
	a->only_pool = sw_alloc(a->p->count, sizeof *a->only_pool);
	for (size_t j = 0; j < a->p->count; j++) {
		int fits = 0;

		for (int pool = 0; pool < cluster->pools && fits < 2; pool++)
			if (sw_fit_pool(a->p->bidder[j].job, &cluster->pool[pool]))
				a->only_pool[j] = fits++ == 0 ? pool : -1;
		if (fits == 0)
			a->only_pool[j] = -1;
		if (competes(&a->p->bidder[j]))
			count_demand(a, &a->p->bidder[j], 1);
	}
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
keep_young_runs(struct admission *a, struct sw_bidder *first, const struct sw_bidder *end)
{
	struct sw_bidder **young = sw_alloc((size_t)(end - first), sizeof(struct sw_bidder *));
	size_t count = 0;

	for (struct sw_bidder *b = first; b < end; b++)
		if (b->lease_status == SW_STAYS && !b->firm && sw_protected_rounds(a->p, b) > 0)
			young[count++] = b;
	sw_sort(young, count, sizeof(struct sw_bidder *), by_width);
	for (size_t i = 0; i < count; i++) {
		struct sw_bidder there = *young[i];

		if (present_gpus(a, &there, false) <= vacant(a, there.pool)) {
			count_demand(a, young[i], -1);
			keep(a, young[i], sw_protected_rounds(a->p, young[i]));
		}
	}
	free(young);
}

/* Moves the bidder to a pool that it fits, and sets the GPUs that it would take there. */
static enum room
try_pool(struct admission *a, struct sw_bidder *b, int pool)
{
	assign(a->p, b, pool);

	int need = sw_timeline_need(&a->timeline, b->job, pool, b->width);
	int own = sw_timeline_own(&a->timeline, b, false);

	b->gpus = own != SW_ALL_OWN ? abs(need) - own : need > 0 ? 0 : -need;
	if (need < 0)
		return NO_NODES;
	if (b->gpus > vacant(a, pool))
		return NO_GPUS;
	return sw_booking_allows(&a->timeline, &a->pool[pool].bookings, b, vacant(a, pool))
	    ? ROOM
	    : BOOKED;
}

/*
 * The rounds until the job would end in its pool. A start that cannot be undone goes by the
 * pessimistic time. Its run counts twice where it would crowd out jobs that fit no other pool, and
 * a restart is added where it would displace a running job. A guess is too rough to leave GPUs idle
 * for a small gain, so it waits only by a margin. The wait so far counts too, or a job that is
 * overtaken again and again would wait for longer than it could gain.
 */
static double
rounds_to_end(struct admission *a, const struct sw_bidder *b, enum room room)
{
	const struct pool_state *f = &a->pool[b->pool];
	double round_s = a->p->settings->round_s, restart_s = sw_problem_restart_s(a->p, b);
	int left = vacant(a, b->pool) - b->gpus;
	double work_s =
	    b->non_preemptible ? sw_job_pessimistic_s(b->job) : b->job->forecast.remaining_s;
	double run =
	    work_s / sw_fit_work_speed(b->job, &a->p->cluster->pool[b->pool], b->width) / round_s;

	run *= f->tied > 0 && left < f->tied ? 2 : 1;
	if (room == ROOM)
		return run +
		    (!b->running + (!b->running && left < f->incumbent)) * restart_s / round_s;

	double wait = f->queued / a->p->cluster->pool[b->pool].up / a->p->slices +
	    sw_availability_start(&a->timeline.free[b->pool], b->gpus, 1, 1, INFINITY);

	return (wait + restart_s / round_s + run) *
	    (sw_job_guessed(b->job) ? sw_constants.guess_margin : 1) +
	    sw_problem_waited_s(b) / round_s;
}

/*
 * Chooses the pool in which the job ends soonest, and of equal ones the fullest. A job that may be
 * preempted takes any room that there is, since it can move later. Returns false if it fits none.
 */
static bool
choose_pool(struct admission *a, struct sw_bidder *b, enum room *room)
{
	const struct sw_cluster *cluster = a->p->cluster;
	struct sw_bidder best = {0};
	double best_rounds = 0;
	int best_spare = 0;
	bool any_room = false;

	if (cluster->pools == 1) {
		bool fits = b->running || sw_fit_width(b->job, cluster->pool, b->width);

		*room = fits ? try_pool(a, b, 0) : NO_NODES;
		return fits;
	}
	for (int pool = 0; pool < cluster->pools; pool++) {
		struct sw_bidder there = *b;

		if (b->running && (!a->p->objective->chooses || a->timeline.awaited[pool])
			? pool != b->pool
			: !sw_fit_width(b->job, &cluster->pool[pool], b->width))
			continue;

		enum room found = try_pool(a, &there, pool);
		double rounds = rounds_to_end(a, &there, found);
		int spare = vacant(a, pool) - a->pool[pool].incumbent;
		bool better = rounds != best_rounds ? rounds < best_rounds : spare < best_spare;

		any_room |= found == ROOM;
		if (best.job != NULL && !b->non_preemptible && (found == ROOM) != (*room == ROOM))
			better = found == ROOM;
		else if (best.job != NULL && found != ROOM && best.running != there.running)
			better = there.running && *room != ROOM;
		if (best.job == NULL || better) {
			best = there;
			best_rounds = rounds;
			best_spare = spare;
			*room = found;
		}
	}
	if (best.job != NULL)
		*b = best;
	if (any_room && *room != ROOM)
		b->job->reason = sw_arena_printf(a->notes,
		    "not yet: it ends sooner if it waits for GPUs of type %s",
		    sw_cluster_pool_name(cluster, b->pool));
	return best.job != NULL;
}

/*
 * Books the rounds in which no later job can have this one's GPUs. A job that can be preempted
 * gives way to the bookings made before its turn, as soon as it is no longer protected.
 */
static void
book_run(struct admission *a, const struct sw_bidder *b, double from)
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
widen_on_own(struct admission *a, struct sw_bidder *b)
{
	struct sw_width width[SW_MAX_WIDTHS];

	for (int i = 0, count = sw_scaling_widths(b->job, width); i < count; i++) {
		struct sw_bidder wider = *b;

		wider.width = width[i].gpus;
		if (wider.width > b->width && wider.width <= b->job->gpus &&
		    sw_fit_width(b->job, &a->p->cluster->pool[b->pool], wider.width) &&
		    try_pool(a, &wider, b->pool) == ROOM &&
		    (wider.gpus == 0 || !a->timeline.awaited[b->pool] ||
			(b->running && wider.width == b->job->lease->place.count)))
			*b = wider;
	}
}

static void
start(struct admission *a, struct sw_bidder *b)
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
booking_reason(struct admission *a, const struct sw_bidder *b)
{
	struct pool_state *f = &a->pool[b->pool];
	const struct sw_bidder *holder = f->bookings.holder;

	if (b->non_preemptible && f->reason != NULL)
		return f->reason;

	const char *cause = b->non_preemptible
	    ? "it may not be preempted"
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
put_off(struct admission *a, struct sw_bidder *b, enum room room)
{
	const struct sw_problem *p = a->p;
	struct pool_state *f = &a->pool[b->pool];
	/* A holder that still runs may never be stopped. It bars only a start for good. */
	bool yields = f->bookings.count > 0 && sw_booking_binds(p, b) &&
	    (b->non_preemptible || !f->bookings.holder->running);

	if (room == BOOKED)
		b->job->reason = booking_reason(a, b);
	sw_booking_ask(&a->timeline, &f->bookings, b);
	if (f->bookings.holder == b)
		b->confined = sw_timeline_own(&a->timeline, b, true) > 0;
	else
		f->queued +=
		    b->gpus * b->job->forecast.remaining_s / b->speed / p->settings->round_s;

	double first = yields && f->bookings.holder->gpus > b->gpus ? f->bookings.start
	    : room == NO_NODES ? fmax(1, b->job->plan.booked_round)
			       : yields || b->non_preemptible;

	b->first = first < p->window ? (int)first : p->window;
	b->most = sw_problem_most(p, b);
}

static void
admit(struct admission *a, struct sw_bidder *b)
{
	enum room room = NO_NODES;

	count_demand(a, b, -1);
	if (!choose_pool(a, b, &room)) {
		b->job->reason = sw_fit_why_not(b->job, a->p->cluster, a->notes);
		b->non_preemptible = false;
		return;
	}

	const struct sw_bookings *bookings = &a->pool[b->pool].bookings;

	if (room == ROOM && b->job->scaling.count > 0 &&
	    sw_timeline_own(&a->timeline, b, false) > 0)
		widen_on_own(a, b);
	if (bookings->keeps_nodes && sw_booking_binds(a->p, b))
		b->job->plan.hold_rounds =
		    (int)fmin(sw_booking_hold_rounds(a->p, bookings, b), SW_MAX_INT);
	if (room == ROOM)
		start(a, b);
	else
		put_off(a, b, room);
}

/*
 * A job for which the reservations leave no room does not bid. Once overdue it books their next
 * gap, or other jobs would run on through every gap.
 */
static void
book_gap(struct admission *a, struct sw_job *job)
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
			assign(p, &b, pool);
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
book_gaps(struct admission *a, struct sw_jobs *jobs, const struct sw_bidder *first)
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
	struct admission a = {.p = p,
	    .pool = sw_alloc((size_t)p->cluster->pools, sizeof *a.pool),
	    .notes = &jobs->notes,
	    .starting_class = INT_MIN};

	sw_timeline_init(&a.timeline, p);
	lay_out_fixed(&a);
	count_all_demand(&a);
	for (size_t j = 0; j < p->count;) {
		size_t end = sw_problem_class_end(p, j);

		keep_young_runs(&a, &p->bidder[j], &p->bidder[end]);
		if (p->cluster->reservations > 0)
			book_gaps(&a, jobs, &p->bidder[j]);
		for (; j < end; j++)
			if (competes(&p->bidder[j]))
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
