/* Values as people and spreadsheets write them, rewritten in the plain form of sw-tables(5). */
#ifndef SW_TABLE_DIALECT_NORMALIZE_H
#define SW_TABLE_DIALECT_NORMALIZE_H

#include "table/field.h"

/* A zeroed buffer is empty. Its holder frees the text. */
struct sw_normalized {
	char *text;
	size_t room;
	bool is_number; /* it was written as one, and not as a date or a duration */
	char mark;      /* that number's decimal mark, '.' or ',', or else 0 */
};

/* A value that cannot be mended is only trimmed, for the field's parser to refuse. */
void sw_normalize(struct sw_normalized *mended, const struct sw_field *field, const char *text);

/* Whether the field's values have commas between their items, which a spreadsheet would quote. */
bool sw_normalize_is_list(const struct sw_field *field);

/* Whether the text is another program's way to say "not given", such as NA. */
bool sw_normalize_is_missing(const char *text);

/* What to add to the refusal of a text that is not a number. It may be empty. */
const char *sw_normalize_advice(const struct sw_field *field, const char *text);

#endif
