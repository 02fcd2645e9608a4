#include "place/place.h"

#include <math.h>
#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "place/placement.h"

static bool
asks(const struct sw_job *job)
{
	return job->plan.request || job->gpus == 0;
}

/* Whether it goes on where it is. */
static bool
stays_put(const struct sw_job *job, const struct sw_cluster *cluster)
{
	enum sw_lease_status status = sw_fit_lease_status(job, cluster);

	if ((status != SW_STAYS && status != SW_DRAINS) || !asks(job))
		return status == SW_PINNED;

	int pool = job->plan.pool == NULL ? -1 : sw_cluster_pool(cluster, job->plan.pool);

	return (pool == -1 || pool == sw_placement_former_pool(job, cluster)) &&
	    (job->lease->place.count == sw_job_width(job) || job->plan.firm || status == SW_DRAINS);
}

/* Whether narrower jobs could keep it waiting for ever, though enough GPUs come free. */
static bool
can_starve(const struct sw_job *job)
{
	return job->gpus > 0 &&
	    (job->plan.booked_round > 0 || job->shape.exclusive ||
		(sw_job_width(job) > 1 && sw_shape_matters(job)));
}

static bool
has_no_place(const struct sw_job *job)
{
	return job->status == SW_ACTIVE && job->lease->state != SW_STOPPING &&
	    job->place.text == NULL;
}

/* Whether it has booked a gap between reservations that leave it no room now. */
static bool
awaits_gap(const struct sw_job *job)
{
	return job->status == SW_UNFIT && job->plan.booked_round > 0 && job->place.text == NULL;
}

static int
by_urgency(const void *pa, const void *pb)
{
	const struct sw_job *a = *(struct sw_job *const *)pa, *b = *(struct sw_job *const *)pb;

	if (a->priority_class == b->priority_class && awaits_gap(a) != awaits_gap(b))
		return awaits_gap(a) ? -1 : 1;
	return sw_select_order(a, b);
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
	return SW_ORDER(a->own, b->own);
}

/* Moves the new rows of a same-rack group up behind its first, so that nobody takes their rack. */
static void
gather_groups(struct sw_placement *p)
{
	struct group_turn *entry = sw_alloc(p->count, sizeof *entry);
	struct sw_index first = {0};

	for (size_t i = 0; i < p->count; i++) {
		struct sw_job *job = p->queue[i];
		bool follows =
		    job->group != NULL && job->shape.same_rack && !sw_lease_live(job->lease);
		size_t leader = follows ? sw_index_add(&first, job->group, i) : i;

		entry[i] = (struct group_turn){
		    p->queue[leader]->priority_class == job->priority_class ? leader : i, i, job};
	}
	sw_sort(entry, p->count, sizeof *entry, by_leader);
	for (size_t i = 0; i < p->count; i++)
		p->queue[i] = entry[i].job;
	sw_index_free(&first);
	free(entry);
}

/* Settles the jobs that stay put, and queues those for which something is to be done. */
static bool
queue_requests(struct sw_placement *p)
{
	bool any = false;

	p->spare = 0;
	p->count = 0;
	for (size_t i = 0; i < p->jobs->count; i++) {
		struct sw_job *job = &p->jobs->job[i];

		job->plan.width = p->asked[i];
		if (p->stays[i] && asks(job)) {
			p->spare += sw_job_width(job);
			job->plan.width = job->lease->place.count;
		}
		job->place = p->stays[i] || stays_put(job, p->cluster) ? job->lease->place
								       : (struct sw_gpus){0};
		if (awaits_gap(job)) {
			p->queue[p->count++] = job;
		} else if ((asks(job) || job->plan.booked_round > 0) && has_no_place(job)) {
			p->queue[p->count++] = job;
			any |= asks(job);
		}
	}
	return any;
}

/* The solver's pool nearly always has room, so the others are listed only if it has none. */
static bool
start(struct sw_placement *p, struct sw_job *job)
{
	int given =
	    job->plan.request && job->gpus > 0 ? sw_cluster_pool(p->cluster, job->plan.pool) : -1;

	if (given != -1 && sw_fit_width(job, &p->cluster->pool[given], sw_job_width(job)) &&
	    sw_placer_start(&p->placer, job, given))
		return true;
	sw_placement_list_pools(p, job);
	for (int k = 0; k < p->pools; k++)
		if (sw_placer_start(&p->placer, job, p->pool[k].pool))
			return true;
	return false;
}

/* Tries the job's widths below its present one and up to `most`, the widest first. */
static bool
try_narrower(struct sw_placement *p, struct sw_job *job, double most,
    bool (*place)(struct sw_placement *, struct sw_job *))
{
	struct sw_width width[SW_MAX_WIDTHS];
	int asked = job->plan.width, wanted = sw_job_width(job);

	for (int i = job->scaling.count > 0 ? sw_scaling_widths(job, width) : 0; i-- > 0;) {
		job->plan.width = width[i].gpus;
		if (job->plan.width < wanted && job->plan.width <= most && place(p, job))
			return true;
	}
	job->plan.width = asked;
	return false;
}

