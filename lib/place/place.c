#include "place/place.h"

#include <math.h>
#include <stdlib.h>

#include "model/shape.h"
#include "place/fleet.h"
#include "place/stay.h"
#include "place/vacancy.h"

struct candidate {
	struct sw_job *job;
	int pool; /* once admitted */
};

/* Who runs is settled by counting, in rank order; only then are GPUs chosen, the widest first. */
struct placer {
	struct sw_jobs *jobs;
	const struct sw_cluster *cluster;
	struct sw_vacancy vacancy;
	int *promised; /* by pool: GPUs admitted but not yet chosen */
	struct candidate *admitted;
	size_t admissions;
};

static int
by_rank(const void *a, const void *b)
{
	return sw_job_rank_order(
	    ((const struct candidate *)a)->job, ((const struct candidate *)b)->job);
}

static int
by_width(const void *pa, const void *pb)
{
	const struct sw_job *a = ((const struct candidate *)pa)->job;
	const struct sw_job *b = ((const struct candidate *)pb)->job;

	return a->gpus != b->gpus ? b->gpus - a->gpus : by_rank(pa, pb);
}

static int
room(const struct placer *p, int pool)
{
	return p->vacancy.pool_free[pool] - p->promised[pool];
}

/* The solver's pool, else the former one, else the tightest with room; or -1. */
static int
choose_pool(const struct placer *p, const struct sw_job *job)
{
	int preferred[] = {sw_cluster_pool(p->cluster, job->pool), sw_stay_former(job, p->cluster)},
	    best = -1;

	for (size_t i = 0; i < SW_COUNT(preferred); i++)
		if (preferred[i] != -1 && sw_fit_pool(job, &p->cluster->pool[preferred[i]]) &&
		    room(p, preferred[i]) >= job->gpus)
			return preferred[i];
	for (int pool = 0; pool < p->cluster->pools; pool++)
		if (sw_fit_pool(job, &p->cluster->pool[pool]) && room(p, pool) >= job->gpus &&
		    (best == -1 || room(p, pool) < room(p, best)))
			best = pool;
	return best;
}

static void
keep(struct placer *p, struct sw_job *job)
{
	sw_vacancy_take(&p->vacancy, &job->lease.place);
	job->place = job->lease.place;
}

static bool
admit(struct placer *p, struct sw_job *job)
{
	int pool = choose_pool(p, job);

	if (pool == -1)
		return false;
	p->promised[pool] += job->gpus;
	p->admitted[p->admissions++] = (struct candidate){job, pool};
	return true;
}

/* Settles the jobs that stay put, and lists the active ones that request new GPUs. */
static size_t
keep_running(struct placer *p, struct candidate *asking)
{
	size_t count = 0;

	for (struct sw_job *job = p->jobs->job; job < p->jobs->job + p->jobs->count; job++) {
		enum sw_lease_status lease_status = sw_fit_lease_status(job, p->cluster);

		job->place = (struct sw_gpus){0};
		if (lease_status == SW_LEAVING) {
			sw_vacancy_take(&p->vacancy, &job->lease.place);
		} else if (sw_stay_put(job, p->cluster, lease_status)) {
			keep(p, job);
		} else if (job->request && job->status == SW_ACTIVE) {
			asking[count++].job = job;
		}
	}
	return count;
}

/* Gives the GPUs of the requests that were turned down to the next jobs by rank. */
static void
reassign_spare(struct placer *p, struct candidate *next, double spare)
{
	size_t count = 0;

	/* A job with a reason was held back on purpose. */
	for (struct sw_job *job = p->jobs->job; job < p->jobs->job + p->jobs->count; job++)
		if (job->status == SW_ACTIVE && !job->request && job->place.count == 0 &&
		    job->reason == NULL && job->lease.state != SW_STOPPING)
			next[count++].job = job;
	sw_sort(next, count, sizeof *next, by_rank);
	for (size_t i = 0; i < count && spare > 0; i++) {
		struct sw_job *job = next[i].job;

		if (job->gpus > spare)
			continue;
		if (sw_fit_lease_status(job, p->cluster) == SW_STAYS &&
		    room(p, sw_stay_former(job, p->cluster)) >= job->gpus)
			keep(p, job);
		else if (!admit(p, job))
			continue;
		spare -= job->gpus;
	}
}

