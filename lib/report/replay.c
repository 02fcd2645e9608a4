#include "report/replay.h"

#include <math.h>

#include "base/random.h"
#include "sim/advisory.h"

#define PHASES_S 3600 /* a multiple of the usual intervals of Slurm's timers */

const char *const sw_compared_run_names[SW_RUNS] = {"real", "slurm", "shockwave-0%",
    "shockwave-25%", "shockwave-100%", "advisory", "slurm-quick", "slurm-short"};

static const double preemptible_share[SW_RUNS] = {
    [SW_RUN_PREEMPT_SOME] = 0.25, [SW_RUN_PREEMPT_ALL] = 1};

static struct sw_job_result *
add_result(struct sw_job_results results[SW_RUNS], int run, const struct sw_job_result *from)
{
	struct sw_job_result *r = sw_job_results_add(&results[run]);

	*r = *from;
	r->run = sw_compared_run_names[run];
	r->job = sw_arena_text(&results[run].arena, r->job);
	r->user = sw_arena_text(&results[run].arena, r->user);
	r->account = sw_arena_text(&results[run].arena, r->account);
	r->model = NULL;
	return r;
}

/* What really happened, as a run. A job that the simulated Slurm never finished is left out. */
static void
add_real_run(struct sw_job_results results[SW_RUNS], const struct sw_real_jobs *jobs)
{
	for (size_t i = 0; i < results[SW_RUN_SLURM].count; i++) {
		struct sw_job_result *r =
		    add_result(results, SW_RUN_REAL, &results[SW_RUN_SLURM].row[i]);
		const struct sw_real_job *job = &jobs->job[sw_index_find(&jobs->index, r->job)];

		r->starts = job->starts;
		if (isnan(r->finish))
			continue;
		r->finish = r->submit + job->jct_s;
		r->jct_s = job->jct_s;
		r->wait_s = fmax(0, job->jct_s - job->run_s);
	}
}

static int
read_start(struct sw_snapshot *start, const struct sw_replay_inputs *in,
    struct sw_replay_cluster cluster, struct sw_error *e)
{
	if (cluster.path == NULL)
		sw_cluster_uniform(&start->cluster, cluster.gpus, SW_GPUS_PER_NODE);
	else if (sw_cluster_read(&start->cluster, cluster.path, e) == -1)
		return -1;
	sw_real_jobs_drop_unusable(&in->jobs, cluster.free_types, &start->cluster);
	return sw_ledger_read(&start->ledger, in->accounts, NULL, e);
}

static int
simulate(struct sw_job_results results[SW_RUNS], int run, const struct sw_replay_inputs *in,
    struct sw_replay_cluster cluster, int repeat, struct sw_error *e)
{
	bool alone = run == SW_RUN_SLURM || run >= SW_LISTED_RUNS;
	struct sw_snapshot start = {.settings = alone ? in->slurm : in->planner};
	struct sw_random random = sw_random_named(in->planner.seed + repeat, "slurm", "phase");
	struct sw_sim_options how = sw_sim_defaults;
	double restart_s = start.settings.restart_s;
	struct sw_sim sim = {0};
	int status = -1;

	start.settings.seed = in->planner.seed + repeat;
	how.policy = alone ? &sw_policy_slurm : &sw_policy_advisory;
	how.clock = SW_CLOCK_EVENTS;
	how.label = sw_compared_run_names[run];
	how.preemptible_share = preemptible_share[run];
	how.jitter_s = repeat > 0 ? in->planner.round_s : 0;
	how.slurm = in->site;
	how.slurm.by_node = cluster.by_node;
	if (repeat > 0)
		how.slurm.phase_s = how.slurm.calc_phase_s =
		    sw_random_int(&random, 0, PHASES_S - 1);
	how.slurm.quick = run == SW_RUN_QUICK;
	how.slurm.short_weight = run == SW_RUN_SHORT ? in->short_weight : 0;
	how.progress = in->progress;
	if (read_start(&start, in, cluster, e) == 0 &&
	    sw_sim_load(
		&sim, &how, &start, cluster.free_types ? in->free_trace : in->jobs.trace, e) == 0)
		status = sw_sim_run(&sim, e);
	for (size_t i = 0; status == 0 && i < sim.results.count; i++) {
		struct sw_job_result *r = add_result(results, run, &sim.results.row[i]);

		/* Here a wait is all the time that is not the job's own work. */
		r->wait_s += (r->starts - 1) * restart_s;
	}
	sw_sim_free(&sim);
	sw_snapshot_free(&start);
	return status;
}

int
sw_replay(struct sw_job_results results[SW_RUNS], const struct sw_replay_inputs *in,
    struct sw_replay_cluster cluster, int repeat, struct sw_error *e)
{
	if (simulate(results, SW_RUN_SLURM, in, cluster, repeat, e) == -1 ||
	    simulate(results, SW_RUN_ADVISORY, in, cluster, repeat, e) == -1)
		return -1;
	if (cluster.candidate)
		return 0;
	if (repeat == 0)
		add_real_run(results, &in->jobs);
	/* With no job to preempt, level preempt is level advisory. */
	for (size_t i = 0; i < results[SW_RUN_ADVISORY].count; i++)
		add_result(results, SW_RUN_PREEMPT_NONE, &results[SW_RUN_ADVISORY].row[i]);
	if ((in->can_be_quicker && simulate(results, SW_RUN_QUICK, in, cluster, repeat, e) == -1) ||
	    (in->short_weight > 0 &&
		simulate(results, SW_RUN_SHORT, in, cluster, repeat, e) == -1) ||
	    simulate(results, SW_RUN_PREEMPT_SOME, in, cluster, repeat, e) == -1)
		return -1;
	return simulate(results, SW_RUN_PREEMPT_ALL, in, cluster, repeat, e);
}
