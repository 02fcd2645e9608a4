#include "solve/solve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/shape.h"
#include "os/clock.h"
#include "solve/admit.h"
#include "solve/branch.h"
#include "solve/clearing.h"
#include "solve/lazy.h"
#include "solve/lp.h"
#include "solve/objective.h"
#include "table/writer.h"

enum { SLICES = 120 };   /* of a GPU: its halves to sixths, eighths and tenths are exact */
enum { BID_DIGITS = 4 }; /* that are published; the solver uses them all */

/* Active jobs with GPUs bid. Others take part only while they hold GPUs. */
static void
gather(struct sw_problem *p, struct sw_jobs *jobs)
{
	p->bidder = sw_alloc(jobs->count, sizeof *p->bidder);
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		enum sw_lease_status lease_status = sw_fit_lease_status(job, p->cluster);
		const struct sw_node *former = sw_fit_node(p->cluster, &job->lease->place, 0);

		job->plan = sw_job_default.plan;
		if (job->status == SW_ACTIVE)
			job->reason = NULL;
		if (job->gpus == 0 || (job->status != SW_ACTIVE && lease_status == SW_WAITS))
			continue;
		if (job->shape.gpu_mem_gib > 0)
			p->slices = SLICES;
		p->bidder[p->count++] = (struct sw_bidder){.job = job,
		    .priority_class = job->priority_class,
		    .pool = former != NULL ? former->pool : 0,
		    .speed = sw_fit_speeds(job, p->cluster).mean,
		    .lease_status = lease_status,
		    .running = lease_status != SW_WAITS && lease_status != SW_LEAVING,
		    .non_preemptible = lease_status == SW_WAITS && !job->preemptible};
	}
}

static int
by_rank(const void *pa, const void *pb)
{
	const struct sw_bidder *a = pa, *b = pb;

	if (a->priority_class != b->priority_class)
		return a->priority_class < b->priority_class ? 1 : -1;
	if (a->bid != b->bid)
		return a->bid < b->bid ? 1 : -1;
	if (a->running != b->running)
		return b->running - a->running;
	return SW_ORDER(a->job, b->job);
}

int
sw_solve_open(struct sw_problem *p, struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e)
{
	*p = (struct sw_problem){.cluster = cluster,
	    .settings = settings,
	    .window = settings->window,
	    .slices = 1,
	    .gpus = cluster->up > 0 ? cluster->up : 1,
	    .objective =
		settings->objective == SW_PAPER ? &sw_paper_objective : &sw_market_objective};
	if (sw_fit_leases(jobs, cluster, e) == -1)
		return -1;
	gather(p, jobs);
	p->objective->bid(p);
	sw_sort(p->bidder, p->count, sizeof *p->bidder, by_rank);
	for (size_t j = 0; j < p->count; j++)
		p->bidder[j].job->plan.rank = (int)j + 1;
	sw_admit(p, jobs);
	p->objective->value_offers(p);
	return 0;
}

/* Finds a plan and a bound by prices, and lets GLPK go on from there if the settings say so. */
static void
optimise(struct sw_problem *p, struct sw_schedule *best, struct sw_stats *stats)
{
	const struct sw_settings *settings = p->settings;

	p->objective->search(p, best, &stats->bound);
	stats->solver = "price";
	stats->stopped = sw_problem_gap(stats->bound, best->objective) > settings->gap
	    ? SW_STOP_PRICE
	    : SW_STOP_GAP;
	if (settings->solver == SW_SOLVER_GLPK ||
	    (settings->solver == SW_SOLVER_AUTO && stats->stopped == SW_STOP_PRICE)) {
		stats->solver = "glpk";
		stats->stopped = sw_branch(p, best, &stats->bound);
	}
	stats->objective = best->objective;
	stats->gap = sw_problem_gap(stats->bound, best->objective);
}

