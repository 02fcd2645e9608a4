#include "place/node_select.h"

#include "model/leases.h"

#define ROW_GPUS 0.25 /* what a job without GPUs counts as */

/* Under SW_EVENTUALLY a job in the way costs this, or 1 if it is sure to make way. */
#define LASTING_COST 1e6

/* The search for nodes to clear ends when it has so many more than the job needs. */
enum { SPARE_OFFERS = 64 };

int
sw_select_order(const struct sw_job *a, const struct sw_job *b)
{
	if (a->priority_class != b->priority_class)
		return a->priority_class < b->priority_class ? 1 : -1;
	return sw_job_rank_order(a, b);
}

/* A second is added, so that of moves that cost nothing the smallest is chosen. */
double
sw_select_cost(const struct sw_occupant *occupant, const struct sw_settings *settings)
{
	const struct sw_job *job = occupant->job;
	double lost_s =
	    occupant->tenure == SW_STARTING ? 0 : sw_job_restart_s(job, settings->restart_s);

	return (job->place.count > 0 ? job->place.count : ROW_GPUS) * (lost_s + 1);
}

static int
barred_gpus(const struct sw_node_request *w, int at, bool all)
{
	const struct sw_node *node = w->occupancy->vacancy.cluster->located[at];

	return w->run.job == NULL ? 0 : sw_occupancy_barred(w->occupancy, &w->run, node, all);
}

/* Takes the GPUs that are kept for a waiting job. Returns whether this one would not delay it. */
static bool
leave_kept(const struct sw_node_request *w, const struct sw_kept *kept, int *gpus)
{
	if (kept->round == 0 || w->hold_rounds <= kept->round)
		return true;
	*gpus -= kept->use.gpus;
	return *gpus >= 0 && !w->job->shape.exclusive &&
	    !(w->job->shape.cpus > 0 && kept->use.cpus > 0) &&
	    !(w->job->shape.mem_gib > 0 && kept->use.mem_gib > 0);
}

static bool
allows(const void *context, int at, int *gpus)
{
	const struct sw_node_request *w = context;

	*gpus -= barred_gpus(w, at, false);
	return leave_kept(w, &w->occupancy->kept[at], gpus) &&
	    (w->run.job == NULL ||
		!sw_reserved_bars(&w->run, w->occupancy->vacancy.cluster->located[at], -1));
}

static struct sw_vacancy_request
in_span(const struct sw_node_request *w, int from, int to)
{
	return (struct sw_vacancy_request){w->job, w->pool, from, to, w->max_nodes, allows, w,
	    w->run.job != NULL ? &w->run : NULL};
}

bool
sw_select_room(const struct sw_node_request *request, int at, struct sw_node_vacancy *room)
{
	struct sw_vacancy_request one = in_span(request, at, at + 1);

	return sw_vacancy_room(&request->occupancy->vacancy, &one, at, room);
}

static bool
yields(const struct sw_occupant *t, const struct sw_node_request *w)
{
	if (t->tenure > SW_MOVABLE)
		return false;
	if (w->mode != SW_MOVING)
		return sw_lease_live(t->job->lease) && t->job->preemptible &&
		    sw_select_order(t->job, w->job) > 0 &&
		    (t->job->priority_class < w->job->priority_class ||
			!(t->job->plan.keep_bid > w->job->plan.bid));
	return t->job->place.count < sw_job_width(w->job) &&
	    (t->tenure == SW_STARTING ||
		(w->settings->repack && t->job->priority_class <= w->job->priority_class));
}

/* The cheapest job goes first, and of equal ones the least urgent. */
static bool
goes_before(
    const struct sw_node_request *w, const struct sw_occupant *a, const struct sw_occupant *b)
{
	double a_cost = sw_select_cost(a, w->settings), b_cost = sw_select_cost(b, w->settings);

	return a_cost != b_cost ? a_cost < b_cost : sw_select_order(a->job, b->job) > 0;
}

/* What an occupant would free for the job. */
static struct sw_resources
freed_by(const struct sw_node_request *w, int at, const struct sw_occupant *t)
{
	const struct sw_cluster *cluster = w->occupancy->vacancy.cluster;
	const struct sw_gpus *place = &t->job->place;
	struct sw_resources freed = sw_shape_use(t->job, t->part);

	for (int i = 0; w->run.job != NULL && i < place->count; i++)
		freed.gpus -=
		    &cluster->node[cluster->node_of[place->gpu[i]]] == cluster->located[at] &&
		    sw_reserved_bars(&w->run, cluster->located[at], place->gpu[i]);
	return freed;
}

