/*
 * Each record notes how it left the archive. While the archive is still so, no round reads it.
 * Otherwise a round was interrupted or a file was damaged, and only rows that it lacks are added.
 */
#include "round/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "os/files.h"
#include "round/checksums.h"
#include "round/damage.h"
#include "table/rows.h"

/* Slurm may use a job's id again, but not so soon after its submission. */
enum { SAME_JOB_S = 3600 };

/* Rows of finished.tsv on their way into the archive. */
struct batch {
	const char *header;
	const char **row; /* without line ends; NULL once it is found in the archive */
	size_t count;
	struct sw_index jobs;
	struct sw_arena arena;
};

/* What reading the archive has shown. */
struct survey {
	off_t whole;            /* the bytes in its whole lines */
	size_t lines;           /* their number */
	struct sw_content torn; /* what follows them */
};

static int
add_table(struct batch *b, const char *path, struct sw_error *e)
{
	struct sw_content table;
	char *rest;

	if (sw_content_load(&table, path, SIZE_MAX, &b->arena, e) == -1)
		return -1;
	if (table.size == 0)
		return 0;
	b->header = strtok_r(sw_arena_text(&b->arena, table.data), "\n", &rest);
	for (const char *row; (row = strtok_r(NULL, "\n", &rest)) != NULL;) {
		const char *job = sw_arena_printf(&b->arena, "%.*s", (int)strcspn(row, "\t"), row);

		if (sw_index_add(&b->jobs, job, b->count) == b->count) {
			b->row = sw_rows_extend(b->row, b->count, sizeof *b->row, &b->arena);
			b->row[b->count++] = row;
		}
	}
	return 0;
}

/* A row begins with the job and its time of submission. */
static void
strike_row(struct batch *b, char *line)
{
	size_t length = strcspn(line, "\t");
	double submit = strtod(line + length, NULL);

	line[length] = '\0';

	size_t i = sw_index_find(&b->jobs, line);

	if (i != SW_NONE && b->row[i] != NULL &&
	    fabs(strtod(b->row[i] + length, NULL) - submit) < SAME_JOB_S)
		b->row[i] = NULL;
}

static int
strike_archived(struct batch *b, const char *path, struct survey *s, struct sw_error *e)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;

	*s = (struct survey){0};
	if (file == NULL)
		return errno == ENOENT ? 0 : sw_files_fail(path, e);
	for (ssize_t got; (got = getline(&line, &room, file)) > 0;)
		if (line[got - 1] == '\n') {
			s->whole += got;
			s->lines++;
			strike_row(b, line);
		} else {
			s->torn = (struct sw_content){
			    sw_arena_copy(&b->arena, line, (size_t)got + 1), (size_t)got};
		}

	int status = ferror(file) ? sw_files_fail(path, e) : 0;

	free(line);
	fclose(file);
	return status;
}

static int
cut_at(const char *path, off_t size, struct sw_error *e)
{
	int fd = sw_files_open_output(path, O_WRONLY, 0, e);
	int status = fd == -1 || ftruncate(fd, size) == -1 ? sw_files_fail(path, e) : 0;

	if (fd != -1)
		close(fd);
	return status;
}

/* The header goes only into an empty archive. Returns the number of rows, or -1. */
static int
append_rows(struct batch *b, const char *path, off_t size, struct sw_error *e)
{
	size_t room = b->count > 0 ? strlen(b->header) + 2 : 1;
	struct sw_error ignored;
	int added = 0;

	for (size_t i = 0; i < b->count; i++)
		room += b->row[i] != NULL ? strlen(b->row[i]) + 1 : 0;

	char *text = sw_arena_alloc(&b->arena, room), *end = text;

	for (size_t i = 0; i < b->count; i++) {
		if (b->row[i] == NULL)
			continue;
		if (added++ == 0 && size == 0)
			end = stpcpy(stpcpy(end, b->header), "\n");
		end = stpcpy(stpcpy(end, b->row[i]), "\n");
	}
	if (added == 0 || sw_files_append(path, text, (size_t)(end - text), e) == 0)
		return added;
	cut_at(path, size, &ignored);
	return -1;
}

