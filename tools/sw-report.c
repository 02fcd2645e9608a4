#include <limits.h>

#include "cli/cli.h"
#include "report/report.h"
#include "report/study.h"
#include "status/status.h"

struct options {
	int by;
	const char *history, *forecasts, *mean_over;
};

static const struct sw_field options[] = {
    {SW_FIELD("by", SW_WORD, struct options, by), .words = sw_grouping_words,
	.help = "what gets a row"},
    {SW_FIELD("history", SW_TEXT, struct options, history), .argument = "DIR",
	.help = "report on a state folder: waits, and predicted against actual starts"},
    {SW_FIELD("forecasts", SW_TEXT, struct options, forecasts), .argument = "FILE",
	.help = "give the error of the forecasts that sw-sim --forecasts wrote"},
    {SW_FIELD("mean-over", SW_TEXT, struct options, mean_over), .argument = "COLUMN",
	.help = "average a table's rows over this column, such as a seed"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-report",
    .synopsis =
	"[--by GROUP] [RUN ... | --history DIR] | --forecasts FILE | --mean-over COLUMN [TABLE]",
    .summary = "Measure runs: makespan, completion time, waits, utilization and fairness.",
    .options = options,
    .max_operands = INT_MAX,
};

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_job_results results = {0};
	struct sw_error e;
	int status = 0;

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
