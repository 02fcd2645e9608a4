#include "exec-slurm/cluster_state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Of one argument; Linux allows twice as much. */
enum { MAX_LIST = 65536 };

struct wanted {
	char text[MAX_LIST];
	size_t length;
};

static int
ask_wanted(struct sw_cluster_state *census, struct wanted *w, double timeout_s, struct sw_error *e)
{
	size_t length = w->length;

	w->length = 0;
	return length == 0 ? 0 : sw_sacct_runs_ask(&census->runs, w->text, timeout_s, e);
}

static int
want(struct sw_cluster_state *census, struct wanted *w, const char *name, double timeout_s,
    struct sw_error *e)
{
	enum { LONGEST = 64 };

	if (strlen(name) > LONGEST || name[strspn(name, "0123456789_+")] != '\0')
		return 0;
	w->length += (size_t)snprintf(w->text + w->length, MAX_LIST - w->length, "%s%s",
	    w->length == 0 ? "--jobs=" : ",", name);
	return w->length + 2 * LONGEST < MAX_LIST ? 0 : ask_wanted(census, w, timeout_s, e);
}

/* The first runs of a requeued job may lie before any window. */
static int
ask_earlier_runs(struct sw_cluster_state *census, const struct sw_jobs *before, double timeout_s,
    struct sw_error *e)
{
	const struct sw_squeue *q = &census->queue;
	struct wanted *w = sw_alloc(1, sizeof *w);
	int status = 0;

	for (size_t i = 0; i < q->count && status == 0; i++)
		if (q->job[i].restarts > 0 && q->job[i].gpus > 0)
			status = want(census, w, q->job[i].name, timeout_s, e);
	for (size_t i = 0; before != NULL && i < before->count && status == 0; i++)
		if (isnan(before->job[i].finish) && sw_squeue_find(q, before->job[i].name) == NULL)
			status = want(census, w, before->job[i].name, timeout_s, e);
	if (status == 0)
		status = ask_wanted(census, w, timeout_s, e);
	free(w);
	return status;
}

int
sw_cluster_state_ask(struct sw_cluster_state *census, double since, const struct sw_jobs *before,
    double timeout_s, struct sw_error *e)
{
	char window[64];

	*census = (struct sw_cluster_state){0};
	if (sw_slurm_config_query(&census->site, "scontrol", timeout_s, e) == -1 ||
	    sw_access_check(&census->site, "jobs", timeout_s, e) == -1 ||
	    sw_squeue_ask(&census->queue, NULL, timeout_s, e) == -1 ||
	    sw_nodes_ask(&census->nodes, timeout_s, e) == -1)
		return -1;
	if (!sw_access_has_database(&census->site))
		return 0;
	snprintf(window, sizeof window, "--starttime=now-%.0f",
	    fmax(1, (double)time(NULL) - since) + 60);
	if (sw_access_check_database(&census->site, timeout_s, e) == -1 ||
	    sw_sacct_runs_ask(&census->runs, window, timeout_s, e) == -1)
		return -1;
	return ask_earlier_runs(census, before, timeout_s, e);
}

int
sw_cluster_state_shares(struct sw_cluster_state *census, double timeout_s, struct sw_error *e)
{
	const struct sw_slurm_config *site = &census->site;

	if (!sw_access_has_database(site) ||
	    !sw_slurm_config_contains(site, "PriorityType", "multifactor"))
		return 0;
	if (sw_access_check(site, "usage", timeout_s, e) == -1 ||
	    sw_sshare_query(&census->shares, timeout_s, e) == -1)
		return sw_fail_in(e, "no account tree (--fair-share no does without)");
	return 0;
}

void
sw_cluster_state_free(struct sw_cluster_state *census)
{
	sw_slurm_config_free(&census->site);
	sw_squeue_free(&census->queue);
	sw_nodes_free(&census->nodes);
	sw_sacct_runs_free(&census->runs);
	sw_tree_free(&census->shares);
}
