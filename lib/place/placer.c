#include "place/placer.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"

/* The part of its time that a gang is taken to lose on more nodes than it needs. */
#define SPLIT_LOSS 0.25

/* The work of a round: each kind of search may go over the cluster so often, and a little more. */
enum { SWEEPS = 4, EXTRA_NODES = 100000 };

void
sw_placer_init(struct sw_placer *p, struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings)
{
	*p = (struct sw_placer){.jobs = jobs, .cluster = cluster, .settings = settings};
	sw_occupancy_init(&p->occupancy, cluster, jobs->count > 0 ? jobs->job->now : 0);
	sw_groups_init(&p->groups, jobs);
	for (int mode = 0; mode < SW_SELECT_MODES; mode++)
		p->effort[mode] = SWEEPS * (double)cluster->nodes + EXTRA_NODES;
}

/* A move could break a hard spread, which other rows have counted on. */
static bool
spread_hard(const struct sw_placer *p, const struct sw_job *job)
{
	const struct sw_group *group = sw_groups_of(&p->groups, job);

	return group != NULL && group->hard;
}

struct sw_node_request
sw_placer_request(struct sw_placer *p, const struct sw_job *job, enum sw_select_mode mode, int pool)
{
	bool movable = job->preemptible && job->gpus > 0 && !spread_hard(p, job);

	return (struct sw_node_request){.occupancy = &p->occupancy,
	    .settings = p->settings,
	    .job = job,
	    .mode = mode,
	    .pool = pool,
	    .max_nodes = sw_shape_max_nodes(job),
	    .hold_rounds = job->plan.hold_rounds > 0 && !spread_hard(p, job) ? job->plan.hold_rounds
		: movable                                                    ? 1
									     : INT_MAX,
	    .run = p->cluster->reservations > 0
		? sw_reserved_run(p->cluster, job, pool, p->settings)
		: (struct sw_planned_run){0},
	    .effort = &p->effort[mode]};
}

bool
sw_placer_search(struct sw_placer *p, const struct sw_node_request *request)
{
	p->search.skewed = false;
	return *request->effort > 0 &&
	    sw_group_select(&p->search, request, sw_groups_of(&p->groups, request->job));
}

/* Changes a job's place, to or from nowhere. */
static void
set_place(struct sw_placer *p, struct sw_job *job, struct sw_gpus place, enum sw_tenure tenure)
{
	if (place.text != NULL) {
		sw_occupancy_take(&p->occupancy, job, &place, tenure);
		sw_groups_count(&p->groups, job, sw_fit_node(p->cluster, &place, 0), 1);
	} else {
		sw_occupancy_release(&p->occupancy, job, &job->place);
		sw_groups_count(&p->groups, job, sw_fit_node(p->cluster, &job->place, 0), -1);
	}
	job->place = place;
}

static enum sw_tenure
running_tenure(const struct sw_placer *p, const struct sw_job *job)
{
	if (job->status != SW_ACTIVE || spread_hard(p, job) ||
	    sw_fit_lease_status(job, p->cluster) != SW_STAYS)
		return SW_FIXED;
	return job->plan.firm || job->lease->place.count != sw_job_width(job) ? SW_FIRM
									      : SW_MOVABLE;
}

void
sw_placer_keep(struct sw_placer *p, struct sw_job *job)
{
	set_place(p, job, job->lease->place, running_tenure(p, job));
}

static bool
can_join(const struct sw_occupancy *o, const struct sw_job *job, int gpu)
{
	return sw_occupancy_shared_room(o, gpu) + SW_SHAPE_SLACK >= job->shape.gpu_mem_gib &&
	    job->shape.gpu_mem_gib > 0;
}

bool
sw_placer_can_keep(struct sw_placer *p, const struct sw_job *job)
{
	const struct sw_group *group = sw_groups_of(&p->groups, job);
	const struct sw_gpus *place = &job->lease->place;
	struct sw_node_parts *nodes = &p->search.best.nodes;
	bool free = !spread_hard(p, job) && sw_group_list_former(nodes, job, p->cluster);

	for (int i = 0; free && i < place->count; i++)
		free = !p->occupancy.taken[place->gpu[i]] ||
		    can_join(&p->occupancy, job, place->gpu[i]);
	for (size_t i = 0; free && i < nodes->count; i++)
		free = sw_node_vacancy_offer(&p->occupancy.vacancy.node[nodes->chosen[i].at],
			   job) >= nodes->chosen[i].part;
	return free &&
	    (group == NULL || !job->shape.same_rack || group->rack == -1 ||
		group->rack == sw_fit_node(p->cluster, place, 0)->in[SW_BY_RACK]);
}

