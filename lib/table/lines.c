#include "table/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "os/trust.h"

/* One read takes READ_SIZE bytes. As UTF-8, UTF-16 text grows by half at most, so it fits. */
enum { READ_SIZE = 1 << 16, TEXT_ROOM = 2 * READ_SIZE };

/* zlib's gzread would silently drop text that follows the gzip data, so this uses inflate. */
struct sw_source {
	int fd;
	bool gzip, in_member, ended;
	z_stream z;
	unsigned char raw[READ_SIZE];
};

static int
attach(struct sw_lines *lines, const char *name, int fd)
{
	*lines = (struct sw_lines){.name = name};
	if (fd == -1)
		return -1;
	lines->source = sw_alloc(1, sizeof *lines->source);
	lines->source->fd = fd;
	lines->buffer = sw_grow(NULL, &lines->room, 2 * (size_t)TEXT_ROOM, 1);
	return 0;
}

int
sw_lines_open(struct sw_lines *lines, const char *path, struct sw_error *e)
{
	bool standard = path == NULL || strcmp(path, "-") == 0;
	int fd =
	    standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);

	if (attach(lines, standard ? "stdin" : path, fd) == -1)
		return sw_fail(e, "%s: %s", lines->name, strerror(errno));
	return 0;
}

int
sw_lines_open_trusted(struct sw_lines *lines, const char *path, struct sw_error *e)
{
	return attach(lines, path, sw_trust_open(path, e));
}

/* Fills the buffer unless the file ends first. Returns how many bytes it got, or -1. */
static int
read_raw(int fd, void *into, int size, struct sw_error *e)
{
	int got = 0;

	for (ssize_t more = 1; got < size && more != 0; got += more > 0 ? (int)more : 0)
		if ((more = read(fd, (char *)into + got, (size_t)(size - got))) == -1 &&
		    errno != EINTR)
			return sw_fail(e, "%s", strerror(errno));
	return got;
}

static int
read_gzip(struct sw_lines *l, char *into, struct sw_error *e)
{
	struct sw_source *s = l->source;
	int got = 1;

	s->z.next_out = (unsigned char *)into;
	for (s->z.avail_out = READ_SIZE; s->z.avail_out > 0;) {
		if (s->z.avail_in == 0) {
			if ((got = read_raw(s->fd, s->z.next_in = s->raw, READ_SIZE, e)) <= 0)
				break;
			s->z.avail_in = (unsigned)got;
		}
		if (!s->in_member && s->z.next_in[0] != 0x1f) {
			/* Tapes and some archivers pad with zeros. */
			if (s->z.next_in[0] != 0)
				sw_warn("%s: what follows the end of the gzip data is ignored",
				    l->name);
			s->ended = true;
			break;
		}

		int code = inflate(&s->z, Z_NO_FLUSH);

		if (code != Z_OK && code != Z_STREAM_END)
			return sw_fail(e, "the gzip data is damaged");
		if (!(s->in_member = code == Z_OK))
			inflateReset(&s->z);
	}
	if (got == 0 && s->in_member && s->z.avail_out == READ_SIZE)
		return sw_fail(e, "the gzip data is cut off");
	if (l->total + READ_SIZE - s->z.avail_out > SW_MAX_UNPACKED)
		return sw_fail(
		    e, "the gzip data unpacks to more than %d GiB", SW_MAX_UNPACKED >> 30);
	return got == -1 ? -1 : READ_SIZE - (int)s->z.avail_out;
}

static int
read_bytes(struct sw_lines *l, char *into, struct sw_error *e)
{
	struct sw_source *s = l->source;
	int got = s->ended ? 0
	    : s->gzip      ? read_gzip(l, into, e)
			   : read_raw(s->fd, into, READ_SIZE, e);

	if (!s->gzip && l->total == 0 && got >= 2 && memcmp(into, "\x1f\x8b", 2) == 0) {
		s->z.next_in = memcpy(s->raw, into, s->z.avail_in = (unsigned)got);
		if (!(s->gzip = inflateInit2(&s->z, 16 + MAX_WBITS) == Z_OK))
			return sw_fail(e, "out of memory");
		got = read_gzip(l, into, e);
	}
	s->ended |= !s->gzip && got < READ_SIZE;
	l->total += got > 0 ? (uint64_t)got : 0;
	sw_memory_note_input(l->name, l->number);
	return got;
}

static int
refuse_binary(const char *data, size_t size, struct sw_error *e)
{
	static const struct {
		char magic[8];
		size_t size;
		const char *what;
	} kinds[] = {
	    {"PK\3\4", 4, "a workbook or zip archive; save or unpack it as CSV"},
	    {"\xd0\xcf\x11\xe0", 4, "a workbook; save it as CSV"},
	    {"\3757zXZ", 5, "xz data; unpack it first"},
	    {"BZh91AY&", 8, "bzip2 data; unpack it first"},
	    {"\x28\xb5\x2f\xfd", 4, "zstd data; unpack it first"},
	    {"\xff\xfe\0\0", 4, "UTF-32; save it as UTF-8"},
	    {"\0\0\xfe\xff", 4, "UTF-32; save it as UTF-8"},
	};

	for (size_t i = 0; i < SW_COUNT(kinds); i++)
		if (size >= kinds[i].size && memcmp(data, kinds[i].magic, kinds[i].size) == 0)
			return sw_fail(e, "this is %s", kinds[i].what);
	return 0;
}

