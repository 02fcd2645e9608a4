#include "solve/pools.h"

#include <stdlib.h>

#include "model/constants.h"
#include "solve/objective.h"

enum { MOST_FULL = 32 }; /* pools that a job considers waiting for, which bounds the work */

void
sw_pools_assign(const struct sw_problem *p, struct sw_bidder *b, int pool)
{
	b->running &= pool == b->pool;
	b->pool = pool;
	b->speed =
	    sw_fit_speed(b->job, sw_fit_work_speed(b->job, &p->cluster->pool[pool], b->width));
}

void
sw_pools_count(struct sw_admission *a, const struct sw_bidder *b, int sign)
{
	int only = a->only_pool == NULL ? -1 : a->only_pool[b - a->p->bidder];

	if (only != -1)
		a->pool[only].tied += sign * b->job->gpus * a->p->slices * sw_job_share(b->job);
	if (b->running)
		a->pool[b->pool].incumbent +=
		    sign * (int)(b->job->lease->place.count * a->p->slices * sw_job_share(b->job));
}

void
sw_pools_count_all(struct sw_admission *a)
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
		if (sw_pools_competes(&a->p->bidder[j]))
			sw_pools_count(a, &a->p->bidder[j], 1);
	}
}

enum sw_room
sw_pools_try(struct sw_admission *a, struct sw_bidder *b, int pool)
{
	sw_pools_assign(a->p, b, pool);

	int need = sw_timeline_need(&a->timeline, b->job, pool, b->width);
	int own = sw_timeline_own(&a->timeline, b, false);

	b->gpus = own != SW_ALL_OWN ? abs(need) - own : need > 0 ? 0 : -need;
	if (need < 0)
		return SW_NO_NODES;
	if (b->gpus > sw_pools_vacant(a, pool))
		return SW_NO_GPUS;
	return sw_booking_allows(&a->timeline, &a->pool[pool].bookings, b, sw_pools_vacant(a, pool))
	    ? SW_ROOM
	    : SW_BOOKED;
}

/*
 * The rounds until the job would end in its pool. A start that cannot be undone goes by the
 * pessimistic time. Its run counts twice where it would crowd out jobs that fit no other pool, and
 * a restart is added where it would displace a running job. A guess is too rough to leave GPUs idle
 * for a small gain, so it waits only by a margin. The wait so far counts too, or a job that is
 * overtaken again and again would wait for longer than it could gain.
 */
static double
rounds_to_end(struct sw_admission *a, const struct sw_bidder *b, enum sw_room room)
{
	const struct sw_pool_state *f = &a->pool[b->pool];
	double round_s = a->p->settings->round_s, restart_s = sw_problem_restart_s(a->p, b);
	int left = sw_pools_vacant(a, b->pool) - b->gpus;
	double work_s =
	    b->non_preemptible ? sw_job_pessimistic_s(b->job) : b->job->forecast.remaining_s;
	double run =
	    work_s / sw_fit_work_speed(b->job, &a->p->cluster->pool[b->pool], b->width) / round_s;

	run *= f->tied > 0 && left < f->tied ? 2 : 1;
	if (room == SW_ROOM)
		return run +
		    (!b->running + (!b->running && left < f->incumbent)) * restart_s / round_s;

	double wait = f->queued / a->p->cluster->pool[b->pool].up / a->p->slices +
	    sw_availability_start(&a->timeline.free[b->pool], b->gpus, 1, 1, INFINITY);

	return (wait + restart_s / round_s + run) *
	    (sw_job_guessed(b->job) ? sw_constants.type_margin : 1) +
	    sw_problem_waited_s(b) / round_s;
}

bool
sw_pools_choose(struct sw_admission *a, struct sw_bidder *b, enum sw_room *room)
{
	const struct sw_cluster *cluster = a->p->cluster;
	struct sw_bidder best = {0};
	double best_rounds = 0;
	int best_spare = 0;
	bool any_room = false;

	if (cluster->pools == 1) {
		bool fits = b->running || sw_fit_width(b->job, cluster->pool, b->width);

		*room = fits ? sw_pools_try(a, b, 0) : SW_NO_NODES;
		return fits;
	}
	/* Of very many pools, each job begins at another. */
	int pool = cluster->pools > MOST_FULL ? b->job->plan.rank % cluster->pools : 0;

	for (int i = 0, full = 0; i < cluster->pools;
	     i++, pool = pool + 1 < cluster->pools ? pool + 1 : 0) {
		if (full >= MOST_FULL && pool != b->pool && sw_pools_vacant(a, pool) <= 0 &&
		    a->timeline.owns == 0)
			continue;

		struct sw_bidder there = *b;

		if (b->running && (!a->p->objective->chooses || a->timeline.awaited[pool])
			? pool != b->pool
			: !sw_fit_width(b->job, &cluster->pool[pool], b->width))
			continue;

		enum sw_room found = sw_pools_try(a, &there, pool);
		double rounds = rounds_to_end(a, &there, found);
		int spare = sw_pools_vacant(a, pool) - a->pool[pool].incumbent;
		bool better = rounds != best_rounds ? rounds < best_rounds : spare < best_spare;

		any_room |= found == SW_ROOM;
		full += found != SW_ROOM;
		if (best.job != NULL && !b->non_preemptible &&
		    (found == SW_ROOM) != (*room == SW_ROOM))
			better = found == SW_ROOM;
		else if (best.job != NULL && found != SW_ROOM && best.running != there.running)
			better = there.running && *room != SW_ROOM;
		if (best.job == NULL || better) {
			best = there;
			best_rounds = rounds;
			best_spare = spare;
			*room = found;
		}
	}
	if (best.job != NULL)
		*b = best;
	if (any_room && *room != SW_ROOM)
		b->job->reason = sw_arena_printf(a->notes,
		    "not yet: it ends sooner if it waits for GPUs of type %s",
		    sw_cluster_pool_name(cluster, b->pool));
	return best.job != NULL;
}
