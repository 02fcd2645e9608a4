#include "place/group_select.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "model/fit.h"

struct span {
	int from, to;
};

static const struct sw_cluster *
cluster_of(const struct sw_node_request *w)
{
	return w->occupancy->vacancy.cluster;
}

static struct span
span_of(const struct sw_cluster *cluster, int level, int domain, struct span within)
{
	const int *first = &cluster->level[level].first[domain];

	return (struct span){first[0] > within.from ? first[0] : within.from,
	    first[1] < within.to ? first[1] : within.to};
}

static void
swap(struct sw_node_choice *a, struct sw_node_choice *b)
{
	struct sw_node_choice old = *a;

	*a = *b;
	*b = old;
}

/* Leaves in `kept` the best nodes of the span, in one rack if the job is a gang that asks so. */
static bool
select_in_span(struct sw_search *s, const struct sw_node_request *w, struct span span)
{
	const struct sw_cluster *cluster = cluster_of(w);
	int level = w->job->shape.same_rack && w->job->gpus > 0 ? SW_BY_RACK : SW_ANYWHERE;
	bool found = false;

	for (int at = span.from; at < span.to;) {
		struct span part = span_of(cluster, level, cluster->located[at]->in[level], span);

		if (sw_select_nodes(&s->trial, w, part.from, part.to) &&
		    (!found || sw_select_better(&s->trial, &s->kept))) {
			swap(&s->trial, &s->kept);
			found = true;
		}
		at = part.to;
	}
	return found;
}

/* Whether a domain counts for the skew: it has a node that could hold a pod of the job. */
static bool
eligible(const struct sw_node_request *w, struct span span)
{
	for (int at = span.from; at < span.to; at++) {
		const struct sw_node *node = cluster_of(w)->located[at];

		if (node->state == SW_UP &&
		    sw_shape_part_that_fits(w->job, sw_node_resources(node)) > 0 &&
		    sw_fit_type(w->job, node->type) &&
		    sw_shape_has_features(w->job, node->features))
			return true;
	}
	return false;
}

/* The fewest rows that a domain has, of those that count for the skew. */
static int
least_rows(const struct sw_node_request *w, const struct sw_group *group, struct span span)
{
	const struct sw_cluster *cluster = cluster_of(w);
	int level = w->job->shape.spread, least = INT_MAX;

	for (int at = span.from; at < span.to && least > 0;) {
		int domain = cluster->located[at]->in[level],
		    rows = sw_group_rows(group, level, domain);
		struct span part = span_of(cluster, level, domain, span);

		if (rows < least && eligible(w, part))
			least = rows;
		at = part.to;
	}
	return least;
}

/* Whether a row may join a domain that has so many, when the emptiest has `least`. */
static bool
within_skew(const struct sw_job *job, int rows, int least)
{
	return rows - least < (job->shape.max_skew > 1 ? job->shape.max_skew : 1);
}

