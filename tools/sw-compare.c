#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "exec-slurm/exec_config.h"
#include "import/import.h"
#include "os/files.h"
#include "os/process.h"
#include "os/tmpdir.h"
#include "report/compare_tables.h"
#include "report/realised.h"
#include "report/site.h"
#include "report/verdict.h"
#include "round/levels.h"
#include "slurm-parse/sshare.h"

/* Files are made in a temporary folder, so that a failure leaves the user's folder as it was. */
enum {
	TRACE,
	CLUSTER,
	ACCOUNTS,
	RESULTS,
	USERS,
	GROUPS,
	SUMMARY,
	CAPACITY,
	VERDICT,
	REPLAYED,
	FILES
};

static const char *const file_names[FILES] = {"trace.tsv", "sim-cluster.tsv", "sim-accounts.tsv",
    "runs.tsv", "users.tsv", "groups.tsv", "summary.tsv", "capacity.tsv", "verdict.txt",
    "replayed-trace.tsv"};

/* Global for the signal handler. */
static struct sw_tmpdir tmp;
static const char *path[FILES];

struct options {
	int gpus;
	const char *cluster, *state;
	struct sw_slurm_options site;
	struct sw_tree_source tree;
	const char *restart, *round, *wait_target, *seed;
	int repeats;
	bool plot;
};

#define OPTION(name, type, member, value)                                                          \
	SW_FIELD(name, type, struct options, member), .argument = (value)

