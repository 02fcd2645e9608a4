/* The tables of sw-gen and sw-report. */
#include "gen/gen.h"
#include "harness.h"
#include "model/job_result.h"

void
fuzz_parse(struct fuzz_input *in)
{
	const char *path = fuzz_file(in, 0);
	struct sw_gen_options options = sw_gen_defaults;
	struct sw_catalog catalog;
	struct sw_job_results fates = {0};
	struct sw_error e;

	options.count = 5;
	if (sw_catalog_read(&catalog, path, &e) == 0)
		sw_gen_write(&catalog, &options, NULL, &e);
	sw_catalog_free(&catalog);
	if (sw_job_results_read(&fates, path, &e) == 0)
		sw_job_results_write(&fates, NULL, &e);
	sw_job_results_free(&fates);
}