/* Frees in *room what an occupant has. The last part to go frees its GPU. */
static void
vacate(const struct sw_node_request *w, int at, const struct sw_occupant *t,
    struct sw_node_vacancy *room)
{
	const struct sw_occupancy *o = w->occupancy;
	struct sw_resources freed = freed_by(w, at, t);

	freed.shared_gib = room->free.shared_gib;
	if (t->shares != -1 && freed.gpus > 0) {
		double free_gib = sw_occupancy_shared_room(o, t->shares);

		for (size_t i = o->first[at]; i != SW_NONE; i = o->occupant[i].next) {
			const struct sw_occupant *other = &o->occupant[i];

			if (other->shares != t->shares)
				continue;
			if (other == t || (yields(other, w) && goes_before(w, other, t)))
				free_gib += other->job->shape.gpu_mem_gib;
			else
				freed.gpus = 0;
		}
		freed.shared_gib = fmax(freed.shared_gib, free_gib);
	}
	sw_node_vacancy_use(room, freed, t->job->shape.exclusive, -1);
}

/* The occupant to go after `last`, or NULL: of those that would free GPUs, or of the others. */
static const struct sw_occupant *
next_victim(const struct sw_node_request *w, int at, bool gpus, const struct sw_occupant *last)
{
	const struct sw_occupancy *o = w->occupancy;
	const struct sw_occupant *best = NULL;

	for (size_t i = o->first[at]; i != SW_NONE; i = o->occupant[i].next) {
		const struct sw_occupant *t = &o->occupant[i];

		if (yields(t, w) && gpus == (freed_by(w, at, t).gpus > 0) &&
		    (last == NULL || goes_before(w, last, t)) &&
		    (best == NULL || goes_before(w, t, best)))
			best = t;
	}
	return best;
}

/*
 * Works out who would have to leave for the wanted part, and returns the first of them. Sets the
 * part that can be had so, and its cost.
 */
static const struct sw_occupant *
plan_clearing(const struct sw_node_request *w, struct sw_node_part *chosen)
{
	const struct sw_occupant *last[2] = {NULL, NULL}, *first = NULL, *t;
	struct sw_node_vacancy room;
	int wanted = chosen->part;
	double cost = 0;

	sw_select_room(w, chosen->at, &room);
	*chosen = (struct sw_node_part){chosen->at, sw_node_vacancy_offer(&room, w->job), 0};
	while (chosen->part < wanted) {
		bool gpus = room.free.gpus < wanted;

		if ((t = next_victim(w, chosen->at, gpus, last[gpus])) == NULL) {
			gpus = !gpus;
			if ((t = next_victim(w, chosen->at, gpus, last[gpus])) == NULL)
				break;
		}
		last[gpus] = t;
		first = first != NULL ? first : t;
		cost += sw_select_cost(t, w->settings);
		vacate(w, chosen->at, t, &room);

		int part = sw_node_vacancy_offer(&room, w->job);

		if (part > chosen->part)
			*chosen = (struct sw_node_part){chosen->at, part, cost};
	}
	chosen->part = chosen->part < wanted ? chosen->part : wanted;
	return first;
}

const struct sw_occupant *
sw_select_victim(const struct sw_node_request *request, struct sw_node_part chosen)
{
	return plan_clearing(request, &chosen);
}

/* Backfill counts for little, or it would make another node the one to keep, again and again. */
static bool
makes_way(const struct sw_occupant *t, const struct sw_job *job)
{
	int rounds = t->job->plan.hold_rounds;

	return (rounds > 0 && rounds <= job->plan.booked_round) ||
	    (t->tenure == SW_FIRM && sw_select_order(t->job, job) > 0);
}

/* What a node that the job may use can do for so much of it. */
static struct sw_node_part
offer(const struct sw_node_request *w, int at, int wanted)
{
	const struct sw_occupancy *o = w->occupancy;
	struct sw_resources idle = sw_node_resources(o->vacancy.cluster->located[at]);

	idle.gpus -= barred_gpus(w, at, true);

	int most = sw_shape_part_that_fits(w->job, idle), part = wanted < most ? wanted : most;
	struct sw_node_part cleared = {at, part, 0}, awaited = cleared;

	plan_clearing(w, &cleared);
	if (w->mode != SW_EVENTUALLY)
		return cleared;
	for (size_t i = o->first[at]; cleared.part < part && i != SW_NONE;
	     i = o->occupant[i].next) {
		const struct sw_occupant *t = &o->occupant[i];

		if (!yields(t, w))
			awaited.cost += makes_way(t, w->job) ? 1 : LASTING_COST;
	}
	return awaited;
}

