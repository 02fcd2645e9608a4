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

#include "base/list.h"
#include "base/text.h"
#include "os/files.h"
#include "round/damage.h"
#include "table/reader.h"
#include "table/writer.h"

/* Slurm may use a job's id again, but not so soon after its submission. */
enum { SAME_JOB_S = 3600 };

/* What reading the archive has shown. */
struct survey {
	struct sw_index jobs;
	double *submit;         /* by the number in `jobs`: the time of the job's last row */
	off_t whole;            /* the bytes in its whole lines */
	struct sw_content torn; /* what follows them */
};

static void
note_job(struct survey *s, const char *job, const char *submit, struct sw_arena *arena)
{
	size_t count = s->jobs.count, i = sw_index_add(&s->jobs, sw_arena_text(arena, job), count);

	if (i == count)
		s->submit = sw_arena_extend(arena, s->submit, count, sizeof *s->submit);
	s->submit[i] = strtod(submit, NULL);
}

/* A row begins with the job and its time of submission. Other damage to a row does no harm. */
static int
survey(struct survey *s, const char *path, struct sw_arena *arena, struct sw_error *e)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;

	if (file == NULL)
		return errno == ENOENT ? 0 : sw_files_fail(path, e);
	for (ssize_t got; (got = getline(&line, &room, file)) > 0;)
		if (line[got - 1] == '\n') {
			size_t length = strcspn(line, "\t\n");

			line[length] = '\0';
			note_job(s, line, line + length + 1, arena);
			s->whole += got;
		} else {
			s->torn = (struct sw_content){sw_arena_copy(arena, line, got + 1), got};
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

	return fd == -1 ? -1 : sw_files_close(fd, ftruncate(fd, size) == 0, path, e);
}

/* Gives the archive the table's columns that it lacks, unless it cannot be read to its end. */
static void
widen(const char *path, const struct sw_reader *table)
{
	struct sw_reader old;
	struct sw_writer w = {0};
	struct sw_error e;
	bool opened = sw_reader_open_strict(&old, path, "job", &e) == 0, lacks = false;

	for (size_t c = 0; opened && c < table->columns; c++)
		lacks |= sw_reader_column(&old, table->header[c]) == SW_NONE;
	for (int got = lacks && sw_writer_open(&w, path, &e) == 0, row = 0; got == 1; row++) {
		for (size_t c = 0; c < old.columns; c++)
			sw_put_text(&w, row == 0 ? old.header[c] : old.cell[c]);
		for (size_t c = 0; c < table->columns; c++)
			if (sw_reader_column(&old, table->header[c]) == SW_NONE)
				sw_put_text(&w, row == 0 ? table->header[c] : NULL);
		sw_put_end(&w);
		if ((got = sw_reader_next(&old, NULL, NULL, &e)) == 0)
			sw_writer_close(&w, &e);
	}
	sw_writer_abandon(&w);
	sw_reader_close(&old);
}

/* Adds the reader's row with the columns of this header. Those that it lacks are empty. */
static void
put_row(struct sw_text *rows, const char *header, const struct sw_reader *r, struct sw_arena *arena)
{
	for (const char *name, *tab = ""; (name = sw_list_take(&header, "\t", arena)); tab = "\t") {
		size_t c = sw_reader_column(r, name);

		sw_text_addf(rows, "%s%s", tab, c != SW_NONE ? r->cell[c] : "");
	}
	sw_text_addf(rows, "\n");
}

/* Appends the rows of a finished.tsv that the survey has not seen. Returns their number, or -1. */
static int
add_table(const char *path, const char *table, struct survey *s, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_reader r;
	struct sw_error ignored;
	struct stat file = {0};
	struct sw_text rows = {0};
	int got = sw_reader_open_strict(&r, table, "job submit", e) == -1 ? -1 : 1, added = 0;

	if (got == 1)
		widen(path, &r);
	stat(path, &file);

	const char *header = sw_files_line(file.st_size > 0 ? path : table, arena);

	if (header == NULL)
		got = sw_files_fail(path, e);
	else if (file.st_size == 0)
		sw_text_addf(&rows, "%s\n", header);
	while (got == 1 && (got = sw_reader_next(&r, NULL, NULL, e)) == 1) {
		size_t i = sw_index_find(&s->jobs, r.cell[0]);

		if (i < s->jobs.count && fabs(s->submit[i] - strtod(r.cell[1], NULL)) < SAME_JOB_S)
			continue;
		note_job(s, r.cell[0], r.cell[1], arena);
		put_row(&rows, header, &r, arena);
		added++;
	}
	if (got == 0 && added > 0 && (got = sw_files_append(path, rows.data, rows.length, e)) == -1)
		cut_at(path, file.st_size, &ignored);
	free(rows.data);
	sw_reader_close(&r);
	return got == -1 ? -1 : added;
}

