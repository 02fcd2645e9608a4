/* The one assertion of the C tests. Unlike assert it says what was being tried, and cannot be off.
 */
#ifndef T_UNIT_CHECK_H
#define T_UNIT_CHECK_H

#include <stdio.h>
#include <stdlib.h>

/* CHECK(condition, format, ...) */
#define CHECK(condition, ...)                                                                      \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: not true: %s: ", __FILE__, __LINE__, #condition);  \
			fprintf(stderr, __VA_ARGS__);                                              \
			fputc('\n', stderr);                                                       \
			exit(1);                                                                   \
		}                                                                                  \
	} while (0)

#endif
