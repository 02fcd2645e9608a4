#include "round/watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/files.h"
#include "round/events.h"
#include "table/reader.h"

enum { STAMP = 96 };

static const struct sw_field fields[] = {
    {SW_FIELD("path", SW_TEXT, struct sw_watched, path)},
    {SW_FIELD("stamp", SW_TEXT, struct sw_watched, stamp)},
    {SW_FIELD("batch", SW_INT, struct sw_watched, batch), 0, SW_MAX_INT},
    {0},
};

/* Stamps are only compared for equality, so a clock that jumps does no harm. */
static const char *
stamp_of(char text[STAMP], const char *path)
{
	struct stat s;

	if (lstat(path, &s) == -1)
		return "none";
	snprintf(text, STAMP, "%llu:%lld:%lld.%09ld", (unsigned long long)s.st_ino,
	    (long long)s.st_size, (long long)s.st_mtim.tv_sec, s.st_mtim.tv_nsec);
	return text;
}

struct sw_watched *
sw_watch_add(struct sw_watch *watch, const char *path)
{
	char text[STAMP];

	watch->item = sw_grow(watch->item, &watch->room, watch->count + 1, sizeof *watch->item);
	watch->item[watch->count] = (struct sw_watched){sw_arena_text(&watch->arena, path),
	    sw_arena_text(&watch->arena, stamp_of(text, path)), -1};
	return &watch->item[watch->count++];
}

bool
sw_watch_changed(const struct sw_watch *watch, bool scaling)
{
	char text[STAMP];

	for (size_t i = 0; i < watch->count; i++) {
		const struct sw_watched *w = &watch->item[i];

		if ((w->batch != -1 && !scaling) || strcmp(stamp_of(text, w->path), w->stamp) == 0)
			continue;
		if (w->batch == -1)
			return true;

		int batch = sw_events_peek(w->path);

		if (batch != 0 && batch != w->batch)
			return true;
	}
	return false;
}

int
sw_watch_read(struct sw_watch *watch, const char *folder, struct sw_error *e)
{
	static const struct sw_watched plain = {.batch = -1};
	static const struct sw_table table = {
	    .fields = fields, .required = "path stamp", .size = sizeof plain, .defaults = &plain};
	void *records;

	*watch = (struct sw_watch){0};

	const char *path = sw_files_path(&watch->arena, folder, "watch.tsv");

	if (!sw_files_exist(path))
		return 0;

	int status = sw_table_read(&table, path, &records, &watch->count, &watch->arena, e);

	watch->item = records;
	watch->room = watch->count;
	return status;
}

int
sw_watch_write(const struct sw_watch *watch, const char *path, struct sw_error *e)
{
	return sw_table_write(fields, path, watch->item, watch->count, sizeof *watch->item, e);
}

void
sw_watch_free(struct sw_watch *watch)
{
	free(watch->item);
	sw_arena_free(&watch->arena);
	*watch = (struct sw_watch){0};
}
