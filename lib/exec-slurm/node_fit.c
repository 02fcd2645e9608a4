#include "exec-slurm/node_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum wish { MAY, MUST, MUST_NOT };

/* A node that could take a part of the job. */
struct node_offer {
	size_t node;
	int gpus;
	bool required;
};

struct fit_request {
	const struct sw_slurm_job *job;
	enum wish *wish; /* by node */
	size_t required;
	struct node_offer *offer;
};

int
sw_node_fit_make(struct sw_node_fit *room, const struct sw_nodes *nodes,
    const struct sw_squeue *queue, const struct sw_slurm_config *site, struct sw_error *e)
{
	struct sw_node_fit *r = room;
	bool memory = sw_slurm_config_contains(site, "SelectTypeParameters", "MEMORY");

	*r = (struct sw_node_fit){.nodes = nodes, .queue = queue, .memory = memory};
	r->gpus = sw_arena_alloc(&r->arena, nodes->banks * sizeof *r->gpus);
	r->cpus = sw_arena_alloc(&r->arena, nodes->count * sizeof *r->cpus);
	r->memory_mb = sw_arena_alloc(&r->arena, nodes->count * sizeof *r->memory_mb);
	for (size_t b = 0; b < nodes->banks; b++)
		r->gpus[b] = nodes->bank[b].gpus - nodes->bank[b].used;
	for (size_t n = 0; n < nodes->count; n++) {
		r->cpus[n] = nodes->node[n].idle_cpus;
		r->memory_mb[n] = nodes->node[n].idle_memory_mb;
	}
	return sw_allocation_assign(&r->seats, queue, nodes, &r->arena, e);
}

void
sw_node_fit_vacate(struct sw_node_fit *room, const struct sw_slurm_job *job, int sign)
{
	const struct sw_allocation *seats = &room->seats[job - room->queue->job];
	bool *seen = sw_alloc(room->nodes->count, sizeof *seen);

	for (const struct sw_allocated_gpu *s = seats->seat; s < seats->seat + seats->count; s++) {
		size_t n = room->nodes->bank[s->bank].node;

		room->gpus[s->bank] += sign;
		if (!seen[n]) {
			room->cpus[n] += sign * floor(job->cpus / job->nodes);
			room->memory_mb[n] += sign * floor(job->memory_mb / job->nodes);
		}
		seen[n] = true;
	}
	free(seen);
}

/* Only a&b&c and a|b|c are understood. */
static bool
has_features(const struct sw_machine *node, const char *wanted, struct sw_arena *arena)
{
	if (wanted == NULL)
		return true;

	bool any = strchr(wanted, '|') != NULL;
	char *list = sw_arena_text(arena, wanted);

	if (strpbrk(wanted, any ? "&,*[(" : "*[(") != NULL)
		return false;
	for (char *p = list; (p = strpbrk(p, "&|")) != NULL;)
		*p = ',';
	return any ? sw_lists_meet(list, node->features) : sw_list_within(list, node->features);
}

static bool
mark(const struct sw_node_fit *r, struct fit_request *q, const char *hosts, enum wish wish)
{
	struct sw_error ignored;
	size_t *node, count;
	bool understood = sw_nodes_list(r->nodes, hosts, &node, &count, &ignored) == 0;

	for (size_t i = 0; i < count; i++)
		q->wish[node[i]] = wish;
	q->required += wish == MUST ? count : 0;
	free(node);
	return understood && (wish != MUST || hosts == NULL || count > 0);
}

/* The GPUs that a node can give to a job that is spread over so many, all in one partition. */
static int
usable_gpus(struct sw_node_fit *r, const struct sw_slurm_job *job, size_t n, int spread)
{
	const struct sw_machine *node = &r->nodes->node[n];
	int gpus = 0;

	if (node->state != SW_UP || r->cpus[n] < ceil(job->cpus / spread) ||
	    (job->exclusive && r->cpus[n] < node->cpus) ||
	    (r->memory && r->memory_mb[n] < job->memory_mb / job->nodes))
		return 0;
	for (size_t b = node->bank; b < node->bank + node->banks; b++)
		gpus += sw_nodes_suit(r->nodes, b, job) ? r->gpus[b] : 0;
	if (gpus <= 0 || !has_features(node, job->features, &r->arena))
		return 0;
	if (job->gpus_per_node > 0)
		return gpus >= job->gpus_per_node ? job->gpus_per_node : 0;
	return job->gpus_per_task > 0 ? gpus - gpus % job->gpus_per_task : gpus;
}

