/* A listing from a command, which is told what fields to print and how to end each. */
#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "base/list.h"
#include "slurm-parse/listing.h"

static int
next_query_row(struct sw_listing *l, struct sw_error *e)
{
	if (*l->unread == '\0')
		return 0;
	l->line++;
	for (size_t c = 0; c < l->columns; c++) {
		char *end = strstr(l->unread, l->terminator);

		if (end == NULL)
			return sw_fail(e, "%s: row %zu: the output stops before %s", l->name,
			    l->line, l->header[c]);
		l->cell[c] = l->unread;
		l->unread = end + strlen(l->terminator);
		*end = '\0';
	}
	if (*l->unread++ != '\n')
		return sw_fail(e,
		    "%s: row %zu: it does not have the %zu fields that were asked for", l->name,
		    l->line, l->columns);
	return 1;
}

/* The header of a query is the list of its fields, since Slurm's own repeats some names. */
static void
begin_query(struct sw_listing *l, const char *command, const char *const *names)
{
	size_t count = sw_list_count(names);

	*l = (struct sw_listing){.name = command, .next_row = next_query_row, .names = count};
	l->cell = sw_arena_alloc(&l->arena, count * sizeof *l->cell);
	l->header = sw_arena_alloc(&l->arena, count * sizeof *l->header);
	for (size_t i = 0; i < count; i++)
		if (names[i][0] != '/')
			l->header[l->columns++] = sw_arena_printf(
			    &l->arena, "%.*s", (int)strcspn(names[i], "/"), names[i]);
	sw_listing_find_columns(l, names);
}

/* sacctmgr's header is plain, so a column that it lacks is absent, as in saved output. */
static void
keep_printed_columns(struct sw_listing *l, const char *text)
{
	size_t printed = 0;

	for (; *text != '\0' && *text != '\n'; text++)
		printed += *text == '|';
	for (size_t i = 0; i < l->names; i++)
		if (printed > 0 && l->place[i] >= printed)
			l->place[i] = SW_NONE;
	if (printed > 0 && printed < l->columns)
		l->columns = printed;
}

/* Even an empty list has a header, so a command that prints nothing has failed. */
static int
skip_query_header(struct sw_listing *l, char *text, struct sw_error *e)
{
	if ((l->unread = text) == NULL)
		return -1;
	if (*text == '\0')
		return sw_fail(e, "%s: no output, not even a header", l->name);
	if (strcmp(l->name, "sacctmgr") == 0)
		keep_printed_columns(l, text);
	if (next_query_row(l, e) == -1)
		return -1;
	l->line = 0;
	return 0;
}

int
sw_listing_open_text(struct sw_listing *l, const char *command, const char *const *names,
    const char *text, const char *delimiter, struct sw_error *e)
{
	begin_query(l, command, names);
	l->terminator = delimiter;
	return skip_query_header(l, sw_arena_text(&l->arena, text), e);
}

/* Sets up to three options that ask for the fields. "Field:" has no width, so nothing is cut. */
static void
format_options(struct sw_listing *l, const char **option)
{
	bool sacct = strcmp(l->name, "sacct") == 0, sacctmgr = strcmp(l->name, "sacctmgr") == 0;
	bool piped = sacctmgr || strcmp(l->name, "sshare") == 0;
	bool parsable = sacct || piped, brief = l->header[0][0] == '%';

	option[0] = sacctmgr ? "format=" : parsable || brief ? "--format=" : "--Format=";
	for (size_t c = 0; c < l->columns; c++)
		option[0] =
		    sw_arena_printf(&l->arena, "%s%s%s%s%s", option[0], c > 0 && !brief ? "," : "",
			l->header[c], parsable || brief ? "" : ":", parsable ? "" : l->terminator);
	if (parsable && !sacctmgr)
		option[1] = "--parsable";
	if (sacct)
		option[2] = sw_arena_printf(&l->arena, "--delimiter=%s", l->terminator);
	/* These two have no choice of delimiter, and print no text that users write. */
	if (piped)
		l->terminator = "|";
}

int
sw_listing_query(struct sw_listing *l, const char *const *argv, const char *const *names,
    double timeout_s, struct sw_error *e)
{
	size_t count = sw_list_count(argv);
	unsigned long long random;

	begin_query(l, argv[0], names);
	/* Users wrote their text before this draw, so they cannot have guessed it. */
	if (getentropy(&random, sizeof random) == -1)
		return sw_fail(e, "%s: no random delimiter: %s", l->name, strerror(errno));
	l->terminator = sw_arena_printf(&l->arena, "|%016llx", random);

	const char **words = sw_arena_alloc(&l->arena, (count + 4) * sizeof *words);

	memcpy(words, argv, count * sizeof *words);
	format_options(l, words + count);
	return skip_query_header(l, sw_slurm_output(words, timeout_s, &l->arena, e), e);
}
