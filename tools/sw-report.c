#include <limits.h>

#include "cli/cli.h"
#include "report/report.h"

struct options {
	int by;
};

static const struct sw_field options[] = {
    {SW_FIELD("by", SW_WORD, struct options, by), .words = sw_grouping_words,
	.help = "what gets a row"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-report",
    .synopsis = "[--by GROUP] [RUN ...]",
    .summary = "Measure runs: makespan, completion time, waits, utilization and fairness.",
    .options = options,
    .max_operands = INT_MAX,
};

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_fates results = {0};
	struct sw_error e;
	int status = 0;

	for (int i = 0; status == 0 && (i == 0 || i < args.operands); i++)
		status = sw_fates_read(&results, args.operand[i], &e);
	if (status == 0)
		status = sw_report_write(&results, opt.by, NULL, &e);
	sw_fates_free(&results);
	return sw_cli_finish(&tool, status, &e);
}
