#include "cli/cli.h"
#include "plan/snapshot.h"

struct options {
	const char *snapshot;
	struct sw_snapshot_files files;
};

static const struct sw_field options[] = {
    SW_SNAPSHOT_OPTION(struct options, snapshot),
    {SW_FIELD("accounts", SW_TEXT, struct options, files.accounts), .argument = "FILE",
	.help = "the account tree"},
    {SW_FIELD("cluster", SW_TEXT, struct options, files.cluster), .argument = "FILE",
	.help = "the nodes"},
    {SW_FIELD("usage", SW_TEXT, struct options, files.usage), .argument = "FILE",
	.help = "what each association has used and is owed"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-budget",
    .synopsis = "{--snapshot DIR | --accounts FILE --cluster FILE} [OPTION ...] [TABLE]",
    .summary = "Set each job's weight, so that the market delivers the accounts' shares.",
    .options = options,
    .required = "accounts cluster",
    .stages = SW_BUDGET,
    .max_operands = 1,
};

static int
run(struct sw_snapshot *s, struct sw_error *e)
{
	sw_ledger_name_unknown(&s->ledger, &s->jobs);
	sw_ledger_set_weights(&s->ledger, &s->jobs, &s->cluster, &s->settings);
	/* A snapshot without accounts leaves the weights as they are. */
	return sw_jobs_write(&s->jobs, NULL, s->ledger.listed > 0 ? SW_BUDGET : 0, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_snapshot s;
	struct sw_error e;

	opt.files.jobs = args.operand[0];

	int status =
	    sw_snapshot_read_stage(&s, opt.snapshot, &opt.files, SW_BUDGET, &args.settings, &e);

	if (status == 0) {
		sw_cli_warn(&tool, &s.warning);
		status = run(&s, &e);
	}
	sw_snapshot_free(&s);
	return sw_cli_finish(&tool, status, &e);
}
