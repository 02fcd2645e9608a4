#include "model/vacancy.h"

#include <stdlib.h>

#include "model/fit.h"

/* The best that any node of a span has, by each measure. A search needs so much. */
struct sw_vacancy_span {
	double cpus, mem_gib;
	uint64_t pools;  /* a bit for each; 0 for a span without nodes */
	double until;    /* when the whole node is next reserved */
	uint64_t owners; /* of the reservations, to whom that time does not apply */
};

void
sw_node_parts_add(struct sw_node_parts *parts, struct sw_node_part chosen)
{
	*SW_PUSH(parts->chosen, parts->count, parts->room) = chosen;
}

int
sw_node_vacancy_offer(const struct sw_node_vacancy *node, const struct sw_job *job)
{
	if (node->exclusive > 0 || (job->shape.exclusive && node->jobs > 0))
		return 0;
	return sw_shape_part_that_fits(job, node->free);
}

void
sw_node_vacancy_use(struct sw_node_vacancy *node, struct sw_resources use, bool exclusive, int sign)
{
	node->free.gpus -= sign * use.gpus;
	node->free.cpus -= sign * use.cpus;
	node->free.mem_gib -= sign * use.mem_gib;
	node->free.shared_gib = use.shared_gib;
	node->jobs += sign;
	node->exclusive += sign * exclusive;
}

static int
bucket_with(int free_gpus)
{
	return free_gpus < SW_VACANCY_BUCKETS - 2 ? 1 + free_gpus : SW_VACANCY_BUCKETS - 1;
}

static int
bucket_of(const struct sw_vacancy *v, int at)
{
	const struct sw_node_vacancy *node = &v->node[at];

	if (v->cluster->located[at]->gpus == 0)
		return 0;
	return bucket_with(node->exclusive > 0 || node->free.gpus < 0 ? 0 : node->free.gpus);
}

static uint64_t
pool_bit(int pool)
{
	return pool == -1 ? UINT64_MAX : UINT64_C(1) << pool % 64;
}

static struct sw_vacancy_span
span_of(const struct sw_vacancy *v, const struct sw_node *node, const struct sw_resources *free)
{
	struct sw_vacancy_span span = {free->cpus > 0 ? free->cpus : 0,
	    free->mem_gib > 0 ? free->mem_gib : 0, pool_bit(node->pool), INFINITY};

	for (size_t i = 0; i < node->reservations; i++) {
		const struct sw_reservation *r = node->reservation[i];

		if (r->end <= v->now || r->start == r->end)
			continue;
		span.owners |= r->owners;
		if (sw_reservation_has(r, node, -1))
			span.until = fmin(span.until, r->start > v->now ? r->start : 0);
	}
	return span;
}

/* Puts a node that is up into the tree of its bucket, or takes it out. */
static void
index_node(struct sw_vacancy *v, int at, bool present)
{
	const struct sw_node *node = v->cluster->located[at];
	const struct sw_resources *free = &v->node[at].free;
	int bucket = bucket_of(v, at);
	size_t i = v->leaves + (size_t)at;

	if (v->leaves == 0 || node->state != SW_UP)
		return;
	if (v->tree[bucket] == NULL)
		v->tree[bucket] = sw_alloc(2 * v->leaves, sizeof *v->tree[bucket]);
	if (bucket >= v->buckets)
		v->buckets = bucket + 1;

	struct sw_vacancy_span *tree = v->tree[bucket], span = {0};

	if (present)
		span = span_of(v, node, free);
	for (; i > 0 &&
	     (tree[i].pools != span.pools || tree[i].cpus != span.cpus ||
		 tree[i].mem_gib != span.mem_gib || tree[i].until != span.until ||
		 tree[i].owners != span.owners);
	     i /= 2) {
		const struct sw_vacancy_span *other = &tree[i ^ 1];

		tree[i] = span;
		span.cpus = other->cpus > span.cpus ? other->cpus : span.cpus;
		span.mem_gib = other->mem_gib > span.mem_gib ? other->mem_gib : span.mem_gib;
		span.pools |= other->pools;
		span.until = other->until > span.until ? other->until : span.until;
		span.owners |= other->owners;
	}
}

static void
need_index(struct sw_vacancy *v)
{
	if (v->leaves > 0)
		return;
	for (v->leaves = 1; v->leaves < v->cluster->nodes;)
		v->leaves *= 2;
	v->chosen = sw_alloc(v->cluster->nodes, sizeof *v->chosen);
	for (int at = 0; at < (int)v->cluster->nodes; at++)
		index_node(v, at, true);
}

static void
add_to_totals(struct sw_vacancy *v, const struct sw_node *node, int gpus)
{
	if (node->state == SW_UP) {
		v->pool_gpus[node->pool] += gpus;
		v->rack_gpus[node->in[SW_BY_RACK]] += gpus;
	}
}

void
sw_vacancy_init(struct sw_vacancy *v, const struct sw_cluster *cluster)
{
	*v = (struct sw_vacancy){.cluster = cluster,
	    .node = sw_alloc(cluster->nodes, sizeof *v->node),
	    .pool_gpus = sw_alloc((size_t)cluster->pools, sizeof *v->pool_gpus),
	    .rack_gpus = sw_alloc((size_t)cluster->level[SW_BY_RACK].domains, sizeof(int))};
	for (size_t at = 0; at < cluster->nodes; at++) {
		v->node[at].free = sw_node_resources(cluster->located[at]);
		add_to_totals(v, cluster->located[at], v->node[at].free.gpus);
	}
}

