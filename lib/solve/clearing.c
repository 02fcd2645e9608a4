#include "solve/clearing.h"

#include <math.h>
#include <stdlib.h>

#include "table/writer.h"

void
sw_clearing_prices(const struct sw_problem *p, const struct sw_schedule *s, struct sw_jobs *jobs)
{
	size_t cells = (size_t)p->cluster->pools * p->window;
	double *won = sw_alloc(cells, sizeof *won), *lost = sw_alloc(cells, sizeof *lost);

	for (size_t i = 0; i < cells; i++)
		won[i] = lost[i] = NAN;
	/* The bidders are in rank order, so keep each round's first loser and last winner. */
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];
		const struct sw_offer *own = &b->offer[s->offer[j]];
		const unsigned char *run = &s->run[j * p->window];
		bool for_sale = b->lease_status != SW_PINNED && b->lease_status != SW_DRAINS;

		for (int t = 0, count = 0; for_sale && t < p->window; count += run[t++]) {
			if (run[t] && (t >= b->held || !b->firm))
				won[own->pool * p->window + t] = b->job->plan.bid;
			for (const struct sw_offer *o = b->offer;
			     !run[t] && o < b->offer + b->offers; o++)
				if ((count < own->most || (count == 0 && b->first == p->window)) &&
				    isnan(lost[o->pool * p->window + t]))
					lost[o->pool * p->window + t] = b->job->plan.bid;
		}
	}
	for (size_t i = 0; i < cells; i++)
		won[i] = isnan(lost[i]) ? 0 : isnan(won[i]) ? lost[i] : won[i];
	free(lost);
	free(jobs->price);
	jobs->price = won;
}

int
sw_clearing_write(const struct sw_jobs *jobs, const struct sw_cluster *cluster, const char *path,
    struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);

	sw_writef(&w, "round\ttype\tprice\n");
	for (int t = 0; t < jobs->window; t++)
		for (int pool = 0; pool < cluster->pools; pool++) {
			sw_put_number(&w, t);
			sw_put_text(&w, cluster->pool[pool].type);
			sw_put_number(&w, jobs->price[pool * jobs->window + t]);
			sw_put_end(&w);
		}
	return sw_writer_close(&w, e);
}