static const char *
failure_reason(struct placer *p, const struct sw_job *job)
{
	const char *obstacle = sw_fit_why_not(job, p->cluster, &p->jobs->notes);
	int most = 0;

	for (int pool = 0; pool < p->cluster->pools; pool++)
		if (sw_fit_type(job, p->cluster->pool[pool].type) && room(p, pool) > most)
			most = room(p, pool);
	if (obstacle != NULL)
		return obstacle;
	return sw_arena_printf(&p->jobs->notes, "not yet: needs %d %s, and %d %s free", job->gpus,
	    sw_fit_unit(job, p->cluster), most, most == 1 ? "is" : "are");
}

/* Chooses GPUs for gangs of one width: first for those that can return to their former nodes. */
static void
place_gangs(struct placer *p, const struct candidate *gang, size_t count)
{
	int width = gang[0].job->gpus;
	int *gpu = sw_alloc((size_t)width, sizeof *gpu);

	for (size_t i = 0; i < count; i++) {
		struct sw_job *job = gang[i].job;

		if (job->lease.place.count == width &&
		    sw_vacancy_return(&p->vacancy, gang[i].pool, &job->lease.place, gpu))
			job->place = sw_gpus_make(p->cluster, gpu, width, &p->jobs->notes);
	}
	for (size_t i = 0; i < count; i++)
		if (gang[i].job->place.count == 0) {
			sw_vacancy_pack(&p->vacancy, gang[i].pool, width, gpu);
			gang[i].job->place = sw_gpus_make(p->cluster, gpu, width, &p->jobs->notes);
		}
	free(gpu);
}

static void
place_by_count(struct sw_jobs *jobs, const struct sw_cluster *cluster)
{
	struct placer p = {.jobs = jobs,
	    .cluster = cluster,
	    .promised = sw_alloc((size_t)cluster->pools, sizeof *p.promised),
	    .admitted = sw_alloc(jobs->count, sizeof *p.admitted)};
	struct candidate *queue = sw_alloc(jobs->count, sizeof *queue);
	double spare = 0;

	sw_vacancy_init(&p.vacancy, cluster);

	size_t asking = keep_running(&p, queue);

	sw_sort(queue, asking, sizeof *queue, by_rank);
	for (size_t i = 0; i < asking; i++)
		if (!admit(&p, queue[i].job)) {
			queue[i].job->reason = failure_reason(&p, queue[i].job);
			spare += queue[i].job->gpus;
		}
	if (spare > 0)
		reassign_spare(&p, queue, spare);
	sw_sort(p.admitted, p.admissions, sizeof *p.admitted, by_width);
	for (size_t first = 0, end = 0; first < p.admissions; first = end) {
		while (
		    end < p.admissions && p.admitted[end].job->gpus == p.admitted[first].job->gpus)
			end++;
		place_gangs(&p, &p.admitted[first], end - first);
	}
	sw_vacancy_free(&p.vacancy);
	free(p.promised);
	free(p.admitted);
	free(queue);
}

int
sw_place(struct sw_jobs *jobs, const struct sw_cluster *cluster, struct sw_error *e)
{
	struct sw_job *end = jobs->job + jobs->count;
	bool shaped = false;

	if (sw_fit_leases(jobs, cluster, e) == -1)
		return -1;
	for (const struct sw_job *job = jobs->job; job < end && !shaped; job++)
		shaped = job->status != SW_FINISHED && sw_shape_matters(job);
	(shaped ? sw_fleet_place : place_by_count)(jobs, cluster);
	for (struct sw_job *job = jobs->job; job < end; job++) {
		double speed = job->place.count == 0
		    ? 1
		    : cluster->pool[sw_fit_node(cluster, &job->place, 0)->pool].speed;

		job->speed = speed == 1 ? NAN : speed;
		if (job->place.text != NULL)
			job->reason = NULL;
		else if (job->status != SW_FINISHED && job->lease.state == SW_STOPPING)
			job->reason = "its last run is still stopping";
	}
	return 0;
}
