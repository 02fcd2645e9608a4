#include "exec-slurm/cluster_state.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Bytes in one --jobs option. Linux allows twice as many in an argument. */
enum { MAX_LIST = 65536 };

struct job_list {
	char text[MAX_LIST];
	size_t length;
};

static int
flush_list(
    struct sw_cluster_state *slurm, struct job_list *list, double timeout_s, struct sw_error *e)
{
	size_t length = list->length;

	list->length = 0;
	return length == 0 ? 0 : sw_sacct_runs_query(&slurm->runs, list->text, timeout_s, e);
}

static int
add_to_list(struct sw_cluster_state *slurm, struct job_list *list, const char *name,
    double timeout_s, struct sw_error *e)
{
	enum { LONGEST = 64 };

	if (strlen(name) > LONGEST || name[strspn(name, "0123456789_+")] != '\0')
		return 0;
	list->length += (size_t)snprintf(list->text + list->length, MAX_LIST - list->length, "%s%s",
	    list->length == 0 ? "--jobs=" : ",", name);
	return list->length + 2 * LONGEST < MAX_LIST ? 0 : flush_list(slurm, list, timeout_s, e);
}

/* The first runs of a requeued job may be older than the window, so ask for them by id. */
static int
query_earlier_runs(struct sw_cluster_state *slurm, const struct sw_jobs *before, double timeout_s,
    struct sw_error *e)
{
	const struct sw_squeue *q = &slurm->queue;
	struct job_list list = {0};
	int status = 0;

	for (size_t i = 0; i < q->count && status == 0; i++)
		if (q->job[i].restarts > 0 && q->job[i].gpus > 0)
			status = add_to_list(slurm, &list, q->job[i].name, timeout_s, e);
	for (size_t i = 0; before != NULL && i < before->count && status == 0; i++)
		if (isnan(before->job[i].finish) && sw_squeue_find(q, before->job[i].name) == NULL)
			status = add_to_list(slurm, &list, before->job[i].name, timeout_s, e);
	return status == 0 ? flush_list(slurm, &list, timeout_s, e) : -1;
}

/* Only the short format has the nodes that a job excludes, and an array's throttle. */
static int
query_waiting(struct sw_cluster_state *slurm, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"squeue", "--all", "--local", "--states=pending", NULL};
	static const char *const fields[] = {"%i", "%x", NULL};
	struct sw_listing l;
	int got = sw_listing_query(&l, argv, fields, timeout_s, e);

	while (got != -1 && (got = sw_listing_next(&l, e)) == 1) {
		const char *name = sw_listing_cell(&l, 0);

		sw_sacct_runs_add_throttle(&slurm->runs, name);
		if (sw_listing_text(&l, 1, NULL) != NULL)
			sw_index_add(&slurm->excluding,
			    sw_arena_printf(&slurm->arena, "%.*s", (int)strcspn(name, "_"), name),
			    0);
	}
	sw_listing_close(&l);
	return got;
}

/* The limits of associations for one partition are left to Slurm. */
static int
query_gpu_limits(struct sw_cluster_state *slurm, double timeout_s, struct sw_error *e)
{
	static const char *const fields[] = {"Account", "User", "Partition", "GrpTRES", NULL};
	const char *const argv[] = {"sacctmgr", "--parsable", "show", "assoc",
	    sw_arena_printf(
		&slurm->arena, "cluster=%s", sw_slurm_config_value(&slurm->conf, "ClusterName")),
	    NULL};
	struct sw_listing l;
	int got = sw_listing_query(&l, argv, fields, timeout_s, e);

	while (got != -1 && (got = sw_listing_next(&l, e)) == 1) {
		double most = sw_tres_gpu_limit(sw_listing_cell(&l, 3));

		if (most < SW_MAX_INT && sw_listing_text(&l, 2, NULL) == NULL)
			sw_index_add(&slurm->gpu_limits,
			    sw_arena_printf(&slurm->arena, "%s|%s", sw_listing_cell(&l, 0),
				sw_listing_cell(&l, 1)),
			    (size_t)most);
	}
	sw_listing_close(&l);
	return got;
}

static int
query_policy(
    struct sw_cluster_state *slurm, const struct sw_exec_config *config, struct sw_error *e)
{
	double timeout_s = config->call_timeout_s;

	if (sw_qos_query(&slurm->qos, timeout_s, e) == -1)
		return -1;
	sw_qos_classify(&slurm->qos, &slurm->conf, config->same_class);
	if (!sw_slurm_config_contains(&slurm->conf, "AccountingStorageEnforce", "limits"))
		return 0;
	if (query_gpu_limits(slurm, timeout_s, e) == -1)
		return -1;
	return sw_scontrol_query(&slurm->partitions, "partition", timeout_s, &slurm->arena, e);
}

int
sw_cluster_state_query(struct sw_cluster_state *slurm, double since, const struct sw_jobs *before,
    const struct sw_exec_config *config, struct sw_error *e)
{
	double timeout_s = config->call_timeout_s;
	char window[64];

	*slurm = (struct sw_cluster_state){0};
	if (sw_slurm_config_query(&slurm->conf, "scontrol", timeout_s, e) == -1 ||
	    sw_access_check(&slurm->conf, "jobs", timeout_s, e) == -1 ||
	    sw_squeue_query(&slurm->queue, &slurm->conf, NULL, timeout_s, e) == -1 ||
	    sw_nodes_query(&slurm->nodes, timeout_s, e) == -1 ||
	    query_waiting(slurm, timeout_s, e) == -1 ||
	    sw_scontrol_query(&slurm->reservations, "reservation", timeout_s, &slurm->arena, e) ==
		-1)
		return -1;
	if (!sw_access_has_database(&slurm->conf))
		return 0;
	snprintf(window, sizeof window, "--starttime=now-%.0f",
	    fmax(1, (double)time(NULL) - since) + 60);
	if (sw_access_check_database(&slurm->conf, timeout_s, e) == -1 ||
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
sw_cluster_state_counts_memory(const struct sw_cluster_state *slurm)
{
	return sw_slurm_config_contains(&slurm->conf, "SelectTypeParameters", "MEMORY");
}

int
sw_cluster_state_class(const struct sw_cluster_state *slurm, const struct sw_slurm_job *job)
{
	return sw_qos_class(&slurm->qos, job->qos,
	    sw_nodes_tier(&slurm->nodes, job) - sw_nodes_top_tier(&slurm->nodes));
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
	sw_index_free(&slurm->gpu_limits);
	sw_index_free(&slurm->excluding);
	sw_arena_free(&slurm->arena);
}
