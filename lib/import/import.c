#include "import/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
	if (i == im->notes) {
		im->note = sw_grow(im->note, &im->room, im->notes + 1, sizeof *im->note);
		im->note[im->notes++] = (struct sw_import_note){reason, skipped, 0, line};
	}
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
sw_import_explain(const struct sw_import *im, size_t i, struct sw_error *message)
{
	const struct sw_import_note *note = &im->note[i];

	if (note->line == 0)
		sw_error_set(message, "%s: %s", sw_import_file(im), note->reason);
	else
		sw_error_set(message, "%s: %s %zu of %zu rows (first at line %zu): %s",
		    sw_import_file(im), note->skipped ? "skipped" : "adjusted", note->rows,
		    im->rows, note->line, note->reason);
}

void
sw_import_free(struct sw_import *im)
{
	free(im->note);
	sw_arena_free(&im->arena);
	*im = (struct sw_import){0};
}
