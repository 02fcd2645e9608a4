#include "table/source.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"

/* Two bytes of UTF-16 become at most three of UTF-8. */
enum { CHUNK = SW_SOURCE_ROOM / 2 };

struct sw_source {
	gzFile file;
	uint64_t total;
	iconv_t decoder;
	char *undecoded; /* NULL unless the text is UTF-16 */
	size_t pending;
};

struct sw_source *
sw_source_open(int fd)
{
	gzFile file = gzdopen(fd, "rb");

	if (file == NULL) {
		close(fd);
		return NULL;
	}

	struct sw_source *source = sw_alloc(1, sizeof *source);

	source->file = file;
	return source;
}

static int
unpack(struct sw_source *s, char *into, struct sw_error *e)
{
	int code, got = gzread(s->file, into, CHUNK);

	if (got > 0) {
		s->total += (uint64_t)got;
		if (s->total > SW_MAX_UNPACKED && !gzdirect(s->file))
			return sw_fail(
			    e, "the gzip data unpacks to more than %d GiB", SW_MAX_UNPACKED >> 30);
		return got;
	}
	/* A stream that is cut off reads like a clean end; only gzerror tells them apart. */
	gzerror(s->file, &code);
	if (code == Z_ERRNO)
		return sw_fail(e, "%s", strerror(errno));
	if (code != Z_OK)
		return sw_fail(
		    e, "the gzip data is %s", code == Z_BUF_ERROR ? "cut off" : "damaged");
	return 0;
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

/* UTF-16 shows by its byte-order mark, or by the zero halves of two ASCII characters. */
static const char *
wide_encoding(const char *data, size_t size)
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

/* Decodes what is pending, but for the start of a character that the next read completes. */
static int
decode(struct sw_source *s, char *into, struct sw_error *e)
{
	char *from = s->undecoded;
	size_t room = SW_SOURCE_ROOM;

	if (iconv(s->decoder, &from, &s->pending, &into, &room) == (size_t)-1 && errno != EINVAL)
		return sw_fail(e, "the UTF-16 text is damaged");
	memmove(s->undecoded, from, s->pending);
	return SW_SOURCE_ROOM - (int)room;
}

static int
read_wide(struct sw_source *s, char *into, struct sw_error *e)
{
	int got;

	while ((got = unpack(s, s->undecoded + s->pending, e)) > 0) {
		s->pending += (size_t)got;
		if ((got = decode(s, into, e)) != 0)
			return got;
	}
	return got == 0 && s->pending > 0 ? sw_fail(e, "the UTF-16 text is cut off") : got;
}

static int
read_first(struct sw_source *s, char *into, struct sw_error *e)
{
	int got = unpack(s, into, e);

	if (got <= 0)
		return got;
	if (refuse_binary(into, (size_t)got, e) == -1)
		return -1;

	const char *encoding = wide_encoding(into, (size_t)got);

	if (encoding == NULL)
		return got;
	s->decoder = iconv_open("UTF-8", encoding);
	if ((intptr_t)s->decoder == -1)
		return sw_fail(e, "this system cannot read UTF-16; save the file as UTF-8");
	s->pending = (size_t)got;
	s->undecoded = memcpy(sw_alloc(SW_SOURCE_ROOM, 1), into, s->pending);
	return (got = decode(s, into, e)) != 0 ? got : read_wide(s, into, e);
}

int
sw_source_read(struct sw_source *source, char *into, struct sw_error *e)
{
	if (source->total == 0)
		return read_first(source, into, e);
	return sw_source_is_utf16(source) ? read_wide(source, into, e) : unpack(source, into, e);
}

bool
sw_source_is_utf16(const struct sw_source *source)
{
	return source->undecoded != NULL;
}

void
sw_source_close(struct sw_source *source)
{
	if (source == NULL)
		return;
	if (sw_source_is_utf16(source))
		iconv_close(source->decoder);
	gzclose(source->file);
	free(source->undecoded);
	free(source);
}
