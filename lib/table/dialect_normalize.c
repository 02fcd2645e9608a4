#include "table/dialect_normalize.h"

#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "table/datetime.h"
#include "table/dialect_names.h"

#define DIGITS "0123456789"

static const char *
find_word(const char *const *words, const char *text)
{
	for (; *words != NULL; words++)
		if (strcasecmp(*words, text) == 0)
			return *words;
	return NULL;
}

bool
sw_normalize_is_missing(const char *text)
{
	static const char *const words[] = {
	    "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", NULL};

	return find_word(words, text) != NULL;
}

bool
sw_normalize_is_list(const struct sw_field *field)
{
	static const char *const names[] = {
	    "place", "types", "partition", "nodelist", "tres", NULL};

	return field->type == SW_PAIRS ||
	    (field->name != NULL && find_word(names, field->name) != NULL);
}

static void
mend_number(struct sw_normalized *m, enum sw_type type)
{
	char *mark = strpbrk(m->text, ".,");
	double value;

	if ((type == SW_TIME && sw_datetime_parse_date(m->text, &value)) ||
	    (type == SW_SECONDS && sw_datetime_parse_duration(m->text, &value))) {
		sw_number_format(m->text, sw_number_round(value, 3));
		return;
	}

	char was = mark != NULL ? *mark : '\0';

	if (mark != NULL)
		*mark = '.';
	m->is_number = sw_number_parse(m->text, &value);
	if (m->is_number)
		m->mark = was;
	else if (mark != NULL)
		*mark = was;
}

/* Drops the blanks beside a list's commas and colons. */
static void
mend_list(char *text)
{
	char *to = text;

	for (const char *from = text; *from != '\0'; *to++ = *from++) {
		const char *next = from + strspn(from, " ");

		if (*next != '\0' && to > text && (strchr(",:", *next) || strchr(",:", to[-1])))
			from = next;
		else if (next > from + 1)
			from = next - 1;
	}
	*to = '\0';
}

static const char *
plain_word(const struct sw_field *field, const char *text)
{
	static const char *const yes[] = {"yes", "y", "true", "1", NULL};
	static const char *const no[] = {"no", "n", "false", "0", NULL};

	if (field->type == SW_WORD)
		return find_word(field->words, text);
	return find_word(yes, text) != NULL ? "yes" : find_word(no, text) != NULL ? "no" : NULL;
}

void
sw_normalize(struct sw_normalized *mended, const struct sw_field *field, const char *text)
{
	bool is_list = sw_normalize_is_list(field);
	bool is_text = !is_list && (field->type == SW_TEXT || field->type == SW_NAME);
	size_t length = field->type == SW_TEXT ? strlen(text) : sw_spelling_trim(&text);
	const char *word;

	if (!is_text && length >= 2 && text[0] == '"' && text[length - 1] == '"') {
		text++;
		length -= 2;
	}
	mended->text = sw_grow(mended->text, &mended->room, length + SW_NUMBER_MAX, 1);
	memcpy(mended->text, text, length);
	mended->text[length] = '\0';
	mended->mark = 0;
	mended->is_number = false;
	if (sw_field_is_number(field))
		mend_number(mended, field->type);
	else if (is_list)
		mend_list(mended->text);
	else if (!is_text && (word = plain_word(field, mended->text)) != NULL)
		memcpy(mended->text, word, strlen(word) + 1);
}

/* Whether it is digits in groups of three, as in 1,234.5 or 1 234 567. */
static bool
has_thousands(const char *text)
{
	static const char marks[] = ".,' \xc2\xa0\xe2\x80\xaf";
	size_t whole = strspn(text, DIGITS), gap = strspn(text + whole, marks);

	return whole >= 1 && whole <= 3 && gap > 0 && strspn(text + whole + gap, DIGITS) == 3;
}

const char *
sw_normalize_advice(const struct sw_field *field, const char *text)
{
	if (sw_normalize_is_missing(text))
		return "; a value that is not given is left empty";
	if (has_thousands(text))
		return "; leave out the thousands separators";
	if (field->type == SW_TIME)
		return " of seconds, or a date like 2026-01-31T09:30:00";
	return field->type == SW_SECONDS ? " of seconds, or a duration like 1-12:00:00" : "";
}
