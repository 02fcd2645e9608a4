#include "place/placement.h"

#include "model/fit.h"
#include "model/scaling.h"

int
sw_placement_former_pool(const struct sw_job *job, const struct sw_cluster *cluster)
{
	const struct sw_node *node = sw_fit_node(cluster, &job->lease->place, 0);

	return node == NULL ? -1 : node->pool;
}

static int
by_key(const void *pa, const void *pb)
{
	const struct sw_pool_choice *a = pa, *b = pb;

	return a->key != b->key ? a->key - b->key : a->pool - b->pool;
}

/* A job that cannot move later is better off waiting than on a type that is not half as fast. */
static bool
is_too_slow(const struct sw_placement *p, const struct sw_job *job, int pool, int given)
{
	const struct sw_pool *all = p->cluster->pool;

	return !job->preemptible && given != -1 &&
	    2 * sw_fit_work_speed(job, &all[pool], job->gpus) <
	    sw_fit_work_speed(job, &all[given], job->gpus);
}

void
sw_placement_list_pools(struct sw_placement *p, const struct sw_job *job)
{
	/* For other jobs the pool is that of a later round, which the simulator does not plan. */
	int given = job->plan.request || !job->preemptible || job->plan.booked_round > 0
	    ? sw_cluster_pool(p->cluster, job->plan.pool)
	    : -1;
	int former = sw_placement_former_pool(job, p->cluster);

	p->pools = 0;
	if (job->gpus == 0)
		p->pool[p->pools++].pool = -1;
	for (int pool = 0; job->gpus > 0 && pool < p->cluster->pools; pool++)
		if (sw_fit_width(job, &p->cluster->pool[pool], sw_job_width(job)) &&
		    !is_too_slow(p, job, pool, given))
			p->pool[p->pools++] = (struct sw_pool_choice){pool,
			    pool == given        ? -2
				: pool == former ? -1
						 : p->placer.occupancy.vacancy.pool_gpus[pool]};
	sw_sort(p->pool, (size_t)p->pools, sizeof *p->pool, by_key);
}

int
sw_placement_most_free(const struct sw_placement *p, const struct sw_job *job)
{
	const int *free_gpus = p->placer.occupancy.vacancy.pool_gpus;
	int most = 0;

	for (int pool = 0; pool < p->cluster->pools; pool++)
		if (free_gpus[pool] > most && sw_fit_type(job, p->cluster->pool[pool].type))
			most = free_gpus[pool];
	return most;
}

/* What keeps a job from room that is free in a pool, or NULL if there is none. */
static const char *
obstacle(struct sw_placement *p, const struct sw_job *job, int pool)
{
	struct sw_node_request request = sw_placer_request(&p->placer, job, SW_FREE_NOW, pool);
	struct sw_planned_run run = request.run;
	struct sw_arena *notes = &p->jobs->notes;

	if (job->shape.spread != SW_ANYWHERE && !sw_placer_search(&p->placer, &request) &&
	    p->placer.search.skewed)
		return sw_arena_printf(notes, "in a %s where group %s would exceed a skew of %d",
		    sw_spread_words[job->shape.spread], job->group,
		    job->shape.max_skew > 0 ? job->shape.max_skew : 1);
	request.hold_rounds = 0;
	if (pool != -1 && p->waiting[pool] != NULL && sw_placer_search(&p->placer, &request))
		return sw_arena_printf(
		    notes, "on nodes that are kept for %s", p->waiting[pool]->name);
	request.run.job = NULL;
	if (run.job == NULL || !sw_placer_search(&p->placer, &request))
		return NULL;

	const struct sw_node_parts *nodes = &p->placer.search.best.nodes;
	const struct sw_reservation *r = NULL;

	for (size_t i = 0; i < nodes->count; i++)
		r = sw_reserved_largest(&run, p->cluster->located[nodes->chosen[i].at], r);
	return r == NULL ? NULL
			 : sw_arena_printf(notes, "in %s", sw_reserved_words(r, job->now, notes));
}

const char *
sw_placement_why_not(struct sw_placement *p, const struct sw_job *job)
{
	struct sw_arena *notes = &p->jobs->notes;
	const struct sw_group *group = sw_groups_of(&p->placer.groups, job);
	const char *words = sw_fit_why_not(job, p->cluster, notes);
	int width = sw_job_width(job), most = sw_placement_most_free(p, job);

	if (words != NULL)
		return words;
	sw_placement_list_pools(p, job);
	for (int k = 0; k < p->pools; k++)
		if ((words = obstacle(p, job, p->pool[k].pool)) != NULL)
			return sw_arena_printf(notes, "not yet: the only room is %s", words);
	if (group != NULL && job->shape.same_rack && group->rack != -1)
		return sw_arena_printf(notes,
		    "not yet: needs %s, and the rack of group %s has no such room",
		    sw_shape_words(job, notes), job->group);
	if (sw_shape_matters(job))
		return sw_arena_printf(notes, "not yet: needs %s, and there is no such room",
		    sw_shape_words(job, notes));
	if (most >= width)
		return "not yet: the free GPUs are on nodes that other jobs do not share";
	return sw_arena_printf(notes, "not yet: needs %d %s, and %d %s free", width,
	    sw_fit_unit(job, p->cluster), most, most == 1 ? "is" : "are");
}
