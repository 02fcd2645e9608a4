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

int
sw_cluster_state_query(struct sw_cluster_state *slurm, double since, const struct sw_jobs *before,
    bool shares, double timeout_s, struct sw_error *e)
{
	char window[64];

	*slurm = (struct sw_cluster_state){0};
	if (sw_slurm_config_query(&slurm->conf, "scontrol", timeout_s, e) == -1 ||
	    sw_access_check(&slurm->conf, "jobs", timeout_s, e) == -1 ||
	    sw_squeue_query(&slurm->queue, NULL, timeout_s, e) == -1 ||
	    sw_nodes_query(&slurm->nodes, timeout_s, e) == -1)
		return -1;
	if (!sw_access_has_database(&slurm->conf))
		return 0;
	snprintf(window, sizeof window, "--starttime=now-%.0f",
	    fmax(1, (double)time(NULL) - since) + 60);
	if (sw_access_check_database(&slurm->conf, timeout_s, e) == -1 ||
	    sw_sacct_runs_query(&slurm->runs, window, timeout_s, e) == -1 ||
	    query_earlier_runs(slurm, before, timeout_s, e) == -1)
		return -1;
	if (!shares || !sw_slurm_config_contains(&slurm->conf, "PriorityType", "multifactor"))
		return 0;
	if (sw_access_check(&slurm->conf, "usage", timeout_s, e) == -1 ||
	    sw_sshare_query(&slurm->shares, timeout_s, e) == -1)
		return sw_fail_in(e, "no account tree (--fair-share no does without)");
	return 0;
}

void
sw_cluster_state_free(struct sw_cluster_state *slurm)
{
	sw_slurm_config_free(&slurm->conf);
	sw_squeue_free(&slurm->queue);
	sw_nodes_free(&slurm->nodes);
	sw_sacct_runs_free(&slurm->runs);
	sw_tree_free(&slurm->shares);
}
