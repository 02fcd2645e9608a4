#include "place/node_select.h"

#include <math.h>

#include "model/fit.h"

#define ROW_COST 0.25 /* of evicting a job that has no GPUs */

int
sw_seats_order(const struct sw_job *a, const struct sw_job *b)
{
	if (a->priority_class != b->priority_class)
		return a->priority_class < b->priority_class ? 1 : -1;
	return sw_job_rank_order(a, b);
}

bool
sw_seats_open(const struct sw_want *want, int at)
{
	const struct sw_node *node = want->site->cluster->located[at];

	return node->state == SW_UP &&
	    (want->job->gpus > 0 ? node->pool == want->pool : sw_fit_type(want->job, node->type)) &&
	    (want->site->berth[at].reserved == NULL || (want->movable && want->job->gpus > 0));
}

static bool
yields(const struct sw_node_allocation *t, const struct sw_job *job)
{
	return t->movable && sw_seats_order(t->job, job) > 0;
}

/* The smallest job goes first, and of equal ones the least urgent. */
static bool
goes_before(const struct sw_node_allocation *a, const struct sw_node_allocation *b)
{
	return a->job->gpus != b->job->gpus ? a->job->gpus < b->job->gpus
					    : sw_seats_order(a->job, b->job) > 0;
}

/* The tenant to evict after `last`, or NULL: one that has GPUs while GPUs are lacking. */
static const struct sw_node_allocation *
next_victim(const struct sw_want *w, int at, bool needs_gpus, const struct sw_node_allocation *last)
{
	const struct sw_node_allocation *best = NULL;

	for (size_t i = w->site->berth[at].tenant; i != SW_NONE; i = w->site->tenant[i].next) {
		const struct sw_node_allocation *t = &w->site->tenant[i];

		if (t->job != NULL && yields(t, w->job) && needs_gpus == (t->job->gpus > 0) &&
		    (last == NULL || goes_before(last, t)) &&
		    (best == NULL || goes_before(t, best)))
			best = t;
	}
	return best;
}

/* Evicts in thought until the node holds the seat's part, and sets its part and cost. */
static struct sw_job *
clear(const struct sw_want *w, struct sw_seat *seat)
{
	struct sw_resources stock = w->site->berth[seat->at].free;
	const struct sw_node_allocation *last[2] = {NULL, NULL};
	struct sw_job *first = NULL;
	int wanted = seat->part;
	double cost = 0;

	seat->part = sw_shape_part_that_fits(w->job, stock);
	seat->cost = 0;
	while (seat->part < wanted) {
		bool gpus = stock.gpus < wanted;
		const struct sw_node_allocation *t = next_victim(w, seat->at, gpus, last[gpus]);

		if (t == NULL) {
			gpus = !gpus;
			if ((t = next_victim(w, seat->at, gpus, last[gpus])) == NULL)
				break;
		}
		last[gpus] = t;
		first = first != NULL ? first : t->job;
		cost += fmax(t->job->gpus, ROW_COST);
		sw_resources_add(&stock, sw_shape_use(t->job, t->part), 1);
		if (sw_shape_part_that_fits(w->job, stock) > seat->part) {
			seat->part = sw_shape_part_that_fits(w->job, stock);
			seat->cost = cost;
		}
	}
	return first;
}

struct sw_job *
sw_seats_victim(const struct sw_want *want, const struct sw_seat *seat)
{
	struct sw_seat copy = *seat;

	return clear(want, &copy);
}

/* What a node can do for so much of the job. */
static struct sw_seat
offer(const struct sw_want *w, int at, int wanted)
{
	const struct sw_node_usage *berth = &w->site->berth[at];
	struct sw_seat seat = {at, sw_shape_part_that_fits(w->job, berth->free), 0};

	if (w->terms != SW_AS_IS && seat.part < wanted) {
		int most = sw_shape_part_that_fits(
		    w->job, sw_node_resources(w->site->cluster->located[at]));

		seat.part = wanted < most ? wanted : most;
		if (w->terms == SW_EVICTING)
			clear(w, &seat);
		for (size_t i = berth->tenant; w->terms == SW_IN_TIME && i != SW_NONE;
		     i = w->site->tenant[i].next)
			seat.cost +=
			    w->site->tenant[i].job != NULL && !yields(&w->site->tenant[i], w->job);
	}
	seat.part = seat.part < wanted ? seat.part : wanted;
	return seat;
}

