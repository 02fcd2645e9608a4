#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "model/reservations.h"
#include "sim/policy.h"

struct options {
	struct sw_sim_options sim;
	struct sw_snapshot_files files;
	const char *policy, *snapshot;
	int gpus;
};

#define OPTION(name, type, member, value)                                                          \
	SW_FIELD(name, type, struct options, member), .argument = (value)

static const struct sw_field options[] = {
    {OPTION("gpus", SW_INT, gpus, "M"), .min = 1, .max = SW_MAX_GPUS,
	.help = "a cluster of so many GPUs, in nodes of 4"},
    {OPTION("cluster", SW_TEXT, files.cluster, "FILE"), .help = "or these nodes"},
    {OPTION("snapshot", SW_TEXT, snapshot, "DIR"), .help = "start from this snapshot"},
    {OPTION("accounts", SW_TEXT, files.accounts, "FILE"),
	.help = "the account tree, with its shares"},
    {OPTION("reservations", SW_TEXT, files.reservations, "FILE"),
	.help = "the GPUs that are reserved"},
    {OPTION("policy", SW_TEXT, policy, "NAME"), .help = "shockwave, or one to compare it with"},
    {OPTION("policy-cmd", SW_TEXT, sim.command, "PIPELINE"),
	.help = "a filter of your own in sw-solve's place"},
    {OPTION("label", SW_NAME, sim.label, "TEXT"), .help = "the run's name in the results"},
    {OPTION("clock", SW_WORD, sim.clock, NULL), .words = sw_sim_clock_words,
	.help = "events: also plan when a job arrives or ends"},
    {OPTION("first-start", SW_SECONDS, sim.first_start_s, "S"), .max = SW_MAX_SECONDS,
	.help = "the time that a job loses at its first start"},
    {OPTION("split-cost", SW_REAL, sim.split_cost, "F"), .max = 1000,
	.help = "a gang on too many nodes runs 1 + F times slower"},
    {OPTION("reallocate", SW_SECONDS, sim.reallocate_s, "S"), .max = SW_MAX_SECONDS,
	.help = "least time between a baseline's allocations"},
    {OPTION("filter", SW_REAL, sim.filter, "F"), .max = 1,
	.help = "themis: the fraction of jobs left out of the auction"},
    {OPTION("threshold", SW_REAL, sim.threshold_s, "GPU-S"), .max = 1e18,
	.help = "tiresias: the service that demotes a job"},
    {OPTION("config", SW_TEXT, sim.config, "FILE"),
	.help = "slurm: slurm.conf, or what scontrol shows of it"},
    {OPTION("qos", SW_TEXT, sim.qos, "FILE"), .help = "slurm: the output of sacctmgr -P show qos"},
    {OPTION("declared-share", SW_REAL, sim.declared_share, "F"), .max = 1,
	.help = "only this fraction of jobs declares anything"},
    {OPTION("preemptible-share", SW_REAL, sim.preemptible_share, "F"), .max = 1,
	.help = "this fraction of jobs may be preempted"},
    {OPTION("hide-speeds", SW_FLAG, sim.hide_speeds, NULL),
	.help = "the policy does not know how fast each type is"},
    {OPTION("hide-curves", SW_FLAG, sim.hide_curves, NULL),
	.help = "it sees each job's widths and types, but not the speeds"},
    {OPTION("schedule", SW_TEXT, sim.schedule, "FILE"),
	.help = "write who ran where in each round"},
    {OPTION("forecasts", SW_TEXT, sim.forecasts, "FILE"),
	.help = "write the forecasts beside the truth"},
    {OPTION("record", SW_TEXT, sim.record, "DIR"), .help = "write the snapshot of one round"},
    {OPTION("at", SW_INT, sim.at, "ROUND"), .max = SW_MAX_INT, .help = "that round, from 0"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-sim",
    .synopsis = "{--gpus M | --cluster FILE | --snapshot DIR} [--policy NAME] [OPTION ...] [TRACE]",
    .summary = "Run a trace under a policy, and write what became of each job.",
    .options = options,
    .stages = SW_PIPELINE,
    .max_operands = 1,
};

static const struct sw_policy *
choose_policy(const struct options *opt)
{
	char names[256] = "";
	size_t used = 0;

	if (opt->sim.command != NULL && opt->policy != NULL)
		sw_cli_usage(&tool, "give --policy or --policy-cmd, not both");
	if (opt->policy == NULL)
		return opt->sim.command != NULL ? &sw_policy_command : opt->sim.policy;
	for (const struct sw_policy *const *p = sw_policy_list; *p != NULL; p++) {
		if (strcmp((*p)->name, opt->policy) == 0)
			return *p;
		used += (size_t)snprintf(
		    names + used, sizeof names - used, "%s%s", used ? ", " : "", (*p)->name);
	}
	sw_cli_usage(&tool, "--policy: '%.80s' is not one of %s", opt->policy, names);
}

static void
show_progress(const struct sw_sim *sim)
{
	fprintf(stderr, "\rround %lld: %zu of %zu jobs done, %zu present\033[K", sim->round,
	    sim->ended, sim->ids, sim->snapshot.jobs.count);
}

static int
read_start(struct sw_snapshot *start, struct options *opt, const struct sw_settings *settings,
    struct sw_arena *paths, struct sw_error *e)
{
	*start = (struct sw_snapshot){.settings = *settings};
	if (opt->snapshot != NULL) {
		if (sw_snapshot_locate(&opt->files, opt->snapshot, paths, e) == -1 ||
		    sw_snapshot_read(start, &opt->files, settings, e) == -1)
			return -1;
	} else if ((opt->gpus == 0 &&
		       sw_cluster_read(&start->cluster, opt->files.cluster, e) == -1) ||
	    (opt->files.accounts != NULL &&
		sw_ledger_read(&start->ledger, opt->files.accounts, NULL, e) == -1)) {
		return -1;
	}
	if (opt->gpus != 0) {
		sw_cluster_free(&start->cluster);
		sw_cluster_uniform(&start->cluster, opt->gpus, SW_GPUS_PER_NODE);
	}
	if ((opt->snapshot == NULL || opt->gpus != 0) &&
	    sw_reservations_read(&start->cluster, opt->files.reservations, &start->warning, e) ==
		-1)
		return -1;
	sw_cli_warn(&tool, &start->warning);
	return 0;
}

static int
simulate(struct sw_sim *sim, struct sw_error *e)
{
	sw_snapshot_name_unknown(&sim->snapshot, &sim->snapshot.jobs);
	sw_snapshot_name_unknown(&sim->snapshot, &sim->trace);

	int status = sw_sim_run(sim, e);
	struct sw_error warning;

	if (sim->options.progress != NULL)
		fputs("\r\033[K", stderr);
	if (status == -1)
		return -1;
	if (sim->ended < sim->ids) {
		sw_error_set(&warning,
		    "%zu of %zu jobs are held or do not fit the cluster, and have no finish",
		    sim->ids - sim->ended, sim->ids);
		sw_cli_warn(&tool, &warning);
	}
	return sw_job_results_write(&sim->results, NULL, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {.sim = sw_sim_defaults};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	const char *trace = args.operands > 0 || opt.snapshot != NULL ? args.operand[0] : "-";
	int clusters = (opt.gpus != 0) + (opt.files.cluster != NULL), status = -1;
	struct sw_snapshot start;
	struct sw_arena paths = {0};
	struct sw_sim sim = {0};
	struct sw_error e;

	if (clusters > 1 || (clusters == 0 && opt.snapshot == NULL))
		sw_cli_usage(&tool, "give either --gpus or --cluster");
	if (opt.sim.at != 0 && opt.sim.record == NULL)
		sw_cli_usage(&tool, "--at goes with --record");
	opt.sim.policy = choose_policy(&opt);
	if ((opt.sim.config != NULL || opt.sim.qos != NULL) && opt.sim.policy != &sw_policy_slurm)
		sw_cli_usage(&tool, "--config and --qos go with --policy slurm");
	opt.sim.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	if (read_start(&start, &opt, &args.settings, &paths, &e) == 0 &&
	    sw_sim_load(&sim, &opt.sim, &start, trace, &e) == 0)
		status = simulate(&sim, &e);
	sw_sim_free(&sim);
	sw_snapshot_free(&start);
	sw_arena_free(&paths);
	return sw_cli_finish(&tool, status, &e);
}
