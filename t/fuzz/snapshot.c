/* The tables of a snapshot, and the stages that first compute with their values. */
#include "harness.h"
#include "plan/plan.h"

void
fuzz_parse(struct fuzz_input *in)
{
	const struct sw_snapshot_files files = {.jobs = fuzz_file(in, 0),
	    .cluster = fuzz_file(in, 1),
	    .settings = fuzz_file(in, 2),
	    .epochs = fuzz_file(in, 3),
	    .leases = fuzz_file(in, 4),
	    .accounts = fuzz_file(in, 5),
	    .usage = fuzz_file(in, 6),
	    .priors = fuzz_file(in, 7),
	    .load = fuzz_file(in, 8),
	    .plan = fuzz_file(in, 9),
	    .reservations = fuzz_file(in, 10)};
	struct sw_snapshot s;
	struct sw_error e;

	if (files.cluster == NULL)
		return;
	if (sw_snapshot_read(&s, &files, &sw_settings_default, &e) == 0)
		sw_plan_assess(NULL, &s, &e);
	sw_snapshot_free(&s);
}
