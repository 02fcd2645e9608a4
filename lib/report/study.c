#include "report/study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "table/reader.h"
#include "table/writer.h"

struct forecast_pair {
	double remaining_s, true_s;
};

static const struct sw_field forecast_fields[] = {
    {SW_FIELD("remaining_s", SW_SECONDS, struct forecast_pair, remaining_s), 0, INFINITY},
    {SW_FIELD("true_s", SW_SECONDS, struct forecast_pair, true_s), 0, INFINITY},
    {0},
};

/* The cell is empty if the divisor is 0. */
static void
put_ratio(struct sw_writer *w, double sum, double divisor)
{
	sw_put_text(w, NULL);
	if (divisor > 0)
		sw_writef(w, "%.6g", sum / divisor);
}

int
sw_study_forecast_error(const char *path, struct sw_error *e)
{
	struct sw_reader r;
	struct sw_writer w;
	struct forecast_pair row;
	double error_s = 0, true_s = 0;
	int got = sw_reader_open(&r, path, "remaining_s true_s", e);

	sw_reader_bind(&r, forecast_fields);
	while (got != -1 && (got = sw_reader_next(&r, &row, NULL, e)) == 1) {
		error_s += fabs(row.remaining_s - row.true_s);
		true_s += row.true_s;
	}
	sw_reader_close(&r);
	if (got == -1 || sw_writer_open(&w, NULL, e) == -1)
		return -1;
	sw_writef(&w, "forecast_error\n");
	put_ratio(&w, error_s, true_s);
	sw_put_end(&w);
	return sw_writer_close(&w, e);
}

/* A cell to be averaged. */
struct sample {
	size_t group, column;
	char **row; /* all the cells of its row */
	double value;
};

struct samples {
	struct sample *sample;
	size_t count, room;
	struct sw_index groups;
	struct sw_arena arena;
};

/* Values are added in the order of their text, so that the order of rows cannot change a mean. */
static int
by_group_and_column(const void *pa, const void *pb)
{
	const struct sample *a = pa, *b = pb;

	if (a->group != b->group)
		return a->group < b->group ? -1 : 1;
	if (a->column != b->column)
		return a->column < b->column ? -1 : 1;
	return strcmp(a->row[a->column], b->row[b->column]);
}

static int
add_samples(struct samples *s, const struct sw_reader *r, size_t keys, struct sw_error *e)
{
	char **row = sw_arena_alloc(&s->arena, r->columns * sizeof *row);
	const char *key = "";

	for (size_t c = 0; c < r->columns; c++)
		row[c] = sw_arena_text(&s->arena, r->cell[c]);
	for (size_t c = 0; c < keys; c++)
		key = sw_arena_printf(&s->arena, "%s\t%s", key, row[c]);

	size_t group = sw_index_add(&s->groups, key, s->groups.count);

	for (size_t c = keys + 1; c < r->columns; c++) {
		struct sample sample = {group, c, row};

		if (row[c][0] != '\0' && !sw_number_parse(row[c], &sample.value))
			return sw_reader_fail(
			    r, e, "%s: '%.80s' is not a number", r->header[c], row[c]);
		s->sample = sw_grow(s->sample, &s->room, s->count + 1, sizeof sample);
		s->sample[s->count++] = sample;
	}
	return 0;
}

static void
write_means(struct sw_writer *w, const struct samples *s, const struct sw_reader *r, size_t keys)
{
	for (size_t c = 0; c < r->columns; c++)
		if (c != keys)
			sw_put_text(w, r->header[c]);
	sw_put_end(w);
	for (size_t i = 0; i < s->count; sw_put_end(w)) {
		for (size_t c = 0; c < keys; c++)
			sw_put_text(w, s->sample[i].row[c]);
		for (size_t c = keys + 1, group = s->sample[i].group; c < r->columns; c++) {
			double sum = 0, filled = 0;

			for (; i < s->count && s->sample[i].group == group &&
			     s->sample[i].column == c;
			     i++) {
				sum += s->sample[i].value;
				filled += s->sample[i].row[c][0] != '\0';
			}
			put_ratio(w, sum, filled);
		}
	}
}

int
sw_study_means(const char *path, const char *column, struct sw_error *e)
{
	struct samples s = {0};
	struct sw_reader r;
	struct sw_writer w;
	int status = sw_reader_open(&r, path, "", e);
	size_t keys = sw_reader_column(&r, column);

	if (status == 0 && keys == SW_NONE)
		status = sw_reader_missing(&r, column, e);
	else if (status == 0 && keys + 1 == r.columns)
		status =
		    sw_reader_fail(&r, e, "%s: there is no column after it to average", column);
	while (status == 0 && (status = sw_reader_next(&r, NULL, &s.arena, e)) == 1)
		status = add_samples(&s, &r, keys, e);
	if (status == 0 && (status = sw_writer_open(&w, NULL, e)) == 0) {
		sw_sort(s.sample, s.count, sizeof *s.sample, by_group_and_column);
		write_means(&w, &s, &r, keys);
		status = sw_writer_close(&w, e);
	}
	sw_reader_close(&r);
	sw_index_free(&s.groups);
	sw_arena_free(&s.arena);
	free(s.sample);
	return status;
}
