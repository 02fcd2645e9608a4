/* slurm.conf and scontrol's listings, with their host lists, durations and resources. */
#include <strings.h>

#include "harness.h"
#include "slurm-parse/config.h"

void
fuzz_parse(struct fuzz_input *in)
{
	struct sw_slurm_config config;
	struct sw_error e;

	/* An Include is to reach no file outside this folder. */
	for (size_t part = 0; part < 2; part++)
		for (char *p = in->text[part]; p < in->text[part] + in->size[part]; p++)
			if (*p == '/' &&
			    (p < in->text[part] + 4 || strncasecmp(p - 4, "gres", 4) != 0))
				*p = '_';
	in->parts = 2;
	fuzz_file(in, 1);
	sw_slurm_config_read(&config, fuzz_file(in, 0), &e);
	sw_slurm_config_free(&config);
}
