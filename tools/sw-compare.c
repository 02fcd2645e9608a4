#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/cli.h"
#include "import/import.h"
#include "os/files.h"
#include "os/process.h"
#include "os/tmpdir.h"
#include "report/compare.h"
#include "sim/policy.h"
#include "slurm-parse/sshare.h"

enum { PLOTTED_USERS = 8 };

/* The runs, in the order of their rows. Those from PLANNER on are this planner's. */
enum { REAL, SLURM, PLANNER, RUNS = PLANNER + 3 };

static const struct {
	const char *name;
	double preemptible_share;
} runs[RUNS] = {
    {"real"}, {"slurm"}, {"shockwave-0%", 0}, {"shockwave-25%", 0.25}, {"shockwave-100%", 1}};

/* Files are made in a temporary folder, so that a failure leaves the user's folder as it was. */
enum { TRACE, CLUSTER, ACCOUNTS, RESULTS, USERS, SUMMARY, PLOTTED, FILES };

static const char *const file_names[FILES] = {"trace.tsv", "sim-cluster.tsv", "sim-accounts.tsv",
    "runs.tsv", "users.tsv", "summary.tsv", "plotted-users"};

/* Global for the signal handler. */
static struct sw_tmpdir tmp;
static const char *path[FILES];

struct options {
	int gpus;
	const char *cluster, *config, *qos;
	struct sw_tree_source tree;
	const char *restart, *round, *seed;
	bool plot;
};

#define OPTION(name, type, member, value)                                                          \
	SW_FIELD(name, type, struct options, member), .argument = (value)

