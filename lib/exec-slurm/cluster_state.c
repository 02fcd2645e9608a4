#include "exec-slurm/cluster_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Bytes in one --jobs option. Linux allows twice as many in an argument. */
enum { MAX_LIST = 65536 };

/* Adds a job to a --jobs option, and asks sacct once that is full, or for a NULL name. */
static int
ask_by_id(struct sw_sacct_runs *runs, struct sw_text *list, const char *name, double timeout_s,
    struct sw_error *e)
{
	if (name != NULL && strlen(name) < 64 && name[strspn(name, "0123456789_+")] == '\0')
		sw_text_addf(list, "%s%s", list->length == 0 ? "--jobs=" : ",", name);
	if (list->length < (name != NULL ? MAX_LIST : 1))
		return 0;
	list->length = 0;
	return sw_sacct_runs_query(runs, list->data, timeout_s, e);
}

/* The first runs of a requeued job may be older than the window, so ask for them by id. */
static int
query_earlier_runs(struct sw_cluster_state *slurm, const struct sw_jobs *before, double timeout_s,
    struct sw_error *e)
{
	const struct sw_squeue *q = &slurm->queue;
	struct sw_text list = {0};
	int status = 0;

	for (size_t i = 0; i < q->count && status == 0; i++)
		if (q->job[i].restarts > 0 && q->job[i].gpus > 0)
			status = ask_by_id(&slurm->runs, &list, q->job[i].name, timeout_s, e);
	for (size_t i = 0; before != NULL && i < before->count && status == 0; i++)
		if (isnan(before->job[i].finish) && sw_squeue_find(q, before->job[i].name) == NULL)
			status = ask_by_id(&slurm->runs, &list, before->job[i].name, timeout_s, e);
	if (status == 0)
		status = ask_by_id(&slurm->runs, &list, NULL, timeout_s, e);
	free(list.data);
	return status;
}

int
sw_cluster_waiting_query(
    struct sw_squeue *queue, struct sw_sacct_runs *runs, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"squeue", "--all", "--local", "--states=pending", NULL};
	static const char *const fields[] = {"%i", "%x", NULL};
	struct sw_index excluding = {0};
	struct sw_listing l;
	int got = sw_listing_query(&l, argv, fields, timeout_s, e);

	while (got != -1 && (got = sw_listing_next(&l, e)) == 1) {
		const char *name = sw_listing_cell(&l, 0);

		if (runs != NULL)
			sw_sacct_runs_add_throttle(runs, name);
		if (sw_listing_text(&l, 1, NULL) != NULL)
			sw_index_add(&excluding, sw_slurm_array_id(name, &l.arena), 0);
	}
	for (struct sw_slurm_job *job = queue->job; job < queue->job + queue->count; job++)
		if (job->other_needs == NULL &&
		    sw_index_find(&excluding, sw_slurm_array_id(job->name, &l.arena)) != SW_NONE)
			job->other_needs = SW_NAMES_NODES;
	sw_index_free(&excluding);
	sw_listing_close(&l);
	return got;
}

int
sw_cluster_config_query(struct sw_slurm_config *conf, double timeout_s, struct sw_error *e)
{
	if (sw_slurm_config_query(conf, SW_ARGV("scontrol", "show", "config"), timeout_s, e) == -1)
		return -1;
	if (*sw_slurm_config_value(conf, "SLURM_VERSION") == '\0')
		return sw_fail(e, "scontrol: its configuration has no SLURM_VERSION");
	return sw_access_check(conf, "jobs", timeout_s, e);
}

static int
query_policy(
    struct sw_cluster_state *slurm, const struct sw_exec_config *config, struct sw_error *e)
{
	double timeout_s = config->call_timeout_s;

