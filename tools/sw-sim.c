#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "cli/cli.h"
#include "model/reservations.h"
#include "sim/policy.h"
#include "status/whatif.h"

enum { UNUSED_NAME, UNUSED_ALLOW, UNUSED_LIST };

static const char *const unused_words[] = {"name", "allow", "list", NULL};

struct options {
	struct sw_sim_options sim;
	struct sw_snapshot_files files;
	const char *policy, *snapshot;
	int gpus, unused;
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
    SW_COMMAND_FIELDS(struct options, sim.commands),
    {OPTION("label", SW_NAME, sim.label, "TEXT"), .help = "the run's name in the results"},
    {OPTION("clock", SW_WORD, sim.clock, NULL), .words = sw_sim_clock_words,
	.help = "events: also plan when a job arrives or ends"},
    {OPTION("first-start", SW_SECONDS, sim.first_start_s, "S"), .max = SW_MAX_SECONDS,
	.help = "the time that a job loses at its first start"},
    {OPTION("split-cost", SW_REAL, sim.split_cost, "F"), .max = 1000,
	.help = "a gang on too many nodes runs 1 + F times slower"},
    {OPTION("sharing-cost", SW_REAL, sim.sharing_cost, "F"), .max = 1000,
	.help = "a part of a GPU runs F slower for each other job there"},
    {OPTION("reallocate", SW_SECONDS, sim.reallocate_s, "S"), .max = SW_MAX_SECONDS,
	.help = "least time between a baseline's allocations"},
    {OPTION("filter", SW_REAL, sim.filter, "F"), .max = 1,
	.help = "themis: the fraction of jobs left out of the auction"},
    {OPTION("threshold", SW_REAL, sim.threshold_s, "GPU-S"), .max = 1e18,
	.help = "tiresias: the service that demotes a job"},
    {OPTION("config", SW_TEXT, sim.slurm.config, "FILE"),
	.help = "slurm: slurm.conf, or what scontrol shows of it"},
    {OPTION("qos", SW_TEXT, sim.slurm.qos, "FILE"),
	.help = "slurm: the output of sacctmgr -P show qos"},
    {OPTION("assoc", SW_TEXT, sim.slurm.assoc, "FILE"),
	.help = "slurm: that of sacctmgr -P show assoc"},
    {OPTION("declared-share", SW_REAL, sim.declared_share, "F"), .max = 1,
	.help = "only this fraction of jobs declares anything"},
    {OPTION("preemptible-share", SW_REAL, sim.preemptible_share, "F"), .max = 1,
	.help = "this fraction of jobs may be preempted"},
    {OPTION("jitter", SW_SECONDS, sim.jitter_s, "S"), .max = 1e7,
	.help = "submit each job up to so much later, by chance"},
    {OPTION("first", SW_REAL, sim.first, "F"), .max = 1,
	.help = "replay only this fraction of the trace, from its start"},
    {OPTION("last", SW_REAL, sim.last, "F"), .max = 1, .help = "or up to its end"},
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
    {OPTION("unused", SW_WORD, unused, NULL), .words = unused_words,
	.help = "what to do with options that cannot affect the run"},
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
	bool command = sw_commands_stages(&opt->sim.commands) & SW_SOLVE;

	if (command && opt->policy != NULL)
		sw_cli_usage(&tool, "give --policy or --policy-cmd, not both");
	if (opt->policy == NULL)
		return command ? &sw_policy_command : opt->sim.policy;
	for (const struct sw_policy *const *p = sw_policy_list; *p != NULL; p++) {
		if (strcmp((*p)->name, opt->policy) == 0)
			return *p;
		used += (size_t)snprintf(
		    names + used, sizeof names - used, "%s%s", used ? ", " : "", (*p)->name);
	}
	sw_cli_usage(&tool, "--policy: '%.80s' is not one of %s", opt->policy, names);
}

/* The option that a setting needs in order to affect this run, or NULL if it can as it is. */
static const char *
setting_needs(const char *name, const struct options *opt, const struct sw_settings *settings)
{
	const struct sw_sim_options *o = &opt->sim;
	const struct sw_policy *p = o->policy;
	unsigned stages = sw_setting_find(name)->stages;
	bool market = p == &sw_policy_shockwave || p == &sw_policy_paper;
	bool forecasts = p->forecasts || o->forecasts != NULL || opt->snapshot != NULL ||
	    opt->files.reservations != NULL;

	if (strcmp(name, "now") == 0)
		return opt->snapshot != NULL ? NULL : "--snapshot";
	/* A command or a recorded snapshot is given every setting. */
	if (sw_commands_stages(&o->commands) != 0 || o->record != NULL)
		return NULL;
	if (strcmp(name, "seed") == 0)
		return settings->noise > 0 || o->jitter_s > 0 || !isnan(o->declared_share) ||
			!isnan(o->preemptible_share)
		    ? NULL
		    : "--jitter, --noise, --declared-share or --preemptible-share";
	if (strcmp(name, "k") == 0 || strcmp(name, "lambda") == 0)
		return p == &sw_policy_paper || (market && settings->objective == SW_PAPER)
		    ? NULL
		    : "--policy paper";
	if (strcmp(name, "objective") == 0 && p != &sw_policy_shockwave)
		return "--policy shockwave";
	if (strcmp(name, "repack") == 0 &&
	    (p == &sw_policy_slurm || p == &sw_policy_fifo || p == &sw_policy_qssf))
		return "a policy that preempts";
	if (stages == SW_BUDGET && opt->files.accounts == NULL && opt->snapshot == NULL &&
	    p != &sw_policy_slurm)
		return "--accounts";
	if (stages == SW_PREDICT && !forecasts)
		return "a policy that forecasts";
	if (stages == SW_SOLVE && !market)
		return "--policy shockwave or paper";
	return stages == SW_LEASE ? "--record" : NULL;
}

