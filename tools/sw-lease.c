#include <math.h>

#include "cli/cli.h"
#include "lease/lease.h"
#include "plan/snapshot.h"

struct options {
	const char *snapshot;
	struct sw_snapshot_files files;
	const char *next;
};

static const struct sw_field options[] = {
    SW_SNAPSHOT_OPTION(struct options, snapshot),
    {SW_FIELD("leases", SW_TEXT, struct options, files.leases), .argument = "FILE",
	.help = "the leases; without them nothing has run"},
    {SW_FIELD("next", SW_TEXT, struct options, next), .argument = "FILE",
	.help = "write the leases as they are after the actions"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-lease",
    .synopsis = "[--snapshot DIR] [--next FILE] [OPTION ...] [TABLE]",
    .summary = "Turn places into actions: create, extend, lapse and complete.",
    .options = options,
    .stages = SW_LEASE,
    .max_operands = 1,
};

static int
run(struct sw_snapshot *s, const struct options *opt, struct sw_error *e)
{
	struct sw_jobs *jobs = &s->jobs;
	struct sw_actions actions = {0};
	double now = s->settings.now;
	int status = -1;

	for (size_t i = 0; i < jobs->count && isnan(now); i++)
		now = jobs->job[i].now;
	if (sw_lease_check(jobs, e) == 0 && sw_lease_decide(&actions, jobs, &s->settings, e) == 0)
		status = opt->next != NULL && isnan(now) && actions.count > 0
		    ? sw_fail(e, "%s: now: --next needs this column, or --now", jobs->file)
		    : sw_lease_write(&actions, NULL, jobs, opt->next, now, e);
	sw_actions_free(&actions);
	return status;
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
	    sw_snapshot_read_stage(&s, opt.snapshot, &opt.files, SW_LEASE, &args.settings, &e);

	if (status == 0) {
		sw_cli_warn(&tool, &s.warning);
		status = run(&s, &opt, &e);
	}
	sw_snapshot_free(&s);
	return sw_cli_finish(&tool, status, &e);
}
