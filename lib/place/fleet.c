#include "place/fleet.h"

#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "place/group_select.h"
#include "place/stay.h"

/* Jobs are placed one by one, the most urgent first. */
struct fleet {
	struct sw_jobs *jobs;
	const struct sw_cluster *cluster;
	struct sw_job **order;
	size_t count;
	bool *spared; /* by job: it runs without a request, and is known to get GPUs all the same */

	struct sw_node_state_table state;
	struct sw_groups groups;
	struct sw_search search;
	const struct sw_job **waiting; /* by pool: the gang that nodes are reserved for */
	double spare;                  /* the GPUs of the requests that were turned down */
};

static int
by_urgency(const void *a, const void *b)
{
	return sw_select_order(*(struct sw_job *const *)a, *(struct sw_job *const *)b);
}

struct group_turn {
	size_t leader, own;
	struct sw_job *job;
};

static int
by_leader(const void *pa, const void *pb)
{
	const struct group_turn *a = pa, *b = pb;

	if (a->leader != b->leader)
		return a->leader < b->leader ? -1 : 1;
	return (a->own > b->own) - (a->own < b->own);
}

/* Moves the new rows of a same-rack group up behind its first, so that nobody takes their rack. */
static void
gather_groups(struct fleet *f)
{
	struct group_turn *entry = sw_alloc(f->count, sizeof *entry);
	struct sw_index first = {0};

	for (size_t i = 0; i < f->count; i++) {
		struct sw_job *job = f->order[i];
		bool follows = job->group != NULL && job->same_rack && !sw_lease_live(&job->lease);
		size_t leader = follows ? sw_index_add(&first, job->group, i) : i;

		entry[i] = (struct group_turn){
		    f->order[leader]->priority_class == job->priority_class ? leader : i, i, job};
	}
	sw_sort(entry, f->count, sizeof *entry, by_leader);
	for (size_t i = 0; i < f->count; i++)
		f->order[i] = entry[i].job;
	sw_index_free(&first);
	free(entry);
}

static bool
movable(const struct fleet *f, const struct sw_job *job)
{
	const struct sw_group *group = sw_groups_of(&f->groups, job);

	return job->preemptible && !job->firm && (group == NULL || !group->hard);
}

static struct sw_node_request
request_for(const struct fleet *f, const struct sw_job *job, enum sw_select_mode mode, int pool)
{
	return (struct sw_node_request){&f->state, job, mode, pool, movable(f, job)};
}

static void
assign_place(struct fleet *f, struct sw_job *job, struct sw_gpus place, bool can_move)
{
	job->place = place;
	sw_node_state_take(&f->state, job, &job->place, can_move);
	sw_groups_count(&f->groups, job, sw_fit_node(f->cluster, &job->place, 0), 1);
}

static void
evict(struct fleet *f, struct sw_job *job)
{
	sw_node_state_release(&f->state, job);
	sw_groups_count(&f->groups, job, sw_fit_node(f->cluster, &job->place, 0), -1);
	job->place = (struct sw_gpus){0};
}

/* Lists the GPUs to take on one node: those of the job's lease if they are free, and then the
 * lowest. */
static int
choose_gpus(
    const struct fleet *f, const struct sw_job *job, const struct sw_node_part *chosen, int *gpu)
{
	const struct sw_node *node = f->cluster->located[chosen->at];
	const struct sw_gpus *former = &job->lease.place;
	int count = 0;

	for (int i = 0; i < former->count && count < chosen->part; i++)
		if (sw_fit_node(f->cluster, former, i) == node && !f->state.taken[former->gpu[i]])
			gpu[count++] = former->gpu[i];

	int own = count;

	for (int g = node->first; count < chosen->part; g++) {
		int k = 0;

		while (k < own && gpu[k] != g)
			k++;
		if (k == own && !f->state.taken[g])
			gpu[count++] = g;
	}
	return count;
}

/* Gives the job the nodes that the search found. */
static void
take_selection(struct fleet *f, struct sw_job *job)
{
	const struct sw_selection *selection = &f->search.best;
	int *gpu = sw_alloc((size_t)job->gpus, sizeof *gpu), count = 0;

	for (size_t i = 0; i < selection->count && job->gpus > 0; i++)
		count += choose_gpus(f, job, &selection->chosen[i], gpu + count);
	assign_place(f, job,
	    count > 0 ? sw_gpus_make(f->cluster, gpu, count, &f->jobs->notes)
		      : sw_gpus_none(f->cluster->located[selection->chosen[0].at], &f->jobs->notes),
	    false);
	free(gpu);
}

