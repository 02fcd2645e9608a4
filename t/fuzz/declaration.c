/* What an owner declares in a Slurm job's comment. */
#include "exec-slurm/capture.h"
#include "harness.h"

void
fuzz_parse(struct fuzz_input *in)
{
	struct sw_job job = sw_job_default;
	struct sw_arena arena = {0};
	struct sw_error e;

	sw_declare(&job, in->text[0], &arena, &e);
	sw_job_free(&job);
	sw_arena_free(&arena);
}