static const struct sw_field options[] = {
    {OPTION("gpus", SW_INT, gpus, "M"), .min = 1, .max = SW_MAX_GPUS,
	.help = "a cluster of so many GPUs; by default the most that were in use"},
    {OPTION("cluster", SW_TEXT, cluster, "FILE"), .help = "or these nodes"},
    {OPTION("config", SW_TEXT, config, "FILE"), .help = "slurm.conf, or what scontrol shows of it"},
    {OPTION("qos", SW_TEXT, qos, "FILE"), .help = "the output of sacctmgr -P show qos"},
    {OPTION("sshare", SW_TEXT, tree.sshare, "FILE"),
	.help = "the account tree, from sshare -a -l -m -P"},
    {OPTION("accounts", SW_TEXT, tree.accounts, "FILE"), .help = "or as a table"},
    {OPTION("restart", SW_TEXT, restart, "S"),
	.help = "seconds that a job loses at each start under this planner (60)"},
    {OPTION("round", SW_TEXT, round, "S"), .help = "the length of its round (120)"},
    {OPTION("seed", SW_TEXT, seed, "N"),
	.help = "chooses the 25% of jobs that may be preempted (1)"},
    {OPTION("plot", SW_BOOL, plot, NULL), .help = "whether to draw pictures (yes)"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-compare",
    .synopsis = "[--gpus M | --cluster FILE] [OPTION ...] DUMP DIR",
    .summary =
	"Replay a sacct dump under Slurm and under this planner, and say who gains and who loses.",
    .options = options,
    .min_operands = 2,
    .max_operands = 2,
};

/* A row of users.tsv. */
struct user_row {
	struct sw_metrics metrics;
	int run;
	enum sw_verdict verdict; /* only in the planner's runs */
	size_t user;             /* numbered in the order of their first rows */
};

struct comparison {
	struct options opt;
	struct sw_settings slurm_settings, planner_settings;
	struct sw_real_job *job;
	size_t jobs;
	struct sw_job_results results; /* a row for each job in each run, run by run */
	struct sw_report totals;       /* a row for each run */
	struct user_row *user_row;
	size_t user_rows;
	double job_error_s;
	struct sw_arena arena;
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

	if (sw_settings_give(settings, sw_setting_find(name), value, &e) == -1)
		sw_cli_usage(&tool, "--%s: %s", name, e.text);
}

/* Writes only the named columns. `names` ends with NULL. */
static int
write_columns(const struct sw_field *fields, const char *const *names, const char *file,
    const void *records, size_t count, size_t size, struct sw_error *e)
{
	size_t columns = 0;

	while (names[columns] != NULL)
		columns++;

	struct sw_field *chosen = sw_alloc(columns + 1, sizeof *chosen);

	for (size_t i = 0; i < columns; i++)
		chosen[i] = *sw_field_find(fields, names[i]);

	int status = sw_table_write(chosen, file, records, count, size, e);

	free(chosen);
	return status;
}

static int
import_dump(const char *dump, struct sw_error *e)
{
	struct sw_import im = {.opt = sw_import_defaults};
	struct sw_error note;

	im.opt.path = dump;
	im.opt.output = path[TRACE];

	int status = sw_import_sacct(&im, e);

	for (size_t i = 0; i < im.notes; i++) {
		sw_import_explain(&im, i, &note);
		sw_cli_warn(&tool, &note);
	}
	sw_import_free(&im);
	return status;
}

/* Leaves out the tree's usage, which is the usage at the end of the history. */
static int
write_accounts(const struct sw_tree_source *source, struct sw_error *e)
{
	static const char *const columns[] = {
	    "account", "user", "parent", "partition", "shares", "priority", NULL};
	struct sw_tree tree = {0};
	int status = sw_sshare_load(&tree, source, e);

	if (status == 0)
		status = write_columns(sw_assoc_fields, columns, path[ACCOUNTS], tree.assoc,
		    tree.count, sizeof *tree.assoc, e);
	sw_tree_free(&tree);
	return status;
}

/* Writes the simulator's inputs. */
static int
prepare(struct comparison *c, const char *dump, struct sw_error *e)
{
	if (import_dump(dump, e) == -1 ||
	    (c->job = sw_compare_read_jobs(path[TRACE], &c->jobs, &c->arena, e)) == NULL)
		return -1;
	if (c->jobs == 0)
		return sw_fail(e, "%s: there are no jobs in it", dump);
	if (c->opt.gpus == 0 && c->opt.cluster == NULL) {
		c->opt.cluster = path[CLUSTER];
		if (sw_compare_infer_cluster(c->job, c->jobs, path[CLUSTER], e) == -1)
			return -1;
	}
	if (c->opt.tree.sshare != NULL || c->opt.tree.accounts != NULL)
		return write_accounts(&c->opt.tree, e);
	return 0;
}

static const char *
copy_text(struct comparison *c, const char *text)
{
	return text != NULL ? sw_arena_text(&c->arena, text) : NULL;
}

/* Here a wait is all the time that is not the job's own work, so restarts count as waiting. */
static void
add_result(struct comparison *c, int run, struct sw_job_result r)
{
	r.run = runs[run].name;
	r.job = copy_text(c, r.job);
	r.user = copy_text(c, r.user);
	r.account = copy_text(c, r.account);
	r.model = NULL;
	r.jct_s = r.finish - r.submit;
	r.wait_s = fmax(0, r.jct_s - r.alone_s);
	*sw_job_results_add(&c->results) = r;
}

/* What really happened, as a run. A job that the simulated Slurm never finished is left out. */
static void
add_real_run(struct comparison *c, const struct sw_job_results *slurm)
{
	struct sw_index index = {0};

	for (size_t i = 0; i < c->jobs; i++)
		sw_index_add(&index, c->job[i].name, i);
	for (size_t i = 0; i < slurm->count; i++) {
		struct sw_job_result r = slurm->row[i];
		const struct sw_real_job *job = &c->job[sw_index_find(&index, r.job)];

		if (!isnan(r.finish))
			r.finish = r.submit + job->jct_s;
		r.starts = job->starts;
		add_result(c, REAL, r);
	}
	sw_index_free(&index);
}

static void
show_progress(const struct sw_sim *sim)
{
	fprintf(
	    stderr, "\r%s: %zu of %zu jobs done\033[K", sim->options.label, sim->ended, sim->ids);
}

static int
simulate(struct comparison *c, int run, struct sw_error *e)
{
	struct sw_snapshot start = {
	    .settings = run == SLURM ? c->slurm_settings : c->planner_settings};
	struct sw_sim_options how = sw_sim_defaults;
	struct sw_sim sim = {0};
	struct sw_error warning;
	int status = -1;

	how.label = runs[run].name;
	how.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	if (run == SLURM) {
		how.policy = &sw_policy_slurm;
		how.config = c->opt.config;
		how.qos = c->opt.qos;
	} else {
		how.preemptible_share = runs[run].preemptible_share;
	}
	if (c->opt.gpus != 0)
		sw_cluster_uniform(&start.cluster, c->opt.gpus, SW_GPUS_PER_NODE);
	if ((c->opt.gpus != 0 || sw_cluster_read(&start.cluster, c->opt.cluster, e) == 0) &&
	    (!sw_files_exist(path[ACCOUNTS]) ||
		sw_ledger_read(&start.ledger, path[ACCOUNTS], NULL, e) == 0) &&
	    sw_sim_load(&sim, &how, &start, path[TRACE], e) == 0)
		status = sw_sim_run(&sim, e);
	if (how.progress != NULL)
		fputs("\r\033[K", stderr);
	if (status == 0 && sim.ended < sim.ids) {
		sw_error_set(&warning,
		    "%zu of %zu jobs are held or do not fit the cluster, and have no finish",
		    sim.ids - sim.ended, sim.ids);
		sw_cli_warn(&tool, &warning);
	}
	if (status == 0 && run == SLURM)
		add_real_run(c, &sim.results);
	for (size_t i = 0; status == 0 && i < sim.results.count; i++)
		add_result(c, run, sim.results.row[i]);
	sw_sim_free(&sim);
	sw_snapshot_free(&start);
	return status;
}

static int
by_user_and_run(const void *pa, const void *pb)
{
	const struct user_row *a = pa, *b = pb;

	return a->user != b->user ? (a->user < b->user ? -1 : 1) : a->run - b->run;
}

/* Makes a row for each user in each run in which one of the user's jobs finished. */
static void
judge_users(struct comparison *c)
{
	struct sw_report report = sw_report_measure(&c->results, SW_BY_USER);
	struct sw_metrics *slurm = sw_alloc(report.count, sizeof *slurm); /* by user */
	double margin_s = c->planner_settings.round_s + c->planner_settings.restart_s;
	struct sw_index users = {0};
	int run = REAL;

	c->user_row = sw_alloc(report.count, sizeof *c->user_row);
	for (size_t i = 0; i < report.count; i++) {
		struct sw_metrics m = report.row[i];

		run += strcmp(m.run, runs[run].name) != 0;
		if (isnan(m.median_wait_s))
			continue;
		if (m.group == NULL)
			m.group = "";

		size_t user = sw_index_add(&users, m.group, users.count);

		if (run == SLURM)
			slurm[user] = m;
		c->user_row[c->user_rows++] =
		    (struct user_row){m, run, sw_compare_verdict(&m, &slurm[user], margin_s), user};
	}
	sw_sort(c->user_row, c->user_rows, sizeof *c->user_row, by_user_and_run);
	sw_index_free(&users);
	free(slurm);
	free(report.row);
}

static int
compare(struct comparison *c, struct sw_error *e)
{
	for (int run = SLURM; run < RUNS; run++)
		if (simulate(c, run, e) == -1)
			return -1;
	c->job_error_s =
	    sw_compare_job_error_s(c->results.row, &c->results.row[SLURM * c->jobs], c->jobs);
	if (isnan(c->job_error_s))
		return sw_fail(e, "no job fits the cluster; do its types have the dump's names?");
	c->totals = sw_report_measure(&c->results, SW_BY_RUN);
	judge_users(c);
	return 0;
}

/* Writes the rows of all users, or if `shown` is not NULL only of those. */
static int
write_users(
    const struct comparison *c, const struct sw_index *shown, const char *file, struct sw_error *e)
{
	static const char *const verdicts[] = {
	    [SW_SAME] = "same", [SW_GAINS] = "gains", [SW_LOSES] = "loses"};
	struct sw_writer w;

	if (sw_writer_open(&w, file, e) == -1)
		return -1;
	sw_writef(&w, "user\trun\tjobs\tgpu_hours\tmedian_wait_s\tp95_wait_s\tverdict\n");
	for (const struct user_row *u = c->user_row; u < c->user_row + c->user_rows; u++) {
		if (shown != NULL && sw_index_find(shown, u->metrics.group) == SW_NONE)
			continue;
		sw_put_text(&w, u->metrics.group);
		sw_put_text(&w, u->metrics.run);
		sw_put_number(&w, u->metrics.jobs);
		sw_put_number(&w, u->metrics.gpu_hours);
		sw_put_number(&w, u->metrics.median_wait_s);
		sw_put_number(&w, u->metrics.p95_wait_s);
		sw_put_text(&w, u->run >= PLANNER ? verdicts[u->verdict] : NULL);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

/* The cells users_gain, users_lose and losers. */
static void
put_verdicts(struct sw_writer *w, const struct comparison *c, int run)
{
	const struct user_row *end = c->user_row + c->user_rows;
	const char *separator = "";
	double gain = 0, lose = 0;

	for (const struct user_row *u = c->user_row; u < end; u++) {
		gain += u->run == run && u->verdict == SW_GAINS;
		lose += u->run == run && u->verdict == SW_LOSES;
	}
	sw_put_number(w, gain);
	sw_put_number(w, lose);
	sw_put_text(w, NULL);
	for (const struct user_row *u = c->user_row; u < end; u++)
		if (u->run == run && u->verdict == SW_LOSES) {
			sw_writef(w, "%s%s", separator, u->metrics.group);
			separator = ",";
		}
}

static int
write_summary(const struct comparison *c, const char *file, struct sw_error *e)
{
	const struct sw_metrics *real = &c->totals.row[REAL];
	struct sw_writer w;

	if (sw_writer_open(&w, file, e) == -1)
		return -1;
	sw_writef(&w,
	    "run\tjobs\trestart_s\tmedian_wait_s\tp95_wait_s\tavg_wait_s\trestarts\t"
	    "median_error_s\tp95_error_s\tjob_error_s\tusers_gain\tusers_lose\tlosers\n");
	for (int run = REAL; run < RUNS; run++) {
		const struct sw_metrics *m = &c->totals.row[run];

		sw_put_text(&w, m->run);
		sw_put_number(&w, m->jobs - m->unfinished);
		sw_put_number(&w, run >= PLANNER ? c->planner_settings.restart_s : NAN);
		sw_put_number(&w, rint(m->median_wait_s));
		sw_put_number(&w, rint(m->p95_wait_s));
		sw_put_number(&w, rint(m->avg_wait_s));
		sw_put_number(&w, m->restarts);
		sw_put_number(
		    &w, run == SLURM ? rint(m->median_wait_s - real->median_wait_s) : NAN);
		sw_put_number(&w, run == SLURM ? rint(m->p95_wait_s - real->p95_wait_s) : NAN);
		sw_put_number(&w, run == SLURM ? c->job_error_s : NAN);
		if (run >= PLANNER)
			put_verdicts(&w, c, run);
		else
			sw_writef(&w, "\t\t\t");
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

static int
write_tables(const struct comparison *c, const char *dir, struct sw_error *e)
{
	static const char *const columns[] = {"run", "job", "user", "account", "submit", "gpus",
	    "finish", "alone_s", "starts", "cluster_gpus", "round_s", "restart_s", NULL};
	const char *copy[FILES + 4] = {"cp", "--"};
	size_t words = 2;

	if (write_columns(sw_job_result_fields, columns, path[RESULTS], c->results.row,
		c->results.count, sizeof *c->results.row, e) == -1 ||
	    write_users(c, NULL, path[USERS], e) == -1 || write_summary(c, path[SUMMARY], e) == -1)
		return -1;
	for (int i = 0; i < FILES; i++)
		if (sw_files_exist(path[i]))
			copy[words++] = path[i];
	copy[words] = dir;
	return run_program(copy, e) == -1 ? -1 : write_summary(c, NULL, e);
}

/* The real run's rows first, and of those the most GPU-hours. */
static int
by_real_usage(const void *pa, const void *pb)
{
	const struct user_row *a = pa, *b = pb;

	if (a->run != b->run)
		return a->run - b->run;
	if (a->metrics.gpu_hours != b->metrics.gpu_hours)
		return a->metrics.gpu_hours < b->metrics.gpu_hours ? 1 : -1;
	return strcmp(a->metrics.group, b->metrics.group);
}

static int
plot(struct comparison *c, const char *table, const char *columns, const char *picture,
    struct sw_error *e)
{
	char restart[SW_NUMBER_MAX];

	sw_number_format(restart, c->planner_settings.restart_s);

	const char *argv[] = {sw_process_sibling("sw-plot", &c->arena), "compare", "--columns",
	    columns, sw_arena_printf(&c->arena, "--output=%s", picture),
	    sw_arena_printf(
		&c->arena, "--title=Your Slurm against this planner, at %s s a restart", restart),
	    table, NULL};

	return run_program(argv, e);
}

static int
draw_pictures(struct comparison *c, const char *dir, struct sw_error *e)
{
	struct user_row *row = sw_arena_copy(&c->arena, c->user_row, c->user_rows * sizeof *row);
	struct sw_index heaviest = {0};

	sw_sort(row, c->user_rows, sizeof *row, by_real_usage);
	for (size_t i = 0; i < PLOTTED_USERS && row[i].run == REAL; i++)
		sw_index_add(&heaviest, row[i].metrics.group, i);

	int status = write_users(c, &heaviest, path[PLOTTED], e);

	sw_index_free(&heaviest);
	if (status == -1 ||
	    plot(c, path[SUMMARY], "median_wait_s,p95_wait_s,avg_wait_s,users_lose",
		sw_files_path(&c->arena, dir, "compare.png"), e) == -1)
		return -1;
	return plot(c, path[PLOTTED], "median_wait_s,p95_wait_s",
	    sw_files_path(&c->arena, dir, "users.png"), e);
}

int
main(int argc, char *argv[])
{
	struct comparison c = {.opt = {.restart = "60", .round = "120", .seed = "1", .plot = true}};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &c.opt);
	const char *dir = args.operand[1], *make_dir[] = {"mkdir", "-p", "--", dir, NULL};
	struct sw_error e;
	int status = -1;

	if (dir[0] == '\0')
		sw_cli_usage(&tool, "an operand is missing");
	if (c.opt.gpus != 0 && c.opt.cluster != NULL)
		sw_cli_usage(&tool, "give either --gpus or --cluster");
	if (c.opt.tree.sshare != NULL && c.opt.tree.accounts != NULL)
		sw_cli_usage(&tool, "give either --sshare or --accounts");
	c.slurm_settings = c.planner_settings = args.settings;
	give_setting(&c.slurm_settings, "round", "1");
	give_setting(&c.slurm_settings, "restart", "0");
	give_setting(&c.planner_settings, "round", c.opt.round);
	give_setting(&c.planner_settings, "restart", c.opt.restart);
	give_setting(&c.planner_settings, "seed", c.opt.seed);
	if (open_tmpdir(&e) == 0 && prepare(&c, args.operand[0], &e) == 0 &&
	    run_program(make_dir, &e) == 0 && compare(&c, &e) == 0 &&
	    write_tables(&c, dir, &e) == 0)
		status = c.opt.plot ? draw_pictures(&c, dir, &e) : 0;
	sw_tmpdir_remove(&tmp);
	sw_job_results_free(&c.results);
	sw_arena_free(&c.arena);
	free(c.totals.row);
	free(c.user_row);
	return sw_cli_finish(&tool, status, &e);
}
