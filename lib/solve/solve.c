#include "solve/solve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "os/clock.h"
#include "solve/admit.h"
#include "solve/branch.h"
#include "solve/lazy.h"
#include "solve/lp.h"
#include "solve/objective.h"
#include "table/writer.h"

/* Active jobs with GPUs bid. Others take part only if they hold GPUs that cannot be taken from
 * them. */
static void
gather(struct sw_problem *p, struct sw_jobs *jobs)
{
	p->bidder = sw_alloc(jobs->count, sizeof *p->bidder);
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		enum sw_lease_status lease_status = sw_fit_lease_status(job, p->cluster);
		const struct sw_node *former = sw_fit_node(p->cluster, &job->lease.place, 0);

		job->request = job->rank = 0;
		job->pool = NULL;
		job->firm = false;
		if (job->status == SW_ACTIVE)
			job->reason = NULL;
		if (job->gpus == 0 || (job->status != SW_ACTIVE && lease_status == SW_WAITS))
			continue;
		p->bidder[p->count++] = (struct sw_bidder){.job = job,
		    .gpus = job->gpus,
		    .pool = former != NULL ? former->pool : 0,
		    .speed = sw_fit_speeds(job, p->cluster).mean,
		    .lease_status = lease_status,
		    .running = lease_status != SW_WAITS && lease_status != SW_LEAVING,
		    .non_preemptible = lease_status == SW_WAITS && !job->preemptible};
	}
}

int
sw_solve_open(struct sw_problem *p, struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e)
{
	*p = (struct sw_problem){.cluster = cluster,
	    .settings = settings,
	    .window = settings->window,
	    .gpus = cluster->up > 0 ? cluster->up : 1};
	if (sw_fit_leases(jobs, cluster, e) == -1)
		return -1;
	gather(p, jobs);
	sw_objective_rank(p);
	sw_admit(p, &jobs->notes);
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];

		b->job->rank = (int)j + 1;
		b->job->request = b->held > 0;
		b->job->pool = b->most > 0 ? cluster->pool[b->pool].type : NULL;
	}
	return 0;
}

static void
solve_window(struct sw_problem *p, struct sw_jobs *jobs, struct sw_stats *stats)
{
	const struct sw_settings *settings = p->settings;
	struct sw_schedule best;
	struct sw_prices root;

	if (settings->replan == SW_LAZY && sw_lazy_follow(p, jobs)) {
		*stats = (struct sw_stats){NAN, NAN, NAN, .jobs = (int)p->count, .solver = "lazy",
		    .stopped = SW_STOP_LAZY};
		return;
	}
	sw_objective_tabulate(p);
	sw_schedule_init(&best, p);
	*stats = (struct sw_stats){.jobs = (int)p->count, .solver = "price"};
	stats->bound = sw_price_solve(p, &best, &root);
	if (sw_problem_gap(stats->bound, best.objective) > settings->gap)
		stats->stopped = SW_STOP_PRICE;
	if (settings->solver == SW_SOLVER_GLPK ||
	    (settings->solver == SW_SOLVER_AUTO && stats->stopped == SW_STOP_PRICE)) {
		stats->solver = "glpk";
		stats->stopped = sw_branch(p, &root, &best, &stats->bound);
	}
	stats->objective = best.objective;
	stats->gap = sw_problem_gap(stats->bound, best.objective);
	sw_jobs_clear_matrix(jobs, p->window);
	for (size_t j = 0; j < p->count; j++) {
		struct sw_job *job = p->bidder[j].job;

		memcpy(&jobs->matrix[(job - jobs->job) * p->window], &best.run[j * p->window],
		    (size_t)p->window);
		job->request = best.run[j * p->window];
	}
	if (settings->replan == SW_LAZY)
		sw_lazy_remember(jobs);
	free(root.price);
	sw_schedule_free(&best);
}

int
sw_solve(struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings,
    const char *lp, struct sw_stats *stats, struct sw_error *e)
{
	double began = sw_clock_seconds();
	struct sw_problem p;
	int status = sw_solve_open(&p, jobs, cluster, settings, e);

	if (status == 0) {
		solve_window(&p, jobs, stats);
		stats->opening = p.ranked ? "rank" : "market";
		stats->seconds = sw_number_round(sw_clock_seconds() - began, 6);
	}
	if (status == 0 && lp != NULL) {
		if (p.tables == NULL)
			sw_objective_tabulate(&p);
		status = sw_lp_write(&p, lp, e);
	}
	sw_problem_free(&p);
	return status;
}

int
sw_solve_round(struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e)
{
	struct sw_problem p;
	struct sw_stats stats;
	int status = sw_solve_open(&p, jobs, cluster, settings, e);

	if (status == 0 && (!p.ranked || settings->replan == SW_LAZY))
		solve_window(&p, jobs, &stats);
	sw_problem_free(&p);
	return status;
}

int
sw_stats_write(const struct sw_stats *stats, const char *path, struct sw_error *e)
{
	static const char *const stops[] = {
	    "gap", "price", "effort", "time", "error", "lazy", NULL};
	static const struct sw_field fields[] = {
	    {SW_FIELD("objective", SW_REAL, struct sw_stats, objective)},
	    {SW_FIELD("bound", SW_REAL, struct sw_stats, bound)},
	    {SW_FIELD("gap", SW_REAL, struct sw_stats, gap)},
	    {SW_FIELD("seconds", SW_SECONDS, struct sw_stats, seconds)},
	    {SW_FIELD("jobs", SW_INT, struct sw_stats, jobs)},
	    {SW_FIELD("solver", SW_TEXT, struct sw_stats, solver)},
	    {SW_FIELD("opening", SW_TEXT, struct sw_stats, opening)},
	    {SW_FIELD("stopped", SW_WORD, struct sw_stats, stopped), .words = stops},
	    {0},
	};

	return sw_table_write(fields, path, stats, 1, sizeof *stats, e);
}
