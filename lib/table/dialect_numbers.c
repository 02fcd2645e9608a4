#include "table/dialect_numbers.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* A spreadsheet may save a date as its days since 1900, with the time of day as a long fraction. */
enum { DAYS_TO_1990 = 32874, DAYS_TO_2100 = 73051 };

static void
note_order(struct sw_column_numbers *c, double value)
{
	c->unsorted_as_thousands |= value < c->last;
	c->unsorted_as_fractions |= value >= 1000 && c->last < 1000 && value < 1000 * c->last;
	c->last = value;
}

void
sw_numbers_note(struct sw_numbers *n, struct sw_column_numbers *c, const struct sw_normalized *cell,
    size_t line)
{
	struct sw_separator_use *use = cell->separator == ',' ? &n->comma : &n->point;
	struct sw_ambiguous_number number = {line, c->field->name, "", cell->separator};
	size_t digits = strspn(cell->text, "0123456789");

	c->not_days |= cell->value < DAYS_TO_1990 || cell->value > DAYS_TO_2100;
	c->long_fraction |= cell->value != sw_number_round(cell->value, 3);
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
		if (c->padded.line == 0 && cell->text[digits + 3] == '0')
			c->padded = number;
		note_order(c, rint(cell->value * 1000));
	}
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
int
sw_numbers_check(const struct sw_numbers *n, char separator, const char *file, struct sw_error *e)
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
 * sorted only when read that way.
 */
int
sw_numbers_check_column(const struct sw_numbers *n, const struct sw_column_numbers *c,
    const char *file, bool foreign, struct sw_error *e)
{
	bool is_time = c->field->type == SW_TIME;
	bool sorted_thousands = is_time && c->small >= 3 && c->ambiguous >= 2 &&
	    c->unsorted_as_fractions && !c->unsorted_as_thousands;

	if ((is_time || c->field->type == SW_SECONDS) && c->small > 0 && !c->has_large &&
	    !n->point.is_decimal)
		return refuse(sorted_thousands ? &c->first : &c->padded, file, e);
	if (is_time && c->long_fraction && !c->not_days)
		return sw_fail(e, "%s: %.80s: these look like a spreadsheet's day numbers; %s",
		    file, c->field->name,
		    foreign ? "give the column's unit in --map, as :d or :s"
			    : "write dates like 2026-01-31 09:30, or seconds to 3 places");
	return 0;
}
