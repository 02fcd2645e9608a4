#include "budget/ledger.h"
#include "cli/cli.h"

struct options {
	const char *accounts, *cluster, *usage;
};

static const struct sw_field options[] = {
    {SW_FIELD("accounts", SW_TEXT, struct options, accounts), .argument = "FILE",
	.help = "the account tree"},
    {SW_FIELD("cluster", SW_TEXT, struct options, cluster), .argument = "FILE",
	.help = "the nodes"},
    {SW_FIELD("usage", SW_TEXT, struct options, usage), .argument = "FILE",
	.help = "what each association has used and is owed"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-budget",
    .synopsis = "--accounts FILE --cluster FILE [--usage FILE] [OPTION ...] [TABLE]",
    .summary = "Set each job's weight, so that the market delivers the accounts' shares.",
    .options = options,
    .required = "accounts cluster",
    .stages = SW_BUDGET,
    .max_operands = 1,
};

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_cluster cluster = {0};
	struct sw_ledger ledger = {0};
	struct sw_jobs jobs = {0};
	struct sw_error e;
	int status = -1;

	if (sw_cluster_read(&cluster, opt.cluster, &e) == 0 &&
	    sw_ledger_read(&ledger, opt.accounts, opt.usage, &e) == 0 &&
	    sw_jobs_read(&jobs, args.operand[0], SW_BUDGET, &e) == 0) {
		sw_ledger_name_unknown(&ledger, &jobs);
		sw_ledger_set_weights(&ledger, &jobs, &cluster, &args.settings);
		status = sw_jobs_write(&jobs, NULL, SW_BUDGET, &e);
	}
	sw_jobs_free(&jobs);
	sw_ledger_free(&ledger);
	sw_cluster_free(&cluster);
	return sw_cli_finish(&tool, status, &e);
}
