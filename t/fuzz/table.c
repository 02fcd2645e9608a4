/* The reader in every dialect, as sw-import --from table and each stage use it. */
#include "harness.h"
#include "model/jobs.h"

void
fuzz_parse(struct fuzz_input *in)
{
	static const enum sw_stage stages[] = {
	    SW_PREDICT, SW_ESTIMATE, SW_BUDGET, SW_SOLVE, SW_PLACE, SW_LEASE};
	const char *path = fuzz_file(in, 0);
	struct sw_jobs jobs;
	struct sw_error e;

	fuzz_import(sw_import_table, &sw_import_defaults, path);
	if (sw_jobs_read(&jobs, path, stages[in->size[1] % SW_COUNT(stages)], &e) == 0)
		sw_jobs_write(&jobs, NULL, SW_INPUT, &e);
	sw_jobs_free(&jobs);
}
