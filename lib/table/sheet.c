#include "table/sheet.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "base/number.h"
#include "table/datetime.h"

/* A spreadsheet may save a date as its days since 1900, with the time of day as a long fraction. */
enum { DAYS_TO_1990 = 32874, DAYS_TO_2100 = 73051 };

static void
note_value(struct sw_sheet_column *c, double value, const char *text)
{
	c->sum += c->value;
	c->value = value;
	c->not_days |= value < DAYS_TO_1990 || value > DAYS_TO_2100;
	if (c->not_days)
		return;
	c->first_day = c->first_day > 0 ? fmin(c->first_day, value) : value;
	c->last_day = fmax(c->last_day, value);
	c->has_point |= strchr(text, '.') != NULL;
	c->not_minutes |= fabs(remainder(value * 86400, 60)) > 0.5;
	for (int places = 1; places <= 7; places += 3)
		if (value != sw_number_round(value, places - 1) && places > c->day_places)
			c->day_places = places;
}

/*
 * Counts a plain number, unless its place must be noted. Decimal commas may follow, so that holds
 * for the first 2.5 and the first 1.234. Until a 2.5 comes, it holds for each 1.200 too.
 */
static bool
count_plain(const struct sw_sheet *s, struct sw_sheet_column *c, const char *text, const char *end)
{
	if (end - text >= 5 && end - text <= 7 && end[-4] == '.' && text[0] != '0') {
		if (s->point.first.line == 0 || (!s->point.is_decimal && end[-1] == '0'))
			return false;
		c->ambiguous++;
	} else if (!s->point.is_decimal) {
		if (strchr(text, '.') != NULL)
			return false;
		c->has_large |= end - text > 3;
		c->small += end - text <= 3;
	}
	return true;
}

bool
sw_sheet_plain_number(const struct sw_sheet *s, struct sw_sheet_column *c, const char *text)
{
	double value;
	const char *end = sw_number_scan(text, &value);

	if (end == NULL || *end != '\0' ||
	    (c->field->type != SW_INT && text[0] != '-' && !count_plain(s, c, text, end)))
		return false;
	note_value(c, value, text);
	return true;
}

static void
note_order(struct sw_sheet_column *c, double value)
{
	c->unsorted_as_thousands |= value < c->last;
	c->unsorted_as_fractions |= value >= 1000 && c->last < 1000 && value < 1000 * c->last;
	c->last = value;
}

static void
note_separator(struct sw_sheet *s, struct sw_sheet_column *c, size_t line)
{
	const struct sw_normalized *cell = &c->cell;
	struct sw_separator_use *use = cell->separator == ',' ? &s->comma : &s->point;
	struct sw_ambiguous_number number = {line, c->field->name, "", cell->separator};
	size_t digits = strspn(cell->text, "0123456789");

	if (cell->text[digits] == '\0' && digits > 3) {
		c->has_large = true;
	} else if (cell->text[digits] == '\0') {
		c->small++;
		note_order(c, cell->value);
	} else if (!cell->is_ambiguous) {
		use->is_decimal |= cell->text[digits] == '.';
	} else {
		memcpy(number.text, cell->text, strlen(cell->text) + 1);
		if (use->first.line == 0)
			use->first = number;
		if (cell->separator == ',')
			return;
		if (c->ambiguous++ == 0)
			c->first = number;
		if (cell->text[digits + 3] == '0' && c->padded_count++ == 0)
			c->padded = number;
		note_order(c, rint(cell->value * 1000));
	}
}

/* Slurm's words, and the two greatest numbers of 32 bits, which its database has for them. */
static bool
means_none(const char *text)
{
	static const char *const words[] = {
	    "unlimited", "infinite", "partition_limit", "invalid", "4294967295", "4294967294"};

	for (size_t i = 0; i < SW_COUNT(words); i++)
		if (strcasecmp(text, words[i]) == 0)
			return true;
	return sw_field_is_na(text);
}

char *
sw_sheet_clean(struct sw_sheet *s, struct sw_sheet_column *c, const char *text, size_t line)
{
	struct sw_normalized *n = &c->cell;

	n->local_dates = s->local_dates;
	sw_field_normalize(n, c->field, text);
	if ((s->origin == SW_FOREIGN && c->is_number && means_none(n->text)) ||
	    (strcmp(c->field->name, "limit_s") == 0 && strcasecmp(n->text, "unlimited") == 0)) {
		n->text[0] = '\0';
	} else if (n->is_number) {
		note_value(c, n->value, n->text);
		note_separator(s, c, line);
	} else if (n->is_naive) {
		c->first_naive = c->first_naive > 0 ? fmin(c->first_naive, n->value) : n->value;
		c->last_naive = fmax(c->last_naive, n->value);
	}
	return n->text;
}

