#include "slurm-sched/backfill_queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "slurm-sched/nodes.h"

struct backfill_pass {
	struct sw_batch *queue;
	const struct sw_cluster *cluster;
	const struct sw_slurm_config *config; /* for the partitions, of which it may have none */
	struct sw_backfill backfill;
	struct sw_host_map hosts;
	bool *usable;
	struct sw_index planned; /* by name: the row that holds a job's start */
	bool anyone_waits;
};

static bool
has_type(const struct sw_node *node, const char *type)
{
	return type == NULL || (node->type != NULL && strcasecmp(node->type, type) == 0);
}

/* The GPUs of a node that a running job may be using. */
static int
gpus_for(const struct sw_node *node, const struct sw_batch_job *job)
{
	return strchr(node->name, '/') == NULL || has_type(node, job->type) ? node->gpus : 0;
}

static int
gpus_of_host(const struct sw_cluster *cluster, size_t first, const struct sw_batch_job *job)
{
	int gpus = 0;

	for (size_t n = first; n != SW_NONE; n = sw_nodes_next_of_host(cluster, n))
		gpus += gpus_for(&cluster->node[n], job);
	return gpus;
}

/* squeue does not say how many GPUs a job has on each node. Assume an even spread. */
static int
book_hosts(struct backfill_pass *p, const struct sw_batch_job *job, const struct sw_hosts *hosts,
    double end, struct sw_error *e)
{
	const struct sw_cluster *cluster = p->cluster;
	long room = 0, left = job->gpus;

	for (size_t h = 0; h < hosts->count; h++) {
		size_t n = sw_index_find(&p->hosts.first, hosts->name[h]);

		if (n == SW_NONE)
			return sw_fail(
			    e, "nodelist: '%.80s' is not in the cluster", hosts->name[h]);
		room += gpus_of_host(cluster, n, job);
	}
	if (left > room)
		return sw_fail(e, "gpus: %ld, but its nodes have %ld", left, room);
	for (size_t h = 0; h < hosts->count; h++) {
		size_t n = sw_index_find(&p->hosts.first, hosts->name[h]);
		double even = ceil((double)left / (double)(hosts->count - h));
		int size = gpus_of_host(cluster, n, job);
		int gpus = (int)fmin(size, fmax(even, (double)(left - (room -= size))));

		for (left -= gpus; n != SW_NONE; n = sw_nodes_next_of_host(cluster, n)) {
			int part = (int)fmin(gpus, gpus_for(&cluster->node[n], job));

			sw_availability_book(&p->backfill.node[n].free, part, p->backfill.now, end);
			gpus -= part;
		}
	}
	return 0;
}

static int
book_running(struct backfill_pass *p, struct sw_batch_job *job,
    const struct sw_partition *partition, struct sw_error *e)
{
	double end = job->start + sw_backfill_length_s(job->limit_s, partition);
	struct sw_hosts hosts = {0};

	job->decision = SW_RUNS;
	if (isnan(job->start))
		return sw_fail(e, "start: a running job needs one");
	if (end <= p->backfill.now) /* it is over its limit, and may end at any moment */
		end = p->backfill.now + 1;
	if (job->gpus == 0)
		return 0;
	if (sw_slurm_hosts(job->nodelist, &hosts, &p->queue->arena, e) == -1)
		return sw_fail_in(e, "nodelist");
	return book_hosts(p, job, &hosts, end, e);
}

static const bool *
usable_nodes(
    struct backfill_pass *p, const struct sw_batch_job *job, const struct sw_partition *partition)
{
	const struct sw_cluster *cluster = p->cluster;
	const bool *member = sw_host_map_members(&p->hosts, partition);

	if (job->type == NULL)
		return member;
	for (size_t n = 0; n < cluster->nodes; n++)
		p->usable[n] =
		    (member == NULL || member[n]) && has_type(&cluster->node[n], job->type);
	return p->usable;
}

static const char *
why_ineligible(const struct sw_batch_job *job, const struct sw_partition *partition)
{
	if (job->held || job->priority == 0)
		return "it is held";
	if (job->blocked)
		return "it waits for a dependency or a limit";
	if (job->gpus == 0)
		return "it asks for no GPUs, and only those are planned";
	if (partition != NULL && job->limit_s > partition->max_s)
		return "its time limit is over its partition's";
	return sw_backfill_refusal(partition, job->nodes);
}

