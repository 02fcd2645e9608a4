#include "cli/cli.h"
#include "plan/snapshot.h"
#include "predict/predict.h"

struct options {
	const char *snapshot;
	struct sw_snapshot_files files;
	bool by_regime;
};

static const struct sw_field options[] = {
    SW_SNAPSHOT_OPTION(struct options, snapshot),
    {SW_FIELD("jobs", SW_TEXT, struct options, files.jobs), .argument = "FILE", .help = "the jobs"},
    {SW_FIELD("leases", SW_TEXT, struct options, files.leases), .argument = "FILE",
	.help = "the leases; without them nothing has run"},
    {SW_FIELD("priors", SW_TEXT, struct options, files.priors), .argument = "FILE",
	.help = "archived jobs to learn from"},
    {SW_FIELD("cluster", SW_TEXT, struct options, files.cluster), .argument = "FILE",
	.help = "the nodes, for the speeds of their types"},
    {SW_FIELD("long", SW_FLAG, struct options, by_regime), .help = "write a row per regime"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-predict",
    .synopsis = "{--snapshot DIR | --jobs FILE} [OPTION ...] [EPOCHS]",
    .summary = "Forecast each job's batch sizes and remaining time from the epoch log.",
    .options = options,
    .required = "jobs",
    .stages = SW_PREDICT,
    .max_operands = 1,
};

static int
run(struct sw_snapshot *s, const struct options *opt, struct sw_error *e)
{
	sw_predict(&s->jobs, &s->priors, &s->cluster, &s->settings);
	return opt->by_regime ? sw_predict_write_long(&s->jobs, NULL, e)
			      : sw_jobs_write(&s->jobs, NULL, SW_PREDICT, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_snapshot s;
	struct sw_error e;

	opt.files.epochs = args.operands > 0 || opt.snapshot != NULL ? args.operand[0] : "-";

	int status =
	    sw_snapshot_read_stage(&s, opt.snapshot, &opt.files, SW_PREDICT, &args.settings, &e);

	if (status == 0) {
		sw_cli_warn(&tool, &s.warning);
		status = run(&s, &opt, &e);
	}
	sw_snapshot_free(&s);
	return sw_cli_finish(&tool, status, &e);
}
