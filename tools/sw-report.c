#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "report/report.h"
#include "report/study.h"
#include "status/waits.h"

struct options {
	int by;
	const char *history, *usage, *forecasts, *mean_over, *verdict, *measure, *target;
	double from, to;
};

static const struct sw_field options[] = {
    {SW_FIELD("by", SW_WORD, struct options, by), .words = sw_grouping_words,
	.help = "what gets a row"},
    {SW_FIELD("history", SW_TEXT, struct options, history), .argument = "DIR",
	.help = "report on a state folder: waits, and predicted against actual starts"},
    {SW_FIELD("usage", SW_TEXT, struct options, usage), .argument = "DIR",
	.help = "or its GPU-hours and shares, by user or account"},
    {SW_FIELD("from", SW_TIME, struct options, from), .max = SW_MAX_SECONDS, .argument = "TIME",
	.help = "usage: the start of the period"},
    {SW_FIELD("to", SW_TIME, struct options, to), .max = SW_MAX_SECONDS, .argument = "TIME",
	.help = "usage: its end"},
    {SW_FIELD("forecasts", SW_TEXT, struct options, forecasts), .argument = "FILE",
	.help = "give the error of the forecasts that sw-sim --forecasts wrote"},
    {SW_FIELD("mean-over", SW_TEXT, struct options, mean_over), .argument = "COLUMN",
	.help = "average a table's rows over this column, such as a seed"},
    {SW_FIELD("verdict", SW_TEXT, struct options, verdict), .argument = "FILE",
	.help = "for sw-study: give the ranges of repeats, and write the conclusion here"},
    {SW_FIELD("measure", SW_TEXT, struct options, measure), .argument = "MEASURE",
	.help = "verdict: choose the least of this"},
    {SW_FIELD("target", SW_TEXT, struct options, target), .argument = "MEASURE=VALUE",
	.help = "verdict: or find what keeps it to this value"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-report",
    .synopsis =
	"[--by GROUP] [RUN ... | --history [DIR] | --usage [DIR] [--from TIME] [--to TIME]] | "
	"--forecasts FILE | --mean-over COLUMN [TABLE] | --verdict FILE [TABLE]",
    .summary = "Measure runs: makespan, completion time, waits, utilization and fairness.",
    .options = options,
    .max_operands = INT_MAX,
};

static int
report_usage(const struct options *opt, int operands, struct sw_error *e)
{
	if (opt->usage == NULL)
		sw_cli_usage(&tool, "--from and --to go with --usage");
	if (operands > 0 || opt->history != NULL || opt->forecasts != NULL ||
	    opt->mean_over != NULL)
		sw_cli_usage(&tool, "--usage takes only --by, --from and --to");
	if (opt->by == SW_BY_MODEL || opt->by == SW_BY_JOB)
		sw_cli_usage(&tool, "--usage is by user or by account");
	if (opt->from >= opt->to)
		sw_cli_usage(&tool, "--from must be before --to");
	return sw_usage_report(opt->usage, opt->by == SW_BY_ACCOUNT ? SW_BY_ACCOUNT : SW_BY_USER,
	    opt->from, opt->to, e);
}

static int
report_verdict(const struct options *opt, const struct sw_arguments *args, struct sw_arena *arena,
    struct sw_error *e)
{
	static const struct sw_field value = {
	    SW_FIELD("target", SW_SECONDS, struct sw_study_goal, target), .max = 1e18};
	struct sw_study_goal goal = {opt->measure != NULL ? opt->measure : "avg_jct_s", NAN};

	if (opt->verdict == NULL)
		sw_cli_usage(&tool, "--measure and --target go with --verdict");
	if (args->operands > 1 || opt->history != NULL || opt->forecasts != NULL ||
	    opt->mean_over != NULL || opt->by != SW_BY_RUN)
		sw_cli_usage(&tool, "--verdict takes one table, and --measure or --target");
	if (opt->target != NULL) {
		const char *equals = strchr(opt->target, '=');

		if (opt->measure != NULL || equals == NULL || equals[1] == '\0')
			sw_cli_usage(&tool, "give either --measure or --target MEASURE=VALUE");
		if (sw_field_parse(&value, equals + 1, &goal, NULL, e) == -1)
			sw_cli_usage(&tool, "--target: %s", e->text);
		goal.measure =
		    sw_arena_printf(arena, "%.*s", (int)(equals - opt->target), opt->target);
	}
	return sw_study_judge(args->operand[0], goal, opt->verdict, e);
}

/* Gives $SW_DIR to a --history or --usage that ends the line, or that another option follows. */
static void
add_default_dir(char **word, struct sw_arena *arena)
{
	const char *dir = getenv("SW_DIR");

	for (; dir != NULL && dir[0] != '\0' && *word != NULL && strcmp(*word, "--") != 0; word++)
		if ((strcmp(*word, "--history") == 0 || strcmp(*word, "--usage") == 0) &&
		    (word[1] == NULL || strncmp(word[1], "--", 2) == 0))
			*word = sw_arena_printf(arena, "%s=%s", *word, dir);
}

int
main(int argc, char *argv[])
{
	static struct sw_arena words;
	struct options opt = {.from = -INFINITY, .to = INFINITY};

	add_default_dir(argv, &words);

	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_job_results results = {0};
	struct sw_error e;
	int status = 0;

	if (opt.usage != NULL || isfinite(opt.from) || isfinite(opt.to))
		return sw_cli_finish(&tool, report_usage(&opt, args.operands, &e), &e);
	if (opt.verdict != NULL || opt.measure != NULL || opt.target != NULL)
		return sw_cli_finish(&tool, report_verdict(&opt, &args, &words, &e), &e);
	if ((opt.forecasts != NULL) + (opt.mean_over != NULL) +
		(opt.history != NULL || opt.by != SW_BY_RUN) >
	    1)
		sw_cli_usage(&tool, "--forecasts and --mean-over take no other option");
	if (opt.forecasts != NULL && args.operands > 0)
		sw_cli_usage(&tool, "--forecasts takes the place of runs");
	if (opt.mean_over != NULL && args.operands > 1)
		sw_cli_usage(&tool, "--mean-over reads one table");
	if (opt.history != NULL && args.operands > 0)
		sw_cli_usage(&tool, "--history takes the place of runs");
	if (opt.forecasts != NULL)
		return sw_cli_finish(&tool, sw_study_forecast_error(opt.forecasts, &e), &e);
	if (opt.mean_over != NULL)
		return sw_cli_finish(&tool, sw_study_means(args.operand[0], opt.mean_over, &e), &e);
	if (opt.history != NULL)
		return sw_cli_finish(&tool, sw_waits_report(opt.history, opt.by, &e), &e);
	for (int i = 0; status == 0 && (i == 0 || i < args.operands); i++)
		status = sw_job_results_read(&results, args.operand[i], &e);
	if (status == 0)
		status = sw_report_write(&results, opt.by, NULL, &e);
	sw_job_results_free(&results);
	return sw_cli_finish(&tool, status, &e);
}