static int
by_value(const void *pa, const void *pb)
{
	const struct sw_seat *a = pa, *b = pb;

	if (a->cost * b->part != b->cost * a->part)
		return a->cost * b->part < b->cost * a->part ? -1 : 1;
	return a->part != b->part ? b->part - a->part : a->at - b->at;
}

static void
add(struct sw_seats *seats, struct sw_seat seat)
{
	seats->seat = sw_grow(seats->seat, &seats->room, seats->count + 1, sizeof *seats->seat);
	seats->seat[seats->count++] = seat;
}

/* Lists every offer in the span. Returns their sum, and sets the largest. */
static double
gather(struct sw_seats *seats, const struct sw_want *w, int from, int to, int *largest)
{
	const struct sw_cluster *cluster = w->site->cluster;
	double sum = 0;

	for (int at = from; at < to; at++) {
		const struct sw_node *node = cluster->located[at];

		if (w->terms == SW_AS_IS && w->site->rack_gpus[node->in[SW_BY_RACK]] == 0) {
			at = cluster->level[SW_BY_RACK].first[node->in[SW_BY_RACK] + 1] - 1;
			continue;
		}
		if (node->gpus == 0 || !sw_seats_open(w, at))
			continue;

		struct sw_seat seat = offer(w, at, w->job->gpus);

		seats->spare += w->site->berth[at].free.gpus;
		if (seat.part > 0)
			add(seats, seat);
		sum += seat.part;
		*largest = seat.part > *largest ? seat.part : *largest;
	}
	return sum;
}

/* Puts at `first` the cheapest and then the tightest of the offers that hold all the rest. */
static void
finish_tightly(struct sw_seats *seats, const struct sw_want *w, size_t first, int rest)
{
	const struct sw_node_usage *berth = w->site->berth;
	struct sw_seat best = {-1};

	for (size_t i = first; i < seats->count; i++) {
		if (seats->seat[i].part < rest)
			continue;

		struct sw_seat seat = offer(w, seats->seat[i].at, rest);

		if (best.at == -1 || seat.cost < best.cost ||
		    (seat.cost == best.cost && berth[seat.at].free.gpus < berth[best.at].free.gpus))
			best = seat;
	}
	seats->seat[first] = best;
}

bool
sw_seats_find(struct sw_seats *seats, const struct sw_want *want, int from, int to)
{
	int rest = want->job->gpus, largest = 0;
	size_t used = 0;

	*seats = (struct sw_seats){.seat = seats->seat, .room = seats->room};
	if (rest == 0) {
		/* Nodes with GPUs are the last resort: their CPUs are needed beside the GPUs. */
		int at = sw_site_first(want->site, want->job, false, from, to);

		if (at == -1 && (at = sw_site_first(want->site, want->job, true, from, to)) != -1)
			seats->cost = 1;
		add(seats, (struct sw_seat){at, 1, 0});
		return at != -1;
	}
	if (gather(seats, want, from, to, &largest) < rest)
		return false;
	if (largest < rest || want->terms != SW_AS_IS) {
		sw_sort(seats->seat, seats->count, sizeof *seats->seat, by_value);
		for (; seats->seat[used].part < rest; used++)
			rest -= seats->seat[used].part;
	}
	finish_tightly(seats, want, used, rest);
	seats->count = used + 1;
	for (size_t i = 0; i < seats->count; i++)
		seats->cost += seats->seat[i].cost;
	return true;
}

bool
sw_seats_better(const struct sw_seats *a, const struct sw_seats *b)
{
	if (a->cost != b->cost)
		return a->cost < b->cost;
	return a->count != b->count ? a->count < b->count : a->spare < b->spare;
}