static void
note_change(struct sw_placer *p, struct sw_job *job, enum sw_tenure tenure)
{
	*SW_PUSH(p->journal, p->changes, p->room) =
	    (struct sw_former_place){job, job->place, tenure};
}

static void
undo_changes(struct sw_placer *p, size_t keep)
{
	for (; p->changes > keep; p->changes--) {
		const struct sw_former_place *former = &p->journal[p->changes - 1];

		set_place(p, former->job, former->place, former->tenure);
	}
}

static bool
is_free(const struct sw_node_request *w, const struct sw_node *node, int gpu)
{
	return !w->occupancy->taken[gpu] &&
	    (w->run.job == NULL || !sw_reserved_bars(&w->run, node, gpu));
}

/*
 * The GPU on which a part joins others, or -1. That is the one that it runs on, and else the
 * fullest, so that whole GPUs come free.
 */
static int
gpu_to_share(const struct sw_node_request *w, const struct sw_node *node)
{
	const struct sw_lease *lease = w->job->lease;
	int own = sw_lease_live(lease) && lease->place.count == 1 ? lease->place.gpu[0] : -1,
	    best = -1;

	for (int g = node->first; g < node->first + node->gpus; g++) {
		bool joins = can_join(w->occupancy, w->job, g) &&
		    (w->run.job == NULL || !sw_reserved_bars(&w->run, node, g));

		if (g == own && (joins || is_free(w, node, g)))
			return g;
		if (joins &&
		    (best == -1 ||
			sw_occupancy_shared_room(w->occupancy, g) <
			    sw_occupancy_shared_room(w->occupancy, best)))
			best = g;
	}
	return best;
}

/* Lists the GPUs to take on one node: the free ones of the job's lease, then the lowest. */
static int
choose_gpus(const struct sw_node_request *w, struct sw_node_part chosen, int *gpu)
{
	const struct sw_cluster *cluster = w->occupancy->vacancy.cluster;
	const struct sw_node *node = cluster->located[chosen.at];
	const struct sw_gpus *former = &w->job->lease->place;
	int first = node->first, count = 0;

	if (w->job->shape.gpu_mem_gib > 0 && (*gpu = gpu_to_share(w, node)) != -1)
		return 1;
	for (int i = 0; i < former->count && count < chosen.part; i++)
		if (sw_fit_node(cluster, former, i) == node && is_free(w, node, former->gpu[i]))
			gpu[count++] = former->gpu[i];
	for (int g = first, own = count; count < chosen.part; g++) {
		int k = 0;

		while (k < own && gpu[k] != g)
			k++;
		if (k == own && is_free(w, node, g))
			gpu[count++] = g;
	}
	return count;
}

/* Gives the job the nodes that the search found, which must be clear. */
static void
take_nodes(struct sw_placer *p, struct sw_job *job, const struct sw_node_request *request)
{
	const struct sw_node_parts *nodes = &p->search.best.nodes;
	int *gpu = sw_alloc((size_t)sw_job_width(job), sizeof *gpu), count = 0;

	for (size_t i = 0; i < nodes->count && job->gpus > 0; i++)
		count += choose_gpus(request, nodes->chosen[i], gpu + count);

	struct sw_gpus place = count > 0
	    ? sw_gpus_make(p->cluster, gpu, count, &p->jobs->notes)
	    : sw_gpus_none(p->cluster->located[nodes->chosen[0].at], &p->jobs->notes);
	enum sw_tenure tenure = spread_hard(p, job) ? SW_FIXED : SW_STARTING;

	if (sw_lease_live(job->lease) && sw_gpus_same(&place, &job->lease->place))
		tenure = running_tenure(p, job);
	note_change(p, job, tenure);
	set_place(p, job, place, tenure);
	free(gpu);
}

/* Takes jobs off the nodes that the search found, and returns what that costs. */
static double
clear_nodes(struct sw_placer *p, const struct sw_node_request *request)
{
	const struct sw_node_parts *nodes = &p->search.best.nodes;
	double cost = 0;

	for (size_t i = 0; i < nodes->count; i++)
		for (const struct sw_occupant *t;
		     (t = sw_select_victim(request, nodes->chosen[i])) != NULL;) {
			cost += sw_select_cost(t, p->settings);
			note_change(p, t->job, t->tenure);
			set_place(p, t->job, (struct sw_gpus){0}, t->tenure);
		}
	return cost;
}

