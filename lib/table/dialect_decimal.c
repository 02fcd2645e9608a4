#include "table/dialect_decimal.h"

#include <string.h>

static size_t
count_digits(const char *text)
{
	size_t n = 0;

	while (text[n] >= '0' && text[n] <= '9')
		n++;
	return n;
}

bool
sw_marks_is_doubtful(const char *number)
{
	size_t whole = count_digits(number);

	return whole >= 1 && whole <= 3 && number[0] != '0' && number[whole] == '.' &&
	    count_digits(number + whole + 1) == 3 && number[whole + 4] == '\0';
}

void
sw_marks_describe(const char *number, char mark, struct sw_error *e)
{
	int whole = (int)count_digits(number);
	const char *rest = number + whole + 1;

	sw_error_set(e, "'%.*s%c%s' is ambiguous: write %.*s%s or %s0", whole, number, mark, rest,
	    whole, number, rest, number);
}

static void
keep_first(struct sw_doubt *doubt, const char *column, const char *number, char mark, size_t line)
{
	if (doubt->line != 0)
		return;
	*doubt = (struct sw_doubt){.line = line, .column = column, .mark = mark};
	memcpy(doubt->number, number, strlen(number) + 1);
}

static void
note_order(struct sw_column_marks *column, const char *number)
{
	long value = 0;

	for (; *number != '\0'; number++)
		if (*number != '.')
			value = 10 * value + (*number - '0');
	column->falls |= value < column->last;
	column->drops |= value >= 1000 && column->last < 1000 && value < 1000 * column->last;
	column->last = value;
}

void
sw_marks_note(struct sw_marks *marks, struct sw_column_marks *column, const char *number, char mark,
    size_t line)
{
	struct sw_mark *seen = mark == ',' ? &marks->comma : &marks->point;
	const char *name = column->field->name;
	size_t whole = count_digits(number);

	if (number[whole] == '\0' && whole > 3) {
		column->large = true;
	} else if (number[whole] == '\0') {
		column->small++;
		note_order(column, number);
	} else if (!sw_marks_is_doubtful(number)) {
		seen->certain |= number[whole] == '.';
	} else {
		keep_first(&seen->first, name, number, mark, line);
		if (mark != '.')
			return;
		column->doubtful++;
		note_order(column, number);
		keep_first(&column->first, name, number, mark, line);
		if (number[whole + 3] == '0')
			keep_first(&column->padded, name, number, mark, line);
	}
}

/*
 * 1,234 is a fraction only if the table shows elsewhere that its decimal mark is the comma. 1.234
 * is one unless there is a sign of decimal commas, which semicolons between the cells are.
 */
const struct sw_doubt *
sw_marks_doubt(const struct sw_marks *marks, char separator)
{
	const struct sw_mark *point = &marks->point, *comma = &marks->comma;

	if (comma->first.line != 0 && (!comma->certain || point->certain))
		return &comma->first;
	if (point->first.line != 0 && (comma->certain || (separator == ';' && !point->certain)))
		return &point->first;
	return NULL;
}

/*
 * Times such as 0, 600 and 1.200 count in thousands: a program that pads its fractions would have
 * written 600.000, and one that does not, 1.2. So do moments that are in order only when read so.
 */
const struct sw_doubt *
sw_marks_column_doubt(const struct sw_marks *marks, const struct sw_column_marks *column)
{
	enum sw_type type = column->field->type;

	if ((type != SW_TIME && type != SW_SECONDS) || column->small == 0 || column->large ||
	    marks->point.certain)
		return NULL;
	if (type == SW_TIME && column->small >= 3 && column->doubtful >= 2 && column->drops &&
	    !column->falls)
		return &column->first;
	return column->padded.line != 0 ? &column->padded : NULL;
}
