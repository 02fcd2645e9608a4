#include "model/availability.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* So many GPUs are free until the next step. Neighbours differ, and step[steps] is at INFINITY. */
struct sw_availability_step {
	double time;
	int gpus;
};

static void
insert(struct sw_availability *a, size_t i, double time, int gpus)
{
	a->step = sw_grow(a->step, &a->room, a->steps + 2, sizeof *a->step);
	memmove(&a->step[i + 1], &a->step[i], (a->steps++ - i) * sizeof *a->step);
	a->step[i] = (struct sw_availability_step){time, gpus};
	a->step[a->steps] = (struct sw_availability_step){INFINITY, 0};
}

void
sw_availability_init(struct sw_availability *a, double now, int gpus)
{
	*a = (struct sw_availability){0};
	insert(a, 0, now, gpus);
}

/* Most changes have the time of the first or the last one, and are added to that. */
static void
add_change(struct sw_availability *a, double time, int gpus)
{
	struct sw_availability_step *s = &a->step[a->step[0].time == time ? 0 : a->steps - 1];

	if (s->time == time)
		s->gpus += gpus;
	else
		insert(a, a->steps, time, gpus);
}

static int
by_time(const void *pa, const void *pb)
{
	const struct sw_availability_step *a = pa, *b = pb;

	return SW_ORDER(a->time, b->time);
}

/* Turns the changes into steps. One sort is cheaper than booking each running job in place. */
static void
sum_changes(struct sw_availability *a)
{
	size_t kept = 0;
	long long sum = 0;

	sw_sort(a->step, a->steps, sizeof *a->step, by_time);
	for (struct sw_availability_step *s = a->step; isfinite(s->time); s++) {
		sum += s->gpus;
		s->gpus = sum > 0 ? (int)sum : 0;
		if (s[1].time > s->time && (kept == 0 || s->gpus != a->step[kept - 1].gpus))
			a->step[kept++] = *s;
	}
	a->step[kept] = a->step[a->steps];
	a->steps = kept;
	a->sorted = true;
}

/* The step in which this time lies. */
static size_t
step_at(struct sw_availability *a, double time)
{
	if (!a->sorted)
		sum_changes(a);

	size_t i = a->cursor < a->steps && a->step[a->cursor].time <= time ? a->cursor : 0;

	while (i < a->steps && a->step[i + 1].time <= time)
		i++;
	return a->cursor = i;
}

/* The step that begins at this time, which is inserted if there is none. */
static size_t
split(struct sw_availability *a, double time)
{
	size_t i = step_at(a, time);

	if (a->step[i].time == time)
		return i;
	insert(a, i + 1, time, a->step[i].gpus);
	return i + 1;
}

void
sw_availability_book(struct sw_availability *a, int gpus, double start, double end)
{
	if (!a->sorted) {
		add_change(a, start, -gpus);
		add_change(a, end, gpus);
		return;
	}

	size_t first = split(a, start), last = split(a, end), kept = first;

	for (size_t i = first; i <= last && i < a->steps; i++) {
		if (i < last)
			a->step[i].gpus = a->step[i].gpus > gpus ? a->step[i].gpus - gpus : 0;
		if (kept == 0 || a->step[i].gpus != a->step[kept - 1].gpus)
			a->step[kept++] = a->step[i];
	}
	last += last < a->steps;
	memmove(&a->step[kept], &a->step[last], (a->steps + 1 - last) * sizeof *a->step);
	a->steps -= last - kept;
}

int
sw_availability_gpus(struct sw_availability *a, double start, double end)
{
	size_t i = step_at(a, start);
	int gpus = a->step[i].gpus;

	while (gpus > 0 && a->step[++i].time < end)
		gpus = a->step[i].gpus < gpus ? a->step[i].gpus : gpus;
	return gpus;
}

double
sw_availability_start(
    struct sw_availability *a, int gpus, double length, double earliest, double latest)
{
	size_t i = step_at(a, earliest);

	for (double start = earliest; i < a->steps && start <= latest; i++)
		if (a->step[i].gpus < gpus)
			start = a->step[i + 1].time;
		else if (a->step[i + 1].time >= start + length)
			return start;
	return INFINITY;
}

double
sw_availability_idle(struct sw_availability *a, int gpus)
{
	double idle = 0;

	if (!a->sorted)
		sum_changes(a);
	for (size_t i = 0; i + 1 < a->steps && a->step[i].gpus < gpus; i++)
		idle += a->step[i].gpus * (a->step[i + 1].time - a->step[i].time);
	return idle;
}

void
sw_availability_free(struct sw_availability *a)
{
	free(a->step);
	*a = (struct sw_availability){0};
}
