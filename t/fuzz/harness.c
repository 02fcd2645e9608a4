#include "harness.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The files go to the current folder, which is the run's own. */
const char *
fuzz_file(const struct fuzz_input *in, size_t part)
{
	static const char *const paths[FUZZ_PARTS] = {
	    "0.in", "1.in", "2.in", "3.in", "4.in", "5.in", "6.in", "7.in", "8.in", "9.in"};

	if (part >= in->parts)
		return NULL;

	/* Not O_TRUNC, after which some file systems write the file out as it is closed. */
	int fd = open(paths[part], O_WRONLY | O_CREAT, 0600);

	if (fd == -1 || write(fd, in->text[part], in->size[part]) != (ssize_t)in->size[part] ||
	    ftruncate(fd, (off_t)in->size[part]) == -1 || close(fd) == -1) {
		perror(paths[part]);
		abort();
	}
	return paths[part];
}

void
fuzz_import(sw_importer *import, const struct sw_import_options *options, const char *path)
{
	struct sw_import im = {.opt = *options};
	struct sw_error e;

	im.opt.path = path;
	import(&im, &e);
	sw_import_close(&im);
}

/* Each part is allocated apart, so that a read past its end is caught. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input in = {.parts = 1};

	for (size_t i = 0; i < FUZZ_PARTS; i++) {
		const uint8_t *feed = i + 1 < FUZZ_PARTS ? memchr(data, '\f', size) : NULL;
		size_t length = feed != NULL ? (size_t)(feed - data) : size;

		in.text[i] = memcpy(sw_alloc(length + 1, 1), data, length);
		in.size[i] = length;
		in.parts += feed != NULL;
		data += length + (feed != NULL);
		size -= length + (feed != NULL);
	}
	fuzz_parse(&in);
	for (size_t i = 0; i < FUZZ_PARTS; i++)
		free(in.text[i]);
	return 0;
}
