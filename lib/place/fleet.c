#include "place/fleet.h"

#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "place/group_select.h"
#include "place/stay.h"

/* Jobs are seated one by one, the most urgent first. */
struct fleet {
	struct sw_jobs *jobs;
	const struct sw_cluster *cluster;
	struct sw_job **order;
	size_t count;
	bool *spared; /* by job: it runs without a request, and is known to get GPUs all the same */

	struct sw_site site;
	struct sw_groups groups;
	struct sw_search search;
	const struct sw_job **waiting; /* by pool: the gang that nodes are reserved for */
	double spare;                  /* the GPUs of the requests that were turned down */
};

static int
by_urgency(const void *a, const void *b)
{
	return sw_seats_order(*(struct sw_job *const *)a, *(struct sw_job *const *)b);
}

struct turn {
	size_t leader, own;
	struct sw_job *job;
};

static int
by_turn(const void *pa, const void *pb)
{
	const struct turn *a = pa, *b = pb;

	if (a->leader != b->leader)
		return a->leader < b->leader ? -1 : 1;
	return (a->own > b->own) - (a->own < b->own);
}

/* Moves the new rows of a same-rack group up behind its first, so that nobody takes their rack. */
static void
gather_groups(struct fleet *f)
{
	struct turn *turn = sw_alloc(f->count, sizeof *turn);
	struct sw_index first = {0};

	for (size_t i = 0; i < f->count; i++) {
		struct sw_job *job = f->order[i];
		bool follows = job->group != NULL && job->same_rack && !sw_lease_live(&job->lease);
		size_t leader = follows ? sw_index_add(&first, job->group, i) : i;

		turn[i] = (struct turn){
		    f->order[leader]->priority_class == job->priority_class ? leader : i, i, job};
	}
	sw_sort(turn, f->count, sizeof *turn, by_turn);
	for (size_t i = 0; i < f->count; i++)
		f->order[i] = turn[i].job;
	sw_index_free(&first);
	free(turn);
}

static bool
movable(const struct fleet *f, const struct sw_job *job)
{
	const struct sw_group *group = sw_groups_of(&f->groups, job);

	return job->preemptible && !job->firm && (group == NULL || !group->hard);
}

static struct sw_want
want_of(const struct fleet *f, const struct sw_job *job, enum sw_terms terms, int pool)
{
	return (struct sw_want){&f->site, job, terms, pool, movable(f, job)};
}

static void
settle(struct fleet *f, struct sw_job *job, struct sw_gpus place, bool can_move)
{
	job->place = place;
	sw_site_take(&f->site, job, &job->place, can_move);
	sw_groups_count(&f->groups, job, sw_fit_node(f->cluster, &job->place, 0), 1);
}

static void
evict(struct fleet *f, struct sw_job *job)
{
	sw_site_leave(&f->site, job);
	sw_groups_count(&f->groups, job, sw_fit_node(f->cluster, &job->place, 0), -1);
	job->place = (struct sw_gpus){0};
}

/* Lists a seat's GPUs: those of the job's lease if they are free, and then the lowest. */
static int
choose_gpus(const struct fleet *f, const struct sw_job *job, const struct sw_seat *seat, int *gpu)
{
	const struct sw_node *node = f->cluster->located[seat->at];
	const struct sw_gpus *former = &job->lease.place;
	int count = 0;

	for (int i = 0; i < former->count && count < seat->part; i++)
		if (sw_fit_node(f->cluster, former, i) == node && !f->site.taken[former->gpu[i]])
			gpu[count++] = former->gpu[i];

	int own = count;

	for (int g = node->first; count < seat->part; g++) {
		int k = 0;

		while (k < own && gpu[k] != g)
			k++;
		if (k == own && !f->site.taken[g])
			gpu[count++] = g;
	}
	return count;
}

/* Gives the job the seats that the search found. */
static void
occupy(struct fleet *f, struct sw_job *job)
{
	const struct sw_seats *seats = &f->search.best;
	int *gpu = sw_alloc((size_t)job->gpus, sizeof *gpu), count = 0;

	for (size_t i = 0; i < seats->count && job->gpus > 0; i++)
		count += choose_gpus(f, job, &seats->seat[i], gpu + count);
	settle(f, job,
	    count > 0 ? sw_gpus_make(f->cluster, gpu, count, &f->jobs->notes)
		      : sw_gpus_none(f->cluster->located[seats->seat[0].at], &f->jobs->notes),
	    false);
	free(gpu);
}

/* Its former nodes, unless it has to restart anyway and fewer nodes would do; else the best. */
static bool
seek_free(struct fleet *f, const struct sw_want *want, const struct sw_group *group)
{
	if (!sw_seek_former(&f->search, want, group))
		return sw_seek(&f->search, want, group);

	size_t nodes = f->search.best.count;

	if (nodes == 1 || sw_lease_live(&want->job->lease))
		return true;
	return (sw_seek(&f->search, want, group) && f->search.best.count < nodes) ||
	    sw_seek_former(&f->search, want, group);
}

