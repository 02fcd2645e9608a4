#include "sim/gavel.h"

#include <glpk.h>
#include <math.h>
#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"

/* A job on one type. */
struct type_share {
	double share;     /* of the time */
	double run_s;     /* since the last reallocation */
	double deficit_s; /* share x time less the time run, up to that reallocation */
	bool known;       /* the job was present then, and fits the type */
};

struct gavel_state {
	double reallocated, decided;
	bool started, pending;
	struct type_share on[]; /* [id * pools + pool] */
};

static struct type_share *
shares_of(const struct sw_sim *sim, size_t job)
{
	return &((struct gavel_state *)sim->state)->on[sim->id[job] * sim->snapshot.cluster.pools];
}

/*
 * Column 1 is the least throughput, and the first rows are the types' capacities. A job adds a
 * column for its share of each type, a row that keeps their sum to 1, and a row that keeps its
 * throughput above column 1. Throughput is GPUs x speed, over the job's mean speed.
 */
static void
add_job(glp_prob *lp, const struct sw_sim *sim, size_t i)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	const struct sw_job *job = &sim->snapshot.jobs.job[i];
	double mean = sw_fit_speeds(job, cluster).mean;
	int row = glp_add_rows(lp, 2);

	glp_set_row_bnds(lp, row, GLP_UP, 0, 1);
	glp_set_row_bnds(lp, row + 1, GLP_LO, 0, 0);
	glp_set_mat_row(lp, row + 1, 1, (int[]){0, 1}, (double[]){0, -1});
	for (int pool = 0; pool < cluster->pools; pool++) {
		if (!shares_of(sim, i)[pool].known)
			continue;

		int column = glp_add_cols(lp, 1);
		double throughput = job->gpus * sw_fit_pool_speed(job, &cluster->pool[pool]) / mean;

		glp_set_col_bnds(lp, column, GLP_LO, 0, 0);
		glp_set_obj_coef(lp, column, throughput);
		glp_set_mat_col(lp, column, 3, (int[]){0, pool + 1, row, row + 1},
		    (double[]){0, job->gpus, 1, throughput});
	}
}

/* Maximises the least throughput, and then the sum, which the original leaves to its solver. */
static bool
solve(glp_prob *lp)
{
	int columns = glp_get_num_cols(lp);
	double *throughput = sw_alloc((size_t)columns + 1, sizeof *throughput);
	glp_smcp options;

	glp_init_smcp(&options);
	options.msg_lev = GLP_MSG_OFF;
	for (int c = 1; c <= columns; c++) {
		throughput[c] = glp_get_obj_coef(lp, c);
		glp_set_obj_coef(lp, c, c == 1);
	}

	bool solved = glp_simplex(lp, &options) == 0 && glp_get_status(lp) == GLP_OPT;

	glp_set_col_bnds(lp, 1, GLP_LO, glp_get_col_prim(lp, 1) * (1 - 1e-6), 0);
	for (int c = 1; c <= columns; c++)
		glp_set_obj_coef(lp, c, throughput[c]);
	free(throughput);
	return solved && glp_simplex(lp, &options) == 0 && glp_get_status(lp) == GLP_OPT;
}

static int
reallocate(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_snapshot *w = &sim->snapshot;
	struct gavel_state *state = sim->state;
	int pools = w->cluster.pools, column = 1;
	glp_prob *lp = glp_create_prob();

	glp_set_obj_dir(lp, GLP_MAX);
	glp_set_col_bnds(lp, glp_add_cols(lp, 1), GLP_LO, 0, 0);
	glp_add_rows(lp, pools);
	for (int pool = 0; pool < pools; pool++)
		glp_set_row_bnds(lp, pool + 1, GLP_UP, 0, w->cluster.pool[pool].up);
	for (size_t i = 0; i < w->jobs.count; i++) {
		const struct sw_job *job = &w->jobs.job[i];
		bool fits = false;

		for (int pool = 0; pool < pools; pool++) {
			struct type_share *on = &shares_of(sim, i)[pool];

			on->deficit_s +=
			    on->share * (w->settings.now - state->reallocated) - on->run_s;
			on->share = on->run_s = 0;
			fits |= on->known = job->gpus > 0 && job->status == SW_ACTIVE &&
			    sw_fit_pool(job, &w->cluster.pool[pool]);
		}
		if (fits)
			add_job(lp, sim, i);
	}

	bool solved = glp_get_num_cols(lp) == 1 || solve(lp);

	for (size_t i = 0; i < w->jobs.count; i++)
		for (struct type_share *on = shares_of(sim, i); on < shares_of(sim, i) + pools;
		     on++)
			if (on->known)
				on->share = round(glp_get_col_prim(lp, ++column) * 1e6) / 1e6;
	glp_delete_prob(lp);
	glp_free_env();
	*state = (struct gavel_state){w->settings.now, state->decided, .started = true};
	return solved ? 0 : sw_fail(e, "round %lld: GLPK found no shares for gavel", sim->round);
}

/* Each job and type that is furthest behind its share goes first, and a job runs on one type. */
static void
grant(struct sw_sim *sim, const struct sw_queue_entry *queue, size_t count)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	struct sw_jobs *jobs = &sim->snapshot.jobs;
	int *used = sw_alloc((size_t)cluster->pools, sizeof *used), rank = 0;

	sw_policy_grant(sim, NULL, 0, false);
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->request && job->gpus > 0)
			used[sw_fit_node(cluster, &job->lease->place, 0)->pool] +=
			    sw_sim_gpus_up(sim, job);
	for (size_t k = 0; k < count; k++) {
		struct sw_job *job = &jobs->job[queue[k].job / cluster->pools];
		int pool = (int)(queue[k].job % cluster->pools);

		if (job->request || used[pool] + job->gpus > cluster->pool[pool].up)
			continue;
		used[pool] += job->gpus;
		job->request = 1;
		job->rank = ++rank;
		job->pool = cluster->pool[pool].type;
	}
	free(used);
}

int
sw_gavel_decide(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_snapshot *w = &sim->snapshot;
	size_t pools = (size_t)w->cluster.pools, count = 0;

	if (sim->state == NULL)
		sim->state = sw_alloc(
		    1, sizeof(struct gavel_state) + sim->ids * pools * sizeof(struct type_share));

	struct gavel_state *state = sim->state;

	for (size_t i = 0; i < w->jobs.count; i++) {
		const struct sw_lease *lease = w->jobs.job[i].lease;
		const struct sw_node *node = sw_fit_node(&w->cluster, &lease->place, 0);

		if (state->started && sw_lease_live(lease) && node != NULL)
			shares_of(sim, i)[node->pool].run_s += w->settings.now - state->decided;
	}
	state->decided = w->settings.now;
	state->pending |= sim->changed;
	if (state->pending &&
	    (!state->started ||
		w->settings.now - state->reallocated >= sim->options.reallocate_s) &&
	    reallocate(sim, e) == -1)
		return -1;

	struct sw_queue_entry *queue = sw_alloc(w->jobs.count * pools, sizeof *queue);

	for (size_t k = 0; k < w->jobs.count * pools; k++) {
		const struct type_share *on = &shares_of(sim, k / pools)[k % pools];

		if (on->known && w->jobs.job[k / pools].status == SW_ACTIVE)
			queue[count++] = (struct sw_queue_entry){
			    {-on->share / (SW_GAVEL_HEAD_START_S + on->run_s), -on->deficit_s,
				-on->share},
			    k};
	}
	sw_policy_sort(queue, count);
	grant(sim, queue, count);
	free(queue);
	return 0;
}
