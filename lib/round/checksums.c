#include "round/checksums.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/names.h"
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

static int64_t
crc32_of(const char *data, size_t size)
{
	return (int64_t)crc32_z(0, (const unsigned char *)data, size);
}

int
sw_checksums_write(const char *folder, struct sw_error *e)
{
	struct sw_arena arena = {0};
	struct sw_dir_entries all;
	int status = sw_files_list(&all, folder, &arena, e);
	struct checksum *row = sw_arena_alloc(&arena, (all.count + 1) * sizeof *row);
	size_t count = 0, size;

	for (size_t i = 0; i < all.count; i++) {
		char *data = sw_files_load(
		    AT_FDCWD, sw_files_path(&arena, folder, all.name[i]), SIZE_MAX, &size);

		if (data != NULL)
			row[count++] = (struct checksum){all.name[i], crc32_of(data, size)};
		free(data);
	}
	if (status == 0)
		status = sw_table_write(
		    fields, sw_files_path(&arena, folder, FILE_NAME), row, count, sizeof *row, e);
	sw_arena_free(&arena);
	return status;
}

/* Without a checksum, as in the first release's records, a table must at least end its line. */
static bool
is_damaged(const char *folder, struct checksum sum, struct sw_arena *arena)
{
	size_t size;
	char *data =
	    sw_files_load(AT_FDCWD, sw_files_path(arena, folder, sum.file), SIZE_MAX, &size);

	if (data == NULL)
		return errno == ENOENT || errno == EIO;

	bool damaged = sum.crc32 != -1
	    ? crc32_of(data, size) != sum.crc32
	    : fnmatch("*.tsv", sum.file, 0) == 0 && (size == 0 || data[size - 1] != '\n');

	free(data);
	return damaged;
}

static bool
is_listed(const char *const *list, const char *name)
{
	while (*list != NULL && strcmp(*list, name) != 0)
		list++;
	return *list != NULL;
}

struct sw_dir_entries
sw_checksums_damaged(const char *folder, const char *const *only, struct sw_arena *arena)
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
	for (size_t i = 0; i < present.count + SW_COUNT(needed); i++) {
		row = sw_rows_extend(row, count, sizeof *row, arena);
		row[count++] = (struct checksum){
		    i < present.count ? present.name[i] : needed[i - present.count], -1};
	}
	damaged.name = sw_arena_alloc(arena, count * sizeof *damaged.name);
	for (size_t i = 0; i < count; i++)
		if (sw_index_add(&seen, row[i].file, i) == i &&
		    (row[i].crc32 != -1 || fnmatch("*.tmp", row[i].file, 0) != 0) &&
		    (only == NULL || is_listed(only, row[i].file)) &&
		    is_damaged(folder, row[i], arena))
			damaged.name[damaged.count++] = row[i].file;
	sw_index_free(&seen);
	return damaged;
}
