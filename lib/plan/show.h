/* A plan for a person to read. Its layout is not an interface. */
#ifndef SW_PLAN_SHOW_H
#define SW_PLAN_SHOW_H

#include "plan/plan.h"

enum { SW_SHOW_DURATION = 32 };

/* Writes a duration in its two largest units, such as 1h05m, and returns text. */
const char *sw_show_duration(char text[SW_SHOW_DURATION], double seconds);

/* A size as sw-submit takes it, such as 512M or 5.25G, rounded up. */
const char *sw_show_size(double gib, struct sw_arena *arena);

/* A place with each node named once, such as "node1:0,1 node2:3". NULL stays NULL. */
const char *sw_show_place(const char *text, struct sw_arena *arena);

/* The characters, and not bytes, of UTF-8 text. */
int sw_show_width(const char *text);

/* Writes to standard output. */
int sw_show_plan(
    const struct sw_plan *plan, const struct sw_snapshot *snapshot, struct sw_error *e);

#endif
