#include "place/node_select.h"

#include <math.h>

#include "model/fit.h"

#define ROW_COST 0.25 /* of evicting a job that has no GPUs */

int
sw_select_order(const struct sw_job *a, const struct sw_job *b)
{
	if (a->priority_class != b->priority_class)
		return a->priority_class < b->priority_class ? 1 : -1;
	return sw_job_rank_order(a, b);
}

bool
sw_select_node_usable(const struct sw_node_request *request, int at)
{
	const struct sw_node *node = request->state->cluster->located[at];

	return node->state == SW_UP &&
	    (request->job->gpus > 0 ? node->pool == request->pool
				    : sw_fit_type(request->job, node->type)) &&
	    (request->state->usage[at].reserved == NULL ||
		(request->movable && request->job->gpus > 0));
}

static bool
yields(const struct sw_node_allocation *t, const struct sw_job *job)
{
	return t->movable && sw_select_order(t->job, job) > 0;
}

/* The smallest job goes first, and of equal ones the least urgent. */
static bool
goes_before(const struct sw_node_allocation *a, const struct sw_node_allocation *b)
{
	return a->job->gpus != b->job->gpus ? a->job->gpus < b->job->gpus
					    : sw_select_order(a->job, b->job) > 0;
}

/* The allocation to evict after `last`, or NULL: one that has GPUs while GPUs are lacking. */
static const struct sw_node_allocation *
next_victim(
    const struct sw_node_request *w, int at, bool needs_gpus, const struct sw_node_allocation *last)
{
	const struct sw_node_allocation *best = NULL;

	for (size_t i = w->state->usage[at].allocation; i != SW_NONE;
	     i = w->state->allocation[i].next) {
		const struct sw_node_allocation *t = &w->state->allocation[i];

		if (t->job != NULL && yields(t, w->job) && needs_gpus == (t->job->gpus > 0) &&
		    (last == NULL || goes_before(last, t)) &&
		    (best == NULL || goes_before(t, best)))
			best = t;
	}
	return best;
}

/* Works out which evictions free the wanted part, and sets its part and cost. Evicts nobody. */
static struct sw_job *
plan_evictions(const struct sw_node_request *w, struct sw_node_part *chosen)
{
	struct sw_resources resources = w->state->usage[chosen->at].free;
	const struct sw_node_allocation *last[2] = {NULL, NULL};
	struct sw_job *first = NULL;
	int wanted = chosen->part;
	double cost = 0;

	chosen->part = sw_shape_part_that_fits(w->job, resources);
	chosen->cost = 0;
	while (chosen->part < wanted) {
		bool gpus = resources.gpus < wanted;
		const struct sw_node_allocation *t = next_victim(w, chosen->at, gpus, last[gpus]);

		if (t == NULL) {
			gpus = !gpus;
			if ((t = next_victim(w, chosen->at, gpus, last[gpus])) == NULL)
				break;
		}
		last[gpus] = t;
		first = first != NULL ? first : t->job;
		cost += fmax(t->job->gpus, ROW_COST);
		sw_resources_add(&resources, sw_shape_use(t->job, t->part), 1);
		if (sw_shape_part_that_fits(w->job, resources) > chosen->part) {
			chosen->part = sw_shape_part_that_fits(w->job, resources);
			chosen->cost = cost;
		}
	}
	return first;
}

struct sw_job *
sw_select_victim(const struct sw_node_request *request, const struct sw_node_part *chosen)
{
	struct sw_node_part copy = *chosen;

	return plan_evictions(request, &copy);
}

/* What a node can do for so much of the job. */
static struct sw_node_part
offer(const struct sw_node_request *w, int at, int wanted)
{
	const struct sw_node_usage *usage = &w->state->usage[at];
	struct sw_node_part chosen = {at, sw_shape_part_that_fits(w->job, usage->free), 0};

	if (w->mode != SW_FREE_NOW && chosen.part < wanted) {
		int most = sw_shape_part_that_fits(
		    w->job, sw_node_resources(w->state->cluster->located[at]));

		chosen.part = wanted < most ? wanted : most;
		if (w->mode == SW_EVICTING)
			plan_evictions(w, &chosen);
		for (size_t i = usage->allocation; w->mode == SW_EVENTUALLY && i != SW_NONE;
		     i = w->state->allocation[i].next)
			chosen.cost += w->state->allocation[i].job != NULL &&
			    !yields(&w->state->allocation[i], w->job);
	}
	chosen.part = chosen.part < wanted ? chosen.part : wanted;
	return chosen;
}

