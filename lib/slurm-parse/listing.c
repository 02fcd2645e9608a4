#include "slurm-parse/listing.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "slurm-parse/values.h"

enum { MAX_ROW = 1 << 20, MAX_TRIES = 100000, LONGEST_VALUE = 64 };

enum kind { WORD, FREE, ID, TIME, DURATION, NUMBER, STATE, TRES };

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

struct text {
	char *data;
	size_t length, room;
};

struct sw_listing_state {
	struct sw_arena arena;
	char delimiter, **header;
	enum kind *kind;
	size_t first_free; /* or the number of columns */
	struct text row, ahead;
	bool more; /* `ahead` has the next line */

	size_t *edge, edge_room, pieces; /* piece i is from edge[i] up to edge[i + 1] - 1 */
	size_t *first, *chosen;          /* each column's first piece: being tried, and found */
	int ways, tries;
};

static bool
named(const char *header, const char *names)
{
	for (const char *p = names; *p != '\0' && *p != ' '; p += *p == '/') {
		size_t length = strcspn(p, "/ ");

		if (strlen(header) == length && strncasecmp(header, p, length) == 0)
			return true;
		p += length;
	}
	return false;
}

size_t
sw_listing_column_from(const struct sw_listing *l, const char *names, size_t first)
{
	for (size_t c = first; c < l->columns; c++)
		if (named(l->state->header[c], names))
			return c;
	return SW_NONE;
}

size_t
sw_listing_column(const struct sw_listing *l, const char *names)
{
	return sw_listing_column_from(l, names, 0);
}

static void
append(struct text *t, const char *data, size_t length)
{
	t->data = sw_grow(t->data, &t->room, t->length + length + 1, 1);
	memcpy(t->data + t->length, data, length);
	t->data[t->length += length] = '\0';
}

static int
look_ahead(struct sw_listing *l, struct sw_error *e)
{
	char *line;
	size_t length;
	int got = sw_lines_next(&l->lines, &line, &length, e);

	l->state->ahead.length = 0;
	l->state->more = got == 1;
	if (got == 1)
		append(&l->state->ahead, line, length);
	return got == -1 ? -1 : 0;
}

/* Adds the line ahead to the row. */
static int
take_line(struct sw_listing *l, struct sw_error *e)
{
	struct sw_listing_state *s = l->state;

	if (s->row.length > 0)
		append(&s->row, "\n", 1);
	append(&s->row, s->ahead.data, s->ahead.length);
	return look_ahead(l, e);
}

static int
begin_row(struct sw_listing *l, struct sw_error *e)
{
	struct sw_listing_state *s = l->state;

	while (s->more && s->ahead.data[strspn(s->ahead.data, " \t")] == '\0')
		if (look_ahead(l, e) == -1)
			return -1;
	if (!s->more)
		return 0;
	s->row.length = 0;
	l->line = l->lines.number;
	return take_line(l, e) == -1 ? -1 : 1;
}

static void
find_pieces(struct sw_listing_state *s, const struct text *t)
{
	s->pieces = 0;
	for (size_t at = 0;; s->pieces++) {
		s->edge = sw_grow(s->edge, &s->edge_room, s->pieces + 1, sizeof *s->edge);
		s->edge[s->pieces] = at;
		if (at > t->length)
			return;

		const char *end = memchr(t->data + at, s->delimiter, t->length - at);

		at = (end != NULL ? (size_t)(end - t->data) : t->length) + 1;
	}
}