static void
free_batch(struct batch *b)
{
	sw_index_free(&b->jobs);
	sw_arena_free(&b->arena);
}

/* Adds the rows of the records that wrote beyond this size, as far as the history has them. */
static int
add_records(struct batch *b, struct sw_state *state, int64_t newest, off_t size, struct sw_error *e)
{
	static const char *const name[] = {"finished.tsv", NULL};
	struct sw_record record;
	int64_t first = newest;

	while (first > 1 && sw_files_exist(sw_record_folder(state, first - 1)) &&
	    (sw_record_read(&record, state, first, e) == -1 || record.archive_offset > size))
		first--;
	for (; first <= newest; first++) {
		const char *folder = sw_record_folder(state, first);

		if (sw_checksums_damaged(folder, name, &b->arena).count == 0 &&
		    add_table(b, sw_files_path(&b->arena, folder, name[0]), e) == -1)
			return -1;
	}
	return 0;
}

static bool
is_torn(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool torn = fd != -1 && sw_files_is_torn(fd);

	if (fd != -1)
		close(fd);
	return torn;
}

/* The latest record, or if that has lost its round.tsv, the newest that has one. */
static struct sw_record
last_summary(struct sw_state *state, const struct sw_record *latest)
{
	struct sw_record record;
	struct sw_error ignored;

	for (int64_t n = latest->number;
	     latest->damaged && n > 0 && sw_files_exist(sw_record_folder(state, n)); n--)
		if (sw_record_read(&record, state, n, &ignored) == 0)
			return record;
	return *latest;
}

int
sw_archive_repair(struct sw_state *state, const struct sw_record *latest, struct sw_error *e)
{
	const char *path = sw_state_path(state, "archive.tsv");
	struct sw_record known = last_summary(state, latest);
	struct batch b = {0};
	struct survey s;
	struct stat file;
	int added = -1;

	if (stat(path, &file) == -1)
		return errno == ENOENT ? 0 : sw_files_fail(path, e);
	if (known.number == latest->number && file.st_size >= known.archive_size && !is_torn(path))
		return 0;
	if (strike_archived(&b, path, &s, e) == -1)
		goto out;

	/* A new file without rows is one that the admin made after moving the archive away. */
	bool replaced = known.archive_inode != 0 && (int64_t)file.st_ino != known.archive_inode;
	bool moved = replaced && s.lines <= 1 && s.torn.size == 0;

	if ((!moved &&
		(add_records(&b, state, latest->number, s.whole, e) == -1 ||
		    strike_archived(&b, path, &s, e) == -1)) ||
	    (s.torn.size > 0 && cut_at(path, s.whole, e) == -1))
		goto out;
	if ((added = append_rows(&b, path, s.whole, e)) > 0 || s.torn.size > 0 ||
	    (!replaced && file.st_size < known.archive_size))
		sw_damage_report(state, path, s.torn,
		    "was cut short; rows put back from the history: %d", added > 0 ? added : 0);
out:
	free_batch(&b);
	return added == -1 ? -1 : 0;
}

int
sw_archive_append(struct sw_state *state, struct sw_record *record, const struct sw_record *latest,
    struct sw_error *e)
{
	const char *path = sw_state_path(state, "archive.tsv");
	struct stat file = {0};
	struct batch b = {0};
	struct survey s;

	if (stat(path, &file) == -1 && errno != ENOENT)
		return sw_files_fail(path, e);
	record->archive_offset = file.st_size;

	bool doubtful = latest->damaged || file.st_size != latest->archive_size;
	bool failed = record->finished > 0 &&
	    (add_table(&b, sw_record_path(record, state, "finished.tsv"), e) == -1 ||
		(doubtful && strike_archived(&b, path, &s, e) == -1) ||
		append_rows(&b, path, file.st_size, e) == -1);

	free_batch(&b);
	stat(path, &file);
	record->archive_size = file.st_size;
	record->archive_inode = (int64_t)file.st_ino;
	return failed ? -1 : 0;
}
