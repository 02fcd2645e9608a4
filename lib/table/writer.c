#include "table/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/number.h"
#include "base/text.h"
#include "os/files.h"
#include "os/tmpdir.h"

enum { BUFFER = 1 << 16, TRIES = 100 };

/* Creates a temporary file beside the target, with the target's mode. */
static int
open_temporary(struct sw_writer *w, const char *path, const struct stat *old)
{
	int fd = -1;
	bool follow = old != NULL && !sw_files_links_forbidden();

	if ((w->target = follow ? realpath(path, NULL) : strdup(path)) == NULL)
		return -1;

	size_t size = strlen(w->target) + 48;
	char *name = sw_alloc(size, 1);

	errno = EEXIST;
	for (int i = 0; fd == -1 && errno == EEXIST && i < TRIES; i++) {
		snprintf(name, size, "%s.%ld-%d.tmp", w->target, (long)getpid(), i);
		fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		    old != NULL ? old->st_mode & 0777 : 0666);
	}
	if (fd == -1) {
		free(name);
		return -1;
	}
	if (old != NULL)
		fchmod(fd, old->st_mode & 0777);
	w->temporary = name;
	return fd;
}

static int
open_output(struct sw_writer *w, const char *path)
{
	struct stat old, standard;
	struct sw_error ignored;

	if ((sw_files_links_forbidden() ? lstat : stat)(path, &old) == -1)
		return open_temporary(w, path, NULL);
	/* /dev/stdout and its like may lead to a regular file, which must not be replaced. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &standard) == 0 && standard.st_dev == old.st_dev &&
		    standard.st_ino == old.st_ino)
			return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return S_ISREG(old.st_mode) ? open_temporary(w, path, &old)
				    : sw_files_open_output(path, O_WRONLY, 0, &ignored);
}

static void
note_error(struct sw_writer *w)
{
	if (w->error == 0)
		w->error = errno != 0 ? errno : EIO;
}

struct sw_writer
sw_writer_to(const char *path)
{
	bool standard = path == NULL || strcmp(path, "-") == 0;
	struct sw_writer w = {
	    .name = standard ? "stdout" : path, .buffer = sw_alloc(BUFFER, 1), .room = BUFFER};

	w.unsynced = sw_tmpdir_holds(w.name);
	w.fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_output(&w, path);
	/* zlib gets a descriptor of its own: ours must outlive it, to be synced. */
	if (w.fd == -1 ||
	    (sw_text_ends(w.name, ".gz") &&
		(w.gzip = gzdopen(fcntl(w.fd, F_DUPFD_CLOEXEC, 0), "wb")) == NULL))
		note_error(&w);
	return w;
}

struct sw_writer
sw_writer_to_report(const char *path)
{
	struct sw_writer w = sw_writer_to(path);

	w.is_report = true;
	return w;
}

int
sw_writer_open(struct sw_writer *w, const char *path, struct sw_error *e)
{
	*w = sw_writer_to(path);
	return w->error != 0 ? sw_writer_close(w, e) : 0;
}

static void
flush(struct sw_writer *w)
{
	if (w->error == 0 && w->used > 0 &&
	    (w->gzip != NULL ? gzwrite(w->gzip, w->buffer, (unsigned)w->used) <= 0
			     : sw_files_write(w->fd, w->buffer, w->used) == -1))
		note_error(w);
	w->used = 0;
}

static int
put_in_place(const struct sw_writer *w, struct sw_error *e)
{
	if (!w->unsynced)
		return sw_files_move(w->temporary, w->target, e);
	return rename(w->temporary, w->target) == -1 ? sw_files_fail(w->target, e) : 0;
}

int
sw_writer_close(struct sw_writer *w, struct sw_error *e)
{
	flush(w);
	if (w->gzip != NULL && gzclose(w->gzip) != Z_OK)
		note_error(w);
	w->gzip = NULL;
	if (w->temporary != NULL && !w->unsynced && fsync(w->fd) == -1)
		note_error(w);
	if (w->fd != -1 && close(w->fd) == -1)
		note_error(w);
	w->fd = -1;

	int status = w->error == 0 ? 0
	    : w->error == ELOOP && sw_files_links_forbidden()
	    ? sw_files_fail_link(w->name, e)
	    : sw_fail(e, "%s: cannot write: %s", w->name, strerror(w->error));

	if (status == 0 && w->temporary != NULL && (status = put_in_place(w, e)) == 0) {
		free(w->temporary);
		w->temporary = NULL;
	}
	sw_writer_abandon(w);
	return status;
}

void
sw_writer_abandon(struct sw_writer *w)
{
	if (w->gzip != NULL)
		gzclose(w->gzip);
	if (w->buffer != NULL && w->fd != -1)
		close(w->fd);
	if (w->temporary != NULL)
		unlink(w->temporary);
	free(w->temporary);
	free(w->target);
	free(w->buffer);
	*w = (struct sw_writer){0};
}