static bool
same_number(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

/* Whether this search can only find less than the last one did, so that its result still holds. */
static bool
continues(const struct sw_last_spread *last, const struct sw_node_request *w,
    const struct sw_group *group)
{
	const struct sw_node_request *v = &last->request;
	const struct sw_job *a = v->job, *b = w->job;

	return last->group == group && last->releases == w->occupancy->releases &&
	    !b->shape.same_rack && w->mode == SW_FREE_NOW && w->run.job == NULL &&
	    v->mode == w->mode && v->pool == w->pool && v->max_nodes == w->max_nodes &&
	    v->hold_rounds == w->hold_rounds && a->shape.spread == b->shape.spread &&
	    a->gpus == b->gpus && a->plan.width == b->plan.width &&
	    same_number(a->shape.cpus, b->shape.cpus) &&
	    same_number(a->shape.mem_gib, b->shape.mem_gib) &&
	    a->shape.pod_gpus == b->shape.pod_gpus && !a->shape.same_rack &&
	    a->shape.min_nodes == b->shape.min_nodes && a->shape.exclusive == b->shape.exclusive &&
	    sw_name_order(a->types, b->types) == 0 &&
	    sw_name_order(a->shape.features, b->shape.features) == 0 &&
	    sw_name_order(a->speeds.text, b->speeds.text) == 0;
}

/* Finds the first domain with room that has the fewest rows. None has fewer than `floor`. */
static int
fewest_rows(struct sw_search *s, const struct sw_node_request *w, const struct sw_group *group,
    struct span span, int floor)
{
	const struct sw_cluster *cluster = cluster_of(w);
	int level = w->job->shape.spread, fewest = INT_MAX;

	for (int at = span.from; at < span.to && fewest > floor;) {
		int domain = cluster->located[at]->in[level],
		    rows = sw_group_rows(group, level, domain);
		struct span part = span_of(cluster, level, domain, span);

		if (rows < fewest && select_in_span(s, w, part)) {
			swap(&s->kept, &s->best);
			fewest = rows;
			s->last.at = at;
		}
		at = part.to;
	}
	return fewest;
}

/* The domain with room and the fewest rows of the group. Like rows go on from the last. */
static bool
select_spread(struct sw_search *s, const struct sw_node_request *w, const struct sw_group *group,
    struct span span)
{
	struct sw_last_spread *last = &s->last;

	if (!continues(last, w, group))
		*last = (struct sw_last_spread){*w, group, w->occupancy->releases, span.from};
	if (last->rows == INT_MAX)
		return false;

	int from = last->at,
	    rows = fewest_rows(s, w, group, (struct span){from, span.to}, last->rows);

	if (rows > last->rows && from > span.from)
		rows = fewest_rows(s, w, group, span, last->rows + 1);
	last->rows = rows;
	if (rows == INT_MAX || w->job->shape.spread_rule == SW_SOFT)
		return rows < INT_MAX;
	if (!within_skew(w->job, rows, last->least))
		last->least = least_rows(w, group, span);
	s->skewed = !within_skew(w->job, rows, last->least);
	return !s->skewed;
}

/* How many rows like the job a node has room for. */
static double
copies(const struct sw_node_request *w, int at)
{
	struct sw_node_vacancy room;

	if (!sw_select_room(w, at, &room) || sw_node_vacancy_offer(&room, w->job) == 0)
		return 0;

	struct sw_resources free = room.free, use = sw_shape_use(w->job, sw_shape_size(w->job));
	double count = use.gpus > 0 ? (double)free.gpus / use.gpus : INT_MAX;

	count = use.cpus > 0 ? fmin(count, free.cpus / use.cpus) : count;
	count = use.mem_gib > 0 ? fmin(count, free.mem_gib / use.mem_gib) : count;
	count = w->job->shape.exclusive ? fmin(count, 1) : count;
	return sw_shape_pod(w->job) == sw_shape_size(w->job) ? floor(count + 1e-9) : count;
}

/* For a group's first row: the first rack with room for all of its rows, else the roomiest. */
static int
choose_rack(const struct sw_node_request *w, const struct sw_group *group)
{
	const struct sw_cluster *cluster = cluster_of(w);
	const struct sw_topology_level *racks = &cluster->level[SW_BY_RACK];
	double most = 0;
	int best = -1;

	for (int pass = w->job->gpus > 0; pass < 2 && most < group->waiting; pass++)
		for (int rack = 0; rack < racks->domains && most < group->waiting; rack++) {
			double room = 0;

			for (int at = racks->first[rack]; at < racks->first[rack + 1]; at++)
				if (pass == 1 || cluster->located[at]->gpus == 0)
					room += copies(w, at);
			if (room > most) {
				most = room;
				best = rack;
			}
		}
	return best;
}

/* The nodes that the job may use: its group's rack, if it has to keep to one. */
static struct span
bounds(const struct sw_node_request *w, const struct sw_group *group)
{
	struct span all = {0, (int)cluster_of(w)->nodes};

	if (group == NULL || !w->job->shape.same_rack || group->rack == -1)
		return all;
	return span_of(cluster_of(w), SW_BY_RACK, group->rack, all);
}

static bool
select_within(struct sw_search *s, const struct sw_node_request *w, const struct sw_group *group,
    struct span span)
{
	if (group != NULL && w->job->shape.spread != SW_ANYWHERE)
		return select_spread(s, w, group, span);
	if (!select_in_span(s, w, span))
		return false;
	swap(&s->kept, &s->best);
	return true;
}

bool
sw_group_select(
    struct sw_search *s, const struct sw_node_request *request, const struct sw_group *group)
{
	struct span all = bounds(request, group);
	bool first = group != NULL && request->job->shape.same_rack && group->rack == -1 &&
	    group->waiting > 1;
	int rack = first && request->mode == SW_FREE_NOW ? choose_rack(request, group) : -1;

	s->skewed = false;
	if (rack != -1 &&
	    select_within(s, request, group, span_of(cluster_of(request), SW_BY_RACK, rack, all)))
		return true;
	return select_within(s, request, group, all);
}

bool
sw_group_list_former(
    struct sw_node_parts *nodes, const struct sw_job *job, const struct sw_cluster *cluster)
{
	const struct sw_gpus *place = &job->lease->place;

	nodes->count = 0;
	for (int i = 0; i == 0 || i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(cluster, place, i);
		size_t k = nodes->count;

		if (node == NULL)
			return false;
		while (k > 0 && nodes->chosen[k - 1].at != node->in[SW_BY_NODE])
			k--;
		if (k == 0)
			sw_node_parts_add(nodes, (struct sw_node_part){node->in[SW_BY_NODE], 1, 0});
		else
			nodes->chosen[k - 1].part++;
	}
	return true;
}

bool
sw_group_select_former(
    struct sw_search *s, const struct sw_node_request *request, const struct sw_group *group)
{
	const struct sw_job *job = request->job;
	struct sw_node *const *located = cluster_of(request)->located;
	struct sw_node_parts *nodes = &s->best.nodes;
	struct span all = bounds(request, group);
	int level =
	    job->shape.same_rack && job->shape.spread < SW_BY_RACK ? SW_BY_RACK : job->shape.spread;
	bool allowed = job->lease->place.count == sw_job_width(job) &&
	    sw_group_list_former(nodes, job, cluster_of(request)) &&
	    nodes->count <= (size_t)request->max_nodes &&
	    nodes->count >= (size_t)sw_shape_min_nodes(job);

	for (size_t i = 0; allowed && i < nodes->count; i++) {
		const struct sw_node_part *chosen = &nodes->chosen[i];
		struct sw_node_vacancy room;

		allowed = chosen->at >= all.from && chosen->at < all.to &&
		    sw_select_room(request, chosen->at, &room) &&
		    located[chosen->at]->in[level] == located[nodes->chosen[0].at]->in[level] &&
		    chosen->part % sw_shape_pod(job) == 0 &&
		    chosen->part <= sw_node_vacancy_offer(&room, job);
	}
	if (!allowed || group == NULL || job->shape.spread == SW_ANYWHERE)
		return allowed;
	return within_skew(job,
	    sw_group_rows(
		group, job->shape.spread, located[nodes->chosen[0].at]->in[job->shape.spread]),
	    least_rows(request, group, all));
}

void
sw_search_free(struct sw_search *s)
{
	free(s->best.nodes.chosen);
	free(s->trial.nodes.chosen);
	free(s->kept.nodes.chosen);
	*s = (struct sw_search){0};
}