static const char *
allocated_nodes(struct backfill_pass *p)
{
	const struct sw_node *node = p->cluster->node;
	struct sw_text text = {0};

	for (size_t n = 0, used = 0; n < p->cluster->nodes; n++) {
		used += p->backfill.node[n].allocated > 0;
		if (sw_nodes_next_of_host(p->cluster, n) != SW_NONE || used == 0)
			continue;
		sw_text_addf(&text, "%s%.*s", text.length > 0 ? "," : "",
		    sw_nodes_host_length(&node[n]), node[n].name);
		used = 0;
	}

	const char *list = sw_arena_text(&p->queue->arena, text.data);

	free(text.data);
	return list;
}

static void
drop_duplicate(struct sw_batch_job *job)
{
	job->decision = SW_UNDECIDED;
	job->expected_start = NAN;
	job->expected_nodes = NULL;
	job->reason = "it is planned in another partition";
}

/* A job with a reservation in one partition may still start at once in another. */
static void
plan(struct backfill_pass *p, struct sw_batch_job *job, const struct sw_partition *partition)
{
	size_t other = sw_index_find(&p->planned, job->name);
	struct sw_batch_job *planned = other != SW_NONE ? &p->queue->job[other] : NULL;
	double now = p->backfill.now, start = INFINITY;
	struct sw_backfill_request r = {.gpus = job->gpus,
	    .length_s = sw_backfill_length_s(job->limit_s, partition),
	    .earliest = fmax(now, job->eligible),
	    .latest = planned != NULL ? now : INFINITY,
	    .usable = usable_nodes(p, job, partition)};

	sw_backfill_spread(&p->backfill, &r, job->nodes, partition);
	if (planned == NULL || (planned->decision == SW_QUEUES && r.earliest == now))
		start = sw_backfill_schedule(&p->backfill, &r);
	if (isinf(start) && planned == NULL) {
		job->reason = r.per_node > 0 && job->nodes == 0
		    ? "it needs more nodes than its partition allows"
		    : "the nodes that it may use, and that are up, are too few";
		return;
	}
	if (planned != NULL)
		drop_duplicate(isinf(start) ? job : planned);
	if (isinf(start))
		return;
	sw_index_add(&p->planned, job->name, (size_t)(job - p->queue->job));
	job->decision = start > now ? SW_QUEUES : p->anyone_waits ? SW_BACKFILLS : SW_STARTS;
	job->expected_start = start;
	job->expected_nodes = allocated_nodes(p);
	p->anyone_waits |= start > now;
}

static int
decide(struct backfill_pass *p, struct sw_batch_job *job, struct sw_error *e)
{
	const struct sw_slurm_config *config = p->config;
	const struct sw_partition *partition = sw_slurm_partition(config, job->partition);

	if (job->nodelist != NULL)
		return book_running(p, job, partition, e);
	if (partition == NULL && job->partition != NULL && config->partitions > 0)
		return sw_fail(e, "partition: '%.80s' is not in %s", job->partition, config->file);
	job->decision = SW_STALLS;
	if ((job->reason = why_ineligible(job, partition)) == NULL)
		plan(p, job, partition);
	return 0;
}

static int
sort_queue(const struct sw_slurm_config *config, struct sw_batch *queue, struct sw_error *e)
{
	for (size_t i = 0; i < queue->count; i++) {
		struct sw_batch_job *job = &queue->job[i];
		const struct sw_partition *partition = sw_slurm_partition(config, job->partition);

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
sw_backfill_queue(struct sw_batch *queue, const struct sw_cluster *cluster,
    const struct sw_slurm_config *config, double now, enum sw_reserve reserve, struct sw_error *e)
{
	struct backfill_pass p = {
	    queue, cluster, config, .usable = sw_alloc(cluster->nodes, sizeof *p.usable)};
	int status = sort_queue(config, queue, e);

	sw_host_map_init(&p.hosts, cluster, config);
	sw_backfill_init(&p.backfill, cluster, now, reserve);
	for (size_t i = 0; i < queue->count && status == 0; i++)
		if (decide(&p, &queue->job[i], e) == -1)
			status = sw_batch_blame(queue, &queue->job[i], e);
	sw_backfill_free(&p.backfill);
	sw_index_free(&p.planned);
	sw_host_map_free(&p.hosts);
	free(p.usable);
	return status;
}
