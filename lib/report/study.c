#include "report/study.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"

struct forecast_pair {
	double remaining_s, true_s;
};

static const struct sw_field forecast_fields[] = {
    {SW_FIELD("remaining_s", SW_SECONDS, struct forecast_pair, remaining_s), 0, INFINITY},
    {SW_FIELD("true_s", SW_SECONDS, struct forecast_pair, true_s), 0, INFINITY},
    {0},
};

void
sw_study_put(struct sw_writer *w, double value)
{
	sw_put_number(w, isfinite(value) ? sw_number_digits(value, 6) : NAN);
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
	sw_study_put(&w, true_s > 0 ? error_s / true_s : NAN);
	sw_put_end(&w);
	return sw_writer_close(&w, e);
}

/* A cell that is not empty. */
struct study_sample {
	size_t point, column;
	double value;
};

struct samples {
	struct study_sample *sample;
	size_t count, room;
	struct sw_index points;
};

/* Values are added from the least up, so that the order of rows cannot change a mean. */
static int
by_place_and_value(const void *pa, const void *pb)
{
	const struct study_sample *a = pa, *b = pb;

	if (a->point != b->point)
		return a->point < b->point ? -1 : 1;
	return a->column != b->column ? SW_ORDER(a->column, b->column)
				      : SW_ORDER(a->value, b->value);
}

static void
add_point(struct sw_study *study)
{
	const struct sw_reader *r = &study->table;
	struct sw_study_point p = {sw_arena_alloc(&study->arena, r->columns * sizeof *p.key),
	    sw_arena_alloc(&study->arena, r->columns * sizeof *p.measure)};

	for (size_t c = 0; c < r->columns; c++) {
		p.key[c] = sw_arena_text(&study->arena, r->cell[c]);
		p.measure[c] = (struct sw_study_range){NAN, NAN, NAN};
	}
	*SW_APPEND(study->point, study->points, &study->arena) = p;
}

static int
add_samples(struct samples *s, struct sw_study *study, struct sw_error *e)
{
	const struct sw_reader *r = &study->table;
	const char *key = "";

	for (size_t c = 0; c < study->keys; c++)
		key = sw_arena_printf(&study->arena, "%s\t%s", key, r->cell[c]);

	struct study_sample sample = {sw_index_add(&s->points, key, study->points)};

	if (sample.point == study->points)
		add_point(study);
	for (size_t c = study->keys + 1; c < r->columns; c++) {
		if (r->cell[c][0] == '\0')
			continue;
		if (!sw_number_parse(r->cell[c], &sample.value))
			return sw_reader_fail(
			    r, e, "%s: '%.80s' is not a number", r->header[c], r->cell[c]);
		sample.column = c;
		*SW_PUSH(s->sample, s->count, s->room) = sample;
	}
	return 0;
}

static void
sum_up(struct sw_study *study, struct study_sample *s, size_t count)
{
	sw_sort(s, count, sizeof *s, by_place_and_value);
	for (size_t first = 0, end = 0; first < count; first = end) {
		double sum = 0;

		while (end < count && s[end].point == s[first].point &&
		    s[end].column == s[first].column)
			sum += s[end++].value;
		study->point[s[first].point].measure[s[first].column] = (struct sw_study_range){
		    sum / (double)(end - first), s[first].value, s[end - 1].value};
	}
}

int
sw_study_read(struct sw_study *study, const char *path, const char *required, const char *repeat,
    struct sw_error *e)
{
	*study = (struct sw_study){0};

	struct samples s = {0};
	struct sw_reader *r = &study->table;
	int status = sw_reader_open(r, path, required, e);

	study->keys = sw_reader_column(r, repeat);
	if (status == 0 && study->keys == SW_NONE)
		status = sw_reader_missing(r, repeat, e);
	else if (status == 0 && study->keys + 1 == r->columns)
		status = sw_reader_fail(r, e, "%s: there is no column after it to average", repeat);
	while (status == 0 && (status = sw_reader_next(r, NULL, &study->arena, e)) == 1)
		status = add_samples(&s, study, e);
	sum_up(study, s.sample, s.count);
	sw_index_free(&s.points);
	free(s.sample);
	return status;
}

void
sw_study_free(struct sw_study *study)
{
	sw_reader_close(&study->table);
	sw_arena_free(&study->arena);
}

int
sw_study_means(const char *path, const char *repeat, struct sw_error *e)
{
	struct sw_study study;
	int status = sw_study_read(&study, path, "", repeat, e);

	if (status == 0) {
		struct sw_writer w = sw_writer_to_report(NULL);

		for (size_t c = 0; c < study.table.columns; c++)
			if (c != study.keys)
				sw_put_text(&w, study.table.header[c]);
		sw_put_end(&w);
		for (size_t i = 0; i < study.points; i++) {
			for (size_t c = 0; c < study.keys; c++)
				sw_put_text(&w, study.point[i].key[c]);
			for (size_t c = study.keys + 1; c < study.table.columns; c++)
				sw_study_put(&w, study.point[i].measure[c].mean);
			sw_put_end(&w);
		}
		status = sw_writer_close(&w, e);
	}
	sw_study_free(&study);
	return status;
}