static const struct sw_field options[] = {
    {OPTION("gpus", SW_INT, gpus, "M"), .min = 1, .max = SW_MAX_GPUS,
	.help = "a cluster of so many GPUs; by default that of --config, or the most in use"},
    {OPTION("cluster", SW_TEXT, cluster, "FILE"), .help = "or these nodes"},
    {OPTION("config", SW_TEXT, site.config, "FILE"),
	.help = "slurm.conf, or what scontrol shows of it"},
    {OPTION("qos", SW_TEXT, site.qos, "FILE"), .help = "the output of sacctmgr -P show qos"},
    {OPTION("sshare", SW_TEXT, tree.sshare, "FILE"),
	.help = "the account tree, from sshare -a -l -m -P"},
    {OPTION("accounts", SW_TEXT, tree.accounts, "FILE"), .help = "or as a table"},
    {OPTION("assoc", SW_TEXT, site.assoc, "FILE"),
	.help = "the limits, from sacctmgr -P show assoc"},
    {OPTION("same-class", SW_TEXT, site.same_class, "QOS,..."), .help = "as for sw-exec-slurm"},
    {OPTION("state", SW_TEXT, state, "DIR"),
	.help = "tell the gain of the period that this folder steered"},
    {OPTION("restart", SW_TEXT, restart, "S"),
	.help = "seconds that a job loses when it restarts after a preemption (60)"},
    {OPTION("round", SW_TEXT, round, "S"), .help = "the length of the planner's round (120)"},
    {OPTION("wait-target", SW_TEXT, wait_target, "S"),
	.help = "after about so long a wait, a job goes first (a day)"},
    {OPTION("seed", SW_TEXT, seed, "N"),
	.help = "chooses the jitter, and the 25% of jobs that may be preempted (1)"},
    {OPTION("repeats", SW_INT, repeats, "N"), .min = 1, .max = 1000,
	.help = "replays, of which all but the first have jittered submissions (5)"},
    {OPTION("plot", SW_BOOL, plot, NULL), .help = "whether to draw pictures (yes)"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-compare",
    .synopsis = "[--gpus M | --cluster FILE] [OPTION ...] DUMP DIR [CANDIDATE ...]",
    .summary =
	"Replay a sacct dump under Slurm and under this planner, and say who gains and who loses.",
    .options = options,
    .min_operands = 2,
    .max_operands = INT_MAX,
};

static void
remove_files_and_exit(int signal_number)
{
	(void)signal_number;
	for (int i = 0; i < FILES; i++)
		unlink(path[i]);
	rmdir(tmp.folder);
	_exit(SW_EXIT_FAILURE);
}

static int
open_tmpdir(struct sw_error *e)
{
	if (sw_tmpdir_open(&tmp, e) == -1)
		return -1;
	for (int i = 0; i < FILES; i++)
		path[i] = sw_tmpdir_path(&tmp, file_names[i]);
	signal(SIGHUP, remove_files_and_exit);
	signal(SIGINT, remove_files_and_exit);
	signal(SIGTERM, remove_files_and_exit);
	return 0;
}

static int
run_program(const char *const argv[], struct sw_error *e)
{
	struct sw_process process = {.argv = argv, .timeout_s = INFINITY};
	int status = sw_process_run(&process, e);

	sw_process_free(&process);
	return status;
}

static void
give_setting(struct sw_settings *settings, const char *name, const char *value)
{
	struct sw_error e;

	if (value != NULL && sw_settings_give(settings, sw_setting_find(name), value, &e) == -1)
		sw_cli_usage(&tool, "--%s: %s", name, e.text);
}

static int
import_dump(const char *dump, struct sw_real_jobs *jobs, struct sw_error *e)
{
	struct sw_import im = {.opt = sw_import_defaults};

	im.opt.path = dump;
	im.opt.output = path[TRACE];

	int status = sw_import_sacct(&im, e);

	jobs->origin = im.origin;
	jobs->has_requests = im.has_requests;
	sw_import_close(&im);
	return status;
}

/*
 * Leaves out the tree's usage, which is the usage at the end of the history. An account of the
 * history that the tree lacks gets one share.
 */
static int
write_accounts(
    const struct sw_tree_source *source, const struct sw_real_jobs *jobs, struct sw_error *e)
{
	static const char *const names[] = {
	    "account", "user", "parent", "partition", "shares", "priority"};
	struct sw_field fields[SW_COUNT(names) + 1] = {0};
	struct sw_tree tree = {0};
	bool given = source->sshare != NULL || source->accounts != NULL;
	int status = given ? sw_sshare_load(&tree, source, e) : sw_tree_link(&tree, e);

	for (size_t i = 0; status == 0 && i < jobs->count; i++)
		if (jobs->job[i].account != NULL)
			sw_tree_ensure_account(&tree, jobs->job[i].account);
	for (size_t i = 0; i < SW_COUNT(names); i++)
		fields[i] = *sw_field_find(sw_assoc_fields, names[i]);
	if (status == 0)
		status = sw_table_write(
		    fields, path[ACCOUNTS], tree.assoc, tree.count, sizeof *tree.assoc, e);
	sw_tree_free(&tree);
	return status;
}

/* The folder's settings hold unless options give others. */
static int
read_steering(struct sw_comparison *c, const struct options *opt, struct sw_error *e)
{
	struct sw_level_period *level = NULL;
	struct sw_steering_log log = {0};
	struct sw_exec_config executor = {0};
	struct sw_state state;
	size_t levels;
	int status = -1;

	if (sw_state_open(&state, opt->state, e) == -1 ||
	    (!sw_state_local(&state) && sw_exec_config_read(&executor, &state, e) == -1) ||
	    sw_levels_read(&state, &level, &levels, e) == -1 ||
	    sw_settings_read(&c->in.planner, sw_state_path(&state, "settings.tsv"), e) == -1 ||
	    (log.event = sw_steering_read(
		 sw_state_path(&state, "steering.tsv"), &log.events, &state.arena, e)) == NULL)
		goto out;
	log.period = sw_arena_alloc(&state.arena, levels * sizeof *log.period);
	for (size_t i = 0; i < levels; i++)
		if (level[i].level != SW_LEVEL_REPORT)
			log.period[log.periods++] = (struct sw_steered_period){
			    level[i].time, i + 1 < levels ? level[i + 1].time : INFINITY};
	if (opt->site.same_class == NULL && executor.same_class != NULL)
		c->in.site.same_class = sw_arena_text(&tmp.arena, executor.same_class);
	if ((status = sw_realised_mark(c, &log, e)) == -1)
		sw_error_prefix(e, "%s", opt->state);
out:
	free(level);
	sw_state_close(&state);
	return status;
}

/* The history's cluster is the one given, else that of the configuration, else an inferred one. */
static int
choose_cluster(struct sw_comparison *c, const struct options *opt, struct sw_error *e)
{
	struct sw_replay_cluster *own = &c->cluster->source;
	int configured = sw_site_read(
	    &c->in, opt->cluster != NULL ? -1 : opt->gpus, path[CLUSTER], &tmp.arena, e);
	bool inferred = configured == 0 && opt->gpus == 0 && opt->cluster == NULL;

	if (configured == -1 ||
	    (inferred && sw_real_jobs_infer_cluster(&c->in.jobs, path[CLUSTER], e) == -1))
		return -1;
	for (size_t k = 0; (configured || inferred) && k < c->clusters && k < 2; k++)
		c->cluster[k].source.path = path[CLUSTER];
	own->by_node = configured || opt->cluster != NULL;
	own->free_types = configured && !c->in.has_features && c->in.jobs.has_requests;
	return 0;
}

/* Writes the simulator's inputs. */
static int
prepare(struct sw_comparison *c, const struct options *opt, const char *dump, struct sw_error *e)
{
	struct sw_replay_inputs *in = &c->in;
	struct sw_tree_source tree = opt->tree;

	if (import_dump(dump, &in->jobs, e) == -1 ||
	    sw_real_jobs_read(&in->jobs, path[TRACE], &tmp.arena, e) == -1)
		return -1;
	if (in->jobs.count == 0)
		return sw_fail(e, "%s: there are no jobs in it", dump);
	in->site = opt->site;
	in->free_trace = path[REPLAYED];
	in->accounts = path[ACCOUNTS];
	c->has_shares = opt->tree.sshare != NULL || opt->tree.accounts != NULL;
	if (sw_real_jobs_write_free(&in->jobs, in->free_trace, e) == -1 ||
	    (opt->state != NULL && read_steering(c, opt, e) == -1) ||
	    choose_cluster(c, opt, e) == -1)
		return -1;
	in->planner.min_lease_s = SW_MIN_LEASE_ROUNDS * in->planner.round_s;
	tree.assoc = c->has_shares && in->weighs_associations ? opt->site.assoc : NULL;
	return write_accounts(&tree, &in->jobs, e);
}

/* An operand of digits is a number of GPUs, and any other a cluster's table. */
static struct sw_compared_cluster
parse_candidate(const char *operand)
{
	struct sw_compared_cluster k = {operand, {operand, .candidate = true, .free_types = true}};
	struct options number;
	struct sw_error e;

	if (operand[strspn(operand, "0123456789")] != '\0')
		return k;
	if (sw_field_parse(sw_field_find(options, "gpus"), operand, &number, NULL, &e) == -1)
		sw_cli_usage(&tool, "a candidate's GPUs: %s", e.text);
	k.name = sw_arena_printf(&tmp.arena, "%d GPU%s", number.gpus, number.gpus > 1 ? "s" : "");
	k.source = (struct sw_replay_cluster){NULL, number.gpus, true, true};
	return k;
}

/* The history's cluster is also the first candidate, so that all are replayed by the same rules. */
static void
list_clusters(struct sw_comparison *c, const struct options *opt, char **candidate, int count)
{
	c->clusters = count > 0 ? 2 + (size_t)count : 1;
	c->cluster = sw_arena_alloc(&tmp.arena, c->clusters * sizeof *c->cluster);
	for (size_t k = 0; k < c->clusters; k++)
		c->cluster[k] = k >= 2 ? parse_candidate(candidate[k - 2])
				       : (struct sw_compared_cluster){
					     "present", {opt->cluster, opt->gpus, k == 1, k == 1}};
}

static void
show_progress(const struct sw_sim *sim)
{
	fprintf(
	    stderr, "\r%s: %zu of %zu jobs done\033[K", sim->options.label, sim->ended, sim->ids);
}

static int
compare(struct sw_comparison *c, struct sw_error *e)
{
	const struct sw_metrics *slurm = &c->cluster->all.run[SW_RUN_SLURM].metrics;
	struct sw_error warning;

	c->in.progress = isatty(STDERR_FILENO) ? show_progress : NULL;

	int status = sw_compare(c, e);

	if (c->in.progress != NULL)
		fputs("\r\033[K", stderr);
	if (status == 0 && slurm->unfinished > 0) {
		sw_error_set(&warning,
		    "%.0f of %.0f jobs are held or do not fit the cluster, and have no finish",
		    slurm->unfinished, slurm->jobs);
		sw_cli_warn(&tool, &warning);
	}
	return status;
}

static int
write_files(const struct sw_comparison *c, bool steered, const char *dir, struct sw_error *e)
{
	const char *copy[FILES + 4] = {"cp", "--"};
	size_t words = 2;

	if (sw_compare_write_runs(c, path[RESULTS], e) == -1 ||
	    sw_compare_write_users(c, path[USERS], e) == -1 ||
	    sw_compare_write_groups(c, path[GROUPS], e) == -1 ||
	    sw_compare_write_summary(c, path[SUMMARY], e) == -1 ||
	    sw_compare_write_capacity(c, path[CAPACITY], e) == -1 ||
	    (steered ? sw_realised_write : sw_verdict_write)(c, path[VERDICT], e) == -1)
		return -1;
	for (int i = 0; i < REPLAYED; i++)
		if (sw_files_exist(path[i]))
			copy[words++] = path[i];
	copy[words] = dir;
	return run_program(copy, e) == -1 ? -1 : sw_compare_write_summary(c, NULL, e);
}

static int
plot(const char *kind, const char *input, const char *dir, const char *picture, struct sw_error *e)
{
	const char *argv[] = {sw_process_sibling("sw-plot", &tmp.arena), kind,
	    "--columns=median_wait_s,p95_wait_s,avg_wait_s,users_lose",
	    sw_arena_printf(&tmp.arena, "--output=%s/%s", dir, picture), input, NULL};

	return run_program(argv, e);
}

static int
draw_pictures(const char *dir, struct sw_error *e)
{
	if (plot("verdict", tmp.folder, dir, "verdict.pdf", e) == -1 ||
	    plot("compare", path[SUMMARY], dir, "compare.png", e) == -1)
		return -1;
	return plot("users", path[USERS], dir, "users.png", e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {.seed = "1", .repeats = 5, .plot = true};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_comparison c = {{.slurm = args.settings, .planner = args.settings}, opt.repeats};
	const char *dir = args.operand[1], *make_dir[] = {"mkdir", "-p", "--", dir, NULL};
	struct sw_error e;
	int status = -1;

	if (dir[0] == '\0')
		sw_cli_usage(&tool, "an operand is missing");
	if (opt.gpus != 0 && opt.cluster != NULL)
		sw_cli_usage(&tool, "give either --gpus or --cluster");
	if (opt.tree.sshare != NULL && opt.tree.accounts != NULL)
		sw_cli_usage(&tool, "give either --sshare or --accounts");
	if (opt.state != NULL && args.operands > 2)
		sw_cli_usage(&tool, "give either --state or candidates");
	give_setting(&c.in.slurm, "round", "1");
	give_setting(&c.in.slurm, "restart", "0");
	c.in.planner.round_s = 120;
	c.in.planner.restart_s = 60;
	give_setting(&c.in.planner, "round", opt.round);
	give_setting(&c.in.planner, "restart", opt.restart);
	give_setting(&c.in.planner, "wait-target", opt.wait_target);
	give_setting(&c.in.planner, "seed", opt.seed);
	list_clusters(&c, &opt, args.operand + 2, args.operands - 2);
	if (open_tmpdir(&e) == 0 && prepare(&c, &opt, args.operand[0], &e) == 0 &&
	    run_program(make_dir, &e) == 0 && compare(&c, &e) == 0 &&
	    write_files(&c, opt.state != NULL, dir, &e) == 0)
		status = opt.plot ? draw_pictures(dir, &e) : 0;
	sw_compare_free(&c);
	sw_tmpdir_remove(&tmp);
	return sw_cli_finish(&tool, status, &e);
}
