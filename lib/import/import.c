#include "import/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct sw_import_note {
	const char *reason;
	bool skipped;
	size_t rows, line; /* how many, and the first; a line of 0 means the whole file */
};

const struct sw_import_options sw_import_defaults = {
    .batch = -1, .first_epoch = -1, .epoch_s = NAN, .preemptible = true};

const char *
sw_import_file(const struct sw_import *im)
{
	return im->opt.path == NULL || strcmp(im->opt.path, "-") == 0 ? "stdin" : im->opt.path;
}

static void
count(struct sw_import *im, size_t line, const char *reason, bool skipped)
{
	size_t i = 0;

	while (i < im->notes && strcmp(im->note[i].reason, reason) != 0)
		i++;
	if (i == im->notes)
		*SW_APPEND(im->note, im->notes, &im->arena) =
		    (struct sw_import_note){reason, skipped, 0, line};
	im->note[i].rows++;
}

void
sw_import_skip(struct sw_import *im, size_t line, const char *reason)
{
	count(im, line, reason, true);
}

void
sw_import_note(struct sw_import *im, size_t line, const char *reason)
{
	count(im, line, reason, false);
}

void
sw_import_close(struct sw_import *im)
{
	for (size_t i = 0; i < im->notes; i++) {
		const struct sw_import_note *note = &im->note[i];

		if (note->line == 0)
			sw_warn("%s: %s", sw_import_file(im), note->reason);
		else
			sw_warn("%s: %s %zu of %zu rows (first at line %zu): %s",
			    sw_import_file(im), note->skipped ? "skipped" : "adjusted", note->rows,
			    im->rows, note->line, note->reason);
	}
	free(im->job);
	sw_index_free(&im->names);
	sw_index_free(&im->texts);
	sw_arena_free(&im->arena);
}
