#include <math.h>

#include "cli/cli.h"
#include "estimate/estimate.h"
#include "model/fit.h"
#include "plan/snapshot.h"

struct options {
	const char *snapshot;
	struct sw_snapshot_files files;
};

static const struct sw_field options[] = {
    SW_SNAPSHOT_OPTION(struct options, snapshot),
    {SW_FIELD("cluster", SW_TEXT, struct options, files.cluster), .argument = "FILE",
	.help = "the nodes"},
    {SW_FIELD("reservations", SW_TEXT, struct options, files.reservations), .argument = "FILE",
	.help = "the GPUs that are reserved"},
    {SW_FIELD("leases", SW_TEXT, struct options, files.leases), .argument = "FILE",
	.help = "the leases, which tell who fills a quota"},
    {SW_FIELD("load", SW_TEXT, struct options, files.load), .argument = "FILE",
	.help = "the load of archived jobs"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-estimate",
    .synopsis = "{--snapshot DIR | --cluster FILE --now TIME} [OPTION ...] [TABLE]",
    .summary = "Estimate each job's finish-time fairness, and the cluster's makespan.",
    .options = options,
    .required = "cluster",
    .stages = SW_ESTIMATE,
    .max_operands = 1,
};

static int
run(struct sw_snapshot *s, struct sw_error *e)
{
	sw_fit_name_ignored(&s->jobs, &s->cluster);
	sw_estimate(&s->jobs, &s->cluster, &s->settings);
	return sw_jobs_write(&s->jobs, NULL, SW_ESTIMATE, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_snapshot s;
	struct sw_error e;

	if (opt.snapshot == NULL && isnan(args.settings.now))
		sw_cli_usage(&tool, "--now is required");
	opt.files.jobs = args.operand[0];

	int status =
	    sw_snapshot_read_stage(&s, opt.snapshot, &opt.files, SW_ESTIMATE, &args.settings, &e);

	if (status == 0) {
		sw_cli_warn(&tool, &s.warning);
		status = run(&s, &e);
	}
	sw_snapshot_free(&s);
	return sw_cli_finish(&tool, status, &e);
}
