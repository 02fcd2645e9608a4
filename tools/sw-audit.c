#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/cli.h"
#include "os/files.h"
#include "os/process.h"
#include "os/tmpdir.h"
#include "slurm-parse/command.h"
#include "slurm-parse/listing.h"
#include "slurm-parse/sshare.h"
#include "slurm-sched/batch.h"
#include "slurm-sched/multifactor.h"
#include "slurm-sched/usage.h"
#include "table/writer.h"

enum { CAPTURE_TRIES = 3, COMMAND_TIMEOUT_S = 3600 };
enum { PERIOD_SLACK_S = 60 }; /* for a late calculation, and for the time that a capture takes */

#define SSHARE_COMMAND "sshare -a -l -m -P"
#define SPRIO_FORMAT "%i|%r|%u|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T"
#define SQUEUE_FORMAT                                                                              \
	"JobID:|,JobArrayID:|,UserName:|,Account:|,Partition:|,QOS:|,State:|,Reason:|,"            \
	"PriorityLong:|,Nice:|,SubmitTime:|,EligibleTime:|,AccrueTime:|,StartTime:|,"              \
	"TimeLimit:|,NumNodes:|,NumCPUs:|,tres-alloc:|,tres-per-node:|,NodeList:"

/* The words of a command. */

enum { CONFIG, ASSOC, QOS, SSHARE, SQUEUE, SPRIO, NOW, FILES };

static const char *const file_names[FILES] = {
    "config.txt", "assoc.txt", "qos.txt", "sshare.txt", "squeue.txt", "sprio.txt", "now.txt"};

/* The columns that are read from sshare and sprio. */
enum { JOBID, ACCOUNT, USER, PARTITION, FAIRSHARE, PRIORITY, AGE };

static const char *const column_names[] = {
    "JobID", "Account", "User", "Partition", "FairShare", "Priority", "Age", NULL};

/* Global for the signal handler. */
static struct sw_tmpdir tmp;
static const char *path[FILES];

struct options {
	const char *keep;
};