/* UTF-16 is recognized by its byte-order mark, or by two ASCII characters with zero bytes. */
static const char *
utf16_encoding(const char *data, size_t size)
{
	if (size >= 2 && memcmp(data, "\xff\xfe", 2) == 0)
		return "UTF-16LE";
	if (size >= 2 && memcmp(data, "\xfe\xff", 2) == 0)
		return "UTF-16BE";
	if (size >= 4 && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0)
		return "UTF-16LE";
	if (size >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0)
		return "UTF-16BE";
	return NULL;
}

/* Returns the next bytes of UTF-8. Half a character stays pending until a read completes it. */
static int
read_utf16(struct sw_lines *l, char *into, struct sw_error *e)
{
	for (int got = 1; got > 0; l->pending += (size_t)got) {
		char *from = l->utf16;
		size_t room = TEXT_ROOM;

		if (iconv(l->decoder, &from, &l->pending, &into, &room) == (size_t)-1 &&
		    errno != EINVAL)
			return sw_fail(e, "the UTF-16 text is damaged");
		memmove(l->utf16, from, l->pending);
		if (room < TEXT_ROOM)
			return TEXT_ROOM - (int)room;
		if ((got = read_bytes(l, l->utf16 + l->pending, e)) == -1)
			return -1;
	}
	return l->pending > 0 ? sw_fail(e, "the UTF-16 text is cut off") : 0;
}

/* The first read also finds the encoding and the kind of line end. */
static int
read_first(struct sw_lines *l, char *into, struct sw_error *e)
{
	int got = read_bytes(l, into, e);

	if (got == -1 || refuse_binary(into, (size_t)got, e) == -1)
		return -1;

	const char *encoding = utf16_encoding(into, (size_t)got);

	if (encoding != NULL) {
		if ((intptr_t)(l->decoder = iconv_open("UTF-8", encoding)) == -1)
			return sw_fail(e, "this system cannot read UTF-16; save the file as UTF-8");
		l->pending = (size_t)got;
		l->utf16 = memcpy(sw_alloc(TEXT_ROOM, 1), into, l->pending);
		if ((got = read_utf16(l, into, e)) == -1)
			return -1;
	}

	size_t body = (size_t)got;

	while (body > 0 && (into[body - 1] == '\n' || into[body - 1] == '\r'))
		body--;
	l->has_cr = memchr(into, '\r', (size_t)got) != NULL;
	l->bare_cr = memchr(into, '\n', body) == NULL && memchr(into, '\r', body) != NULL;
	if (got >= 3 && memcmp(into, "\xef\xbb\xbf", 3) == 0)
		l->start = 3;
	return got;
}

/* Moves the unread text to the front of the buffer, and reads more behind it. */
static int
refill(struct sw_lines *l, struct sw_error *e)
{
	if (l->start > 0)
		memmove(l->buffer, l->buffer + l->start, l->end - l->start);
	l->end -= l->start;
	l->start = 0;
	l->buffer = sw_grow(l->buffer, &l->room, l->end + TEXT_ROOM + 1, 1);

	char *fresh = l->buffer + l->end;
	int got = (l->total == 0   ? read_first
		: l->utf16 != NULL ? read_utf16
				   : read_bytes)(l, fresh, e);

	if (got == -1)
		return sw_fail_in(e, "%s:%zu", l->name, l->number + 1);
	for (int i = 0; l->bare_cr && i < got; i++)
		if (fresh[i] == '\r')
			fresh[i] = '\n';
	l->end += (size_t)got;
	l->at_eof = got == 0;
	return 0;
}

/* Reads on until the buffer holds a whole line. Returns 1 and its LF, 0 at the end, or -1. */
static int
complete_line(struct sw_lines *l, char **end, struct sw_error *e)
{
	size_t length = l->end - l->start;

	for (*end = NULL; *end == NULL && length <= SW_MAX_LINE;) {
		if (l->at_eof && length == 0)
			return 0;
		if (l->at_eof)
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
		return sw_lines_fail(lines, e, SW_NUL_MESSAGE);
	return got;
}

int
sw_lines_look_ahead(struct sw_lines *lines, char *line, size_t wanted, const char **text,
    size_t *size, struct sw_error *e)
{
	size_t length = strlen(line);

	line[length] = line + length + 1 == lines->buffer + lines->start ? '\n' : '\r';
	lines->start = (size_t)(line - lines->buffer);
	lines->number--;
	while (!lines->at_eof && lines->end - lines->start < wanted)
		if (refill(lines, e) == -1)
			return -1;
	*text = lines->buffer + lines->start;
	*size = lines->end - lines->start;
	return 0;
}

size_t
sw_lines_split(char *line, size_t length, char **cell, size_t room)
{
	size_t n = 0;

	for (char *p = line;; *p++ = '\0') {
		if (n < room)
			cell[n] = p;
		n++;
		while ((unsigned char)*p > '\t' || (*p != '\t' && *p != '\0'))
			p++;
		if (*p == '\0')
			return p == line + length ? n : 0;
	}
}

void
sw_lines_close(struct sw_lines *lines)
{
	if (lines->utf16 != NULL)
		iconv_close(lines->decoder);
	if (lines->source != NULL) {
		sw_memory_note_input(lines->name, lines->number);
		inflateEnd(&lines->source->z);
		close(lines->source->fd);
	}
	free(lines->source);
	free(lines->utf16);
	free(lines->buffer);
	*lines = (struct sw_lines){.name = lines->name, .number = lines->number};
}
