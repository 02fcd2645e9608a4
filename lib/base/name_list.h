/* Lists of names with commas between, as users write them in a cell. */
#ifndef SW_BASE_NAME_LIST_H
#define SW_BASE_NAME_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the list, which may be NULL, has this name. Blanks around a name do not count. */
bool sw_name_listed(const char *list, const char *name, size_t length);

#endif
