#include "round/round.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "os/files.h"
#include "os/process.h"
#include "os/trust.h"
#include "table/keyvalue.h"
#include "table/writer.h"

static bool
is_stored(const struct sw_settings *settings, const char *key)
{
	return strcmp(key, "round") == 0 || strcmp(key, "min-lease") == 0 ||
	    (strcmp(key, "format") != 0 && strcmp(key, "now") != 0 &&
		sw_settings_given(settings, key));
}

static int
call_executor(struct sw_state *state, const char *const *argument, struct sw_error *e)
{
	size_t count = sw_list_count(argument);
	const char **argv = sw_arena_alloc(&state->arena, (count + 4) * sizeof *argv);

	argv[1] = "init";
	argv[2] = state->dir;
	memcpy(argv + 3, argument, count * sizeof *argv);
	return sw_state_run_executor(state, argv, NULL, e);
}

static int
create_files(const char *dir, const char *executor, const char *const *argument,
    const struct sw_settings *given, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_settings settings = *given;
	struct sw_config config = sw_config_default;
	struct sw_state state = {.lock = -1};

	config.executor = executor;
	if (!sw_settings_given(given, "min-lease"))
		settings.min_lease_s = SW_MIN_LEASE_ROUNDS * settings.round_s;

	bool failed = sw_files_folder(dir, 0755, e) == -1 ||
	    sw_keyvalue_write(
		sw_config_fields, sw_files_path(arena, dir, "config.tsv"), &config, e) == -1 ||
	    sw_state_open_admin(&state, dir, e) == -1 ||
	    sw_settings_write_some(
		&settings, is_stored, sw_state_path(&state, "settings.tsv"), e) == -1 ||
	    sw_files_folder(sw_state_path(&state, "history"), 0755, e) == -1 ||
	    sw_files_folder(sw_state_path(&state, "exec"), 0755, e) == -1 ||
	    call_executor(&state, argument, e) == -1;

	sw_state_close(&state);
	return failed ? -1 : 0;
}

/* A folder that is there already may have any mode, since it is about to get ours. */
static int
make_folder(const char *dir, bool *made, struct sw_arena *arena, struct sw_error *e)
{
	if (sw_trust_check(sw_files_path(arena, dirname(sw_arena_text(arena, dir)), "."),
		SW_TRUST_ANYONE, e) == -1)
		return -1;
	if (!(*made = mkdir(dir, 0755) == 0) && errno != EEXIST)
		return sw_files_fail(dir, e);
	return sw_trust_check(dir, SW_TRUST_ANYONE, e) == -1 ? -1 : sw_state_check_owner(dir, e);
}

int
sw_init(const char *dir, const char *executor, const char *const *argument,
    const struct sw_settings *given, struct sw_error *e)
{
	struct sw_arena arena = {0};
	struct sw_dir_entries all = {0};
	struct sw_error ignored;

	if (strpbrk(dir, "\t\n\r\\") != NULL)
		return sw_fail(
		    e, "%s: a crontab cannot hold a tab, line end or backslash in a name", dir);
	umask(022);
	sw_files_forbid_links();

	bool made = false;
	int status =
	    make_folder(dir, &made, &arena, e) == -1 ? -1 : sw_files_list(&all, dir, &arena, e);

	if (status == 0 && all.count > 0) {
		status = sw_fail(e, "%s: the folder is not empty", dir);
	} else if (status == 0 &&
	    (status = create_files(dir, executor, argument, given, &arena, e)) == -1) {
		sw_files_list(&all, dir, &arena, &ignored);
		for (size_t i = 0; i < all.count; i++)
			sw_files_remove(sw_files_path(&arena, dir, all.name[i]), &ignored);
		if (made)
			rmdir(dir);
	}
	sw_arena_free(&arena);
	return status;
}

/* Quotes for the shell. Cron turns a bare % into a line end, and takes the backslash off \%. */
static void
write_word(struct sw_writer *w, const char *word)
{
	static const char plain[] =
	    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./+";
	bool quoted = word[strspn(word, plain)] != '\0';

	sw_writef(w, quoted ? " '" : " ");
	for (; *word != '\0'; word++)
		if (*word == '\'' || *word == '%')
			sw_writef(w, "'\\%c'", *word);
		else
			sw_write(w, word, 1);
	if (quoted)
		sw_writef(w, "'");
}

int
sw_init_crontab(const char *dir, struct sw_error *e)
{
	struct sw_state state;
	struct sw_writer w;
	int status = sw_state_open(&state, dir, e) == -1 ? -1 : sw_writer_open(&w, NULL, e);

	if (status == 0) {
		sw_writef(&w, "* * * * *");
		write_word(&w, sw_process_sibling("sw-round", &state.arena));
		sw_writef(&w, " --act --watch 60");
		write_word(&w, state.dir);
		sw_put_end(&w);
		status = sw_writer_close(&w, e);
	}
	sw_state_close(&state);
	return status;
}
