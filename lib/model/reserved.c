#include "model/reserved.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/fit.h"
#include "model/reservations.h"
#include "model/shape.h"

/* What a reservation means to a job that would start now. */
enum term { NOTHING = '-', HOLDS = 'h', TOO_SOON = 's', OWN = 'o' };

/* When the job would end at its width, by the pessimistic forecast. */
static double
end_of_run(const struct sw_job *job, const struct sw_cluster *cluster, int pool,
    const struct sw_settings *settings)
{
	double speed = pool == -1
	    ? 1
	    : sw_fit_speed(job, sw_fit_work_speed(job, &cluster->pool[pool], sw_job_width(job)));

	return job->now + sw_job_restart_s(job, settings->restart_s) +
	    fmax(job->remaining_s, job->remaining_hi_s) / speed;
}

static enum term
term_of(const struct sw_reservation *r, const struct sw_job *job, double end)
{
	if (sw_reservation_holds(r, job->now))
		return sw_reservation_is_for(r, job) ? OWN : HOLDS;
	return job->now < r->start && r->start < end && r->start != r->end &&
		!sw_reservation_is_for(r, job)
	    ? TOO_SOON
	    : NOTHING;
}

static void
mark(struct sw_reserved *reserved, const struct sw_reservation *r, const struct sw_cluster *cluster,
    bool barred)
{
	for (size_t i = 0; i < r->gpus; i++) {
		reserved->gpu[r->gpu[i]] = barred;
		if (!barred)
			reserved->node[cluster->node[cluster->node_of[r->gpu[i]]].in[SW_BY_NODE]] =
			    false;
	}
	for (size_t i = 0; i < r->nodes; i++)
		reserved->node[r->node[i]] = barred;
}

static struct sw_reserved *
make(const struct sw_cluster *cluster, const char *terms, int pool, struct sw_arena *arena)
{
	struct sw_reserved *reserved = sw_arena_alloc(arena, sizeof *reserved);
	bool only_own = strchr(terms, OWN) != NULL;

	reserved->terms = terms;
	reserved->gpu = sw_arena_alloc(arena, ((size_t)cluster->gpus + 1) * sizeof(bool));
	reserved->node = sw_arena_alloc(arena, (cluster->nodes + 1) * sizeof(bool));
	for (int g = 0; g < cluster->gpus; g++)
		reserved->gpu[g] = only_own;
	for (size_t at = 0; at < cluster->nodes; at++)
		reserved->node[at] = only_own;
	for (size_t i = 0; i < cluster->reservations; i++)
		if (terms[i] == OWN)
			mark(reserved, &cluster->reservation[i], cluster, false);
	for (size_t i = 0; i < cluster->reservations; i++)
		if (terms[i] == HOLDS || terms[i] == TOO_SOON)
			mark(reserved, &cluster->reservation[i], cluster, true);
	for (size_t at = 0; at < cluster->nodes; at++) {
		const struct sw_node *node = cluster->located[at];
		int gpus = 0;

		for (int i = 0; i < node->gpus; i++)
			gpus += !reserved->gpu[node->first + i];
		if (node->pool == pool && !reserved->node[at])
			sw_pool_add(&reserved->rest, node, gpus);
	}
	reserved->rest.type = pool == -1 ? NULL : cluster->pool[pool].type;
	return reserved;
}

/* The key of an entry is its terms and then its pool. */
static const struct sw_reserved *
look_up(struct sw_reserved_cache *cache, const struct sw_cluster *cluster, const struct sw_job *job,
    int pool, const struct sw_settings *settings, bool only_own)
{
	size_t count = cluster->reservations, digits = sizeof "-2147483648";
	double end = end_of_run(job, cluster, job->gpus > 0 ? pool : -1, settings);
	bool any = false;

	if (cache->key == NULL)
		cache->key = sw_arena_alloc(&cache->arena, count + digits);
	for (size_t i = 0; i < count; i++) {
		enum term term = term_of(&cluster->reservation[i], job, end);

		cache->key[i] = (char)(term == OWN && !only_own ? NOTHING : term);
		any |= only_own ? term == OWN : cache->key[i] != NOTHING;
	}
	if (!any)
		return NULL;
	snprintf(cache->key + count, digits, "%d", pool);

	size_t n = sw_index_find(&cache->index, cache->key);

	if (n == SW_NONE) {
		const char *key = sw_arena_text(&cache->arena, cache->key);

		n = sw_index_add(&cache->index, key, cache->count++);
		cache->entry =
		    sw_grow(cache->entry, &cache->room, cache->count, sizeof(struct sw_reserved *));
		cache->entry[n] = make(cluster, key, pool, &cache->arena);
	}
	return cache->entry[n];
}

