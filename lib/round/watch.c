#include "round/watch.h"

#include <math.h>
#include <string.h>

#include "os/clock.h"
#include "os/files.h"
#include "round/events.h"
#include "table/rows.h"

static const struct sw_field fields[] = {
    {SW_FIELD("path", SW_TEXT, struct sw_watched, path)},
    {SW_FIELD("stamp", SW_TEXT, struct sw_watched, stamp)},
    {SW_FIELD("batch", SW_INT, struct sw_watched, batch), 0, SW_MAX_INT},
    {SW_FIELD("due", SW_TIME, struct sw_watched, due), 0, SW_MAX_SECONDS},
    {0},
};

/* Stamps are only compared for equality, so a clock that jumps does no harm. */
static const char *
stamp_of(const char *path, struct sw_arena *arena)
{
	struct stat s;

	if (lstat(path, &s) == -1)
		return "none";
	return sw_arena_printf(arena, "%llu:%lld:%lld.%09ld", (unsigned long long)s.st_ino,
	    (long long)s.st_size, (long long)s.st_mtim.tv_sec, s.st_mtim.tv_nsec);
}

struct sw_watched *
sw_watch_add(struct sw_watch *watch, const char *path, struct sw_arena *arena)
{
	*SW_APPEND(watch->item, watch->count, arena) =
	    (struct sw_watched){sw_arena_text(arena, path), stamp_of(path, arena), -1, NAN};
	return &watch->item[watch->count - 1];
}

void
sw_watch_until(struct sw_watch *watch, double time, struct sw_arena *arena)
{
	if (watch->count == 0 || !(watch->item[watch->count - 1].due <= time))
		*SW_APPEND(watch->item, watch->count, arena) =
		    (struct sw_watched){.batch = -1, .due = time};
}

int
sw_watch_write(const struct sw_watch *watch, const char *path, struct sw_error *e)
{
	return sw_table_write(fields, path, watch->item, watch->count, sizeof *watch->item, e);
}

int
sw_watch_changed(const char *path, bool reactive, struct sw_arena *arena, struct sw_error *e)
{
	static const struct sw_watched plain = {.batch = -1, .due = NAN};
	static const struct sw_table table = {.fields = fields,
	    .required = "path? stamp?",
	    .size = sizeof plain,
	    .defaults = &plain,
	    .strict = true};
	size_t count;
	const struct sw_watched *w =
	    sw_rows_read(&table, sw_files_optional(path), &count, arena, e);

	for (; count > 0; count--, w++) {
		if (w->due <= sw_wallclock_now())
			return 1;
		if (w->path == NULL || w->stamp == NULL || (w->batch != -1 && !reactive) ||
		    strcmp(stamp_of(w->path, arena), w->stamp) == 0)
			continue;
		if (w->batch == -1)
			return 1;

		int batch = sw_events_last_batch(w->path);

		if (batch != 0 && batch != w->batch)
			return 1;
	}
	return w != NULL ? 0 : -1;
}
