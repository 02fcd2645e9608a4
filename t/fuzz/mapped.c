/* Traces and training logs in CSV, and the --map that goes with them. */
#include "harness.h"

void
fuzz_parse(struct fuzz_input *in)
{
	static sw_importer *const importers[] = {sw_import_csv, sw_import_log, sw_import_helios,
	    sw_import_lightning, sw_import_ultralytics, sw_import_tensorboard};
	struct sw_import_options options = sw_import_defaults;

	options.map = in->text[1];
	if (in->parts > 3)
		options.epoch_s = 1;
	fuzz_import(importers[in->size[2] % SW_COUNT(importers)], &options, fuzz_file(in, 0));
}