/* Lists the offers of the span, beginning with the nodes that have the most free GPUs. */
static void
gather(struct sw_node_parts *offers, const struct sw_node_request *w, int from, int to)
{
	struct sw_vacancy_request span = in_span(w, from, to);
	struct sw_vacancy *v = &w->occupancy->vacancy;
	struct sw_node_vacancy room;
	int size = sw_shape_size(w->job), spare = -sw_shape_min_nodes(w->job);
	double sure = 0; /* the sum of the offers that are large enough in any combination */

	offers->count = 0;
	for (int at = -1; (spare < SPARE_OFFERS || w->mode == SW_EVENTUALLY) &&
	     (at = sw_vacancy_next(v, &span, at)) != -1;) {
		--*w->effort;
		if (!sw_vacancy_room(v, &span, at, &room))
			continue;

		struct sw_node_part chosen = offer(w, at, sw_shape_next_part(w->job, size, 0));

		if (chosen.part > 0)
			sw_node_parts_add(offers, chosen);
		if ((double)chosen.part * w->max_nodes >= size && (sure += chosen.part) >= size)
			spare++;
	}
}

static int
by_size(const void *pa, const void *pb)
{
	const struct sw_node_part *a = pa, *b = pb;

	if (a->part != b->part)
		return b->part - a->part;
	return a->cost != b->cost ? SW_ORDER(a->cost, b->cost) : a->at - b->at;
}

static int
by_price(const void *pa, const void *pb)
{
	const struct sw_node_part *a = pa, *b = pb;

	if (a->cost * b->part != b->cost * a->part)
		return a->cost * b->part < b->cost * a->part ? -1 : 1;
	return by_size(a, b);
}

/* Sorts the offers, and says whether the first of them hold the job on few enough nodes. */
static bool
suffice(struct sw_node_parts *offers, const struct sw_node_request *w,
    int (*order)(const void *, const void *))
{
	int rest = sw_shape_size(w->job);

	sw_sort(offers->chosen, offers->count, sizeof *offers->chosen, order);
	for (size_t i = 0; i < offers->count && i < (size_t)w->max_nodes && rest > 0; i++)
		rest -= offers->chosen[i].part;
	return rest <= 0 && offers->count >= (size_t)sw_shape_min_nodes(w->job);
}

/* Puts at `first` the cheapest and then the tightest of the later offers that hold this part. */
static void
choose_for_part(
    struct sw_node_parts *offers, const struct sw_node_request *w, size_t first, int part)
{
	const struct sw_node_vacancy *node = w->occupancy->vacancy.node;
	struct sw_node_part best = offer(w, offers->chosen[first].at, part);
	size_t from = first;

	for (size_t i = first + 1; i < offers->count; i++) {
		if (offers->chosen[i].part < part)
			continue;

		struct sw_node_part other = offers->chosen[i].part == part
		    ? offers->chosen[i]
		    : offer(w, offers->chosen[i].at, part);

		if (other.cost < best.cost ||
		    (other.cost == best.cost &&
			node[other.at].free.gpus < node[best.at].free.gpus)) {
			best = other;
			from = i;
		}
	}
	offers->chosen[from] = offers->chosen[first];
	offers->chosen[first] = best;
}

static bool
select_to_clear(struct sw_node_parts *offers, const struct sw_node_request *w, int from, int to)
{
	size_t used = 0;

	gather(offers, w, from, to);
	if (!suffice(offers, w, by_price) && !suffice(offers, w, by_size))
		return false;
	for (int rest = sw_shape_size(w->job); rest > 0; rest -= offers->chosen[used++].part) {
		int part = sw_shape_next_part(w->job, rest, (int)used);

		if (offers->chosen[used].part >= part)
			choose_for_part(offers, w, used, part);
	}
	offers->count = used;
	return true;
}

bool
sw_select_nodes(
    struct sw_node_choice *choice, const struct sw_node_request *request, int from, int to)
{
	struct sw_vacancy_request span = in_span(request, from, to);
	struct sw_vacancy *v = &request->occupancy->vacancy;
	struct sw_node_parts *nodes = &choice->nodes;

	if (!(request->mode == SW_FREE_NOW ? sw_vacancy_select(v, &span, nodes)
					   : select_to_clear(nodes, request, from, to)))
		return false;
	choice->spare = v->rack_gpus[v->cluster->located[nodes->chosen[0].at]->in[SW_BY_RACK]];
	choice->cost = 0;
	for (size_t i = 0; i < nodes->count; i++)
		choice->cost += nodes->chosen[i].cost;
	return true;
}

bool
sw_select_better(const struct sw_node_choice *a, const struct sw_node_choice *b)
{
	if (a->cost != b->cost)
		return a->cost < b->cost;
	if (a->nodes.count != b->nodes.count)
		return a->nodes.count < b->nodes.count;
	return a->spare < b->spare;
}
