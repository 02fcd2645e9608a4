#include "slurm-sched/backfill.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define YEAR_S (365 * 86400.0)

struct pass {
	const struct sw_backfill *b;
	struct sw_batch *queue;
	struct sw_availability calendar;
	bool *member; /* [partition * nodes + node] */
	bool *usable;
	struct sw_index planned; /* a job's name gives the row that has its start */
	bool anyone_waits;
};

double
sw_backfill_length_s(double limit_s, const struct sw_partition *partition)
{
	if (!isnan(limit_s))
		return limit_s;
	return partition != NULL && partition->max_s > 0 ? fmin(partition->max_s, YEAR_S) : YEAR_S;
}

double
sw_backfill_end(double start, double length_s, double now)
{
	return start + length_s > now ? start + length_s : now + 1;
}

void
sw_backfill_book(
    const struct sw_backfill *b, struct sw_availability *calendar, double start, double length_s)
{
	bool whole = start > b->now && b->reserve == SW_RESERVE_NODES;

	for (const struct sw_lot *lot = calendar->lot; lot < calendar->lot + calendar->lots; lot++)
		sw_availability_book(calendar, lot->node, whole ? SW_MAX_NODE_GPUS : lot->gpus,
		    start, start + length_s);
}

/* Its GPUs are taken to be spread over its nodes as evenly as their sizes allow. */
static int
book_hosts(struct pass *p, const struct sw_batch_job *job, const struct sw_hosts *hosts, double end,
    struct sw_error *e)
{
	const struct sw_cluster *cluster = p->b->cluster;
	long room = 0, left = job->gpus;

	for (size_t h = 0; h < hosts->count; h++) {
		size_t n = sw_index_find(&cluster->index, hosts->name[h]);

		if (n == SW_NONE)
			return sw_fail(
			    e, "nodelist: '%.80s' is not in the cluster", hosts->name[h]);
		room += cluster->node[n].gpus;
	}
	if (left > room)
		return sw_fail(e, "gpus: %ld, but its nodes have %ld", left, room);
	for (size_t h = 0; h < hosts->count; h++) {
		size_t n = sw_index_find(&cluster->index, hosts->name[h]);
		double even = ceil((double)left / (double)(hosts->count - h));
		int size = cluster->node[n].gpus;
		int gpus = (int)fmin(size, fmax(even, (double)(left - (room -= size))));

		sw_availability_book(&p->calendar, n, gpus, p->b->now, end);
		left -= gpus;
	}
	return 0;
}

static int
book_running(struct pass *p, struct sw_batch_job *job, const struct sw_partition *partition,
    struct sw_error *e)
{
	double end =
	    sw_backfill_end(job->start, sw_backfill_length_s(job->limit_s, partition), p->b->now);
	struct sw_hosts hosts = {0};
	int status = 0;

	job->decision = SW_RUNS;
	if (isnan(job->start))
		return sw_fail(e, "start: a running job needs one");
	if (job->gpus > 0)
		status = sw_slurm_hosts(job->nodelist, &hosts, &p->queue->arena, e) == -1
		    ? sw_fail_in(e, "nodelist")
		    : book_hosts(p, job, &hosts, end, e);
	free(hosts.name);
	return status;
}

static const bool *
usable_nodes(struct pass *p, const struct sw_batch_job *job, const struct sw_partition *partition)
{
	const struct sw_cluster *cluster = p->b->cluster;
	const bool *member = partition == NULL
	    ? NULL
	    : p->member + (size_t)(partition - p->b->config->partition) * cluster->nodes;

	if (job->type == NULL)
		return member;
	for (size_t n = 0; n < cluster->nodes; n++)
		p->usable[n] = (member == NULL || member[n]) && cluster->node[n].type != NULL &&
		    strcasecmp(cluster->node[n].type, job->type) == 0;
	return p->usable;
}

static const char *
obstacle(const struct sw_batch_job *job, const struct sw_partition *partition)
{
	if (job->held || job->priority == 0)
		return "it is held";
	if (job->blocked)
		return "it waits for a dependency or a limit";
	if (job->gpus == 0)
		return "it asks for no GPUs, and only those are planned";
	if (partition != NULL && job->limit_s > partition->max_s)
		return "its time limit is over its partition's";
	return NULL;
}

static const char *
name_lots(struct pass *p)
{
	const struct sw_availability *c = &p->calendar;
	const struct sw_node *node = p->b->cluster->node;
	size_t size = 0;

	for (size_t k = 0; k < c->lots; k++)
		size += strlen(node[c->lot[k].node].name) + 1;

	char *text = sw_arena_alloc(&p->queue->arena, size), *end = text;

	for (size_t k = 0; k < c->lots; k++)
		end = stpcpy(stpcpy(end, k > 0 ? "," : ""), node[c->lot[k].node].name);
	return text;
}