static int
by_value(const void *pa, const void *pb)
{
	const struct sw_node_part *a = pa, *b = pb;

	if (a->cost * b->part != b->cost * a->part)
		return a->cost * b->part < b->cost * a->part ? -1 : 1;
	return a->part != b->part ? b->part - a->part : a->at - b->at;
}

static void
add(struct sw_selection *selection, struct sw_node_part chosen)
{
	selection->chosen = sw_grow(
	    selection->chosen, &selection->room, selection->count + 1, sizeof *selection->chosen);
	selection->chosen[selection->count++] = chosen;
}

/* Lists every offer in the span. Returns their sum, and sets the largest. */
static double
gather(
    struct sw_selection *selection, const struct sw_node_request *w, int from, int to, int *largest)
{
	const struct sw_cluster *cluster = w->state->cluster;
	double sum = 0;

	for (int at = from; at < to; at++) {
		const struct sw_node *node = cluster->located[at];

		if (w->mode == SW_FREE_NOW && w->state->rack_gpus[node->in[SW_BY_RACK]] == 0) {
			at = cluster->level[SW_BY_RACK].first[node->in[SW_BY_RACK] + 1] - 1;
			continue;
		}
		if (node->gpus == 0 || !sw_select_node_usable(w, at))
			continue;

		struct sw_node_part chosen = offer(w, at, w->job->gpus);

		selection->spare += w->state->usage[at].free.gpus;
		if (chosen.part > 0)
			add(selection, chosen);
		sum += chosen.part;
		*largest = chosen.part > *largest ? chosen.part : *largest;
	}
	return sum;
}

/* Puts at `first` the cheapest and then the tightest of the offers that hold all the rest. */
static void
finish_tightly(
    struct sw_selection *selection, const struct sw_node_request *w, size_t first, int rest)
{
	const struct sw_node_usage *usage = w->state->usage;
	struct sw_node_part best = {-1};

	for (size_t i = first; i < selection->count; i++) {
		if (selection->chosen[i].part < rest)
			continue;

		struct sw_node_part chosen = offer(w, selection->chosen[i].at, rest);

		if (best.at == -1 || chosen.cost < best.cost ||
		    (chosen.cost == best.cost &&
			usage[chosen.at].free.gpus < usage[best.at].free.gpus))
			best = chosen;
	}
	selection->chosen[first] = best;
}

bool
sw_select_nodes(
    struct sw_selection *selection, const struct sw_node_request *request, int from, int to)
{
	int rest = request->job->gpus, largest = 0;
	size_t used = 0;

	*selection = (struct sw_selection){.chosen = selection->chosen, .room = selection->room};
	if (rest == 0) {
		/* Nodes with GPUs are the last resort: their CPUs are needed beside the GPUs. */
		int at = sw_node_state_first_fit(request->state, request->job, false, from, to);

		if (at == -1 &&
		    (at = sw_node_state_first_fit(request->state, request->job, true, from, to)) !=
			-1)
			selection->cost = 1;
		add(selection, (struct sw_node_part){at, 1, 0});
		return at != -1;
	}
	if (gather(selection, request, from, to, &largest) < rest)
		return false;
	if (largest < rest || request->mode != SW_FREE_NOW) {
		sw_sort(selection->chosen, selection->count, sizeof *selection->chosen, by_value);
		for (; selection->chosen[used].part < rest; used++)
			rest -= selection->chosen[used].part;
	}
	finish_tightly(selection, request, used, rest);
	selection->count = used + 1;
	for (size_t i = 0; i < selection->count; i++)
		selection->cost += selection->chosen[i].cost;
	return true;
}

bool
sw_selection_better(const struct sw_selection *a, const struct sw_selection *b)
{
	if (a->cost != b->cost)
		return a->cost < b->cost;
	return a->count != b->count ? a->count < b->count : a->spare < b->spare;
}
