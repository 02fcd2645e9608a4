/* Slurm's accounting, whose job names may hold delimiters and line ends. */
#include "harness.h"

void
fuzz_parse(struct fuzz_input *in)
{
	fuzz_import(sw_import_sacct, &sw_import_defaults, fuzz_file(in, 0));
}
