#include "solve/offers.h"

#include "model/scaling.h"
#include "solve/objective.h"

enum { MOST_POOLS = 8 }; /* among which one job chooses, which bounds the work */

struct offer_list {
	struct sw_problem *p;
	struct sw_timeline *timeline;
	size_t count, room;
};

/* Whether it takes the next width. It awaits a reservation's end no longer than the time saved. */
static bool
takes_wider(const struct sw_problem *p, const struct sw_bidder *b, const struct sw_width *width)
{
	const struct sw_job *job = b->job;
	int gpus = width[1].gpus;
	double saved_s = job->forecast.remaining_s * (1 / width[0].speed - 1 / width[1].speed);
	double latest = job->status == SW_UNFIT
	    ? INFINITY
	    : job->now + saved_s / b->speed - sw_problem_waited_s(b);

	for (int pool = 0; pool < p->cluster->pools; pool++)
		if (sw_fit_width(job, &p->cluster->pool[pool], gpus) &&
		    !isinf(sw_occupancy_opening(p->cluster,
			sw_reserved_run(p->cluster, job, pool, p->settings), pool, gpus, latest)))
			return true;
	return false;
}

/* A start that cannot be undone outlasts the window, so admission chooses for such a job. */
static bool
market_chooses(const struct sw_problem *p, const struct sw_bidder *b)
{
	return p->objective->chooses && !b->non_preemptible &&
	    (b->lease_status == SW_WAITS || b->lease_status == SW_STAYS);
}

int
sw_offers_trial_width(const struct sw_problem *p, const struct sw_bidder *b)
{
	struct sw_width width[SW_MAX_WIDTHS];
	const struct sw_job *job = b->job;

	if (job->scaling.count == 0)
		return job->gpus;
	if (b->running && !market_chooses(p, b))
		return job->lease->place.count;

	int count = sw_scaling_widths(job, width), i = 0;

	while (!market_chooses(p, b) && i + 1 < count && width[i + 1].gpus <= job->gpus &&
	    takes_wider(p, b, &width[i]))
		i++;
	return width[i].gpus;
}

static bool
is_present(const struct sw_problem *p, const struct sw_bidder *b, int pool, int gpus)
{
	const struct sw_gpus *place = &b->job->lease->place;

	return b->lease_status != SW_WAITS && b->lease_status != SW_LEAVING &&
	    place->count == gpus && sw_fit_node(p->cluster, place, 0)->pool == pool;
}

static void
add_offer(struct offer_list *list, struct sw_bidder *b, struct sw_offer offer)
{
	struct sw_problem *p = list->p;

	offer.most = b->most;
	offer.present = is_present(p, b, offer.pool, offer.width);
	if (b->held == 0 && (b->offers > 0 || (b->running && !offer.present))) {
		struct sw_bidder there = *b;

		there.running = offer.present;
		there.speed = sw_fit_speed(b->job, offer.speed);
		offer.most = sw_problem_most(p, &there);
	}
	*SW_PUSH(p->offers, list->count, list->room) = offer;
	b->offers++;
}

/*
 * Unless the job has it now, a width is left out if it is no faster than a narrower one, or if an
 * overdue job waits for the pool: the new run would be protected.
 */
static void
add_widths(struct offer_list *list, struct sw_bidder *b, int pool, const struct sw_width *width,
    int widths)
{
	const struct sw_pool *gpus = &list->p->cluster->pool[pool];
	double type_speed = sw_fit_work_speed(b->job, gpus, b->job->gpus), fastest = 0;

	for (const struct sw_width *w = width; w < width + widths; w++) {
		if (((w->speed <= fastest || list->timeline->awaited[pool]) &&
			!is_present(list->p, b, pool, w->gpus)) ||
		    !sw_fit_width(b->job, gpus, w->gpus))
			continue;
		fastest = w->speed > fastest ? w->speed : fastest;
		if (pool == b->pool && w->gpus == b->width)
			continue;

		int need = sw_timeline_need(list->timeline, b->job, pool, w->gpus);

		if (need > 0)
			add_offer(list, b,
			    (struct sw_offer){pool, w->gpus, need, .speed = type_speed * w->speed});
	}
}

/* Of very many pools, a job gets its present one and those that follow its first offer's. */
static void
add_other_offers(struct offer_list *list, struct sw_bidder *b)
{
	const struct sw_cluster *cluster = list->p->cluster;
	struct sw_width width[SW_MAX_WIDTHS];
	int widths = sw_scaling_widths(b->job, width), taken = 0;
	int present =
	    b->lease_status == SW_STAYS ? sw_fit_node(cluster, &b->job->lease->place, 0)->pool : -1;

	for (int i = 0; i < cluster->pools; i++) {
		int pool = cluster->pools > MOST_POOLS ? (b->pool + i) % cluster->pools : i,
		    before = b->offers;

		if (taken < MOST_POOLS || pool == present)
			add_widths(list, b, pool, width, widths);
		taken += b->offers > before;
	}
}

void
sw_offers_list(struct sw_timeline *t)
{
	struct sw_problem *p = t->p;
	struct offer_list list = {p, t};

	p->offers = sw_grow(NULL, &list.room, p->count, sizeof *p->offers);
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		add_offer(&list, b,
		    (struct sw_offer){b->pool, b->width, b->gpus,
			.speed = sw_fit_work_speed(b->job, &p->cluster->pool[b->pool], b->width)});
		if ((p->cluster->pools > 1 || b->job->scaling.count > 0) && market_chooses(p, b) &&
		    b->held == 0 && b->most > 0 && !b->confined)
			add_other_offers(&list, b);
		p->choice |= b->offers > 1;
	}
	for (size_t j = 0, first = 0; j < p->count; first += p->bidder[j++].offers)
		p->bidder[j].offer = &p->offers[first];
}
