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
	int level = w->job->same_rack && w->job->gpus > 0 ? SW_BY_RACK : SW_ANYWHERE;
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

static void
load_rows(
    struct sw_search *s, const struct sw_node_request *w, const struct sw_group *group, bool load)
{
	const struct sw_domain_counts *list = &group->by[w->job->spread];

	if (s->rows == NULL)
		s->rows = sw_alloc(cluster_of(w)->nodes, sizeof *s->rows);
	for (size_t i = 0; i < list->count; i++)
		s->rows[list->tally[i].domain] = load ? list->tally[i].rows : 0;
}

/* The most rows that a domain may have before this one joins them. rows[] must be loaded. */
static int
most_rows(const struct sw_search *s, const struct sw_node_request *w, struct span span)
{
	const struct sw_cluster *cluster = cluster_of(w);
	int level = w->job->spread, least = INT_MAX;

	for (int at = span.from; at < span.to && least > 0;) {
		int domain = cluster->located[at]->in[level];
		struct span part = span_of(cluster, level, domain, span);

		if (s->rows[domain] < least && eligible(w, part))
			least = s->rows[domain];
		at = part.to;
	}
	return (int)fmin(least + fmax(w->job->max_skew - 1, 0), INT_MAX);
}

/* The domain with the fewest rows of the group that has room. */
static bool
select_spread(struct sw_search *s, const struct sw_node_request *w, struct span span)
{
	const struct sw_cluster *cluster = cluster_of(w);
	int level = w->job->spread, fewest = INT_MAX;

	for (int at = span.from; at < span.to && fewest > 0;) {
		int domain = cluster->located[at]->in[level];
		struct span part = span_of(cluster, level, domain, span);

		if (s->rows[domain] < fewest && select_in_span(s, w, part)) {
			swap(&s->kept, &s->best);
			fewest = s->rows[domain];
		}
		at = part.to;
	}
	s->skewed =
	    fewest < INT_MAX && w->job->spread_rule != SW_SOFT && fewest > most_rows(s, w, span);
	return fewest < INT_MAX && !s->skewed;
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
	count = w->job->exclusive ? fmin(count, 1) : count;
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

	if (group == NULL || !w->job->same_rack || group->rack == -1)
		return all;
	return span_of(cluster_of(w), SW_BY_RACK, group->rack, all);
}

static bool
select_within(struct sw_search *s, const struct sw_node_request *w, const struct sw_group *group,
    struct span span)
{
	bool found;

	if (group != NULL && w->job->spread != SW_ANYWHERE) {
		load_rows(s, w, group, true);
		found = select_spread(s, w, span);
		load_rows(s, w, group, false);
	} else if ((found = select_in_span(s, w, span))) {
		swap(&s->kept, &s->best);
	}
	return found;
}

bool
sw_group_select(
    struct sw_search *s, const struct sw_node_request *request, const struct sw_group *group)
{
	struct span all = bounds(request, group);
	bool first =
	    group != NULL && request->job->same_rack && group->rack == -1 && group->waiting > 1;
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
	int level = job->same_rack && job->spread < SW_BY_RACK ? SW_BY_RACK : job->spread;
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
	if (!allowed || group == NULL || job->spread == SW_ANYWHERE)
		return allowed;
	load_rows(s, request, group, true);
	allowed =
	    s->rows[located[nodes->chosen[0].at]->in[job->spread]] <= most_rows(s, request, all);
	load_rows(s, request, group, false);
	return allowed;
}

void
sw_search_free(struct sw_search *s)
{
	free(s->best.nodes.chosen);
	free(s->trial.nodes.chosen);
	free(s->kept.nodes.chosen);
	free(s->rows);
	*s = (struct sw_search){0};
}