/* Adds the rows of the records that wrote beyond the archive's end. Returns how many, or -1. */
static int
add_records(
    const char *path, struct survey *s, struct sw_state *state, int64_t newest, struct sw_error *e)
{
	struct sw_arena *arena = &state->arena;
	struct sw_record record;
	int64_t first = newest;
	int total = 0, added = 0;

	while (first > 1 && sw_files_exist(sw_record_folder(state, first - 1)) &&
	    (sw_record_read(&record, state, first, e) == -1 || record.archive_offset > s->whole))
		first--;
	for (; first <= newest && added != -1; first++) {
		const char *folder = sw_record_folder(state, first);

		if (sw_record_holds(state, folder, "finished.tsv"))
			total += added = add_table(
			    path, sw_files_path(arena, folder, "finished.tsv"), s, arena, e);
	}
	return added == -1 ? -1 : total;
}

/* The latest record, or if that has lost its round.tsv, the newest that has one. */
static struct sw_record
last_summary(struct sw_state *state, const struct sw_record *latest)
{
	const char *folder = latest->damaged ? sw_record_holding(state, "round.tsv") : NULL;
	struct sw_record record;
	struct sw_error ignored;

	return folder != NULL && sw_record_open(&record, folder, &ignored) == 0 ? record : *latest;
}

int
sw_archive_repair(struct sw_state *state, const struct sw_record *latest, struct sw_error *e)
{
	const char *path = sw_state_path(state, "archive.tsv");
	struct sw_record known = last_summary(state, latest);
	struct survey s = {0};
	struct stat file;

	if (stat(path, &file) == -1)
		return errno == ENOENT ? 0 : sw_files_fail(path, e);
	if (known.number == latest->number && file.st_size >= known.archive_size &&
	    !sw_files_path_is_torn(path))
		return 0;

	int added = survey(&s, path, &state->arena, e);
	bool replaced = known.archive_inode != 0 && (int64_t)file.st_ino != known.archive_inode;

	if (added == 0 && s.torn.size > 0)
		added = cut_at(path, s.whole, e);
	/* A new file without rows is one that the admin made after moving the archive away. */
	if (added == 0 && !(replaced && s.jobs.count <= 1 && s.torn.size == 0))
		added = add_records(path, &s, state, latest->number, e);
	if (added > 0 || s.torn.size > 0 || (!replaced && file.st_size < known.archive_size))
		sw_damage_report(state, path, s.torn,
		    "was cut short; rows put back from the history: %d", added > 0 ? added : 0);
	sw_index_free(&s.jobs);
	return added == -1 ? -1 : 0;
}

int
sw_archive_append(struct sw_state *state, struct sw_record *record, const struct sw_record *latest,
    struct sw_error *e)
{
	const char *path = sw_state_path(state, "archive.tsv"),
		   *table = sw_record_path(record, state, "finished.tsv");
	struct stat file = {0};
	struct survey s = {0};

	if (stat(path, &file) == -1 && errno != ENOENT)
		return sw_files_fail(path, e);
	record->archive_offset = file.st_size;

	bool doubtful = latest->damaged || file.st_size != latest->archive_size;
	bool failed = record->finished > 0 &&
	    ((doubtful && survey(&s, path, &state->arena, e) == -1) ||
		add_table(path, table, &s, &state->arena, e) == -1);

	sw_index_free(&s.jobs);
	stat(path, &file);
	record->archive_size = file.st_size;
	record->archive_inode = (int64_t)file.st_ino;
	return failed ? -1 : 0;
}