/* Makes room in the buffer, and returns where the next `size` bytes go. */
static char *
reserve(struct sw_writer *w, size_t size)
{
	if (size > w->room - w->used) {
		flush(w);
		w->buffer = sw_grow(w->buffer, &w->room, size, 1);
	}
	return w->buffer + w->used;
}

void
sw_write(struct sw_writer *w, const char *data, size_t size)
{
	memcpy(reserve(w, size), data, size);
	w->used += size;
}

void
sw_writef(struct sw_writer *w, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length < 0) {
		note_error(w);
		return;
	}
	va_start(args, format);
	vsnprintf(reserve(w, (size_t)length + 1), (size_t)length + 1, format, args);
	va_end(args);
	sw_text_disarm(w->buffer + w->used);
	w->used += (size_t)length;
}

void
sw_write_number(struct sw_writer *w, double value)
{
	size_t length = sw_number_format(reserve(w, SW_NUMBER_MAX), value);

	w->used += length;
}

static void
begin_cell(struct sw_writer *w)
{
	if (w->in_row)
		sw_write(w, "\t", 1);
	w->in_row = true;
}

/* A spreadsheet may drop blanks and quotes before it looks for a formula. */
static bool
looks_like_formula(const char *text)
{
	const char *start = text + strspn(text, " \"");
	double value;

	return strspn(start, "=+-@") > 0 && start[1] != '\0' && !sw_number_parse(text, &value);
}

const char *
sw_report_text(const char *cell)
{
	return cell != NULL && cell[0] == '\'' && looks_like_formula(cell + 1) ? cell + 1 : cell;
}

void
sw_put_text(struct sw_writer *w, const char *text)
{
	begin_cell(w);
	if (w->is_report && text != NULL && looks_like_formula(text))
		sw_write(w, "'", 1);
	while (text != NULL) {
		size_t plain = strcspn(text, "\t\n\r");

		sw_write(w, text, plain);
		text += plain;
		if (*text == '\0')
			break;
		sw_write(w, *text == '\t' ? "\\t" : *text == '\n' ? "\\n" : "\\r", 2);
		text++;
	}
}

void
sw_put_number(struct sw_writer *w, double value)
{
	begin_cell(w);
	if (!isnan(value))
		sw_write_number(w, value);
}

void
sw_put_texts(struct sw_writer *w, const char *const *text, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sw_put_text(w, text[i]);
}

void
sw_put_numbers(struct sw_writer *w, const double *value, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sw_put_number(w, value[i]);
}

void
sw_put_row(struct sw_writer *w, char *const *cell, size_t count)
{
	sw_put_texts(w, (const char *const *)cell, count);
	sw_put_end(w);
}

static void
put_pairs(struct sw_writer *w, const struct sw_pairs *pairs)
{
	begin_cell(w);
	for (size_t i = 0; i < pairs->count; i++) {
		if (i > 0)
			sw_write(w, ",", 1);
		sw_write_number(w, pairs->pair[i].batch);
		sw_write(w, ":", 1);
		sw_write_number(w, pairs->pair[i].value);
	}
}

void
sw_put_field(struct sw_writer *w, const struct sw_field *field, const void *record)
{
	const void *member = (const char *)record + field->offset;

	switch (field->type) {
	case SW_TEXT:
	case SW_NAME:
		sw_put_text(w, *(const char *const *)member);
		break;
	case SW_INT:
		sw_put_number(
		    w, *(const int *)member < field->min ? NAN : (double)*(const int *)member);
		break;
	case SW_INT64:
		begin_cell(w);
		if ((double)*(const int64_t *)member >= field->min)
			sw_writef(w, "%" PRId64, *(const int64_t *)member);
		break;
	case SW_REAL:
	case SW_TIME:
	case SW_SECONDS:
		sw_put_number(w, *(const double *)member);
		break;
	case SW_BOOL:
	case SW_FLAG:
		sw_put_text(w, *(const bool *)member ? "yes" : "no");
		break;
	case SW_WORD:
		sw_put_text(w, field->words[*(const int *)member]);
		break;
	case SW_PAIRS:
		put_pairs(w, member);
		break;
	}
}

void
sw_put_names(struct sw_writer *w, const struct sw_field *fields)
{
	for (; fields->name != NULL; fields++)
		sw_put_text(w, fields->name);
}

void
sw_put_record(struct sw_writer *w, const struct sw_field *fields, const void *record)
{
	for (; fields->name != NULL; fields++)
		sw_put_field(w, fields, record);
}

void
sw_put_end(struct sw_writer *w)
{
	sw_write(w, "\n", 1);
	w->in_row = false;
}

int
sw_table_write(const struct sw_field *fields, const char *path, const void *records, size_t count,
    size_t size, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);

	sw_put_names(&w, fields);
	sw_put_end(&w);
	for (size_t i = 0; i < count; i++) {
		sw_put_record(&w, fields, (const char *)records + i * size);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}
