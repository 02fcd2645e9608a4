/* The reservations of waiting jobs, and which starts would delay them. */
#ifndef SW_SOLVE_BOOKING_H
#define SW_SOLVE_BOOKING_H

#include "solve/admission.h"

/* Whether a start of this waiting job could not be undone in the next round. */
bool sw_booking_binds(const struct sw_problem *p, const struct sw_bidder *b);

/* Reservations go by the pessimistic time, which for an undeclared job must be its time limit. */
double sw_booking_rounds(const struct sw_problem *p, const struct sw_bidder *b);

/*
 * Normally a job without a time limit may not backfill. Allow it if another job started this round,
 * because the reserved gang must wait for that one anyway. A short guess is good enough
 * against a reservation that itself rests on guesses.
 */
double sw_booking_rounds_to_clear(
    const struct sw_admission *a, const struct sw_bidder *b, const struct sw_pool_state *f);

const char *sw_booking_reason(
    const struct sw_admission *a, const struct sw_pool_state *f, const char *cause);

/* Books the job's turn, and returns the round before which it would delay a wider one. */
double sw_booking_reserve(struct sw_admission *a, const struct sw_bidder *b);

/*
 * Books the rounds in which no later job can have this one's GPUs. A job that can be preempted
 * gives way to the reservations made before its turn, as soon as it is no longer protected.
 */
void sw_booking_add_run(struct sw_admission *a, const struct sw_bidder *b);

#endif
