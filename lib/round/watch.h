/* The files whose change calls for a round before its time: watch.tsv of sw-executor(5). */
#ifndef SW_ROUND_WATCH_H
#define SW_ROUND_WATCH_H

#include "table/field.h"

struct sw_watched {
	const char *path, *stamp;
	int batch; /* of an event file, 0 before its first line; -1 for any other file */
};

/* A zeroed watch is empty. */
struct sw_watch {
	struct sw_watched *item;
	size_t count, room;
	struct sw_arena arena;
};

/*
 * Notes the present state of a file or folder, which need not exist. Call it before reading the
 * file, so that no change is missed. For an event file, set the result's batch afterwards.
 */
struct sw_watched *sw_watch_add(struct sw_watch *watch, const char *path);

/* An event file counts only if `scaling` is asked for and its batch size has changed. */
bool sw_watch_changed(const struct sw_watch *watch, bool scaling);

/* Fills *watch from a folder's watch.tsv, if it has one. Free it even after a failure. */
int sw_watch_read(struct sw_watch *watch, const char *folder, struct sw_error *e);

int sw_watch_write(const struct sw_watch *watch, const char *path, struct sw_error *e);

void sw_watch_free(struct sw_watch *watch);

#endif
