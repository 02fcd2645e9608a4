#include "solve/booking.h"

#include <stdlib.h>

#include "model/constants.h"
#include "solve/bid.h"
#include "solve/protect.h"

#define NEVER_S 1e12
enum { MOST_BOOKINGS = 64 }; /* in a pool, which bounds the work */

bool
sw_booking_binds(const struct sw_problem *p, const struct sw_bidder *b)
{
	return b->non_preemptible || (b->lease_status == SW_WAITS && sw_protected_rounds(p, b) > 1);
}

/* The most work that is to be expected. */
static double
latest_s(const struct sw_bidder *b)
{
	return b->speed * sw_fit_latest_s(b->job, b->speed);
}

double
sw_booking_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	return sw_problem_rounds(p, b, latest_s(b));
}

/*
 * The time by which a job may pass the holder of a booking. Only its limit is certain. To pass an
 * overdue job by less, it must end before the long runs should, and not merely before their limits.
 */
static double
passing_s(const struct sw_problem *p, const struct sw_bookings *bookings, const struct sw_bidder *b)
{
	const struct sw_job *job = b->job, *holder = bookings->holder->job;
	double hi_s = latest_s(b);
	double claim_s =
	    sw_job_guessed(job) ? sw_constants.guess_margin * job->forecast.remaining_s : hi_s;
	double trust = sw_bid_standing(sw_job_weight(job), sw_job_weight(holder));
	double most_s =
	    isnan(job->limit_s) ? NEVER_S : fmax(hi_s, b->speed * sw_fit_allowed_s(job, job->now));

	if (bookings->pressing && sw_problem_span_s(p, b, claim_s) > bookings->expected_s)
		return most_s;
	return claim_s < trust * most_s ? claim_s / trust : most_s;
}

/*
 * A booking's start is rounded up to a round. A job that ended within that margin would put it off,
 * and so would the next one, for ever. So the margin is closed once the holder is overdue.
 */
double
sw_booking_hold_rounds(
    const struct sw_problem *p, const struct sw_bookings *bookings, const struct sw_bidder *b)
{
	if (!sw_booking_binds(p, b))
		return 0;

	double work_s = passing_s(p, bookings, b);
	double rounds = b->non_preemptible
	    ? sw_problem_rounds(p, b, work_s)
	    : fmin(sw_booking_rounds(p, b), sw_protected_rounds(p, b));
	bool in_margin =
	    rounds == bookings->start && sw_problem_span_s(p, b, work_s) > bookings->start_s;

	return rounds + (in_margin && bookings->holder->job->overdue >= 1);
}

/*
 * GPUs are spare only by the forecasts, so one job after another could take the same ones. A job
 * that may never end therefore gets only those that an overdue holder can spare whoever ends first.
 * Where the holder minds its nodes, the placer keeps them.
 */
bool
sw_booking_allows(struct sw_timeline *t, const struct sw_bookings *bookings,
    const struct sw_bidder *b, int vacant)
{
	if (bookings->count == 0 || b->gpus == 0 || !sw_booking_binds(t->p, b))
		return true;

	double rounds = sw_booking_hold_rounds(t->p, bookings, b);

	if (bookings->pressing && rounds > bookings->start && b->non_preemptible &&
	    isnan(b->job->limit_s) && !sw_timeline_minds_nodes(t, bookings->holder->job) &&
	    vacant - b->gpus + bookings->freed < bookings->holder->gpus)
		return false;
	return sw_availability_start(&t->free[b->pool], b->gpus, rounds, 0, 0) == 0;
}

/* Jobs with one key have one rival of this job as their owner: an account, or a user in its own. */
static uint64_t
rival_key(const struct sw_job *other, const struct sw_job *job)
{
	uint64_t key = sw_name_hash(other->account != NULL ? other->account : "");

	if (sw_name_order(other->account, job->account) != 0)
		return key;
	return sw_key_mix(key, sw_name_hash(other->user != NULL ? other->user : ""));
}

/*
 * How many waiting jobs a drain would delay. Where jobs have weights, lighter ones count for less
 * and the owner's own for nothing, or an owner of wide jobs would get no share. Each rival counts
 * for something, however light.
 */
static double
count_others(const struct sw_problem *p, const struct sw_bidder *b)
{
	double weight = sw_job_weight(b->job), others = 0;
	bool accounts = false;
	uint64_t own = rival_key(b->job, b->job);
	struct sw_index rivals = {0};

	for (const struct sw_bidder *o = p->bidder; o < p->bidder + p->count && !accounts; o++)
		accounts = sw_job_weight(o->job) != 1;
	for (const struct sw_bidder *o = p->bidder; o < p->bidder + p->count; o++) {
		uint64_t key = accounts ? rival_key(o->job, b->job) : 0;

		if (o->running || o == b || (accounts && key == own))
			continue;
		others += sw_job_weight(o->job) >= weight ? 1 : sw_job_weight(o->job) / weight;
		if (accounts)
			sw_index_add_key(&rivals, key, rivals.count);
	}
	others = fmax(others, sw_constants.rival * (double)rivals.count);
	sw_index_free(&rivals);
	return others;
}

