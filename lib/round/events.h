/* A job's own file of epochs and batch sizes. See sw-events(5). */
#ifndef SW_ROUND_EVENTS_H
#define SW_ROUND_EVENTS_H

#include <sys/types.h>

#include "model/log.h"
#include "table/writer.h"

struct sw_event {
	struct sw_epoch row; /* its job is NULL */
	size_t offset;       /* of its line in the file */
};

struct sw_events {
	struct sw_event *event;
	size_t count, room;
	struct sw_error complaint; /* what was ignored and why, or empty */
};

/*
 * Fills *events with the valid lines. Times after `now` become `now`. It cannot fail: a missing
 * file has no events, and anything but a regular file of `owner` gives a warning.
 */
void sw_events_read(struct sw_events *events, const char *path, uid_t owner, double now);

/* Writes them as a job's rows of a table whose header is sw_epoch_fields. */
void sw_events_put(struct sw_writer *w, const char *job, const struct sw_events *events);

/* The batch size of the last event, or 0. */
int sw_events_batch(const struct sw_events *events);

/* The same, from the end of the file alone. */
int sw_events_last_batch(const char *path);

/* Adds a line with one write, and makes the file if it is not there. */
int sw_events_append(const char *path, const struct sw_epoch *row, struct sw_error *e);

void sw_events_free(struct sw_events *events);

#endif
