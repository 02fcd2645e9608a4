#include "solve/booking.h"

#include <math.h>

#include "solve/constants.h"
#include "solve/protect.h"

bool
sw_booking_binds(const struct sw_problem *p, const struct sw_bidder *b)
{
	return b->non_preemptible || (b->lease_status == SW_WAITS && sw_protected_rounds(p, b) > 1);
}

/* Whether nothing bounds the job's length: it has neither epochs nor a time limit. */
static bool
only_guessed(const struct sw_job *job)
{
	return isnan(job->limit_s) && sw_job_guessed(job);
}

double
sw_booking_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	const struct sw_job *job = b->job;
	bool bounded =
	    job->remaining_hi_s > job->remaining_s && !(b->undeclared && only_guessed(job));

	return sw_problem_rounds(p, b, bounded ? job->remaining_hi_s : job->remaining_s);
}

double
sw_booking_rounds_to_clear(
    const struct sw_admission *a, const struct sw_bidder *b, const struct sw_pool_state *f)
{
	double rounds = sw_booking_rounds(a->p, b);

	if (!b->non_preemptible && f->reservations > 0 && sw_booking_binds(a->p, b))
		return fmin(rounds, sw_protected_rounds(a->p, b));
	if (f->draining && !f->strict && sw_undeclared_may_pass(b, f->widest))
		return rounds;
	return only_guessed(b->job) && !f->just_started ? fmax(rounds, f->first_start + 1) : rounds;
}

/* Undeclared jobs share one reservation, unless they must be kept ahead of a lower class. */
static bool
may_reserve(struct sw_admission *a, const struct sw_bidder *b)
{
	const struct sw_problem *p = a->p;
	struct sw_pool_state *f = &a->pool[b->pool];

	if (!b->undeclared || b->job->priority_class > p->bidder[p->count - 1].job->priority_class)
		return f->strict = true;
	if (f->draining || f->asked)
		return false;
	f->asked = !b->overdue;
	return f->draining = sw_undeclared_may_reserve(p, &a->waiting, b, &f->line);
}

const char *
sw_booking_reason(const struct sw_admission *a, const struct sw_pool_state *f, const char *cause)
{
	return sw_arena_printf(a->notes, "not yet: %s, and would delay %s, which needs %d GPUs",
	    cause, f->widest->job->name, f->widest->gpus);
}

double
sw_booking_reserve(struct sw_admission *a, const struct sw_bidder *b)
{
	struct sw_pool_state *f = &a->pool[b->pool];
	bool yields = sw_booking_binds(a->p, b) && f->widest != NULL && f->widest->gpus > b->gpus;

	if (yields && b->non_preemptible && f->vacant >= b->gpus) {
		if (f->yield_reason == NULL)
			f->yield_reason = sw_booking_reason(a, f, "it may not be preempted");
		b->job->reason = f->yield_reason;
	}

	bool reserves = may_reserve(a, b);

	a->reservations += reserves;
	if (reserves && f->reservations < sw_constants.reservations) {
		f->last_start = sw_availability_start(
		    &f->line, b->gpus, sw_booking_rounds_to_clear(a, b, f), 1, INFINITY);
		sw_availability_book(
		    &f->line, b->gpus, f->last_start, f->last_start + sw_booking_rounds(a->p, b));
		if (f->reservations++ == 0)
			f->first_start = f->last_start;
		if (f->widest == NULL || b->gpus > f->widest->gpus) {
			f->widest = b;
			f->yield_reason = NULL;
		}
	}
	return yields ? f->last_start : 1;
}

void
sw_booking_add_run(struct sw_admission *a, const struct sw_bidder *b)
{
	struct sw_pool_state *f = &a->pool[b->pool];
	double from = a->kept[b - a->p->bidder], to = sw_booking_rounds(a->p, b);

	if (!b->non_preemptible && f->reservations > 0)
		to = sw_booking_binds(a->p, b) ? sw_booking_rounds_to_clear(a, b, f) : 0;
	if (to > from)
		sw_availability_book(&f->line, b->gpus, from, to);
	f->just_started |= b->non_preemptible && f->reservations == 0;
}