/* GPUs that are reserved for it; else its former nodes, unless fewer would do; else the best. */
static bool
find_free(struct sw_placer *p, struct sw_node_request *request)
{
	const struct sw_job *job = request->job;
	const struct sw_group *group = sw_groups_of(&p->groups, job);
	struct sw_node_request own = *request;

	own.run.only_own = true;
	if (own.run.owners != 0 && sw_placer_search(p, &own)) {
		*request = own;
		return true;
	}
	if (!sw_group_select_former(&p->search, request, group))
		return sw_placer_search(p, request);

	size_t nodes = p->search.best.nodes.count;

	return nodes == 1 || (sw_placer_search(p, request) && p->search.best.nodes.count < nodes) ||
	    sw_group_select_former(&p->search, request, group);
}

static int
widest_first(const void *pa, const void *pb)
{
	const struct sw_former_place *a = pa, *b = pb;

	return a->place.count != b->place.count ? b->place.count - a->place.count
						: sw_select_order(a->job, b->job);
}

static double start(struct sw_placer *p, struct sw_job *job, int pool);

/*
 * Starts a job on at most so many nodes, by moving narrower jobs within the pool. Returns the
 * GPU-seconds that the others lose. If those are `worth` or more, nothing changes and it returns
 * INFINITY.
 */
static double
start_by_moving(struct sw_placer *p, struct sw_job *job, int pool, int nodes, double worth)
{
	struct sw_node_request request = sw_placer_request(p, job, SW_MOVING, pool);
	size_t first = p->changes;

	request.max_nodes = nodes;
	if (!sw_placer_search(p, &request))
		return INFINITY;

	double cost = clear_nodes(p, &request);
	size_t end = p->changes;

	if (end > first)
		sw_sort(&p->journal[first], end - first, sizeof *p->journal, widest_first);
	take_nodes(p, job, &request);
	for (size_t i = first; i < end && cost < worth; i++)
		cost += start(p, p->journal[i].job, p->journal[i].place.count > 0 ? pool : -1);
	if (cost < worth || end == first)
		return cost;
	undo_changes(p, first);
	return INFINITY;
}

/* Returns the GPU-seconds that are lost to moves and to split gangs, or INFINITY for no room. */
static double
start(struct sw_placer *p, struct sw_job *job, int pool)
{
	struct sw_node_request request = sw_placer_request(p, job, SW_FREE_NOW, pool);
	int width = sw_job_width(job);
	double gpu_s = width *
	    (job->forecast.remaining_s > 0 ? job->forecast.remaining_s : p->settings->guess_s);

	if (pool != -1 && !(job->shape.gpu_mem_gib > 0) &&
	    p->occupancy.vacancy.pool_gpus[pool] < width)
		return INFINITY;
	if (!find_free(p, &request))
		return width < 2 ? INFINITY
				 : start_by_moving(p, job, pool, request.max_nodes, gpu_s);

	int fewest = pool == -1 ? 1 : sw_shape_fewest_nodes(job, &p->cluster->pool[pool]);
	double loss = 0;

	if (p->search.best.nodes.count > (size_t)fewest) {
		double cost = start_by_moving(p, job, pool, fewest, loss = SPLIT_LOSS * gpu_s);

		if (isfinite(cost))
			return cost;
		if (!find_free(p, &request))
			return INFINITY;
	}
	take_nodes(p, job, &request);
	return loss;
}

bool
sw_placer_start(struct sw_placer *p, struct sw_job *job, int pool)
{
	p->changes = 0;
	return isfinite(start(p, job, pool));
}

bool
sw_placer_evict_for(struct sw_placer *p, struct sw_job *job, int pool)
{
	struct sw_node_request request = sw_placer_request(p, job, SW_EVICTING, pool);

	p->changes = 0;
	if (!sw_placer_search(p, &request))
		return false;
	clear_nodes(p, &request);
	take_nodes(p, job, &request);
	p->changes--;
	return true;
}

void
sw_placer_free(struct sw_placer *p)
{
	sw_occupancy_free(&p->occupancy);
	sw_groups_free(&p->groups);
	sw_search_free(&p->search);
	free(p->journal);
	*p = (struct sw_placer){0};
}