/* Idle GPUs delay each job that waits by their share of the pool. A guess must wait for that. */
static bool
worth_drain(struct sw_timeline *t, const struct sw_bidder *b)
{
	const struct sw_problem *p = t->p;

	if (!sw_job_guessed(b->job) || b->job->overdue >= 1)
		return true;

	double idle_s = sw_availability_idle(&t->free[b->pool], b->gpus) * p->settings->round_s;
	double gpus = p->cluster->pool[b->pool].up;
	double free_s =
	    sw_constants.free_drain * p->settings->guess_s * fmax(gpus, sw_constants.small_pool);
	double delay_s = (idle_s / p->slices - free_s) / gpus;

	return delay_s <= 0 ||
	    sw_problem_waited_s(b) >= sw_constants.drain_waits * count_others(p, b) * delay_s;
}

/*
 * Whether the job may follow the holder with a booking of its own. With only one, an account of
 * gangs that is owed time would never hold more GPUs than one gang has.
 */
static bool
is_owed(const struct sw_problem *p, const struct sw_bookings *bookings, const struct sw_bidder *b)
{
	double weight = sw_job_weight(b->job);

	return bookings->count > 0 && b->width > 1 &&
	    bookings->gpus + b->gpus <= p->cluster->pool[b->pool].up * p->slices &&
	    weight == sw_job_weight(bookings->holder->job) &&
	    weight > sw_constants.owed * sw_job_weight(p->bidder[p->count - 1].job);
}

/*
 * Notes the runs that the first booking waits for. Only long ones let other jobs pass an overdue
 * holder, or each job that overran its forecast would make room for the next.
 */
static void
note_blockers(const struct sw_problem *p, struct sw_bookings *bookings)
{
	const struct sw_bidder *b = bookings->holder;
	double long_s = sw_constants.long_run * sw_problem_late_s(b, fmax(b->job->overdue, 1));

	bookings->start_s = bookings->expected_s = 0;
	for (const struct sw_bidder *o = p->bidder; o < p->bidder + p->count; o++) {
		if (!o->running || o->job->preemptible || o->pool != b->pool ||
		    sw_booking_rounds(p, o) > bookings->start)
			continue;
		bookings->start_s = fmax(bookings->start_s, sw_problem_span_s(p, o, latest_s(o)));
		if (isnan(o->job->lease->since) || o->job->now - o->job->lease->since >= long_s)
			bookings->expected_s = fmax(bookings->expected_s,
			    sw_problem_span_s(p, o, o->job->forecast.remaining_s));
	}
}

/* The greatest width such that the job must wait for some run that is at least so wide. */
static int
surely_freed(const struct sw_problem *p, const struct sw_bidder *b)
{
	int up = p->cluster->pool[b->pool].up, width = up;
	int *gpus = sw_alloc((size_t)up + 1, sizeof *gpus); /* by the width of their run */

	for (const struct sw_bidder *o = p->bidder; o < p->bidder + p->count; o++)
		if (o->lease_status == SW_PINNED && o->pool == b->pool && o->width <= up)
			gpus[o->width] += o->width;
	for (int wider = gpus[width]; width > 0 && wider <= up - b->width;)
		wider += gpus[--width];
	free(gpus);
	return width;
}

void
sw_booking_make(
    struct sw_timeline *t, struct sw_bookings *bookings, const struct sw_bidder *b, double opening)
{
	const struct sw_problem *p = t->p;
	double rounds = sw_booking_rounds(p, b), barred_s = opening - b->job->now;
	double start =
	    bookings->count < MOST_BOOKINGS ? sw_timeline_nodes_free(t, b, opening) : INFINITY;

	start = fmax(start, fmax(1, ceil(barred_s / p->settings->round_s)));
	if (isinf(start) ||
	    isinf(
		start = sw_availability_start(&t->free[b->pool], b->gpus, rounds, start, INFINITY)))
		return;
	sw_availability_book(&t->free[b->pool], b->gpus, start, start + rounds);
	bookings->gpus += b->gpus;
	t->awaited[b->pool] |= b->overdue && !b->running;
	if (bookings->count++ == 0 || (bookings->in_gap && start < bookings->start)) {
		bookings->holder = b;
		bookings->start = start;
		bookings->in_gap = barred_s > 0;
		/* A gap may be far off, or be lost to the reservations' owners again and again. */
		bookings->pressing = b->job->overdue >= 1 && !bookings->in_gap;
		bookings->freed = bookings->pressing ? surely_freed(p, b) : 0;
		note_blockers(p, bookings);
	}
	if (sw_timeline_minds_nodes(t, b->job)) {
		b->job->plan.booked_round = (int)fmin(start, SW_MAX_INT - 1);
		for (size_t i = 0; i < t->runs && !bookings->keeps_nodes; i++) {
			struct sw_job *job = t->run[i].job;

			if (!sw_job_guessed(job) || !isnan(job->limit_s))
				job->plan.hold_rounds = (int)fmin(t->run[i].end, SW_MAX_INT);
		}
		bookings->keeps_nodes = true;
	}
}

/* The first job that does not fit may book, and any that must stay ahead of a lower class. */
void
sw_booking_ask(struct sw_timeline *t, struct sw_bookings *bookings, const struct sw_bidder *b)
{
	const struct sw_problem *p = t->p;

	if (b->priority_class == p->bidder[p->count - 1].priority_class) {
		bool due = !bookings->asked || is_owed(p, bookings, b);

		bookings->asked = true;
		if (!due || !worth_drain(t, b))
			return;
	}
	sw_booking_make(t, bookings, b, b->job->now);
}
