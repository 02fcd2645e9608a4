#include "solve/offers.h"

#include "model/scaling.h"

struct offer_list {
	struct sw_problem *p;
	size_t count, room;
};

static bool
fits_somewhere(const struct sw_problem *p, const struct sw_job *job, int gpus)
{
	for (int pool = 0; pool < p->cluster->pools; pool++)
		if (sw_fit_width(job, &p->cluster->pool[pool], gpus))
			return true;
	return false;
}

/* A start that cannot be undone outlasts the window, so admission chooses for such a job. */
static bool
market_chooses(const struct sw_problem *p, const struct sw_bidder *b)
{
	return !p->paper && !p->ranked && !b->non_preemptible &&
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
	    fits_somewhere(p, job, width[i + 1].gpus))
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
add_offer(struct offer_list *list, struct sw_bidder *b, int pool, int gpus, double speed)
{
	struct sw_problem *p = list->p;
	struct sw_offer offer = {pool, gpus, b->most, is_present(p, b, pool, gpus), speed};

	if (b->offers > 0 || (b->running && !offer.present)) {
		struct sw_bidder there = *b;

		there.running = offer.present;
		there.speed = sw_fit_speed(b->job, speed);
		offer.most = sw_problem_most(p, &there);
	}
	p->offers = sw_grow(p->offers, &list->room, list->count + 1, sizeof *p->offers);
	p->offers[list->count++] = offer;
	b->offers++;
}

/* A width that is no faster than a narrower one is left out, unless the job has it now. */
static void
add_other_offers(struct offer_list *list, struct sw_bidder *b)
{
	const struct sw_cluster *cluster = list->p->cluster;
	struct sw_width width[SW_MAX_WIDTHS];
	int widths = sw_scaling_widths(b->job, width);

	for (int pool = 0; pool < cluster->pools; pool++) {
		double type_speed = sw_fit_work_speed(b->job, &cluster->pool[pool], b->job->gpus);
		double fastest = 0;

		for (const struct sw_width *w = width; w < width + widths; w++) {
			if ((w->speed <= fastest && !is_present(list->p, b, pool, w->gpus)) ||
			    !sw_fit_width(b->job, &cluster->pool[pool], w->gpus))
				continue;
			fastest = w->speed > fastest ? w->speed : fastest;
			if (pool != b->pool || w->gpus != b->gpus)
				add_offer(list, b, pool, w->gpus, type_speed * w->speed);
		}
	}
}

void
sw_offers_list(struct sw_problem *p)
{
	struct offer_list list = {p};

	p->offers = sw_grow(NULL, &list.room, p->count, sizeof *p->offers);
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		add_offer(&list, b, b->pool, b->gpus,
		    sw_fit_work_speed(b->job, &p->cluster->pool[b->pool], b->gpus));
		if ((p->cluster->pools > 1 || b->job->scaling.count > 0) && market_chooses(p, b) &&
		    b->held == 0 && b->most > 0 && !b->backfills)
			add_other_offers(&list, b);
		p->choice |= b->offers > 1;
	}
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count;
	     p->all_offers += b++->offers)
		b->offer = &p->offers[p->all_offers];
}
