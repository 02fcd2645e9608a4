/* Traces and training logs in CSV, and the --map that goes with them. */
#include "harness.h"

void
fuzz_parse(struct fuzz_input *in)
{
	static const char *const formats[] = {
	    "csv", "log", "helios", "lightning", "ultralytics", "tensorboard"};
	size_t i = in->size[2] % SW_COUNT(formats);
	struct sw_import_options options = sw_import_defaults;

	options.format = formats[i];
	options.map = in->text[1];
	if (in->parts > 3)
		options.epoch_s = 1;
	fuzz_import(i == 0 || i == 2 ? sw_import_csv : sw_import_log, &options, fuzz_file(in, 0));
}