/* Searches the solver's pool and then the others. Sets want->pool to the one that has seats. */
static bool
seek(struct fleet *f, struct sw_want *want)
{
	const struct sw_job *job = want->job;
	const struct sw_group *group = sw_groups_of(&f->groups, job);
	int first = sw_stay_pool(job, f->cluster), pools = job->gpus > 0 ? f->cluster->pools : 1;
	bool skewed = false;

	for (int k = 0; k < pools; k++) {
		want->pool = (k + (first == -1 ? 0 : first)) % pools;
		if (job->gpus > 0 && !sw_fit_pool(job, &f->cluster->pool[want->pool]))
			continue;
		if (want->terms == SW_AS_IS ? seek_free(f, want, group)
					    : sw_seek(&f->search, want, group))
			return true;
		skewed |= f->search.skewed;
	}
	f->search.skewed = skewed;
	return false;
}

static bool
seat(struct fleet *f, struct sw_job *job, enum sw_terms terms)
{
	struct sw_want want = want_of(f, job, terms, 0);

	if (!seek(f, &want))
		return false;
	for (size_t i = 0; i < f->search.best.count && terms == SW_EVICTING; i++)
		for (struct sw_job *v;
		     (v = sw_seats_victim(&want, &f->search.best.seat[i])) != NULL;)
			evict(f, v);
	occupy(f, job);
	return true;
}

/*
 * Keeps the nodes with the fewest jobs in the way for a pool's most urgent gang. Nothing that it
 * could not evict starts there, so that number only falls from round to round.
 */
static void
reserve(struct fleet *f, const struct sw_job *job)
{
	struct sw_want want = want_of(f, job, SW_IN_TIME, sw_stay_pool(job, f->cluster));

	if (job->gpus < 2 || !sw_shape_matters(job))
		return;
	for (int pool = 0; want.pool == -1 && pool < f->cluster->pools; pool++)
		want.pool = sw_fit_pool(job, &f->cluster->pool[pool]) ? pool : -1;
	if (want.pool == -1 || f->waiting[want.pool] != NULL ||
	    !sw_seek(&f->search, &want, sw_groups_of(&f->groups, job)))
		return;
	/* With nothing in its way, it waits by the solver's choice, and must not block the
	 * solver's. */
	if (!job->request && f->search.best.cost == 0)
		return;
	f->waiting[want.pool] = job;
	for (size_t i = 0; i < f->search.best.count; i++)
		sw_site_reserve(&f->site, f->search.best.seat[i].at, job);
}

/* Why the last search failed. */
static const char *
refusal(struct fleet *f, const struct sw_job *job)
{
	struct sw_arena *notes = &f->jobs->notes;
	const struct sw_group *group = sw_groups_of(&f->groups, job);
	const char *obstacle = sw_fit_why_not(job, f->cluster, notes);
	struct sw_want want = want_of(f, job, SW_AS_IS, 0);

	if (obstacle != NULL)
		return obstacle;
	if (f->search.skewed)
		return sw_arena_printf(notes,
		    "not yet: the only room is in a %s where group %s would exceed a skew of %d",
		    sw_spread_words[job->spread], job->group,
		    job->max_skew > 0 ? job->max_skew : 1);
	if (!want.movable && job->gpus > 0) {
		want.movable = true;
		if (seek(f, &want) && f->waiting[want.pool] != NULL)
			return sw_arena_printf(notes,
			    "not yet: the only room is on nodes that are kept for %s",
			    f->waiting[want.pool]->name);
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
		enum sw_lease_status tenure = sw_fit_lease_status(job, f->cluster);

		job->place = (struct sw_gpus){0};
		if (f->spared[job - all] || sw_stay_put(job, f->cluster, tenure))
			settle(f, job, job->lease.place,
			    tenure == SW_STAYS && job->status == SW_ACTIVE && movable(f, job));
	}
	for (struct sw_job *job = all; job < end; job++)
		if (sw_fit_lease_status(job, f->cluster) == SW_LEAVING)
			sw_site_take(&f->site, job, &job->lease.place, false);
}

static bool
asks(const struct sw_job *job)
{
	return job->request || job->gpus == 0;
}

static void
hear_requests(struct fleet *f, const char **reason)
{
	for (size_t i = 0; i < f->count; i++) {
		struct sw_job *job = f->order[i];

		reason[i] = job->reason;
		if (job->place.text != NULL)
			continue;
		if (asks(job)) {
			if (seat(f, job, SW_AS_IS))
				continue;
			reason[i] = refusal(f, job);
			if (job->gpus > 0 && sw_shape_matters(job) && seat(f, job, SW_EVICTING))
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
pass_on(struct fleet *f)
{
	bool moved = false;

	for (size_t i = 0; i < f->count; i++)
		f->spare -= f->spared[f->order[i] - f->jobs->job] ? f->order[i]->place.count : 0;
	for (size_t i = 0; i < f->count && f->spare > 0; i++) {
		struct sw_job *job = f->order[i];

		if (asks(job) || job->place.text != NULL || job->reason != NULL ||
		    job->gpus > f->spare || !seat(f, job, SW_AS_IS))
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
	sw_site_init(&f->site, f->cluster);
	sw_groups_init(&f->groups, f->jobs);
	f->waiting = sw_alloc((size_t)f->cluster->pools, sizeof(struct sw_job *));
	f->spare = 0;
	keep_running(f);
	hear_requests(f, reason);

	bool moved = pass_on(f);

	free(f->waiting);
	sw_groups_free(&f->groups);
	sw_site_free(&f->site);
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