static const struct sw_field options[] = {
    {SW_FIELD("keep", SW_TEXT, struct options, keep), .argument = "DIR",
	.help = "save what Slurm said, to try changes on"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-audit",
    .synopsis = "[--keep DIR | DIR]",
    .summary = "Check our fair shares and priorities against this cluster's sshare and sprio.",
    .options = options,
    .max_operands = 1,
};

/* One of Slurm's values beside ours: a row of the output. */
struct check {
	const char *kind, *job, *account, *user, *partition, *slurm, *ours;
	bool agrees;
	const char *terms;
};

#define COLUMN(member, type) SW_FIELD(#member, type, struct check, member)

static const struct sw_field check_fields[] = {{COLUMN(kind, SW_TEXT)}, {COLUMN(job, SW_TEXT)},
    {COLUMN(account, SW_TEXT)}, {COLUMN(user, SW_TEXT)}, {COLUMN(partition, SW_TEXT)},
    {COLUMN(slurm, SW_TEXT)}, {COLUMN(ours, SW_TEXT)}, {COLUMN(agrees, SW_BOOL)},
    {COLUMN(terms, SW_TEXT)}, {0}};

struct audit {
	struct sw_slurm_config config;
	struct sw_qos_list qos;
	struct sw_tree tree;
	struct sw_multifactor multifactor;
	struct check *check;
	size_t checks, room;
	int too_high; /* priorities above Slurm's less those below, of those that time explains */
	struct sw_arena arena;
};

static void
remove_files_and_exit(int signal_number)
{
	(void)signal_number;
	for (int i = 0; i < FILES && tmp.folder != NULL; i++)
		unlink(path[i]);
	if (tmp.folder != NULL)
		rmdir(tmp.folder);
	_exit(SW_EXIT_FAILURE);
}

/* Sets *value from the last line "KEY = VALUE" of the saved configuration, or to "". */
static int
read_setting(const char *key, const char **value, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_lines lines;
	char *line, *rest;
	int got = sw_lines_open(&lines, path[CONFIG], e);

	*value = "";
	while (got != -1 && (got = sw_lines_next_text(&lines, &line, e)) == 1) {
		const char *name = strtok_r(line, " \t", &rest),
			   *equals = strtok_r(NULL, " \t", &rest);
		const char *word = strtok_r(NULL, " \t", &rest);

		if (word != NULL && strcmp(name, key) == 0 && strcmp(equals, "=") == 0)
			*value = sw_arena_text(arena, word);
	}
	sw_lines_close(&lines);
	return got;
}

/* Appends a Slurm command's output to *text. */
static int
ask(const char **text, const char *const argv[], struct sw_arena *arena, struct sw_error *e)
{
	const char *output = sw_slurm_output(argv, COMMAND_TIMEOUT_S, arena, e);

	if (output == NULL)
		return -1;
	*text = sw_list_append(*text, "", output, arena);
	return 0;
}

static int
save(int file, const char *text, struct sw_error *e)
{
	struct sw_writer w;

	if (sw_writer_open(&w, path[file], e) == -1)
		return -1;
	sw_write(&w, text, strlen(text));
	return sw_writer_close(&w, e);
}

static int
capture_config(struct sw_arena *arena, struct sw_error *e)
{
	const char *config = "", *assoc = "", *qos = "", *cluster;

	if (ask(&config, SW_ARGV("scontrol", "show", "config"), arena, e) == -1 ||
	    ask(&config, SW_ARGV("scontrol", "-a", "-o", "show", "partition"), arena, e) == -1 ||
	    ask(&config, SW_ARGV("scontrol", "-a", "--future", "-o", "show", "node"), arena, e) ==
		-1 ||
	    save(CONFIG, config, e) == -1 || read_setting("ClusterName", &cluster, arena, e) == -1)
		return -1;
	cluster = sw_arena_printf(arena, "cluster=%s", cluster);
	if (ask(&assoc,
		SW_ARGV("sacctmgr", "-P", "show", "assoc",
		    "format=Account,User,Partition,Priority,GrpTRES,GrpJobs,MaxJobs", cluster),
		arena, e) == -1 ||
	    ask(&qos, SW_ARGV("sacctmgr", "-P", "show", "qos"), arena, e) == -1)
		return -1;
	return save(ASSOC, assoc, e) == -1 ? -1 : save(QOS, qos, e);
}

/* Slurm may recalculate between two commands. If sshare changed meanwhile, all are run again. */
static int
capture_queue(struct sw_arena *arena, struct sw_error *e)
{
	const char *const *sshare = SW_ARGV("sshare", "-a", "-l", "-m", "-P");

	for (int i = 0; i < CAPTURE_TRIES; i++) {
		const char *before = "", *squeue = "", *sprio = "", *after = "";

		if (ask(&before, sshare, arena, e) == -1 ||
		    ask(&squeue, SW_ARGV("squeue", "-a", "-r", "-O", (SQUEUE_FORMAT)), arena, e) ==
			-1 ||
		    ask(&sprio, SW_ARGV("sprio", "-o", SPRIO_FORMAT), arena, e) == -1 ||
		    save(NOW, sw_arena_printf(arena, "%lld\n", (long long)time(NULL)), e) == -1 ||
		    ask(&after, sshare, arena, e) == -1 || save(SSHARE, before, e) == -1 ||
		    save(SQUEUE, squeue, e) == -1 || save(SPRIO, sprio, e) == -1)
			return -1;
		if (strcmp(before, after) == 0)
			break;
	}
	return 0;
}

static int
capture(const char *dir, struct sw_arena *arena, struct sw_error *e)
{
	signal(SIGHUP, remove_files_and_exit);
	signal(SIGINT, remove_files_and_exit);
	signal(SIGTERM, remove_files_and_exit);
	if (sw_process_find("scontrol", arena) == NULL)
		return sw_fail(e, "scontrol is not on the PATH: run this where Slurm is");

	struct sw_process make_dir = {
	    .argv = SW_ARGV("mkdir", "-p", "--", dir), .timeout_s = INFINITY};
	int status = sw_process_run(&make_dir, e);

	sw_process_free(&make_dir);
	if (status == -1 || capture_config(arena, e) == -1)
		return -1;
	return capture_queue(arena, e);
}

static struct check *
add_check(struct audit *a, const char *kind)
{
	a->check = sw_grow(a->check, &a->room, a->checks + 1, sizeof *a->check);
	a->check[a->checks] = (struct check){.kind = kind};
	return &a->check[a->checks++];
}

static const char *
copy_cell(struct audit *a, const struct sw_listing *l, size_t column)
{
	return sw_arena_text(&a->arena, sw_listing_cell(l, column));
}

/* A cell that holds no number counts as 0. */
static double
number_of(const char *cell)
{
	double value;

	return sw_number_parse(cell, &value) ? value : 0;
}

static int
check_fair_shares(struct audit *a, struct sw_error *e)
{
	struct sw_tree_source source = {.sshare = path[SSHARE], .follow_ties = true};
	struct sw_share_rule rule = sw_share_rule_of(&a->config);
	struct sw_tree tree = {0};
	struct sw_listing l = {0};
	int got = sw_sshare_load(&tree, &source, e);

	if (got == 0) {
		sw_fairshare(&tree, &rule);
		got = sw_listing_open(
		    &l, path[SSHARE], column_names, "Account User", SSHARE_COMMAND, e);
	}
	while (got != -1 && (got = sw_listing_next(&l, e)) == 1) {
		const char *slurm = copy_cell(a, &l, FAIRSHARE);

		if (slurm[0] == '\0')
			continue;

		struct check *c = add_check(a, "fairshare");

		c->account = copy_cell(a, &l, ACCOUNT);
		c->user = copy_cell(a, &l, USER);
		c->partition = copy_cell(a, &l, PARTITION);

		size_t i = sw_tree_find(&tree, c->account, c->user[0] != '\0' ? c->user : NULL,
		    c->partition[0] != '\0' ? c->partition : NULL);
		double ours =
		    i == SW_NONE || isnan(tree.assoc[i].fairshare) ? 0 : tree.assoc[i].fairshare;

		c->slurm = slurm;
		c->ours = sw_arena_printf(&a->arena, "%.6f", ours);
		c->agrees = fabs(ours - number_of(slurm)) <= 1e-6; /* sshare prints 6 places */
	}
	sw_listing_close(&l);
	sw_tree_free(&tree);
	return got;
}

/* The names of the terms that differ from those in sprio's row, with commas between. */
static const char *
differing_terms(
    const struct sw_priority_terms *t, const struct sw_listing *sprio, struct sw_arena *arena)
{
	static const char *const names[] = {
	    "age", "assoc", "fairshare", "size", "partition", "qos"};
	const double ours[] = {t->age, t->assoc, t->fairshare, t->size, t->partition, t->qos};
	size_t first = sprio->place[AGE]; /* by place: PARTITION is there twice */
	const char *list = "";

	for (size_t i = 0; i < SW_COUNT(names) && first + i < sprio->columns; i++) {
		const char *cell = sprio->cell[first + i];

		if ((isnan(ours[i]) ? 0 : ours[i]) != number_of(cell + strspn(cell, " ")))
			list = sw_arena_printf(
			    arena, "%s%s%s", list, list[0] != '\0' ? "," : "", names[i]);
	}
	return list;
}

static void
check_priority(
    struct audit *a, struct sw_batch_job *job, const struct sw_listing *sprio, double now)
{
	struct check *c = add_check(a, "priority");
	char ours[SW_NUMBER_MAX];
	struct sw_error cause;

	c->job = copy_cell(a, sprio, JOBID);
	c->account = job->account != NULL ? sw_arena_text(&a->arena, job->account) : NULL;
	c->user = copy_cell(a, sprio, USER);
	c->partition = copy_cell(a, sprio, PARTITION);
	c->slurm = copy_cell(a, sprio, PRIORITY);
	if (sw_multifactor_job(&a->multifactor, job, now, &cause) == -1) {
		c->terms = sw_arena_text(&a->arena, cause.text);
		return;
	}
	sw_number_format(ours, job->priority);
	c->ours = sw_arena_text(&a->arena, ours);
	c->agrees = job->priority == number_of(c->slurm);
	c->terms = c->agrees ? "" : differing_terms(&job->terms, sprio, &a->arena);
	if (!c->agrees && (c->terms[0] == '\0' || sw_list_is_subset(c->terms, "age,size")))
		a->too_high += job->priority > number_of(c->slurm) ? 1 : -1;
}

/* Adds a check for each row of sprio whose job waits in squeue, with our priority at `now`. */
static int
check_priorities(struct audit *a, double now, struct sw_error *e)
{
	static const char columns[] =
	    "JOBID STATE/ST USER ACCOUNT PARTITION QOS NICE ACCRUE_TIME TIME_LIMIT TRES_ALLOC";
	struct sw_batch queue = {0};
	struct sw_index waiting = {0};
	struct sw_listing l = {0};
	int got = -1;

	a->too_high = 0;
	if (sw_batch_read_squeue(&queue, path[SQUEUE], columns, now, e) == 0 &&
	    sw_batch_read_sprio(&queue, path[SPRIO], e) == 0)
		got = sw_listing_open(
		    &l, path[SPRIO], column_names, "JOBID AGE", "sprio -o '" SPRIO_FORMAT "'", e);
	/* The waiting tasks of an array share an id. The last of them stands for all. */
	for (size_t i = queue.count; got == 0 && i-- > 0;) {
		const struct sw_batch_job *job = &queue.job[i];

		if (job->nodelist == NULL)
			sw_index_add(&waiting,
			    sw_arena_printf(&queue.arena, "%s\t%s", job->id,
				job->partition != NULL ? job->partition : ""),
			    i);
	}
	while (got != -1 && (got = sw_listing_next(&l, e)) == 1) {
		size_t i = sw_index_find(&waiting,
		    sw_arena_printf(&queue.arena, "%s\t%s", copy_cell(a, &l, JOBID),
			copy_cell(a, &l, PARTITION)));

		if (i != SW_NONE)
			check_priority(a, &queue.job[i], &l, now);
	}
	sw_listing_close(&l);
	sw_index_free(&waiting);
	sw_batch_free(&queue);
	return got;
}

/*
 * Slurm does not tell when it last calculated priorities, only that it was within one period.
 * Priorities rise with time, so bisect for the first second at which at least as many of ours are
 * too high as too low.
 */
static int
find_calculation_time(struct audit *a, double *late, struct sw_error *e)
{
	const char *now = sw_files_line(path[NOW], &a->arena), *period;
	double period_s = NAN;
	size_t checks = a->checks;

	if (now == NULL || now[strspn(now, "0123456789")] != '\0' || !sw_number_parse(now, late) ||
	    *late > SW_MAX_SECONDS)
		return sw_fail(e, "%s: not a Unix time", path[NOW]);
	if (read_setting("PriorityCalcPeriod", &period, &a->arena, e) == -1)
		return -1;
	if (sw_slurm_duration(period, &period_s, e) == -1)
		return sw_fail_in(e, "%s: PriorityCalcPeriod", path[CONFIG]);

	double early = *late - (isfinite(period_s) ? period_s : 0) - PERIOD_SLACK_S;

	while (*late - early > 1) {
		double middle = floor((early + *late) / 2);

		if (check_priorities(a, middle, e) == -1)
			return -1;
		a->checks = checks;
		if (a->too_high >= 0)
			*late = middle;
		else
			early = middle;
	}
	return 0;
}

/* Writes the table, and then fails if any value differs. */
static int
write_checks(const struct audit *a, double calculated, struct sw_error *e)
{
	struct sw_writer w;
	size_t differ = 0;

	if (sw_writer_open(&w, NULL, e) == -1)
		return -1;
	sw_writef(&w, "# priorities as of %.0f\n", calculated);
	sw_put_names(&w, check_fields);
	sw_put_end(&w);
	for (size_t i = 0; i < a->checks; i++) {
		sw_put_record(&w, check_fields, &a->check[i]);
		sw_put_end(&w);
		differ += !a->check[i].agrees;
	}
	if (sw_writer_close(&w, e) == -1)
		return -1;
	return differ == 0 ? 0 : sw_fail(e, "%zu of %zu values differ", differ, a->checks);
}

static int
run_audit(struct audit *a, struct sw_error *e)
{
	struct sw_tree_source source = {
	    .sshare = path[SSHARE], .assoc = path[ASSOC], .follow_ties = true};
	double calculated;

	for (int i = 0; i < FILES; i++)
		if (access(path[i], R_OK) == -1)
			return sw_fail(e, "%s: cannot be read; --keep writes it", path[i]);
	a->multifactor =
	    (struct sw_multifactor){.config = &a->config, .qos = &a->qos, .tree = &a->tree};
	if (sw_slurm_config_read(&a->config, path[CONFIG], e) == -1 ||
	    check_fair_shares(a, e) == -1 || sw_qos_read(&a->qos, path[QOS], e) == -1 ||
	    sw_sshare_load(&a->tree, &source, e) == -1 ||
	    sw_multifactor_prepare(&a->multifactor, e) == -1 ||
	    find_calculation_time(a, &calculated, e) == -1 ||
	    check_priorities(a, calculated, e) == -1)
		return -1;
	return write_checks(a, calculated, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	const char *dir = args.operands > 0 ? args.operand[0] : opt.keep;
	struct audit a = {0};
	struct sw_error e;
	int status = -1;

	if (opt.keep != NULL && args.operands > 0)
		sw_cli_usage(&tool, "give either --keep or a folder to read");
	if (dir == NULL && sw_tmpdir_open(&tmp, &e) == -1)
		return sw_cli_finish(&tool, -1, &e);
	if (dir == NULL)
		dir = tmp.folder;
	for (int i = 0; i < FILES; i++)
		path[i] = sw_files_path(&a.arena, dir, file_names[i]);
	if (args.operands > 0 || capture(dir, &a.arena, &e) == 0)
		status = run_audit(&a, &e);
	sw_tmpdir_remove(&tmp);
	sw_tree_free(&a.tree);
	sw_qos_free(&a.qos);
	sw_slurm_config_free(&a.config);
	sw_arena_free(&a.arena);
	free(a.check);
	return sw_cli_finish(&tool, status, &e);
}