/*
 * Whether each of the row's numbers is the sum of those above. With none, its label decides. Our
 * tools write rows that are alike, so in our dialect one with more words than a label is no sum.
 */
static bool
is_sum(const struct sw_sheet *s, char *const *cell)
{
	bool any = strcasecmp(cell[0], "total") == 0;
	int texts = 0;

	for (size_t i = 0; i < s->columns; i++) {
		const struct sw_sheet_column *c = &s->column[i];
		char first = cell[c->column][0];

		texts += !c->is_number && first != '\0' && !isdigit((unsigned char)first);
		if (!c->is_number || first == '\0')
			continue;
		if (fabs(c->sum - c->value) > 1e-9 * fabs(c->sum))
			return false;
		any = true;
	}
	return any && (texts <= 1 || s->origin != SW_OWN_DIALECT);
}

/* Whether it has the stem of a word that spreadsheets put beside a sum. */
static bool
names_sum(const char *label)
{
	static const char *const stems[] = {"otal", "OTAL", "otaal", "Summe", "Suma", "Somm",
	    "Gesamt", "Ergebnis", "Итог", "合計", "合计", "总计", "총합계"};

	for (size_t i = 0; i < SW_COUNT(stems); i++)
		if (strstr(label, stems[i]) != NULL)
			return true;
	return strcasecmp(label, "sum") == 0;
}

/* Many a real row is the sum of those above, so only a label can make it a row of totals. */
int
sw_sheet_check_row(const struct sw_sheet *s, char *const *cell, size_t cells, size_t above,
    const struct sw_lines *lines, struct sw_error *e)
{
	if (cell[0][0] == '#' && s->origin != SW_FROM_TOOL && s->origin != SW_FOREIGN)
		sw_warn(
		    "%s:%zu: '%.80s' is read as a row; # starts a comment only above the header",
		    lines->name, lines->number, cell[0]);
	if (s->origin == SW_FROM_TOOL || above == 0 || !is_sum(s, cell))
		return 0;
	for (size_t i = 0; i < cells; i++) {
		if (s->origin != SW_OWN_DIALECT && above > 1 &&
		    (strcasecmp(cell[i], "total") == 0 || strcasecmp(cell[i], "totals") == 0))
			return sw_lines_fail(lines, e, "this is a row of totals; remove it");
		if (names_sum(cell[i]))
			sw_warn(
			    "%s:%zu: '%.80s' is read as a row, but looks like a sum of the rows above",
			    lines->name, lines->number, cell[i]);
	}
	return 0;
}

static int
refuse(const struct sw_ambiguous_number *number, const char *file, struct sw_error *e)
{
	if (number->line == 0)
		return 0;
	sw_field_describe_ambiguous(number->text, number->separator, e);
	return sw_fail_in(e, "%s:%zu: %s", file, number->line, number->column);
}

/*
 * 1,234 is a fraction only if the table has other decimal commas, and no decimal points. 1.234 is
 * a fraction unless there is a sign of decimal commas, such as semicolons between the cells.
 */
static int
check_separators(const struct sw_sheet *n, char separator, const char *file, struct sw_error *e)
{
	if (n->comma.first.line != 0 && (!n->comma.is_decimal || n->point.is_decimal))
		return refuse(&n->comma.first, file, e);
	if (n->comma.is_decimal || (separator == ';' && !n->point.is_decimal))
		return refuse(&n->point.first, file, e);
	return 0;
}

/*
 * In times such as 0, 600 and 1.200 the point separates thousands: a program that pads fractions
 * would have written 600.000, and any other 1.2. So it does in 0, 92, 641, 1.109, 2.138, which are
 * sorted only when read that way. It may well do so in 7.200, 14.400, where all are padded.
 */
