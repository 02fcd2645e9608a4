#include "table/upgrade.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "table/keyvalue.h"

/* A table has the format of the settings.tsv beside it. */
bool
sw_upgrade_predates(const char *table, const struct sw_field *field)
{
	if (!field->recent)
		return false;

	const char *slash = strrchr(table, '/');
	struct sw_arena arena = {0};
	struct sw_error unused;
	bool old = false;
	size_t count;
	const char *path = sw_arena_printf(
	    &arena, "%.*ssettings.tsv", slash != NULL ? (int)(slash + 1 - table) : 0, table);
	const struct sw_keyvalue *row =
	    sw_keyvalue_read_rows(path, SW_AS_SAVED, &count, &arena, &unused);

	for (size_t i = 0; i < count; i++)
		old |= strcmp(row[i].key, "format") == 0 && sw_text_same(row[i].value, "1");
	sw_arena_free(&arena);
	return old;
}

bool
sw_upgrade_is_retired(const char *key)
{
	return sw_list_has("opening,overdue-share", key);
}
