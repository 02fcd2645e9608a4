#include <string.h>

#include "cli/cli.h"
#include "plan/show.h"

struct options {
	struct sw_snapshot_files files;
	struct sw_plan plan;
	const char *stats, *next;
	bool show;
};

#define FILE_OPTION(name, member)                                                                  \
	SW_FIELD(name, SW_TEXT, struct options, member), .argument = "FILE"

static const struct sw_field options[] = {
    {SW_FIELD("show", SW_FLAG, struct options, show),
	.help = "write the plan for a person to read"},
    {SW_FIELD("keep", SW_TEXT, struct options, plan.keep), .argument = "DIR",
	.help = "write each stage's table there"},
    SW_COMMAND_FIELDS(struct options, plan.commands),
    {FILE_OPTION("jobs", files.jobs), .help = "other jobs than the snapshot's"},
    {FILE_OPTION("cluster", files.cluster), .help = "other nodes than the snapshot's"},
    {FILE_OPTION("leases", files.leases), .help = "other leases than the snapshot's"},
    {FILE_OPTION("accounts", files.accounts), .help = "another account tree than the snapshot's"},
    {FILE_OPTION("reservations", files.reservations),
	.help = "other reservations than the snapshot's"},
    {FILE_OPTION("next", next), .help = "write the leases as they are after the actions"},
    {FILE_OPTION("lp", plan.files.lp), .help = "write the problem in CPLEX LP format"},
    {FILE_OPTION("prices", plan.files.prices), .help = "write the price of a GPU in each round"},
    {FILE_OPTION("stats", stats), .help = "write the objective, bound, gap and time"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-plan",
    .synopsis = "[--show] [--keep DIR] [OPTION ...] SNAPSHOT",
    .summary = "Run the five stages on a snapshot, and write the next round's actions.",
    .options = options,
    .stages = SW_PIPELINE,
    .min_operands = 1,
    .max_operands = 1,
};

static bool
asks_solver(const struct options *opt)
{
	return opt->stats != NULL || opt->plan.files.lp != NULL || opt->plan.files.prices != NULL;
}

/* What a record's commands wrote holds only for the record as it is. */
static void
choose_replay(struct options *opt, const struct sw_arguments *args, struct sw_arena *paths)
{
	static const struct sw_snapshot_files none;
	const char *record = args->operand[0], *replaced = sw_commands_in_record(record, paths);

	if (replaced == NULL)
		return;
	if (args->settings.given == 0 && sw_commands_stages(&opt->plan.commands) == 0 &&
	    !asks_solver(opt) && memcmp(&opt->files, &none, sizeof none) == 0)
		opt->plan.replay = record;
	else
		sw_warn("%s: that round replaced %s; with these options, what it kept is not used",
		    record, replaced);
}

static int
report(const struct options *opt, struct sw_snapshot *s, struct sw_error *e)
{
	if (opt->stats != NULL && sw_stats_write(&opt->plan.stats, opt->stats, e) == -1)
		return -1;
	if (opt->show)
		return sw_show_plan(&opt->plan, s, e);
	return sw_lease_write(&opt->plan.actions, NULL, &s->jobs, opt->next, s->settings.now, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {.plan.shed = true};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_snapshot s = {0};
	struct sw_arena paths = {0};
	struct sw_error e;
	int status = -1;

	if (opt.show && opt.next != NULL)
		sw_cli_usage(&tool, "--next goes with the actions, which --show does not write");
	if (asks_solver(&opt) && (sw_commands_stages(&opt.plan.commands) & SW_SOLVE))
		sw_cli_usage(&tool, "--lp, --prices and --stats do not go with --policy-cmd");
	choose_replay(&opt, &args, &paths);
	if (sw_snapshot_locate(&opt.files, args.operand[0], &paths, &e) == 0 &&
	    sw_snapshot_read(&s, &opt.files, &args.settings, &e) == 0 &&
	    sw_plan_make(&opt.plan, &s, &e) == 0) {
		sw_cli_warn(&tool, &s.warning);
		sw_snapshot_name_unknown(&s, &s.jobs);
		status = report(&opt, &s, &e);
	}
	sw_actions_free(&opt.plan.actions);
	sw_snapshot_free(&s);
	sw_arena_free(&paths);
	return sw_cli_finish(&tool, status, &e);
}
