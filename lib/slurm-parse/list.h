/* Lists such as a,b,c, as Slurm writes them. NULL is the empty list. */
#ifndef SW_SLURM_PARSE_LIST_H
#define SW_SLURM_PARSE_LIST_H

#include <stdbool.h>

bool sw_list_has(const char *list, const char *item);

/* Whether the two have an item in common. */
bool sw_lists_overlap(const char *a, const char *b);

/* Whether `part` has items, and `whole` has them all. */
bool sw_list_is_subset(const char *part, const char *whole);

#endif
