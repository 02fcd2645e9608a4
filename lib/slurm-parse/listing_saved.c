/* A listing from a file, in which users' text may hold delimiters and line ends. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "base/number.h"
#include "slurm-parse/listing.h"
#include "slurm-parse/values.h"

enum { MAX_ROW = 1 << 20, MAX_TRIES = 100000, LONGEST_VALUE = 64 };

/* What a column of saved output holds. FREE is text that users write. */
enum column_kind { WORD, FREE, ID, TIME, DURATION, NUMBER, STATE, TRES };

static const char *const names_of_kind[] = {
    [WORD] = "",
    [FREE] = ("JobName/Name/Comment/AdminComment/SystemComment/Constraints/Features/WorkDir/"
	      "WORK_DIR/SubmitLine/Command/Extra/StdIn/StdOut/StdErr/WCKey/Container/Licenses"),
    [ID] = "JobID/JobIDRaw",
    [TIME] = "Submit/Eligible/Start/End/SUBMIT_TIME/ELIGIBLE_TIME/ACCRUE_TIME/START_TIME/END_TIME",
    [DURATION] = "Elapsed/Timelimit/TIME_LIMIT/Suspended",
    [NUMBER] = "ElapsedRaw/NNodes/NCPUS/AllocCPUS/ReqCPUS/NODES/CPUS/Priority/Nice",
    [STATE] = "State",
    [TRES] = "ReqTRES/AllocTRES/TRES_ALLOC",
};

/* Whether the header is one of the alternatives a/b/c. */
static bool
is_one_of(const char *header, const char *names)
{
	for (struct sw_item i = {.rest = names}; sw_list_next(&i, "/");)
		if (strncasecmp(header, i.text, (size_t)i.length) == 0 && header[i.length] == '\0')
			return true;
	return false;
}

static bool
has_header(const struct sw_listing *l, const char *names)
{
	for (size_t c = 0; c < l->columns; c++)
		if (is_one_of(l->header[c], names))
			return true;
	return false;
}

static int
look_ahead(struct sw_listing *l, struct sw_error *e)
{
	char *line;
	size_t length;
	int got = sw_lines_next(&l->lines, &line, &length, e);

	l->ahead.length = 0;
	l->more = got == 1;
	l->unreadable = got == -1;
	if (got == 1)
		sw_text_add(&l->ahead, line, length);
	return got == -1 ? -1 : 0;
}

/* Adds the line ahead to the row. */
static int
take_line(struct sw_listing *l, struct sw_error *e)
{
	if (l->row.length > 0)
		sw_text_add(&l->row, "\n", 1);
	sw_text_add(&l->row, l->ahead.data, l->ahead.length);
	return look_ahead(l, e);
}

static int
begin_row(struct sw_listing *l, struct sw_error *e)
{
	while (l->more && l->ahead.data[strspn(l->ahead.data, " \t")] == '\0')
		if (look_ahead(l, e) == -1)
			return -1;
	if (!l->more)
		return 0;
	l->row.length = 0;
	l->line = l->lines.number;
	return take_line(l, e) == -1 ? -1 : 1;
}

static void
find_pieces(struct sw_listing *l, const struct sw_text *t)
{
	size_t width = strlen(l->delimiter);

	l->pieces = 0;
	for (size_t at = 0;; l->pieces++) {
		l->edge = sw_grow(l->edge, &l->edge_room, l->pieces + 1, sizeof *l->edge);
		l->edge[l->pieces] = at;
		if (at > t->length)
			return;

		const char *end = strstr(t->data + at, l->delimiter);

		at = (end != NULL ? (size_t)(end - t->data) : t->length) + width;
	}
}

/* Whether a piece could be a value of this kind. */
static bool
has_type_of(
    const struct sw_listing *l, const struct sw_text *t, size_t piece, enum column_kind kind)
{
	const char *start = t->data + l->edge[piece];
	size_t length = l->edge[piece + 1] - strlen(l->delimiter) - l->edge[piece];
	char text[LONGEST_VALUE] = "";
	struct sw_slurm_id id;
	struct sw_error e;
	double value;

	if (memchr(start, '\n', length) != NULL)
		return false;
	memcpy(text, start, length < sizeof text ? length : sizeof text - 1);
	switch (kind) {
	case ID:
		return sw_slurm_id(text, &id, &e) == 0;
	case TIME:
		return sw_slurm_time(text, &value, &e) == 0;
	case DURATION:
		return sw_slurm_duration(text, &value, &e) == 0;
	case NUMBER:
		return length == 0 || sw_number_scan(text, &value) != NULL;
	case STATE:
		return isupper((unsigned char)text[0]) && isupper((unsigned char)text[1]);
	case TRES:
		return sw_slurm_absent(text) || strchr(text, '=') != NULL;
	default:
		return true;
	}
}

/* Counts the ways to give the pieces from `piece` on to the columns from `column` on, up to two. */
static void
try_splits(struct sw_listing *l, size_t column, size_t piece)
{
	for (; column < l->columns && l->kind[column] != FREE; column++, piece++) {
		if (!has_type_of(l, &l->row, piece, l->kind[column]))
			return;
		l->first[column] = piece;
	}
	l->first[column] = piece;
	if (column == l->columns) {
		if (piece == l->pieces && l->splits++ == 0)
			memcpy(l->chosen, l->first, (l->columns + 1) * sizeof *l->first);
		return;
	}

	/* Where one free text ends and the next begins does not matter, so try one split. */
	bool next_is_free = column + 1 < l->columns && l->kind[column + 1] == FREE;
	size_t spare = next_is_free ? 0 : l->pieces - piece - (l->columns - column);

	for (size_t n = 0; n <= spare && l->splits < 2; n++)
		if (++l->tries > MAX_TRIES)
			l->splits = 2;
		else
			try_splits(l, column + 1, piece + 1 + n);
}