void
sw_vacancy_use(struct sw_vacancy *v, int at, struct sw_resources use, bool exclusive, int sign)
{
	index_node(v, at, false);
	sw_node_vacancy_use(&v->node[at], use, exclusive, sign);
	index_node(v, at, true);
	add_to_totals(v, v->cluster->located[at], -sign * use.gpus);
}

bool
sw_vacancy_room(const struct sw_vacancy *v, const struct sw_vacancy_request *request, int at,
    struct sw_node_vacancy *room)
{
	const struct sw_node *node = v->cluster->located[at];

	*room = v->node[at];
	/* A part joins others only on a node that has no GPU reserved against it. */
	for (int g = 0; request->run != NULL && room->free.shared_gib > 0 && g < node->gpus; g++)
		if (sw_reserved_bars(request->run, node, node->first + g))
			room->free.shared_gib = 0;
	return node->state == SW_UP &&
	    (request->pool == -1 ? sw_fit_type(request->job, node->type)
				 : node->pool == request->pool) &&
	    sw_shape_has_features(request->job, node->features) &&
	    request->allows(request->context, at, &room->free.gpus);
}

/* The first node of a bucket in [from, to) that may have what is needed, or -1. */
static int
first_in_bucket(
    const struct sw_vacancy *v, int bucket, struct sw_vacancy_span need, int from, int to)
{
	const struct sw_vacancy_span *tree = v->tree[bucket];

	/* Down into a span that may have such a node, and else on to the next span on the right. */
	for (size_t i = v->leaves + (size_t)from, width = 1;
	     tree != NULL && i * width < v->leaves + (size_t)to;) {
		if ((tree[i].pools & need.pools) != 0 && tree[i].cpus >= need.cpus &&
		    tree[i].mem_gib >= need.mem_gib &&
		    (tree[i].until >= need.until || (tree[i].owners & need.owners) != 0)) {
			if (width == 1)
				return (int)(i - v->leaves);
			i *= 2;
			width /= 2;
			continue;
		}
		for (; i % 2 == 1; i /= 2)
			width *= 2;
		if (i++ == 0)
			break;
	}
	return -1;
}

static struct sw_vacancy_span
need_of(const struct sw_vacancy_request *r, struct sw_resources use)
{
	struct sw_vacancy_span need = {
	    use.cpus - 2 * SW_SHAPE_SLACK, use.mem_gib - 2 * SW_SHAPE_SLACK, pool_bit(r->pool)};

	/* The index knows only how long each node is unreserved from now on. */
	if (r->run != NULL && !(r->run->start > r->run->job->now)) {
		need.until = r->run->only_own ? NAN : r->run->end;
		need.owners = r->run->owners;
	}
	return need;
}

/* The node with the fewest free GPUs that has room for this part of the job, or -1. */
static int
tightest(const struct sw_vacancy *v, const struct sw_vacancy_request *r, int part)
{
	struct sw_resources use = sw_shape_use(r->job, part);
	struct sw_vacancy_span need = need_of(r, use);
	struct sw_node_vacancy room;

	for (int bucket = use.gpus > 0 ? bucket_with(r->job->shape.gpu_mem_gib > 0 ? 0 : use.gpus)
				       : 0;
	     bucket < v->buckets; bucket++)
		for (int at = r->from; (at = first_in_bucket(v, bucket, need, at, r->to)) != -1;
		     at++)
			if (!v->chosen[at] && sw_node_vacancy_offer(&v->node[at], r->job) >= part &&
			    sw_vacancy_room(v, r, at, &room) &&
			    sw_node_vacancy_offer(&room, r->job) >= part)
				return at;
	return -1;
}

bool
sw_vacancy_select(
    struct sw_vacancy *v, const struct sw_vacancy_request *request, struct sw_node_parts *parts)
{
	const struct sw_job *job = request->job;
	int rest = sw_shape_size(job), pod = sw_shape_pod(job), nodes = 0;
	int part = job->gpus > 0 ? v->cluster->largest - v->cluster->largest % pod : 1;

	need_index(v);
	parts->count = 0;
	while (rest > 0 && (double)part * (request->max_nodes - nodes) >= rest) {
		int most = sw_shape_next_part(job, rest, nodes);
		int at = tightest(v, request, part = most < part ? most : part);

		if (at == -1) {
			part -= pod;
			continue;
		}
		sw_node_parts_add(parts, (struct sw_node_part){at, part, 0});
		v->chosen[at] = true;
		rest -= part;
		nodes++;
	}
	for (size_t i = 0; i < parts->count; i++)
		v->chosen[parts->chosen[i].at] = false;
	return rest == 0;
}

int
sw_vacancy_next(struct sw_vacancy *v, const struct sw_vacancy_request *request, int at)
{
	struct sw_vacancy_span any = need_of(request, (struct sw_resources){0});
	int from = at == -1 ? request->from : at + 1;

	need_index(v);
	for (int bucket = at == -1 ? v->buckets - 1 : bucket_of(v, at); bucket > 0; bucket--) {
		if ((at = first_in_bucket(v, bucket, any, from, request->to)) != -1)
			return at;
		from = request->from;
	}
	return -1;
}

void
sw_vacancy_free(struct sw_vacancy *v)
{
	for (int bucket = 0; bucket < v->buckets; bucket++)
		free(v->tree[bucket]);
	free(v->node);
	free(v->pool_gpus);
	free(v->rack_gpus);
	free(v->chosen);
	*v = (struct sw_vacancy){0};
}