/* The same for a request, whose other GPUs are then spare. */
static bool
narrow_request(struct sw_placement *p, struct sw_job *job,
    bool (*place)(struct sw_placement *, struct sw_job *))
{
	int wanted = sw_job_width(job);
	bool placed = try_narrower(p, job, wanted, place);

	p->spare += wanted - sw_job_width(job);
	return placed;
}

static void
turn_down(struct sw_placement *p, struct sw_job *job)
{
	job->reason = sw_placement_why_not(p, job);
	p->spare += sw_job_width(job);
}

/*
 * Lets the job displace less urgent ones, which move if there is room. A plain job does so
 * only if it is not short of GPUs: the solver counts those, and has chosen who stops.
 */
static bool
evict_for(struct sw_placement *p, struct sw_job *job)
{
	struct sw_placer *placer = &p->placer;
	int k = 0;

	if (job->gpus == 0 ||
	    (!sw_shape_matters(job) && placer->occupancy.shared_gib == NULL &&
		sw_placement_most_free(p, job) < sw_job_width(job)))
		return false;
	sw_placement_list_pools(p, job);
	while (k < p->pools && !sw_placer_evict_for(placer, job, p->pool[k].pool))
		k++;
	if (k == p->pools)
		return false;

	size_t count = placer->changes;
	struct sw_job **victim = sw_alloc(count, sizeof(struct sw_job *));

	for (size_t i = 0; i < count; i++)
		victim[i] = placer->journal[i].job;
	sw_sort(victim, count, sizeof(struct sw_job *), by_urgency);
	for (size_t i = 0; i < count; i++)
		if (!start(p, victim[i]) && !narrow_request(p, victim[i], start))
			turn_down(p, victim[i]);
	free(victim);
	return true;
}

/*
 * Keeps the nodes with the fewest jobs in the way for a pool's most urgent gang. A job starts there
 * only if it will have ended, or can be stopped, by the round that the solver has booked.
 */
static void
keep_nodes_for(struct sw_placement *p, const struct sw_job *job)
{
	sw_placement_list_pools(p, job);
	if (p->pools == 0 || p->waiting[p->pool[0].pool] != NULL)
		return;

	struct sw_node_request request =
	    sw_placer_request(&p->placer, job, SW_EVENTUALLY, p->pool[0].pool);
	const struct sw_node_choice *best = &p->placer.search.best;

	if (awaits_gap(job) && request.run.job != NULL)
		sw_reserved_put_off(&request.run,
		    sw_occupancy_opening(
			p->cluster, request.run, request.pool, sw_job_width(job), INFINITY));
	if (isinf(request.run.start) || !sw_placer_search(&p->placer, &request))
		return;
	/* The gap may be far off, so a gang that could start sooner gets its nodes too. */
	p->waiting[request.pool] = awaits_gap(job) ? NULL : job;
	for (size_t i = 0; i < best->nodes.count; i++) {
		struct sw_kept *kept = &p->placer.occupancy.kept[best->nodes.chosen[i].at];

		kept->use = sw_shape_use(job, best->nodes.chosen[i].part);
		kept->use.gpus = job->shape.exclusive ? SW_MAX_NODE_GPUS + 1 : kept->use.gpus;
		kept->round = job->plan.booked_round > 0 ? job->plan.booked_round : 1;
	}
}

/* Lets a running job that found no room to grow go on where it is, and returns whether it does. */
static bool
forgo_growth(struct sw_placement *p, struct sw_job *job)
{
	int held = job->lease->place.count, asked = job->plan.width, wanted = sw_job_width(job);
	int pool = sw_cluster_pool(p->cluster, job->plan.pool);

	if (sw_fit_lease_status(job, p->cluster) != SW_STAYS || held >= wanted ||
	    sw_scaling_speed(job, held) == 0)
		return false;
	job->plan.width = held;
	if (sw_placer_can_keep(&p->placer, job)) {
		sw_placer_keep(&p->placer, job);
		p->spare += wanted - held;
		return true;
	}
	job->plan.width = asked;
	/* If it was to leave its pool, the solver has counted on its GPUs for others. */
	if (pool == -1 || pool == sw_placement_former_pool(job, p->cluster))
		p->overrun = p->stays[job - p->jobs->job] = true;
	return false;
}

static bool
grant(struct sw_placement *p, struct sw_job *job)
{
	return start(p, job) || evict_for(p, job) || forgo_growth(p, job) ||
	    narrow_request(p, job, start) || narrow_request(p, job, evict_for);
}

static void
place_requests(struct sw_placement *p)
{
	sw_sort(p->queue, p->count, sizeof(struct sw_job *), by_urgency);
	gather_groups(p);
	for (size_t i = 0; i < p->count; i++) {
		struct sw_job *job = p->queue[i];

		if (asks(job) && grant(p, job))
			continue;
		if (asks(job))
			turn_down(p, job);
		if (can_starve(job))
			keep_nodes_for(p, job);
	}
}

