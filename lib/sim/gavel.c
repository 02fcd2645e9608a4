#include "sim/gavel.h"

#include <glpk.h>
#include <math.h>
#include <stdlib.h>

#include "model/fit.h"

/*
 * Column 1 is the least throughput, and the first rows are the types' capacities. A job adds a
 * column for its share of each type, a row that keeps their sum to 1, and a row that keeps its
 * throughput above column 1. Throughput is GPUs x speed, over the job's mean speed.
 */
static void
add_job(glp_prob *lp, const struct sw_job *job, const struct sw_cluster *cluster)
{
	double mean = sw_fit_speeds(job, cluster).mean;
	int row = glp_add_rows(lp, 2);

	glp_set_row_bnds(lp, row, GLP_UP, 0, 1);
	glp_set_row_bnds(lp, row + 1, GLP_LO, 0, 0);
	glp_set_mat_row(lp, row + 1, 1, (int[]){0, 1}, (double[]){0, -1});
	for (int pool = 0; pool < cluster->pools; pool++) {
		if (!sw_fit_pool(job, &cluster->pool[pool]))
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

bool
sw_gavel_shares(
    double *share, const struct sw_job *const *job, size_t count, const struct sw_cluster *cluster)
{
	glp_prob *lp = glp_create_prob();
	int column = glp_add_cols(lp, 1);

	glp_set_obj_dir(lp, GLP_MAX);
	glp_set_col_bnds(lp, column, GLP_LO, 0, 0);
	glp_add_rows(lp, cluster->pools);
	for (int pool = 0; pool < cluster->pools; pool++)
		glp_set_row_bnds(lp, pool + 1, GLP_UP, 0, cluster->pool[pool].up);
	for (size_t i = 0; i < count; i++)
		add_job(lp, job[i], cluster);

	bool solved = solve(lp);

	for (size_t i = 0; i < count; i++)
		for (int pool = 0; pool < cluster->pools; pool++)
			*share++ = sw_fit_pool(job[i], &cluster->pool[pool])
			    ? round(glp_get_col_prim(lp, ++column) * 1e6) / 1e6
			    : 0;
	glp_delete_prob(lp);
	glp_free_env();
	return solved;
}
