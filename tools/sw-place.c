#include "cli/cli.h"
#include "model/reservations.h"
#include "place/place.h"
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
	.help = "the leases; without them nothing has run"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-place",
    .synopsis = "{--snapshot DIR | --cluster FILE} [OPTION ...] [TABLE]",
    .summary = "Choose the GPUs of the jobs that run in the first round.",
    .options = options,
    .required = "cluster",
    .stages = SW_PLACE,
    .max_operands = 1,
};

static int
run(struct sw_snapshot *s, struct sw_error *e)
{
	if (sw_reservations_need_now(&s->cluster, &s->jobs, e) == -1 ||
	    sw_place(&s->jobs, &s->cluster, &s->settings, e) == -1)
		return -1;
	return sw_jobs_write(&s->jobs, NULL, SW_PLACE, e);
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
	    sw_snapshot_read_stage(&s, opt.snapshot, &opt.files, SW_PLACE, &args.settings, &e);

	if (status == 0) {
		sw_cli_warn(&tool, &s.warning);
		status = run(&s, &e);
	}
	sw_snapshot_free(&s);
	return sw_cli_finish(&tool, status, &e);
}
