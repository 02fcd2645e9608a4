/* Whether 1,234 or 1.234 is a fraction or over a thousand: the rest of its table has to tell. */
#ifndef SW_TABLE_DIALECT_DECIMAL_H
#define SW_TABLE_DIALECT_DECIMAL_H

#include "table/field.h"

/* A number whose mark could separate thousands. */
struct sw_doubt {
	size_t line; /* 0 if there is none */
	const char *column;
	char number[sizeof "123.456"], mark;
};

/* What a table has shown so far. A zeroed struct has seen nothing. */
struct sw_marks {
	struct sw_mark {
		bool certain; /* it was the decimal mark of some number */
		struct sw_doubt first;
	} point, comma;
};

/* The same for one of its columns. Set the field, and zero the rest. */
struct sw_column_marks {
	const struct sw_field *field;
	size_t small, doubtful; /* its numbers without a mark and under 1000, and like 1.234 */
	bool large;             /* it has a larger one without a mark */
	struct sw_doubt first;  /* like 1.234 */
	struct sw_doubt padded; /* like 1.200, which ends with a needless 0 */
	long last;              /* the last of either kind, read without its point */
	bool falls;             /* read so, one was less than that before it */
	bool drops;             /* read as a fraction, the first doubtful one was */
};

/* Each number here is written with a point, whichever mark it had. */
bool sw_marks_is_doubtful(const char *number);

/* Says what is ambiguous about such a number. The caller adds the place. */
void sw_marks_describe(const char *number, char mark, struct sw_error *e);

void sw_marks_note(struct sw_marks *marks, struct sw_column_marks *column, const char *number,
    char mark, size_t line);

/* Whether numbers with a point, or with no mark, have nothing more to tell. */
static inline bool
sw_marks_know_point(const struct sw_marks *marks)
{
	return marks->point.certain && marks->point.first.line != 0;
}

/* At the table's end: a number that is still in doubt, or NULL. Ask of each column too. */
const struct sw_doubt *sw_marks_doubt(const struct sw_marks *marks, char separator);
const struct sw_doubt *sw_marks_column_doubt(
    const struct sw_marks *marks, const struct sw_column_marks *column);

#endif
