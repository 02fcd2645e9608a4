/* The files whose change triggers an early round: watch.tsv of sw-executor(5). */
#ifndef SW_ROUND_WATCH_H
#define SW_ROUND_WATCH_H

#include "table/field.h"

struct sw_watched {
	const char *path, *stamp;
	int batch;  /* of an event file, 0 before its first line; -1 for any other file */
	double due; /* in a row without a path: a time at which a round is due */
};

/* A zeroed watch is empty. */
struct sw_watch {
	struct sw_watched *item;
	size_t count;
};

/*
 * Notes the present state of a file or folder, which need not exist. Call it before reading the
 * file, so that no change is missed. For an event file, set the result's batch afterwards.
 */
struct sw_watched *sw_watch_add(struct sw_watch *watch, const char *path, struct sw_arena *arena);

/* Has a round come at this time at the latest. */
void sw_watch_until(struct sw_watch *watch, double time, struct sw_arena *arena);

int sw_watch_write(const struct sw_watch *watch, const char *path, struct sw_error *e);

/*
 * Whether a file listed in this watch.tsv has changed: 1, 0 or -1. An event file counts only in
 * reactive mode, and only if its batch size has changed.
 */
int sw_watch_changed(const char *path, bool reactive, struct sw_arena *arena, struct sw_error *e);

#endif
