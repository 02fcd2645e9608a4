#include "round/checksums.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/list.h"
#include "base/text.h"
#include "table/rows.h"
#include "table/writer.h"

#define FILE_NAME "checksums.tsv"

struct checksum {
	const char *file;
	int64_t crc32; /* -1 if it is unknown */
};

static const struct sw_field fields[] = {
    {SW_FIELD("file", SW_NAME, struct checksum, file)},
    {SW_FIELD("crc32", SW_INT64, struct checksum, crc32), 0, UINT32_MAX},
    {0},
};

/* Returns -1, with errno set, if the file cannot be read. *whole is whether it ends its line. */
static int64_t
crc32_of(const char *folder, const char *name, bool *whole, struct sw_arena *arena)
{
	size_t size;
	char *data = sw_files_load(sw_files_path(arena, folder, name), SIZE_MAX, &size);
	int64_t sum = data != NULL ? (int64_t)crc32_z(0, (const unsigned char *)data, size) : -1;

	*whole = data != NULL && size > 0 && data[size - 1] == '\n';
	free(data);
	return sum;
}

int
sw_checksums_write(const char *folder, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_dir_entries all;
	struct checksum *row = NULL;
	size_t count = 0;
	int64_t sum;
	bool whole;

	if (sw_files_list(&all, folder, arena, e) == -1)
		return -1;
	for (size_t i = 0; i < all.count; i++)
		if ((sum = crc32_of(folder, all.name[i], &whole, arena)) != -1)
			*SW_APPEND(row, count, arena) = (struct checksum){all.name[i], sum};
	return sw_table_write(
	    fields, sw_files_path(arena, folder, FILE_NAME), row, count, sizeof *row, e);
}

/* Without a checksum, as in the first release's records, a table must at least end its line. */
static bool
is_damaged(const char *folder, struct checksum sum, struct sw_arena *arena)
{
	bool whole;
	int64_t found = crc32_of(folder, sum.file, &whole, arena);

	if (found == -1)
		return errno == ENOENT || errno == EIO;
	return sum.crc32 != -1 ? found != sum.crc32 : sw_text_ends(sum.file, ".tsv") && !whole;
}

struct sw_dir_entries
sw_checksums_damaged(const char *folder, const char *only, struct sw_arena *arena)
{
	static const struct sw_table table = {.fields = fields,
	    .required = "file crc32",
	    .size = sizeof(struct checksum),
	    .strict = true};
	static const char *const needed[] = {"round.tsv", "roster.tsv", "priors.tsv", "load.tsv",
	    "settings.tsv", "decisions.tsv.gz"};
	struct sw_dir_entries present, damaged = {0};
	struct sw_index seen = {0};
	struct sw_error ignored;
	struct checksum *row = NULL;
	size_t count = 0;

	if (!is_damaged(folder, (struct checksum){FILE_NAME, -1}, arena))
		row = sw_rows_read(
		    &table, sw_files_path(arena, folder, FILE_NAME), &count, arena, &ignored);
	sw_files_list(&present, folder, arena, &ignored);
	for (size_t i = 0; i < present.count; i++)
		if (!sw_text_ends(present.name[i], ".tmp"))
			*SW_APPEND(row, count, arena) = (struct checksum){present.name[i], -1};
	for (size_t i = 0; i < SW_COUNT(needed); i++)
		*SW_APPEND(row, count, arena) = (struct checksum){needed[i], -1};
	for (size_t i = 0; i < count; i++)
		if (sw_index_add(&seen, row[i].file, i) == i &&
		    (only == NULL || sw_list_has(only, row[i].file)) &&
		    is_damaged(folder, row[i], arena))
			*SW_APPEND(damaged.name, damaged.count, arena) = row[i].file;
	sw_index_free(&seen);
	return damaged;
}
