#include "table/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"

enum { CHUNK = 1 << 16 };

int
sw_lines_open(struct sw_lines *lines, const char *path, struct sw_error *e)
{
	bool standard = path == NULL || strcmp(path, "-") == 0;
	int fd =
	    standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);

	*lines = (struct sw_lines){.name = standard ? "stdin" : path};
	if (fd == -1)
		return sw_fail(e, "%s: %s", lines->name, strerror(errno));
	if ((lines->file = gzdopen(fd, "rb")) == NULL) {
		close(fd);
		return sw_fail(e, "%s: out of memory", lines->name);
	}
	lines->buffer = sw_grow(NULL, &lines->room, 2 * (size_t)CHUNK, 1);
	return 0;
}

/* Moves the unfinished line to the front of the buffer, and reads more behind it. */
static int
refill(struct sw_lines *l, struct sw_error *e)
{
	int code;

	if (l->start > 0)
		memmove(l->buffer, l->buffer + l->start, l->end - l->start);
	l->end -= l->start;
	l->start = 0;
	if (l->end > SW_MAX_LINE)
		return sw_fail(e, "the line is longer than %d MiB", SW_MAX_LINE >> 20);
	l->buffer = sw_grow(l->buffer, &l->room, l->end + CHUNK + 1, 1);

	int got = gzread(l->file, l->buffer + l->end, CHUNK);

	if (got > 0) {
		l->end += (size_t)got;
		return 0;
	}
	/* A stream that is cut off reads like a clean end; only gzerror tells them apart. */
	gzerror(l->file, &code);
	if (code == Z_ERRNO)
		return sw_fail(e, "%s", strerror(errno));
	if (code != Z_OK)
		return sw_fail(
		    e, "the gzip data is %s", code == Z_BUF_ERROR ? "cut off" : "damaged");
	l->drained = true;
	return 0;
}

int
sw_lines_next(struct sw_lines *lines, char **line, size_t *length, struct sw_error *e)
{
	size_t searched = 0;
	char *end;

	while ((end = memchr(lines->buffer + lines->start + searched, '\n',
		    lines->end - lines->start - searched)) == NULL) {
		searched = lines->end - lines->start;
		if (lines->drained && searched == 0)
			return 0;
		if (lines->drained)
			lines->buffer[lines->end++] = '\n';
		else if (refill(lines, e) == -1)
			return sw_fail_in(e, "%s:%zu", lines->name, lines->number + 1);
	}
	*line = lines->buffer + lines->start;
	lines->start = (size_t)(end - lines->buffer) + 1;
	if (end > *line && end[-1] == '\r')
		end--;
	*end = '\0';
	if (++lines->number == 1 && strncmp(*line, "\xef\xbb\xbf", 3) == 0)
		*line += 3;
	*length = (size_t)(end - *line);
	return 1;
}

int
sw_lines_next_text(struct sw_lines *lines, char **line, struct sw_error *e)
{
	size_t length;
	int got;

	while ((got = sw_lines_next(lines, line, &length, e)) == 1)
		if (strspn(*line, " \t") < length)
			break;
	if (got == 1 && strlen(*line) != length)
		return sw_fail(
		    e, "%s:%zu: a NUL byte: this is not UTF-8 text", lines->name, lines->number);
	return got;
}

void
sw_lines_close(struct sw_lines *lines)
{
	if (lines->file != NULL)
		gzclose(lines->file);
	free(lines->buffer);
	lines->file = NULL;
	lines->buffer = NULL;
}