static int
count_splits(struct sw_listing *l)
{
	find_pieces(l, &l->row);
	l->splits = l->tries = 0;
	if (l->pieces == l->columns && strchr(l->row.data, '\n') == NULL) {
		for (size_t c = 0; c <= l->columns; c++)
			l->chosen[c] = c;
		return 1;
	}
	if (l->pieces >= l->columns)
		try_splits(l, 0, 0);
	return l->splits;
}

/* Whether the next line does not begin like a row, and so may continue a free text. */
static bool
next_line_continues(struct sw_listing *l)
{
	if (!l->more || l->first_free == l->columns || l->row.length > MAX_ROW)
		return false;
	find_pieces(l, &l->ahead);
	if (l->pieces < (l->kind[0] == ID ? 2 : l->columns))
		return true;
	for (size_t c = 0; c < l->first_free && c < l->pieces; c++)
		if (l->kind[c] == ID && !has_type_of(l, &l->ahead, c, ID))
			return true;
	return false;
}

static char *
cut(struct sw_listing *l, size_t first, size_t next)
{
	char *start = l->row.data + l->edge[first];
	char *end = l->row.data + l->edge[next] - strlen(l->delimiter);

	while (end > start && end[-1] == ' ')
		end--;
	*end = '\0';
	return start;
}

static int
next_saved_row(struct sw_listing *l, struct sw_error *e)
{
	int got = begin_row(l, e), splits;

	if (got != 1)
		return got;
	while (((splits = count_splits(l)) == 0 || l->kind[l->columns - 1] == FREE) &&
	    next_line_continues(l))
		if (take_line(l, e) == -1)
			return -1;
	find_pieces(l, &l->row);
	if (splits != 1)
		return sw_listing_fail(l, SW_NONE, e, "%zu fields, where the header has %zu%s",
		    l->pieces, l->columns,
		    splits == 0 ? ""
				: ", and the names can be split in several ways; leave them out");
	for (size_t c = 0; c < l->columns; c++)
		l->cell[c] = cut(l, l->chosen[c], l->chosen[c + 1]);
	return 1;
}

static bool
is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == ' ';
}

/* What follows the header's first name; but '|' if that is further on, as in CPUS(A/I)|MEMORY. */
static const char *
find_delimiter(const char *header, struct sw_arena *arena)
{
	int length = 0;

	while (is_name_character(*header))
		header++;
	while (header[length] != '\0' && !is_name_character(header[length]))
		length++;
	if (length == 0 || (strchr(header, '|') != NULL && (int)strcspn(header, "|") >= length))
		return "|";
	return sw_arena_printf(arena, "%.*s", length, header);
}

static void
read_header(struct sw_listing *l)
{
	l->delimiter = find_delimiter(l->row.data, &l->arena);
	find_pieces(l, &l->row);
	l->first_free = l->columns = l->pieces;
	l->cell = sw_arena_alloc(&l->arena, l->columns * sizeof *l->cell);
	l->header = sw_arena_alloc(&l->arena, l->columns * sizeof *l->header);
	l->kind = sw_arena_alloc(&l->arena, l->columns * sizeof *l->kind);
	l->first = sw_arena_alloc(&l->arena, (l->columns + 1) * sizeof *l->first);
	l->chosen = sw_arena_alloc(&l->arena, (l->columns + 1) * sizeof *l->chosen);
	for (size_t c = l->columns; c-- > 0;) {
		const char *p = cut(l, c, c + 1);

		l->header[c] = sw_arena_text(&l->arena, p + strspn(p, " "));
		for (size_t kind = 0; kind < SW_COUNT(names_of_kind); kind++)
			if (is_one_of(l->header[c], names_of_kind[kind]))
				l->kind[c] = (int)kind;
	}
	/* Only listings of jobs have free text. Elsewhere, Name is one word, as for a QOS. */
	for (size_t c = l->columns; c-- > 0;)
		if (l->kind[c] == FREE && !has_header(l, names_of_kind[ID]))
			l->kind[c] = WORD;
		else if (l->kind[c] == FREE)
			l->first_free = c;
}

int
sw_listing_open(struct sw_listing *l, const char *path, const char *const *names,
    const char *required, const char *command, struct sw_error *e)
{
	int got;

	*l = (struct sw_listing){.next_row = next_saved_row};
	if (sw_lines_open(&l->lines, path, e) == -1 || look_ahead(l, e) == -1)
		return -1;
	l->name = l->lines.name;
	/* Skips what may stand above the header: comments, or the output of date +%s. */
	while ((got = begin_row(l, e)) == 1 &&
	    (l->row.data[0] == '#' || isdigit((unsigned char)l->row.data[0])) &&
	    strchr(l->row.data, '|') == NULL)
		continue;
	if (got != 1)
		return got == -1 ? -1 : sw_fail(e, "%s: empty; expected %s", l->name, command);
	read_header(l);
	sw_listing_find_columns(l, names);
	for (const char *p; (p = sw_list_take(&required, " ", &l->arena)) != NULL;)
		if (!has_header(l, p))
			return sw_listing_fail(l, SW_NONE, e,
			    "no column %.*s%s; expected the output of %s", (int)strcspn(p, "/"), p,
			    l->columns == 1 ? " between separators, which -P writes" : "", command);
	return 0;
}