/* Whether a piece could be a value of this kind. */
static bool
suits(const struct sw_listing_state *s, const struct text *t, size_t piece, enum kind kind)
{
	const char *start = t->data + s->edge[piece];
	size_t length = s->edge[piece + 1] - 1 - s->edge[piece];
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
search(const struct sw_listing *l, size_t column, size_t piece)
{
	struct sw_listing_state *s = l->state;

	for (; column < l->columns && s->kind[column] != FREE; column++, piece++) {
		if (!suits(s, &s->row, piece, s->kind[column]))
			return;
		s->first[column] = piece;
	}
	s->first[column] = piece;
	if (column == l->columns) {
		if (piece == s->pieces && s->ways++ == 0)
			memcpy(s->chosen, s->first, (l->columns + 1) * sizeof *s->first);
		return;
	}

	/* Where two texts meet makes no difference to anything that is read. */
	bool meets = column + 1 < l->columns && s->kind[column + 1] == FREE;
	size_t spare = meets ? 0 : s->pieces - piece - (l->columns - column);

	for (size_t n = 0; n <= spare && s->ways < 2; n++)
		if (++s->tries > MAX_TRIES)
			s->ways = 2;
		else
			search(l, column + 1, piece + 1 + n);
}

static int
ways_to_split(const struct sw_listing *l)
{
	struct sw_listing_state *s = l->state;

	find_pieces(s, &s->row);
	s->ways = s->tries = 0;
	if (s->pieces == l->columns && strchr(s->row.data, '\n') == NULL) {
		for (size_t c = 0; c <= l->columns; c++)
			s->chosen[c] = c;
		return 1;
	}
	if (s->pieces >= l->columns)
		search(l, 0, 0);
	return s->ways;
}

/* Whether the line ahead could be more of a text, since it does not begin as a row does. */
static bool
continues(const struct sw_listing *l)
{
	struct sw_listing_state *s = l->state;

	if (!s->more || s->first_free == l->columns || s->row.length > MAX_ROW)
		return false;
	find_pieces(s, &s->ahead);
	if (s->pieces < (s->kind[0] == ID ? 2 : l->columns))
		return true;
	for (size_t c = 0; c < s->first_free && c < s->pieces; c++)
		if (s->kind[c] == ID && !suits(s, &s->ahead, c, ID))
			return true;
	return false;
}

static char *
cut(struct sw_listing_state *s, size_t first, size_t next)
{
	char *start = s->row.data + s->edge[first], *end = s->row.data + s->edge[next] - 1;

	while (end > start && end[-1] == ' ')
		end--;
	*end = '\0';
	return start;
}

int
sw_listing_next(struct sw_listing *l, struct sw_error *e)
{
	struct sw_listing_state *s = l->state;
	int got = begin_row(l, e), ways;

	if (got != 1)
		return got;
	while (((ways = ways_to_split(l)) == 0 || s->kind[l->columns - 1] == FREE) && continues(l))
		if (take_line(l, e) == -1)
			return -1;
	find_pieces(s, &s->row);
	if (ways != 1) {
		sw_error_set(e, "%zu fields, where the header has %zu%s", s->pieces, l->columns,
		    ways == 0 ? ""
			      : ", and the names can be split in several ways; leave them out");
		return sw_listing_blame(l, SW_NONE, e);
	}
	for (size_t c = 0; c < l->columns; c++)
		l->cell[c] = cut(s, s->chosen[c], s->chosen[c + 1]);
	return 1;
}

static void
read_header(struct sw_listing *l)
{
	struct sw_listing_state *s = l->state;
	const char *p = s->row.data;

	while (isalnum((unsigned char)*p) || *p == '_' || *p == ' ')
		p++;
	s->delimiter = strchr(p, '|') != NULL || *p == '\0' ? '|' : *p;
	find_pieces(s, &s->row);
	s->first_free = l->columns = s->pieces;
	l->cell = sw_arena_alloc(&s->arena, l->columns * sizeof *l->cell);
	s->header = sw_arena_alloc(&s->arena, l->columns * sizeof *s->header);
	s->kind = sw_arena_alloc(&s->arena, l->columns * sizeof *s->kind);
	s->first = sw_arena_alloc(&s->arena, (l->columns + 1) * sizeof *s->first);
	s->chosen = sw_arena_alloc(&s->arena, (l->columns + 1) * sizeof *s->chosen);
	for (size_t c = l->columns; c-- > 0;) {
		p = cut(s, c, c + 1);
		s->header[c] = sw_arena_text(&s->arena, p + strspn(p, " "));
		for (size_t kind = 0; kind < SW_COUNT(names_of_kind); kind++)
			if (named(s->header[c], names_of_kind[kind]))
				s->kind[c] = (enum kind)kind;
	}
	/* Only a job's text is a user's own. The Name of a QOS is a word. */
	for (size_t c = l->columns; c-- > 0;)
		if (s->kind[c] == FREE && sw_listing_column(l, names_of_kind[ID]) == SW_NONE)
			s->kind[c] = WORD;
		else if (s->kind[c] == FREE)
			s->first_free = c;
}

int
sw_listing_open(struct sw_listing *l, const char *path, const char *required, const char *command,
    struct sw_error *e)
{
	int got;

	*l = (struct sw_listing){.state = sw_alloc(1, sizeof *l->state)};
	if (sw_lines_open(&l->lines, path, e) == -1 || look_ahead(l, e) == -1)
		return -1;
	/* Skips what may stand above the header: comments, or the output of date +%s. */
	while ((got = begin_row(l, e)) == 1 &&
	    (l->state->row.data[0] == '#' || isdigit((unsigned char)l->state->row.data[0])) &&
	    strchr(l->state->row.data, '|') == NULL)
		continue;
	if (got != 1)
		return got == -1 ? -1
				 : sw_fail(e, "%s: empty; expected %s", l->lines.name, command);
	read_header(l);
	for (const char *p = required; *p != '\0'; p += strcspn(p, " "), p += *p == ' ')
		if (sw_listing_column(l, p) == SW_NONE) {
			sw_error_set(e, "no column %.*s%s; expected the output of %s",
			    (int)strcspn(p, "/ "), p,
			    l->columns == 1 ? " between separators, which -P writes" : "", command);
			return sw_listing_blame(l, SW_NONE, e);
		}
	return 0;
}

const char *
sw_listing_cell(const struct sw_listing *l, size_t column)
{
	return column == SW_NONE ? "" : l->cell[column] + strspn(l->cell[column], " ");
}

const char *
sw_listing_name(const struct sw_listing *l, size_t column, struct sw_arena *arena)
{
	const char *text = sw_listing_cell(l, column);

	return *text == '\0' || named(text, "(null)") || strcmp(text, "N/A") == 0
	    ? NULL
	    : sw_arena_text(arena, text);
}

int
sw_listing_blame(const struct sw_listing *l, size_t column, struct sw_error *e)
{
	if (column != SW_NONE)
		sw_error_prefix(e, "%s", l->state->header[column]);
	return sw_fail_in(e, "%s:%zu", l->lines.name, l->line);
}

int
sw_listing_number(const struct sw_listing *l, size_t column, double min, double max, double *value,
    struct sw_error *e)
{
	const char *text = sw_listing_cell(l, column);

	if (sw_slurm_absent(text) ||
	    (sw_number_parse(text, value) && *value >= min && *value <= max))
		return 0;
	sw_error_set(e, "'%.60s' is not a number from %.15g to %.15g", text, min, max);
	return sw_listing_blame(l, column, e);
}

static int
parse_cell(const struct sw_listing *l, size_t column,
    int (*parse)(const char *, double *, struct sw_error *), double *value, struct sw_error *e)
{
	double parsed;

	if (parse(sw_listing_cell(l, column), &parsed, e) == -1)
		return sw_listing_blame(l, column, e);
	if (!isnan(parsed))
		*value = parsed;
	return 0;
}

int
sw_listing_time(const struct sw_listing *l, size_t column, double *value, struct sw_error *e)
{
	return parse_cell(l, column, sw_slurm_time, value, e);
}

int
sw_listing_duration(const struct sw_listing *l, size_t column, double *value, struct sw_error *e)
{
	return parse_cell(l, column, sw_slurm_duration, value, e);
}

void
sw_listing_close(struct sw_listing *l)
{
	sw_lines_close(&l->lines);
	if (l->state != NULL) {
		free(l->state->row.data);
		free(l->state->ahead.data);
		free(l->state->edge);
		sw_arena_free(&l->state->arena);
		free(l->state);
	}
	*l = (struct sw_listing){0};
}
