#include <math.h>

#include "cli/cli.h"
#include "lease/lease.h"
#include "model/leases.h"

struct options {
	const char *leases, *next;
};

static const struct sw_field options[] = {
    {SW_FIELD("leases", SW_TEXT, struct options, leases), .argument = "FILE",
	.help = "the leases; without them nothing has run"},
    {SW_FIELD("next", SW_TEXT, struct options, next), .argument = "FILE",
	.help = "write the leases as they are after the actions"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-lease",
    .synopsis = "[--leases FILE] [--next FILE] [OPTION ...] [TABLE]",
    .summary = "Turn places into actions: create, extend, lapse and complete.",
    .options = options,
    .stages = SW_LEASE,
    .max_operands = 1,
};

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_actions actions = {0};
	struct sw_jobs jobs = {0};
	struct sw_error e;
	double now = args.settings.now;
	int status = -1;

	if (sw_jobs_read(&jobs, args.operand[0], SW_LEASE, &e) == 0 &&
	    sw_leases_read(&jobs, opt.leases, &e) == 0 && sw_lease_check(&jobs, &e) == 0 &&
	    sw_lease_decide(&actions, &jobs, &args.settings, &e) == 0) {
		for (size_t i = 0; i < jobs.count && isnan(now); i++)
			now = jobs.job[i].now;
		if (opt.next != NULL && isnan(now) && actions.count > 0)
			sw_error_set(&e, "%s: now: --next needs this column, or --now", jobs.file);
		else
			status = sw_lease_write(&actions, NULL, &jobs, opt.next, now, &e);
	}
	sw_actions_free(&actions);
	sw_jobs_free(&jobs);
	return sw_cli_finish(&tool, status, &e);
}
