#include "estimate/load.h"

#include <math.h>
#include <stdlib.h>

#include "table/rows.h"
#include "table/writer.h"

struct point {
	double time, job_s;
};

static const struct sw_field fields[] = {
    {SW_FIELD("time", SW_TIME, struct point, time), 0, 2 * SW_MAX_SECONDS},
    {SW_FIELD("job_s", SW_REAL, struct point, job_s), 0, 1e15},
    {0},
};

void
sw_load_archive(struct sw_jobs *jobs, const struct sw_job *finished)
{
	if (isnan(finished->finish) || finished->held || finished->gpus == 0)
		return;

	int64_t from = sw_load_ms(sw_job_start(finished)), to = sw_load_ms(finished->finish);

	for (size_t i = 0; i < jobs->count; i++) {
		int64_t start = sw_load_ms(sw_job_start(&jobs->job[i]));
		int64_t shared = to - (start > from ? start : from);

		if (shared > 0)
			jobs->job[i].archived_ms += shared;
	}
}

static int
by_time(const void *pa, const void *pb)
{
	const struct point *a = pa, *b = pb;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return SW_ORDER(b->job_s, a->job_s);
}

static double
interpolate(const struct point *point, size_t count, double time)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (point[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count)
		return 0;
	if (low == 0 || point[low].time == time)
		return point[low].job_s;

	const struct point *a = &point[low - 1], *b = &point[low];

	return a->job_s + (b->job_s - a->job_s) * (time - a->time) / (b->time - a->time);
}

int
sw_load_read(struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	static const struct sw_table table = {
	    .fields = fields, .required = "time job_s", .size = sizeof(struct point)};
	size_t count;

	if (path == NULL)
		return 0;

	void *points = sw_table_read(&table, path, &count, NULL, e);

	if (points == NULL)
		return -1;
	sw_sort(points, count, sizeof(struct point), by_time);
	for (size_t i = 0; i < jobs->count; i++)
		jobs->job[i].archived_ms =
		    sw_load_ms(interpolate(points, count, sw_job_start(&jobs->job[i])));
	free(points);
	return 0;
}

int
sw_load_write(const struct sw_jobs *jobs, double now, const char *path, struct sw_error *e)
{
	struct point *point = sw_alloc(jobs->count + 1, sizeof *point);
	size_t count = 0;

	for (size_t i = 0; i < jobs->count; i++)
		point[i] = (struct point){
		    sw_job_start(&jobs->job[i]), (double)jobs->job[i].archived_ms / 1000};
	point[jobs->count].time = now;
	sw_sort(point, jobs->count + 1, sizeof *point, by_time);
	/* One row of zero ends the table. */
	for (size_t i = 0; i <= jobs->count && (count == 0 || point[count - 1].job_s > 0); i++)
		if (count == 0 || point[i].time != point[count - 1].time)
			point[count++] = point[i];

	int status = sw_table_write(fields, path, point, count, sizeof *point, e);

	free(point);
	return status;
}
