#include "table/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

int
sw_lines_open(struct sw_lines *lines, const char *path, struct sw_error *e)
{
	bool standard = path == NULL || strcmp(path, "-") == 0;
	int fd =
	    standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);

	*lines = (struct sw_lines){.name = standard ? "stdin" : path};
	if (fd == -1)
		return sw_fail(e, "%s: %s", lines->name, strerror(errno));
	if ((lines->source = sw_source_open(fd)) == NULL)
		return sw_fail(e, "%s: out of memory", lines->name);
	lines->buffer = sw_grow(NULL, &lines->room, 2 * (size_t)SW_SOURCE_ROOM, 1);
	return 0;
}

/* Learns from the first bytes how the file begins and how its lines end. */
static void
begin(struct sw_lines *l, const char *text, size_t size)
{
	size_t body = size;

	while (body > 0 && (text[body - 1] == '\n' || text[body - 1] == '\r'))
		body--;
	l->begun = true;
	l->bare_cr = memchr(text, '\n', body) == NULL && memchr(text, '\r', body) != NULL;
	if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
		l->start = 3;
}

/* Moves the unread text to the front of the buffer, and reads more behind it. */
static int
refill(struct sw_lines *l, struct sw_error *e)
{
	if (l->start > 0)
		memmove(l->buffer, l->buffer + l->start, l->end - l->start);
	l->end -= l->start;
	l->start = 0;
	l->buffer = sw_grow(l->buffer, &l->room, l->end + SW_SOURCE_ROOM + 1, 1);

	char *fresh = l->buffer + l->end;
	int got = sw_source_read(l->source, fresh, e);

	if (got == -1)
		return sw_fail_in(e, "%s:%zu", l->name, l->number + 1);
	if (!l->begun)
		begin(l, fresh, (size_t)got);
	for (int i = 0; l->bare_cr && i < got; i++)
		if (fresh[i] == '\r')
			fresh[i] = '\n';
	l->end += (size_t)got;
	l->drained = got == 0;
	return 0;
}

/* Reads on until the buffer holds a whole line. Returns 1 and its LF, 0 at the end, or -1. */
static int
complete_line(struct sw_lines *l, char **end, struct sw_error *e)
{
	size_t length = l->end - l->start;

	for (*end = NULL; *end == NULL && length <= SW_MAX_LINE;) {
		if (l->drained && length == 0)
			return 0;
		if (l->drained)
			l->buffer[l->end++] = '\n';
		else if (refill(l, e) == -1)
			return -1;

		char *line = l->buffer + l->start;

		*end = memchr(line + length, '\n', l->end - l->start - length);
		length = *end != NULL ? (size_t)(*end - line) : l->end - l->start;
	}
	if (length > SW_MAX_LINE)
		return sw_fail(e, "%s:%zu: the line is longer than %d MiB", l->name, l->number + 1,
		    SW_MAX_LINE >> 20);
	return 1;
}

int
sw_lines_next(struct sw_lines *lines, char **line, size_t *length, struct sw_error *e)
{
	char *end = memchr(lines->buffer + lines->start, '\n', lines->end - lines->start);
	int got;

	if (end == NULL && (got = complete_line(lines, &end, e)) != 1)
		return got;
	*line = lines->buffer + lines->start;
	lines->start = (size_t)(end - lines->buffer) + 1;
	lines->number++;
	/* Python's csv module writes two CRs on Windows. */
	while (end > *line && end[-1] == '\r')
		end--;
	*end = '\0';
	*length = (size_t)(end - *line);
	return 1;
}

int
sw_lines_next_filled(struct sw_lines *lines, char **line, size_t *length, struct sw_error *e)
{
	int got;

	do {
		for (; lines->start < lines->end && lines->buffer[lines->start] == '\n';
		     lines->start++)
			lines->number++;
		got = sw_lines_next(lines, line, length, e);
	} while (got == 1 && (*line)[0] <= ' ' && strspn(*line, " \t") == *length);
	return got;
}

int
sw_lines_next_text(struct sw_lines *lines, char **line, struct sw_error *e)
{
	size_t length;
	int got = sw_lines_next_filled(lines, line, &length, e);

	if (got == 1 && strlen(*line) != length)
		return sw_fail(
		    e, "%s:%zu: a NUL byte: this is not UTF-8 text", lines->name, lines->number);
	return got;
}

int
sw_lines_look_ahead(struct sw_lines *lines, char *line, size_t length, size_t wanted,
    const char **text, size_t *size, struct sw_error *e)
{
	line[length] = line + length + 1 == lines->buffer + lines->start ? '\n' : '\r';
	lines->start = (size_t)(line - lines->buffer);
	lines->number--;
	while (!lines->drained && lines->end - lines->start < wanted)
		if (refill(lines, e) == -1)
			return -1;
	*text = lines->buffer + lines->start;
	*size = lines->end - lines->start;
	return 0;
}

void
sw_lines_close(struct sw_lines *lines)
{
	sw_source_close(lines->source);
	free(lines->buffer);
	lines->source = NULL;
	lines->buffer = NULL;
}