/* Within a class, jobs that would otherwise be stopped come first. */
static int
by_claim(const void *pa, const void *pb)
{
	const struct sw_job *a = *(struct sw_job *const *)pa, *b = *(struct sw_job *const *)pb;

	if (a->priority_class == b->priority_class &&
	    sw_lease_live(a->lease) != sw_lease_live(b->lease))
		return sw_lease_live(a->lease) ? -1 : 1;
	return sw_select_order(a, b);
}

static bool
start_within(struct sw_placement *p, struct sw_job *job, double most)
{
	return (sw_job_width(job) <= most && start(p, job)) || try_narrower(p, job, most, start);
}

/*
 * Gives the GPUs that were requested and not given to other jobs. One that has a reason and no
 * request was held back on purpose. Returns whether a running job got other GPUs than its own.
 */
static bool
reassign_spare(struct sw_placement *p)
{
	bool moved = false;

	p->count = 0;
	for (size_t i = 0; i < p->jobs->count; i++) {
		struct sw_job *job = &p->jobs->job[i];

		p->spare -= p->stays[i] ? job->lease->place.count : 0;
		if (has_no_place(job) &&
		    (asks(job) ? sw_lease_live(job->lease) : job->reason == NULL))
			p->queue[p->count++] = job;
	}
	sw_sort(p->queue, p->count, sizeof(struct sw_job *), by_claim);
	for (size_t i = 0; i < p->count && p->spare > 0; i++) {
		struct sw_job *job = p->queue[i];
		bool runs = sw_fit_lease_status(job, p->cluster) == SW_STAYS;

		if (runs && sw_placer_can_keep(&p->placer, job))
			sw_placer_keep(&p->placer, job);
		else if (asks(job) || !start_within(p, job, runs ? INFINITY : p->spare))
			continue;
		p->spare -= job->place.count;
		if (runs && !sw_gpus_same(&job->place, &job->lease->place))
			moved = p->stays[job - p->jobs->job] = true;
	}
	return moved;
}

/* Returns whether it should be done again, now that more jobs are known to stay. */
static bool
attempt(struct sw_placement *p, const struct sw_settings *settings)
{
	struct sw_job *all = p->jobs->job, *end = all + p->jobs->count;

	p->overrun = false;
	if (!queue_requests(p))
		return false;
	sw_placer_init(&p->placer, p->jobs, p->cluster, settings);
	p->waiting = sw_alloc((size_t)p->cluster->pools, sizeof(struct sw_job *));
	for (struct sw_job *job = all; job < end; job++)
		if (job->place.text != NULL)
			sw_placer_keep(&p->placer, job);
	for (struct sw_job *job = all; job < end; job++)
		if (job->lease->state == SW_STOPPING && job->status != SW_FINISHED)
			sw_occupancy_take(&p->placer.occupancy, job, &job->lease->place, SW_FIRM);
	place_requests(p);

	bool again = p->overrun || (p->spare > 0 && reassign_spare(p));

	free(p->waiting);
	sw_placer_free(&p->placer);
	return again;
}

void
sw_place_describe(struct sw_job *job, const struct sw_cluster *cluster)
{
	double speed = job->place.count == 0
	    ? 1
	    : sw_fit_work_speed(job, &cluster->pool[sw_fit_node(cluster, &job->place, 0)->pool],
		  job->place.count);

	if (job->scaling.count > 0 && job->place.count > 0 &&
	    job->place.count != sw_job_width(job) && sw_scaling_names(job, job->place.count))
		job->plan.width = job->place.count;
	if (job->shape.gpu_mem_gib > 0)
		job->gpu_share = sw_job_gpu_share(job, cluster);
	job->speed = speed == 1 ? NAN : speed;
	job->lease_lost = !job->preemptible && job->status != SW_FINISHED &&
	    sw_lease_live(job->lease) && sw_fit_lease_status(job, cluster) == SW_WAITS;
	if (job->place.text != NULL)
		job->reason = NULL;
	else if (job->status != SW_FINISHED && job->lease->state == SW_STOPPING)
		job->reason = "its last run is still stopping";
}

int
sw_place(struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings,
    struct sw_error *e)
{
	if (sw_fit_leases(jobs, cluster, e) == -1)
		return -1;

	struct sw_placement p = {.jobs = jobs,
	    .cluster = cluster,
	    .queue = sw_alloc(jobs->count, sizeof(struct sw_job *)),
	    .stays = sw_alloc(jobs->count, sizeof *p.stays),
	    .asked = sw_alloc(jobs->count, sizeof *p.asked),
	    .pool = sw_alloc((size_t)cluster->pools, sizeof *p.pool)};

	for (size_t i = 0; i < jobs->count; i++)
		p.asked[i] = jobs->job[i].plan.width;
	/* Each overrun makes another job stay, so this ends. */
	for (int repeats = 0; attempt(&p, settings) && (p.overrun || repeats++ == 0);)
		continue;
	for (size_t i = 0; i < jobs->count; i++)
		sw_place_describe(&jobs->job[i], cluster);
	free(p.queue);
	free(p.stays);
	free(p.asked);
	free(p.pool);
	return 0;
}
