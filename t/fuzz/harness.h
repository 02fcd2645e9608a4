/* What the fuzz targets share. Each is a file here that defines fuzz_parse, with seeds of its name.
 */
#ifndef SW_FUZZ_HARNESS_H
#define SW_FUZZ_HARNESS_H

#include "import/import.h"

enum { FUZZ_PARTS = 10 };

/* An input is cut at its form feeds, so that it can stand for several files. */
struct fuzz_input {
	size_t parts;           /* at least 1 */
	char *text[FUZZ_PARTS]; /* each ended by a NUL, and empty after the last part */
	size_t size[FUZZ_PARTS];
};

void fuzz_parse(struct fuzz_input *in);

/* Writes a part to a file of its own and returns the path, or NULL if there is no such part. */
const char *fuzz_file(const struct fuzz_input *in, size_t part);

/* Imports a file, and words the remarks. The table goes to standard output. */
void fuzz_import(sw_importer *import, const struct sw_import_options *options, const char *path);

#endif
