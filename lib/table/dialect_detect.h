/* Finds the header and the separator in the first lines of a table in some other dialect. */
#ifndef SW_TABLE_DIALECT_DETECT_H
#define SW_TABLE_DIALECT_DETECT_H

#include "base/names.h"

enum { SW_DETECT_BYTES = 1 << 16 }; /* a sample of this size is enough */

/* Lines are counted from 0 within the sample. */
struct sw_dialect {
	char separator;
	size_t header;
	size_t stray; /* a line above the header that looks like a row, or SW_NONE */
};

/*
 * The header is the first line with the most of these names. If none has any, it is the first
 * that is nearly as full as the fullest.
 */
struct sw_dialect sw_detect(const char *sample, size_t size, const struct sw_index *names);

#endif