	if (sw_qos_query(&slurm->qos, timeout_s, e) == -1)
		return -1;
	sw_qos_classify(&slurm->qos, &slurm->conf, config->same_class);
	if (!sw_limits_are_enforced(&slurm->conf) && slurm->qos.levels <= 1)
		return 0;
	return sw_assoc_limits_query(
	    &slurm->limits, sw_slurm_config_value(&slurm->conf, "ClusterName"), timeout_s, e);
}

int
sw_cluster_state_query(struct sw_cluster_state *slurm, double since, const struct sw_jobs *before,
    const struct sw_exec_config *config, struct sw_error *e)
{
	double timeout_s = config->call_timeout_s;

	*slurm = (struct sw_cluster_state){0};

	int status = sw_cluster_config_query(&slurm->conf, timeout_s, e);

	slurm->is_private = sw_access_is_private(&slurm->conf);
	if (status == -1 ||
	    sw_squeue_query(&slurm->queue, &slurm->conf, NULL, timeout_s, e) == -1 ||
	    sw_nodes_query(&slurm->nodes, timeout_s, e) == -1 ||
	    sw_cluster_waiting_query(&slurm->queue, &slurm->runs, timeout_s, e) == -1 ||
	    sw_slurm_config_query(&slurm->conf,
		SW_ARGV("scontrol", "--all", "--oneliner", "show", "partition"), timeout_s,
		e) == -1 ||
	    (slurm->reservation = sw_scontrol_reservations(timeout_s, &slurm->arena, e)) == NULL)
		return -1;
	if (!sw_access_has_database(&slurm->conf))
		return 0;
	const char *window = sw_arena_printf(
	    &slurm->arena, "--starttime=now-%.0f", fmax(1, (double)time(NULL) - since) + 60);

	if (sw_access_check_database(&slurm->conf, &slurm->is_private, timeout_s, e) == -1 ||
	    sw_sacct_runs_query(&slurm->runs, window, timeout_s, e) == -1 ||
	    query_earlier_runs(slurm, before, timeout_s, e) == -1 ||
	    query_policy(slurm, config, e) == -1)
		return -1;
	if (!config->fair_share ||
	    !sw_slurm_config_contains(&slurm->conf, "PriorityType", "multifactor"))
		return 0;
	if (sw_access_check(&slurm->conf, "usage", timeout_s, e) == -1 ||
	    sw_sshare_query(&slurm->shares, timeout_s, e) == -1)
		return sw_fail_in(e, "no account tree (--fair-share no does without)");
	return 0;
}

bool
sw_cluster_counts_memory(const struct sw_slurm_config *conf)
{
	return sw_slurm_config_contains(conf, "SelectTypeParameters", "MEMORY");
}

int
sw_cluster_class(
    const struct sw_nodes *nodes, const struct sw_qos_list *qos, const struct sw_slurm_job *job)
{
	return sw_qos_class(qos, job->qos, sw_nodes_tier(nodes, job) - sw_nodes_top_tier(nodes));
}

bool
sw_priority_decides(const struct sw_nodes *nodes, const struct sw_qos_list *qos,
    const struct sw_slurm_config *conf, const struct sw_slurm_job *a, const struct sw_slurm_job *b)
{
	if (!sw_lists_overlap(a->partition, b->partition) &&
	    (a->gpus == 0 || b->gpus == 0 || sw_nodes_tier(nodes, a) != sw_nodes_tier(nodes, b)))
		return false;
	return !sw_qos_preempts(qos, conf, a->qos, b->qos) &&
	    !sw_qos_preempts(qos, conf, b->qos, a->qos);
}

void
sw_cluster_state_free(struct sw_cluster_state *slurm)
{
	sw_slurm_config_free(&slurm->conf);
	sw_squeue_free(&slurm->queue);
	sw_nodes_free(&slurm->nodes);
	sw_sacct_runs_free(&slurm->runs);
	sw_tree_free(&slurm->shares);
	sw_qos_free(&slurm->qos);
	sw_assoc_limits_free(&slurm->limits);
	sw_arena_free(&slurm->arena);
}
