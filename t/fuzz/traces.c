/* SWF, and Gavel's and Shockwave's traces with their throughputs. */
#include "harness.h"

void
fuzz_parse(struct fuzz_input *in)
{
	struct sw_import_options options = sw_import_defaults;

	options.reveal = true;
	options.throughputs = fuzz_file(in, 1);
	fuzz_import(options.throughputs != NULL ? sw_import_gavel : sw_import_swf, &options,
	    fuzz_file(in, 0));
}
