#include "report/replay.h"

#include <math.h>

#include "sim/advisory.h"

const char *const sw_compared_run_names[SW_RUNS] = {
    "real", "slurm", "shockwave-0%", "shockwave-25%", "shockwave-100%", "advisory"};

static const double preemptible_share[SW_RUNS] = {
    [SW_RUN_PREEMPT_SOME] = 0.25, [SW_RUN_PREEMPT_ALL] = 1};

static const char *
copy_text(struct sw_job_results *results, const char *text)
{
	return text != NULL ? sw_arena_text(&results->arena, text) : NULL;
}

static struct sw_job_result *
add_result(struct sw_job_results results[SW_RUNS], int run, const struct sw_job_result *from)
{
	struct sw_job_result *r = sw_job_results_add(&results[run]);

	*r = *from;
	r->run = sw_compared_run_names[run];
	r->job = copy_text(&results[run], r->job);
	r->user = copy_text(&results[run], r->user);
	r->account = copy_text(&results[run], r->account);
	r->model = NULL;
	return r;
}

/* What really happened, as a run. A job that the simulated Slurm never finished is left out. */
static void
add_real_run(struct sw_job_results results[SW_RUNS], const struct sw_real_jobs *jobs)
{
	struct sw_index index = {0};

	for (size_t i = 0; i < jobs->count; i++)
		sw_index_add(&index, jobs->job[i].name, i);
	for (size_t i = 0; i < results[SW_RUN_SLURM].count; i++) {
		struct sw_job_result *r =
		    add_result(results, SW_RUN_REAL, &results[SW_RUN_SLURM].row[i]);
		const struct sw_real_job *job = &jobs->job[sw_index_find(&index, r->job)];

		r->starts = job->starts;
		if (isnan(r->finish))
			continue;
		r->finish = r->submit + job->jct_s;
		r->jct_s = job->jct_s;
		r->wait_s = fmax(0, job->jct_s - job->run_s);
	}
	sw_index_free(&index);
}

static int
read_start(struct sw_snapshot *start, const struct sw_replay_inputs *in,
    struct sw_replay_cluster cluster, struct sw_error *e)
{
	if (cluster.path == NULL)
		sw_cluster_uniform(&start->cluster, cluster.gpus, SW_GPUS_PER_NODE);
	else if (sw_cluster_read(&start->cluster, cluster.path, e) == -1)
		return -1;
	sw_real_jobs_drop_unusable(&in->jobs, cluster.candidate, &start->cluster);
	return sw_ledger_read(&start->ledger, in->accounts, NULL, e);
}

static int
simulate(struct sw_job_results results[SW_RUNS], int run, const struct sw_replay_inputs *in,
    struct sw_replay_cluster cluster, int seed, struct sw_error *e)
{
	struct sw_snapshot start = {.settings = run == SW_RUN_SLURM ? in->slurm : in->planner};
	struct sw_sim_options how = sw_sim_defaults;
	double restart_s = start.settings.restart_s;
	struct sw_sim sim = {0};
	int status = -1;

	start.settings.seed = seed;
	how.policy = run == SW_RUN_SLURM ? &sw_policy_slurm : &sw_policy_advisory;
	how.clock = SW_CLOCK_EVENTS;
	how.label = sw_compared_run_names[run];
	how.preemptible_share = preemptible_share[run];
	how.config = in->config;
	how.qos = in->qos;
	how.progress = in->progress;
	if (read_start(&start, in, cluster, e) == 0 &&
	    sw_sim_load(&sim, &how, &start, in->scratch, e) == 0)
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
	struct sw_variation variation = {.free_types = cluster.candidate,
	    .jitter_s = repeat > 0 ? in->planner.round_s : 0,
	    .seed = in->planner.seed + repeat};
	int seed = variation.seed;

	if (sw_real_jobs_write_varied(&in->jobs, variation, in->scratch, e) == -1 ||
	    simulate(results, SW_RUN_SLURM, in, cluster, seed, e) == -1 ||
	    simulate(results, SW_RUN_ADVISORY, in, cluster, seed, e) == -1)
		return -1;
	if (cluster.candidate)
		return 0;
	if (repeat == 0)
		add_real_run(results, &in->jobs);
	/* With no job to preempt, level preempt is level advisory. */
	for (size_t i = 0; i < results[SW_RUN_ADVISORY].count; i++)
		add_result(results, SW_RUN_PREEMPT_NONE, &results[SW_RUN_ADVISORY].row[i]);
	if (simulate(results, SW_RUN_PREEMPT_SOME, in, cluster, seed, e) == -1)
		return -1;
	return simulate(results, SW_RUN_PREEMPT_ALL, in, cluster, seed, e);
}