static int
check_thousands(
    const struct sw_sheet *n, const struct sw_sheet_column *c, const char *file, struct sw_error *e)
{
	bool is_time = c->field->type == SW_TIME;
	bool sorted_thousands = is_time && c->small >= 3 && c->ambiguous >= 2 &&
	    c->unsorted_as_fractions && !c->unsorted_as_thousands;
	const struct sw_ambiguous_number *suspect = sorted_thousands ? &c->first : &c->padded;

	if ((!is_time && c->field->type != SW_SECONDS && strcmp(c->field->name, "usage") != 0) ||
	    c->has_large || n->point.is_decimal || suspect->line == 0)
		return 0;
	if (c->small > 0 && n->origin != SW_OWN_DIALECT)
		return refuse(suspect, file, e);
	if (c->small > 0 || c->padded_count == c->ambiguous)
		sw_warn("%s:%zu: %.80s: " SW_FRACTION_MESSAGE, file, suspect->line, suspect->column,
		    suspect->text);
	return 0;
}

/*
 * Whether no other time shows these to be seconds: one is a day within a year, as an end beside a
 * start, or there is none. Our tools write a lease's or a ledger's one time in any snapshot of a
 * trace, so alone only whole numbers in the columns that people fill count.
 */
static bool
stands_among_days(const struct sw_sheet *s, const struct sw_sheet_column *c)
{
	bool alone = !c->has_point && sw_list_has("submit,start,end", c->field->name);

	for (const struct sw_sheet_column *o = s->column; o < s->column + s->columns; o++) {
		if (o == c || o->field->type != SW_TIME)
			continue;
		if (!o->not_days && fabs(o->last_day - c->first_day) < 366)
			return true;
		alone &= !o->not_days && o->last_day == 0;
	}
	return alone;
}

/*
 * Day numbers are also the seconds from 9 to 20 hours into a trace. Our tools write those with at
 * most 6 decimals, and never with CRLF. Whole days lie within a year of each other.
 */
static int
check_days(const struct sw_sheet *s, const struct sw_sheet_column *c, const struct sw_lines *lines,
    struct sw_error *e)
{
	bool other = s->origin != SW_OWN_DIALECT;
	const char *advice = s->origin == SW_FOREIGN
	    ? "give the column's unit in --map, as :d or :s"
	    : "write dates like 2026-01-31 09:30, or seconds to 3 places";

	if (c->not_days || c->last_day == 0)
		return 0;
	if (other && c->day_places > 1)
		return sw_fail(e, "%s: %.80s: these look like a spreadsheet's day numbers; %s",
		    lines->name, c->field->name, advice);
	if (c->day_places > 6 || (c->day_places > 0 && !c->not_minutes) ||
	    ((other || lines->has_cr || stands_among_days(s, c)) &&
		c->last_day - c->first_day < 366))
		sw_warn("%s: %.80s: these are read as seconds, but look like a spreadsheet's day "
			"numbers; %s",
		    lines->name, c->field->name, advice);
	return 0;
}

/* A foreign trace counts from its first job, so only a change of the clocks can harm it. */
static void
check_zone(const struct sw_sheet *s, const struct sw_sheet_column *c, const char *file)
{
	if (c->last_naive == 0 || s->local_dates)
		return;
	if (s->origin == SW_FOREIGN && sw_datetime_may_change_clocks(c->first_naive, c->last_naive))
		sw_warn("%s: %.80s: the dates have no zone, and many places change their clocks "
			"between the first and the last; give --zone, as in --zone Europe/Paris",
		    file, c->field->name);
	if (s->origin != SW_FOREIGN && !sw_datetime_is_utc_here(c->first_naive, c->last_naive))
		sw_warn("%s: %.80s: " SW_NAIVE_MESSAGE, file, c->field->name);
}

int
sw_sheet_check(
    const struct sw_sheet *s, char separator, const struct sw_lines *lines, struct sw_error *e)
{
	if (check_separators(s, separator, lines->name, e) == -1)
		return -1;
	for (size_t i = 0; i < s->columns && s->origin != SW_FROM_TOOL; i++) {
		const struct sw_sheet_column *c = &s->column[i];

		if (check_thousands(s, c, lines->name, e) == -1 ||
		    (c->field->type == SW_TIME && check_days(s, c, lines, e) == -1))
			return -1;
		check_zone(s, c, lines->name);
	}
	return 0;
}

void
sw_sheet_free(struct sw_sheet *s)
{
	for (size_t i = 0; i < s->columns; i++)
		free(s->column[i].cell.text);
	free(s->column);
}