/* Its former nodes, unless it has to restart anyway and fewer nodes would do; else the best. */
static bool
select_free(struct fleet *f, const struct sw_node_request *request, const struct sw_group *group)
{
	if (!sw_group_select_former(&f->search, request, group))
		return sw_group_select(&f->search, request, group);

	size_t nodes = f->search.best.count;

	if (nodes == 1 || sw_lease_live(&request->job->lease))
		return true;
	return (sw_group_select(&f->search, request, group) && f->search.best.count < nodes) ||
	    sw_group_select_former(&f->search, request, group);
}

/* Searches the solver's pool and then the others. Sets request->pool to the one that has room. */
static bool
select_in_pools(struct fleet *f, struct sw_node_request *request)
{
	const struct sw_job *job = request->job;
	const struct sw_group *group = sw_groups_of(&f->groups, job);
	int first = sw_stay_pool(job, f->cluster), pools = job->gpus > 0 ? f->cluster->pools : 1;
	bool skewed = false;

	for (int k = 0; k < pools; k++) {
		request->pool = (k + (first == -1 ? 0 : first)) % pools;
		if (job->gpus > 0 && !sw_fit_pool(job, &f->cluster->pool[request->pool]))
			continue;
		if (request->mode == SW_FREE_NOW ? select_free(f, request, group)
						 : sw_group_select(&f->search, request, group))
			return true;
		skewed |= f->search.skewed;
	}
	f->search.skewed = skewed;
	return false;
}

static bool
try_place(struct fleet *f, struct sw_job *job, enum sw_select_mode mode)
{
	struct sw_node_request request = request_for(f, job, mode, 0);

	if (!select_in_pools(f, &request))
		return false;
	for (size_t i = 0; i < f->search.best.count && mode == SW_EVICTING; i++)
		for (struct sw_job *v;
		     (v = sw_select_victim(&request, &f->search.best.chosen[i])) != NULL;)
			evict(f, v);
	take_selection(f, job);
	return true;
}

/*
 * Keeps the nodes with the fewest jobs in the way for a pool's most urgent gang. Nothing that it
 * could not evict starts there, so that number only falls from round to round.
 */
static void
reserve(struct fleet *f, const struct sw_job *job)
{
	struct sw_node_request request =
	    request_for(f, job, SW_EVENTUALLY, sw_stay_pool(job, f->cluster));

	if (job->gpus < 2 || !sw_shape_matters(job))
		return;
	for (int pool = 0; request.pool == -1 && pool < f->cluster->pools; pool++)
		request.pool = sw_fit_pool(job, &f->cluster->pool[pool]) ? pool : -1;
	if (request.pool == -1 || f->waiting[request.pool] != NULL ||
	    !sw_group_select(&f->search, &request, sw_groups_of(&f->groups, job)))
		return;
	/* Nothing blocks it, so the solver chose to let it wait. Reserve nothing. */
	if (!job->request && f->search.best.cost == 0)
		return;
	f->waiting[request.pool] = job;
	for (size_t i = 0; i < f->search.best.count; i++)
		sw_node_state_reserve(&f->state, f->search.best.chosen[i].at, job);
}

/* Why the last search failed. */
static const char *
failure_reason(struct fleet *f, const struct sw_job *job)
{
	struct sw_arena *notes = &f->jobs->notes;
	const struct sw_group *group = sw_groups_of(&f->groups, job);
	const char *obstacle = sw_fit_why_not(job, f->cluster, notes);
	struct sw_node_request request = request_for(f, job, SW_FREE_NOW, 0);

	if (obstacle != NULL)
		return obstacle;
	if (f->search.skewed)
		return sw_arena_printf(notes,
		    "not yet: the only room is in a %s where group %s would exceed a skew of %d",
		    sw_spread_words[job->spread], job->group,
		    job->max_skew > 0 ? job->max_skew : 1);
	if (!request.movable && job->gpus > 0) {
		request.movable = true;
		if (select_in_pools(f, &request) && f->waiting[request.pool] != NULL)
			return sw_arena_printf(notes,
			    "not yet: the only room is on nodes that are kept for %s",
			    f->waiting[request.pool]->name);
	}
	if (group != NULL && job->same_rack && group->rack != -1)
		return sw_arena_printf(notes,
		    "not yet: needs %s, and the rack of group %s has no such room",
		    sw_shape_words(job, notes), job->group);
	return sw_arena_printf(
	    notes, "not yet: needs %s, and there is no such room", sw_shape_words(job, notes));
}