/* Whether it can matter which GPUs a job gets, so that the placer may have to displace another. */
static bool
may_displace(const struct sw_problem *p)
{
	for (size_t j = 0; j < p->count; j++)
		if (sw_shape_matters(p->bidder[j].job))
			return true;
	return p->cluster->reservations > 0;
}

static void
set_requests(const struct sw_problem *p, const struct sw_schedule *s)
{
	bool displaces = may_displace(p);

	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];
		const struct sw_offer *o = &b->offer[s->offer[j]];
		struct sw_job *job = b->job;

		job->plan.request = s->run[j * p->window];
		job->plan.width = job->scaling.count > 0 ? o->width : 0;
		/* The placer must keep nodes in the pool in which the job has booked them. */
		if (job->plan.booked_round > 0 && !job->plan.request)
			job->plan.pool = sw_cluster_pool_name(p->cluster, b->pool);
		else
			job->plan.pool =
			    o->most > 0 ? sw_cluster_pool_name(p->cluster, o->pool) : NULL;
		job->reason = job->plan.request && job->status == SW_ACTIVE ? NULL : job->reason;
		/* The placer compares these two, so the simulator needs them too. */
		if (displaces && !o->present && (job->plan.request || job->plan.booked_round > 0))
			job->plan.bid = sw_number_digits(b->bid, BID_DIGITS);
		if (!isnan(job->plan.keep_bid))
			job->plan.keep_bid = displaces && job->plan.request
			    ? sw_number_digits(job->plan.keep_bid, BID_DIGITS)
			    : NAN;
	}
}

static void
solve_window(
    struct sw_problem *p, struct sw_jobs *jobs, struct sw_schedule *s, struct sw_stats *stats)
{
	bool lazy = p->settings->replan == SW_LAZY;

	*stats = (struct sw_stats){NAN, NAN, NAN, .jobs = (int)p->count, .solver = "lazy",
	    .opening = "market", .stopped = SW_STOP_LAZY};
	if (!lazy || !sw_lazy_follow(p, &jobs->last, s))
		optimise(p, s, stats);
	set_requests(p, s);
	sw_jobs_clear_matrix(jobs, p->window);
	for (size_t j = 0; j < p->count; j++)
		memcpy(&jobs->matrix[(p->bidder[j].job - jobs->job) * p->window],
		    &s->run[j * p->window], (size_t)p->window);
	if (lazy && stats->stopped != SW_STOP_LAZY)
		sw_lazy_remember(jobs);
}

int
sw_solve(struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings,
    struct sw_solve_files files, struct sw_stats *stats, struct sw_error *e)
{
	double began = sw_clock_seconds();
	struct sw_schedule s = {0};
	struct sw_problem p;
	int status = sw_solve_open(&p, jobs, cluster, settings, e);

	if (status == 0) {
		sw_schedule_init(&s, &p);
		solve_window(&p, jobs, &s, stats);
		for (size_t j = 0; j < p.count; j++)
			p.bidder[j].job->plan.bid = sw_number_digits(p.bidder[j].bid, BID_DIGITS);
		sw_clearing_prices(&p, &s, jobs);
		stats->seconds = sw_number_round(sw_clock_seconds() - began, 6);
	}
	if (status == 0 && files.prices != NULL)
		status = sw_clearing_write(jobs, cluster, files.prices, e);
	if (status == 0 && files.lp != NULL)
		status = sw_lp_write(&p, files.lp, e);
	sw_schedule_free(&s);
	sw_problem_free(&p);
	return status;
}

int
sw_solve_round(struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e)
{
	struct sw_schedule s = {0};
	struct sw_problem p;
	struct sw_stats stats;
	int status = sw_solve_open(&p, jobs, cluster, settings, e);

	if (status == 0) {
		sw_schedule_init(&s, &p);
		if (settings->replan == SW_LAZY || sw_branch_decides(settings))
			solve_window(&p, jobs, &s, &stats);
		else
			p.objective->search(&p, &s, NULL);
		set_requests(&p, &s);
	}
	sw_schedule_free(&s);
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
