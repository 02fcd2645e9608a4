#include "round/events.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "os/clock.h"
#include "os/files.h"

enum { LARGEST_FILE = 4 << 20, TAIL = 256, LEAST_CELLS = 3 };

static int
parse_line(char *line, size_t length, struct sw_epoch *row, struct sw_error *e)
{
	const struct sw_field *f = &sw_epoch_fields[1];
	int cells = 0;

	*row = (struct sw_epoch){.seconds = NAN, .time = NAN};
	length -= length > 0 && line[length - 1] == '\r';
	line[length] = '\0';
	if (strlen(line) != length)
		return sw_fail(e, "it holds a NUL byte");
	for (char *cell = line, *tab; cell != NULL; cell = tab != NULL ? tab + 1 : NULL, f++) {
		if ((tab = strchr(cell, '\t')) != NULL)
			*tab = '\0';
		if (f->name == NULL)
			return sw_fail(e, "it has more than %d cells", cells);
		if ((cell[0] != '\0' || f->type == SW_INT) &&
		    sw_field_parse(f, cell, row, NULL, e) == -1)
			return sw_fail_in(e, "%s", f->name);
		cells++;
	}
	if (cells < LEAST_CELLS)
		return sw_fail(e, "it has %d cells, not epoch, batch, seconds and time", cells);
	/* A time that is too small comes from a half-written line. */
	return row->time < SW_EARLIEST_UNIX_TIME
	    ? sw_fail(e, "time: %.15g is not Unix time", row->time)
	    : 0;
}

static void
parse_lines(struct sw_events *events, const char *path, char *data, size_t size, double now)
{
	struct sw_error first = {""}, cause;
	size_t bad = 0, number = 1;

	for (size_t at = 0, length; at < size; at += length + 1, number++) {
		const char *end = memchr(data + at, '\n', size - at);
		struct sw_event event = {.offset = at};

		length = end != NULL ? (size_t)(end - data) - at : size - at;
		if (strspn(data + at, "\r ") >= length)
			continue;
		if (end == NULL)
			sw_error_set(&cause, "it is half written");
		if (end == NULL || parse_line(data + at, length, &event.row, &cause) == -1) {
			if (bad++ == 0)
				sw_error_set(&first, "%s:%zu: %s", path, number, cause.text);
			continue;
		}
		if (event.row.time > now)
			event.row.time = now;
		*SW_PUSH(events->event, events->count, events->room) = event;
	}
	if (bad > 0)
		sw_error_set(&events->complaint, "%s; %s ignored", first.text,
		    bad == 1 ? "the line is" : "it and later bad lines are");
}

void
sw_events_read(struct sw_events *events, const char *path, uid_t owner, double now)
{
	struct stat status;
	char *data = NULL;
	size_t size;

	*events = (struct sw_events){0};

	int fd = sw_files_open_foreign(path, &status, &events->complaint);

	if (fd == -1) {
		if (errno == ENOENT)
			events->complaint.text[0] = '\0';
		return;
	}
	if (status.st_uid != owner)
		sw_error_set(&events->complaint,
		    "%s: it does not belong to the job's owner, and is ignored", path);
	else if ((data = sw_files_read(fd, 0, LARGEST_FILE, &size)) == NULL)
		sw_files_fail(path, &events->complaint);
	else
		parse_lines(events, path, data, size, now);
	if (data != NULL && status.st_size > LARGEST_FILE)
		sw_error_set(&events->complaint, "%s: everything after the first %d MiB is ignored",
		    path, LARGEST_FILE >> 20);
	free(data);
	close(fd);
}

void
sw_events_put(struct sw_writer *w, const char *job, const struct sw_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		struct sw_epoch row = events->event[i].row;

		row.job = job;
		sw_put_record(w, sw_epoch_fields, &row);
		sw_put_end(w);
	}
}

int
sw_events_batch(const struct sw_events *events)
{
	return events->count > 0 ? events->event[events->count - 1].row.batch : 0;
}

int
sw_events_last_batch(const char *path)
{
	struct sw_events events = {0};
	struct stat status;
	size_t size;
	int fd = sw_files_open_foreign(path, &status, &events.complaint);

	if (fd == -1)
		return 0;

	off_t end = status.st_size < LARGEST_FILE ? status.st_size : LARGEST_FILE;
	off_t from = end > TAIL ? end - TAIL : 0;
	char *data = sw_files_read(fd, from, (size_t)(end - from), &size);

	if (data != NULL) {
		size_t partial = from > 0 ? strcspn(data, "\n") : 0;

		parse_lines(&events, path, data + partial, size - partial, INFINITY);
	}

	int batch = sw_events_batch(&events);

	sw_events_free(&events);
	free(data);
	close(fd);
	return batch;
}

int
sw_events_append(const char *path, const struct sw_epoch *row, struct sw_error *e)
{
	char seconds[SW_NUMBER_MAX] = "", time[SW_NUMBER_MAX] = "", line[TAIL];
	int fd = sw_files_open_output(path, O_RDWR | O_APPEND | O_CREAT, 0644, e);

	if (fd == -1)
		return -1;
	if (!isnan(row->seconds))
		sw_number_format(seconds, row->seconds);
	if (!isnan(row->time))
		sw_number_format(time, row->time);
	/* If the last writer died in mid-line, "?\n" ends that line and makes it invalid. */
	snprintf(line, sizeof line, "%s%d\t%d\t%s\t%s\n", sw_files_is_torn(fd) ? "?\n" : "",
	    row->epoch, row->batch, seconds, time);
	return sw_files_close(fd, sw_files_write(fd, line, strlen(line)) == 0, path, e);
}

void
sw_events_free(struct sw_events *events)
{
	free(events->event);
	*events = (struct sw_events){0};
}
