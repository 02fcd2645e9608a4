#include "table/spelling.h"

#include <string.h>

#include "base/text.h"

enum { MAX_NAME = 48 }; /* no name of ours is longer */

/* The length of the blank that text begins with, or 0. */
static size_t
blank_at(const char *text)
{
	if (text[0] == ' ' || text[0] == '\t')
		return 1;
	return text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

size_t
sw_spelling_trim(const char **text)
{
	size_t length = 0, blank;

	while ((blank = blank_at(*text)) > 0)
		*text += blank;
	for (size_t i = 0; (*text)[i] != '\0'; i += blank)
		if ((blank = blank_at(*text + i)) == 0)
			length = ++i;
	return length;
}

void
sw_spelling_normalize(char *name)
{
	const char *from = name;
	size_t length = sw_spelling_trim(&from), n = 0;
	bool gap = false;

	memmove(name, from, length);
	name[length] = '\0';
	if (strncmp(name, "x_", 2) == 0)
		return;
	for (size_t i = 0; i < length; i++) {
		char c = name[i];

		if (strchr(" -()[]\"", c) != NULL) {
			gap = n > 0;
			continue;
		}
		if (gap)
			name[n++] = '_';
		name[n++] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
		gap = false;
	}
	name[n] = '\0';
}

static int
min(int a, int b)
{
	return a < b ? a : b;
}

/* How many letters must be added, dropped, changed or swapped with a neighbour to turn a into b. */
static int
edit_distance(const char *a, const char *b)
{
	int m = (int)strnlen(a, MAX_NAME), n = (int)strnlen(b, MAX_NAME),
	    d[MAX_NAME + 1][MAX_NAME + 1];

	for (int i = 0; i <= m; i++)
		for (int j = 0; j <= n; j++) {
			if (i == 0 || j == 0) {
				d[i][j] = i + j;
				continue;
			}
			d[i][j] = min(min(d[i - 1][j], d[i][j - 1]) + 1,
			    d[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				d[i][j] = min(d[i][j], d[i - 2][j - 2] + 1);
		}
	return d[m][n];
}

/* Short names are often one letter apart (mode, model, node), so their rules are stricter. */
bool
sw_spelling_is_typo(const char *typed, const char *name)
{
	size_t length = strlen(name), typed_length = strlen(typed);

	if (length < 4 || strncmp(typed, "x_", 2) == 0)
		return false;
	if (sw_text_ends(typed, "_s") && !sw_text_ends(name, "_s"))
		return false;
	if (sw_text_ends(name, "_s") && typed_length == length - 2 && length > 6)
		return strncmp(typed, name, typed_length) == 0;
	if (edit_distance(typed, name) > (length < 10 ? 1 : 2))
		return false;
	if (length >= 6)
		return true;
	if (typed_length > length)
		return typed[length] == 's';
	if (typed_length < length)
		return length == 4 || strncmp(typed, name, typed_length) != 0;
	return strspn(typed, name) == length && strspn(name, typed) == length;
}

const char *
sw_spelling_unit(const char *name)
{
	return sw_text_ends(name, "_s")    ? ", in seconds"
	    : strcmp(name, "mem_gib") == 0 ? ", in GiB"
					   : "";
}

int
sw_spelling_similarity(const char *typed, const char *name)
{
	int length = (int)strlen(name), edits = edit_distance(typed, name);

	if (length < 3)
		return 0;
	if (edits <= length / 3)
		return MAX_NAME - edits;
	return strstr(typed, name) != NULL || (strlen(typed) >= 3 && strstr(name, typed) != NULL);
}

bool
sw_spelling_is_utf8(const char *text, size_t size)
{
	for (size_t i = 0; i < size;) {
		unsigned char first = (unsigned char)text[i++];

		if (first < 0x80)
			continue;
		if (first < 0xc2 || first > 0xf4)
			return false;
		for (int more = 1 + (first >= 0xe0) + (first >= 0xf0); more > 0; more--)
			if (i == size || ((unsigned char)text[i++] & 0xc0) != 0x80)
				return false;
	}
	return true;
}