/* Whether any usable node is so large: if not, the job's nodes were only Slurm's lower bound. */
static bool
has_node_of(const struct sw_cluster *cluster, const bool *usable, int gpus)
{
	for (size_t n = 0; n < cluster->nodes; n++)
		if ((usable == NULL || usable[n]) && cluster->node[n].gpus >= gpus)
			return true;
	return false;
}

static void
give_way(struct sw_batch_job *job)
{
	job->decision = SW_UNDECIDED;
	job->expected_start = NAN;
	job->expected_nodes = NULL;
	job->reason = "it is planned in another partition";
}

/* A job that has a turn in one partition may still start at once in another. */
static void
plan(struct pass *p, struct sw_batch_job *job, const struct sw_partition *partition)
{
	size_t other = sw_index_find(&p->planned, job->name);
	struct sw_batch_job *planned = other != SW_NONE ? &p->queue->job[other] : NULL;
	double now = p->b->now, start = INFINITY;
	struct sw_availability_request r = {.gpus = job->gpus,
	    .length_s = sw_backfill_length_s(job->limit_s, partition),
	    .earliest = fmax(now, job->eligible),
	    .latest = planned != NULL ? now : INFINITY,
	    .usable = usable_nodes(p, job, partition)};

	if (job->nodes > 0 && job->gpus % job->nodes == 0 &&
	    has_node_of(p->b->cluster, r.usable, job->gpus / job->nodes))
		r.per_node = job->gpus / job->nodes;
	if (planned == NULL || (planned->decision == SW_QUEUES && r.earliest == now))
		start = sw_availability_find(&p->calendar, &r);
	if (isinf(start) && planned == NULL) {
		job->reason = "the nodes that it may use, and that are up, are too few";
		return;
	}
	if (planned != NULL)
		give_way(isinf(start) ? job : planned);
	if (isinf(start))
		return;
	sw_backfill_book(p->b, &p->calendar, start, r.length_s);
	sw_index_add(&p->planned, job->name, (size_t)(job - p->queue->job));
	job->decision = start > now ? SW_QUEUES : p->anyone_waits ? SW_BACKFILLS : SW_STARTS;
	job->expected_start = start;
	job->expected_nodes = name_lots(p);
	p->anyone_waits |= start > now;
}

static int
decide(struct pass *p, struct sw_batch_job *job, struct sw_error *e)
{
	const struct sw_slurm_config *config = p->b->config;
	const struct sw_partition *partition = sw_slurm_partition(config, job->partition);

	if (job->nodelist != NULL)
		return book_running(p, job, partition, e);
	if (partition == NULL && job->partition != NULL && config->partitions > 0)
		return sw_fail(e, "partition: '%.80s' is not in %s", job->partition, config->file);
	job->decision = SW_STALLS;
	if ((job->reason = obstacle(job, partition)) == NULL)
		plan(p, job, partition);
	return 0;
}

static bool *
list_members(const struct sw_backfill *b)
{
	size_t nodes = b->cluster->nodes;
	bool *member = sw_alloc(b->config->partitions * nodes, sizeof *member);

	for (size_t i = 0; i < b->config->partitions; i++) {
		const struct sw_partition *partition = &b->config->partition[i];
		bool all = partition->nodes != NULL && strcasecmp(partition->nodes, "ALL") == 0;

		for (size_t n = 0; n < nodes && all; n++)
			member[i * nodes + n] = true;
		for (size_t h = 0; h < partition->hosts.count; h++) {
			size_t n = sw_index_find(&b->cluster->index, partition->hosts.name[h]);

			if (n != SW_NONE)
				member[i * nodes + n] = true;
		}
	}
	return member;
}

static int
order(const struct sw_backfill *b, struct sw_batch *queue, struct sw_error *e)
{
	for (size_t i = 0; i < queue->count; i++) {
		struct sw_batch_job *job = &queue->job[i];
		const struct sw_partition *partition =
		    sw_slurm_partition(b->config, job->partition);

		job->tier = partition != NULL ? partition->tier : 0;
		if (job->nodelist == NULL && isnan(job->priority)) {
			sw_error_set(e, "priority: a job that waits needs one");
			return sw_batch_blame(queue, job, e);
		}
	}
	sw_batch_sort(queue);
	return 0;
}

int
sw_backfill(const struct sw_backfill *b, struct sw_batch *queue, struct sw_error *e)
{
	struct pass p = {.b = b,
	    .queue = queue,
	    .member = list_members(b),
	    .usable = sw_alloc(b->cluster->nodes, sizeof *p.usable)};
	int status = order(b, queue, e);

	sw_availability_init(&p.calendar, b->cluster, b->now);
	for (size_t i = 0; i < queue->count && status == 0; i++)
		if (decide(&p, &queue->job[i], e) == -1)
			status = sw_batch_blame(queue, &queue->job[i], e);
	sw_availability_free(&p.calendar);
	sw_index_free(&p.planned);
	free(p.member);
	free(p.usable);
	return status;
}