const struct sw_reserved *
sw_reserved_against(struct sw_reserved_cache *cache, const struct sw_cluster *cluster,
    const struct sw_job *job, int pool, const struct sw_settings *settings)
{
	return cluster->reservations > 0 ? look_up(cache, cluster, job, pool, settings, false)
					 : NULL;
}

const struct sw_reserved *
sw_reserved_for(struct sw_reserved_cache *cache, const struct sw_cluster *cluster,
    const struct sw_job *job, int pool, const struct sw_settings *settings)
{
	return cluster->reservations > 0 ? look_up(cache, cluster, job, pool, settings, true)
					 : NULL;
}

static const char *
words_for(const struct sw_reserved *reserved, const struct sw_cluster *cluster, size_t i,
    struct sw_arena *arena)
{
	return sw_arena_printf(arena, "reservation %s%s", cluster->reservation[i].name,
	    reserved->terms[i] == TOO_SOON ? ", which starts before the job could end" : "");
}

const char *
sw_reserved_words(const struct sw_reserved *reserved, const struct sw_cluster *cluster, int at,
    struct sw_arena *arena)
{
	for (size_t i = 0; i < cluster->reservations; i++)
		if (reserved->terms[i] != NOTHING &&
		    sw_reservation_touches(&cluster->reservation[i], cluster->located[at]))
			return words_for(reserved, cluster, i, arena);
	return NULL;
}

/* Whether the reservation has a node on which the job could run otherwise. */
static bool
concerns(const struct sw_reservation *r, const struct sw_cluster *cluster, const struct sw_job *job,
    int pool)
{
	for (size_t i = 0; i < (job->gpus > 0 ? r->gpus : r->nodes); i++) {
		const struct sw_node *node = job->gpus > 0
		    ? &cluster->node[cluster->node_of[r->gpu[i]]]
		    : cluster->located[r->node[i]];

		if (node->pool == pool && node->state == SW_UP &&
		    sw_shape_has_features(job, node->features))
			return true;
	}
	return false;
}

/* Of several reservations in the job's way, the largest is named. */
const char *
sw_reserved_why_not(struct sw_reserved_cache *cache, const struct sw_cluster *cluster,
    const struct sw_job *job, const struct sw_settings *settings, struct sw_arena *arena)
{
	const struct sw_reservation *r = cluster->reservation;
	const struct sw_reserved *named = NULL;
	size_t largest = 0;

	for (int pool = 0; pool < cluster->pools; pool++) {
		if (!sw_fit_pool(job, &cluster->pool[pool]))
			continue;

		const struct sw_reserved *reserved =
		    sw_reserved_against(cache, cluster, job, pool, settings);

		if (reserved == NULL || sw_fit_pool(job, &reserved->rest))
			return NULL;
		for (size_t i = 0; i < cluster->reservations; i++)
			if (reserved->terms[i] != NOTHING &&
			    (named == NULL || r[i].gpus > r[largest].gpus) &&
			    concerns(&r[i], cluster, job, pool)) {
				named = reserved;
				largest = i;
			}
	}
	if (named == NULL)
		return NULL;
	return sw_arena_printf(arena, "not yet: there is no room for it outside %s",
	    words_for(named, cluster, largest, arena));
}

void
sw_reserved_cache_free(struct sw_reserved_cache *cache)
{
	for (size_t i = 0; i < cache->count; i++)
		free(cache->entry[i]->rest.group);
	free(cache->entry);
	sw_index_free(&cache->index);
	sw_arena_free(&cache->arena);
	*cache = (struct sw_reserved_cache){0};
}