/* The same for any option. */
static const char *
option_needs(const char *name, const struct options *opt, const struct sw_settings *settings)
{
	const struct sw_policy *p = opt->sim.policy;

	if (sw_setting_find(name) != NULL)
		return setting_needs(name, opt, settings);
	if (!p->forecasts && sw_commands_stages(&opt->sim.commands) < SW_SOLVE &&
	    ((strcmp(name, "predict-cmd") == 0 && opt->sim.forecasts == NULL) ||
		strcmp(name, "budget-cmd") == 0))
		return "a policy that forecasts";
	if (strcmp(name, "at") == 0 && opt->sim.record == NULL)
		return "--record";
	if (strcmp(name, "filter") == 0 && p != &sw_policy_themis)
		return "--policy themis";
	if (strcmp(name, "threshold") == 0 && p != &sw_policy_tiresias)
		return "--policy tiresias";
	if (sw_list_has("config,qos,assoc", name) && p != &sw_policy_slurm)
		return "--policy slurm";
	if (strcmp(name, "reallocate") == 0 && (p->rule != SW_GREEDY || p == &sw_policy_pollux))
		return "one of the paper's baselines";
	if (strcmp(name, "hide-speeds") == 0 && opt->gpus != 0)
		return "a cluster with types";
	return NULL;
}

/*
 * A study of an option that does nothing would look flat, and mislead. Settings in a file are not
 * checked, since such a file serves many tools.
 */
static void
check_unused(char **word, const struct options *opt, const struct sw_settings *settings,
    struct sw_arena *arena)
{
	for (; *word != NULL && strcmp(*word, "--") != 0; word++) {
		if (strncmp(*word, "--", 2) != 0)
			continue;

		const char *name =
		    sw_arena_printf(arena, "%.*s", (int)strcspn(*word + 2, "="), *word + 2);
		const char *needs = option_needs(name, opt, settings);

		if (needs != NULL && opt->unused == UNUSED_LIST)
			printf("%s\n", name);
		else if (needs != NULL && opt->unused == UNUSED_NAME)
			sw_warn("--%s cannot affect this run: it goes with %s", name, needs);
	}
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
	struct sw_record record = {.clock = SW_CLOCK_ROUNDS};

	*start = (struct sw_snapshot){.settings = *settings};
	if (opt->snapshot != NULL) {
		if (sw_whatif_source(&record, opt->snapshot, paths, e) == -1 ||
		    sw_snapshot_locate(&opt->files, record.folder, paths, e) == -1 ||
		    sw_snapshot_read(start, &opt->files, settings, e) == -1)
			return -1;
	} else if ((opt->gpus == 0 &&
		       sw_cluster_read(&start->cluster, opt->files.cluster, e) == -1) ||
	    (opt->files.accounts != NULL &&
		sw_ledger_read(&start->ledger, opt->files.accounts, NULL, e) == -1)) {
		return -1;
	}
	if (opt->sim.clock == -1)
		opt->sim.clock = record.clock;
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
	static struct sw_arena paths;

	opt.sim.clock = -1; /* until it is given, or found in a record */

	char **words = sw_arena_copy(&paths, argv + 1, (size_t)argc * sizeof *argv);
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	const char *trace = args.operands > 0 || opt.snapshot != NULL ? args.operand[0] : "-";
	int clusters = (opt.gpus != 0) + (opt.files.cluster != NULL), status = -1;
	struct sw_snapshot start;
	struct sw_sim sim = {0};
	struct sw_error e;

	if (clusters > 1 || (clusters == 0 && opt.snapshot == NULL))
		sw_cli_usage(&tool, "give either --gpus or --cluster");
	opt.sim.policy = choose_policy(&opt);
	check_unused(words, &opt, &args.settings, &paths);
	if (opt.unused == UNUSED_LIST)
		return sw_cli_finish(&tool, 0, NULL);
	opt.sim.slurm.by_node = opt.gpus == 0 && opt.sim.slurm.config != NULL;
	opt.sim.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	if (read_start(&start, &opt, &args.settings, &paths, &e) == 0 &&
	    sw_sim_load(&sim, &opt.sim, &start, trace, &e) == 0)
		status = simulate(&sim, &e);
	sw_sim_free(&sim);
	sw_snapshot_free(&start);
	return sw_cli_finish(&tool, status, &e);
}
