#include "round/damage.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>

#include "os/clock.h"
#include "os/files.h"

enum { DAY_S = 86400, KEPT_S = 30 * DAY_S, KEPT_FILES = 100, LARGEST_HOOK_LOG = 1 << 20 };

struct dated_file {
	const char *path;
	double age_s;
};

static int
newest_first(const void *pa, const void *pb)
{
	const struct dated_file *a = pa, *b = pb;

	return a->age_s != b->age_s ? SW_ORDER(a->age_s, b->age_s) : strcmp(a->path, b->path);
}

/* The files of a folder whose names fit, newest first. They go by ctime, which no user can set. */
static struct dated_file *
list_by_age(struct sw_state *state, const char *name, const char *pattern, size_t *count)
{
	const char *folder = sw_state_path(state, name);
	double now = sw_wallclock_now();
	struct sw_dir_entries all;
	struct sw_error ignored;
	struct stat status;
	struct dated_file *file = NULL;

	sw_files_list(&all, folder, &state->arena, &ignored);
	*count = 0;
	for (size_t i = 0; i < all.count; i++) {
		const char *path = sw_files_path(&state->arena, folder, all.name[i]);

		if (fnmatch(pattern, all.name[i], 0) == 0 && lstat(path, &status) == 0)
			*SW_APPEND(file, *count, &state->arena) =
			    (struct dated_file){path, now - sw_wallclock_of(status.st_ctim)};
	}
	sw_sort(file, *count, sizeof *file, newest_first);
	return file;
}

/* A file has one report, NAME.why, so that rounds which keep failing do not push others out. */
void
sw_damage_report(
    struct sw_state *state, const char *path, struct sw_content content, const char *format, ...)
{
	struct sw_arena *arena = &state->arena;
	const char *folder = sw_state_path(state, "damaged");
	char *name = sw_arena_text(arena, path + strlen(state->dir) + 1), when[SW_WALLCLOCK_TEXT];
	double now = sw_wallclock_now();
	struct sw_error text, ignored;
	va_list args;

	va_start(args, format);
	sw_error_vset(&text, format, args);
	va_end(args);
	for (char *slash = name; (slash = strchr(slash, '/')) != NULL;)
		*slash = '-';

	const char *kept = sw_arena_printf(arena, "%s/%s.%.3f", folder, name, now);

	sw_files_folder(folder, 0700, &ignored);

	bool is_kept = content.size > 0 && sw_content_store(content, kept, &ignored) == 0;
	const char *line = sw_arena_printf(arena, "%s %s (found at %s%s%s)\n", path, text.text,
	    sw_wallclock_show(when, now), is_kept ? "; see " : "", is_kept ? kept : "");

	sw_content_store((struct sw_content){line, strlen(line)},
	    sw_arena_printf(arena, "%s/%s.why", folder, name), &ignored);
}

const char *
sw_damage_recent(struct sw_state *state, struct sw_notes *notes)
{
	size_t count;
	const struct dated_file *file = list_by_age(state, "damaged", "*.why", &count);
	const char *newest = NULL;

	while (count-- > 0) {
		const char *line = sw_files_line(file[count].path, &state->arena);

		if (file[count].age_s < DAY_S && line != NULL && line[0] != '\0')
			sw_notes_add(notes, NULL, SW_WARNING, "%s", newest = line);
	}
	return newest;
}

void
sw_damage_tidy(struct sw_state *state)
{
	static const struct {
		const char *folder, *pattern;
		double kept_s;
	} pile[] = {{"damaged", "*", KEPT_S}, {"exec/refused", "*", KEPT_S},
	    {".", "*.[0-9]*-[0-9]*.tmp", DAY_S}, {"exec", "*.tmp", DAY_S},
	    {"backup", "*.tmp", DAY_S}};
	const char *log = sw_state_path(state, "hooks.log");
	struct sw_error ignored;
	struct stat status;
	size_t count;

	for (size_t p = 0; p < SW_COUNT(pile); p++) {
		const struct dated_file *file =
		    list_by_age(state, pile[p].folder, pile[p].pattern, &count);

		for (size_t i = 0; i < count; i++)
			if (i >= KEPT_FILES || file[i].age_s > pile[p].kept_s)
				sw_files_remove(file[i].path, &ignored);
	}
	if (lstat(log, &status) == 0 && status.st_size > LARGEST_HOOK_LOG)
		sw_files_move(log, sw_state_path(state, "hooks.log.1"), &ignored);
}