static int
by_size(const void *pa, const void *pb)
{
	const struct node_offer *a = pa, *b = pb;

	if (a->required != b->required)
		return b->required - a->required;
	return a->gpus != b->gpus ? b->gpus - a->gpus : (a->node > b->node) - (a->node < b->node);
}

/* Leaves the nodes that would do in offer[0] to offer[spread - 1]. */
static bool
fits_spread(
    struct sw_node_fit *r, struct fit_request *q, const struct sw_slurm_job *job, int spread)
{
	size_t count = 0, required = 0;
	double gpus = 0;

	for (size_t n = 0; n < r->nodes->count; n++) {
		q->offer[count] =
		    (struct node_offer){n, usable_gpus(r, job, n, spread), q->wish[n] == MUST};
		count += q->wish[n] != MUST_NOT && q->offer[count].gpus > 0;
	}
	if (count < (size_t)spread)
		return false;
	sw_sort(q->offer, count, sizeof *q->offer, by_size);
	for (int i = 0; i < spread; i++) {
		gpus += q->offer[i].gpus;
		required += q->offer[i].required;
	}
	return gpus >= job->gpus && required == q->required;
}

static void
take_offers(struct sw_node_fit *r, const struct fit_request *q, int spread)
{
	int left = q->job->gpus;

	for (const struct node_offer *o = q->offer; o < q->offer + spread; o++) {
		const struct sw_machine *node = &r->nodes->node[o->node];
		int share = o->gpus;

		r->cpus[o->node] -= q->job->exclusive ? node->cpus : ceil(q->job->cpus / spread);
		r->memory_mb[o->node] -= q->job->memory_mb / q->job->nodes;
		for (size_t b = node->bank; b < node->bank + node->banks; b++)
			for (; sw_nodes_suit(r->nodes, b, q->job) && r->gpus[b] > 0 && share > 0 &&
			     left > 0;
			     share--, left--)
				r->gpus[b]--;
	}
}

/* Returns the number of nodes on which the job fits, or 0. */
static int
find_spread(struct sw_node_fit *r, struct fit_request *q)
{
	struct sw_slurm_job job = *q->job;
	int most = job.max_nodes > job.nodes ? job.max_nodes : job.nodes;

	for (const char *p = q->job->partition; p != NULL && *p != '\0'; p += *p == ',') {
		int length = (int)strcspn(p, ",");

		job.partition = sw_arena_printf(&r->arena, "%.*s", length, p);
		for (int spread = job.nodes; spread <= most && (size_t)spread <= r->nodes->count;
		     spread++)
			if (fits_spread(r, q, &job, spread))
				return spread;
		p += length;
	}
	return 0;
}

bool
sw_node_fit_fits(
    struct sw_node_fit *room, const struct sw_slurm_job *job, const char *excluded, bool take)
{
	size_t nodes = room->nodes->count;
	struct fit_request q = {.job = job,
	    .wish = sw_alloc(nodes, sizeof *q.wish),
	    .offer = sw_alloc(nodes, sizeof *q.offer)};
	int spread = 0;

	if (!job->special && mark(room, &q, job->required_nodes, MUST) &&
	    mark(room, &q, excluded, MUST_NOT))
		spread = find_spread(room, &q);
	if (take)
		take_offers(room, &q, spread);
	free(q.wish);
	free(q.offer);
	return spread > 0;
}

bool
sw_node_fit_cramps(struct sw_node_fit *room, const struct sw_slurm_job *job)
{
	const struct sw_nodes *nodes = room->nodes;
	int gpus = 0;

	for (size_t b = 0; b < nodes->banks; b++)
		if (room->gpus[b] > 0 && nodes->node[nodes->bank[b].node].state == SW_UP &&
		    sw_nodes_suit(nodes, b, job))
			gpus += room->gpus[b];
	return gpus >= job->gpus && !job->special && !sw_node_fit_fits(room, job, NULL, false);
}

bool
sw_node_fit_covets(const struct sw_node_fit *room, const struct sw_slurm_job *pending,
    const struct sw_slurm_job *running)
{
	const struct sw_allocation *seats = &room->seats[running - room->queue->job];

	for (int i = 0; i < seats->count; i++)
		if (sw_nodes_suit(room->nodes, seats->seat[i].bank, pending))
			return true;
	return false;
}

void
sw_node_fit_free(struct sw_node_fit *room)
{
	sw_arena_free(&room->arena);
}