static void
keep_running(struct fleet *f)
{
	struct sw_job *all = f->jobs->job, *end = all + f->jobs->count;

	for (struct sw_job *job = all; job < end; job++) {
		enum sw_lease_status lease_status = sw_fit_lease_status(job, f->cluster);

		job->place = (struct sw_gpus){0};
		if (f->spared[job - all] || sw_stay_put(job, f->cluster, lease_status))
			assign_place(f, job, job->lease.place,
			    lease_status == SW_STAYS && job->status == SW_ACTIVE &&
				movable(f, job));
	}
	for (struct sw_job *job = all; job < end; job++)
		if (sw_fit_lease_status(job, f->cluster) == SW_LEAVING)
			sw_node_state_take(&f->state, job, &job->lease.place, false);
}

static bool
asks(const struct sw_job *job)
{
	return job->request || job->gpus == 0;
}

static void
place_requests(struct fleet *f, const char **reason)
{
	for (size_t i = 0; i < f->count; i++) {
		struct sw_job *job = f->order[i];

		reason[i] = job->reason;
		if (job->place.text != NULL)
			continue;
		if (asks(job)) {
			if (try_place(f, job, SW_FREE_NOW))
				continue;
			reason[i] = failure_reason(f, job);
			if (job->gpus > 0 && sw_shape_matters(job) &&
			    try_place(f, job, SW_EVICTING))
				continue;
			f->spare += job->gpus;
		}
		reserve(f, job);
	}
}

/*
 * Gives the GPUs of the requests that were turned down to the next jobs that were not held back.
 * Returns whether one of those that run had to move, because a new job took its GPUs first.
 */
static bool
reassign_spare(struct fleet *f)
{
	bool moved = false;

	for (size_t i = 0; i < f->count; i++)
		f->spare -= f->spared[f->order[i] - f->jobs->job] ? f->order[i]->place.count : 0;
	for (size_t i = 0; i < f->count && f->spare > 0; i++) {
		struct sw_job *job = f->order[i];

		if (asks(job) || job->place.text != NULL || job->reason != NULL ||
		    job->gpus > f->spare || !try_place(f, job, SW_FREE_NOW))
			continue;
		f->spare -= job->gpus;
		if (sw_fit_lease_status(job, f->cluster) == SW_STAYS &&
		    !sw_gpus_same(&job->place, &job->lease.place))
			moved = f->spared[job - f->jobs->job] = true;
	}
	return moved;
}

static bool
attempt(struct fleet *f, const char **reason)
{
	sw_node_state_init(&f->state, f->cluster);
	sw_groups_init(&f->groups, f->jobs);
	f->waiting = sw_alloc((size_t)f->cluster->pools, sizeof(struct sw_job *));
	f->spare = 0;
	keep_running(f);
	place_requests(f, reason);

	bool moved = reassign_spare(f);

	free(f->waiting);
	sw_groups_free(&f->groups);
	sw_node_state_free(&f->state);
	return moved;
}

void
sw_fleet_place(struct sw_jobs *jobs, const struct sw_cluster *cluster)
{
	struct fleet f = {.jobs = jobs,
	    .cluster = cluster,
	    .order = sw_alloc(jobs->count, sizeof(struct sw_job *)),
	    .spared = sw_alloc(jobs->count, sizeof *f.spared)};
	const char **reason = sw_alloc(jobs->count, sizeof *reason);

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->status == SW_ACTIVE && job->lease.state != SW_STOPPING)
			f.order[f.count++] = job;
	sw_sort(f.order, f.count, sizeof(struct sw_job *), by_urgency);
	gather_groups(&f);
	if (attempt(&f, reason))
		attempt(&f, reason);
	for (size_t i = 0; i < f.count; i++)
		f.order[i]->reason = reason[i];
	sw_search_free(&f.search);
	free(reason);
	free(f.spared);
	free(f.order);
}
