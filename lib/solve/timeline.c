#include "solve/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct sw_change {
	double round;
	int gpus;
};

void
sw_timeline_change(struct sw_timeline *line, double round, int gpus)
{
	size_t at = line->count++;

	line->change = sw_grow(line->change, &line->room, line->count, sizeof *line->change);
	/* Changes pile up until the first question; after that they are kept in order. */
	for (; line->sorted && at > 0 && line->change[at - 1].round > round; at--)
		line->change[at] = line->change[at - 1];
	line->change[at] = (struct sw_change){round, gpus};
}

void
sw_timeline_book(struct sw_timeline *line, double start, double rounds, int gpus)
{
	sw_timeline_change(line, start, -gpus);
	sw_timeline_change(line, start + rounds, gpus);
}

static int
by_round(const void *pa, const void *pb)
{
	const struct sw_change *a = pa, *b = pb;

	return (a->round > b->round) - (a->round < b->round);
}

/* Sorts the changes that have piled up, and makes one of those that fall in one round. */
static void
settle(struct sw_timeline *line)
{
	size_t n = 0;

	if (line->sorted)
		return;
	sw_sort(line->change, line->count, sizeof *line->change, by_round);
	for (size_t i = 0; i < line->count; i++)
		if (n > 0 && line->change[n - 1].round == line->change[i].round)
			line->change[n - 1].gpus += line->change[i].gpus;
		else
			line->change[n++] = line->change[i];
	line->count = n;
	line->sorted = true;
}

bool
sw_timeline_fits(struct sw_timeline *line, double rounds, int gpus)
{
	long long vacant = 0;

	settle(line);
	for (size_t i = 0; i < line->count && (i == 0 || line->change[i].round < rounds); i++) {
		vacant += line->change[i].gpus;
		if (vacant < gpus &&
		    (i + 1 == line->count || line->change[i + 1].round > line->change[i].round))
			return false;
	}
	return line->count > 0;
}

double
sw_timeline_earliest(struct sw_timeline *line, double from, double rounds, int gpus)
{
	double start = INFINITY;
	long long vacant = 0;

	settle(line);
	for (size_t i = 0; i < line->count; i++) {
		double round = line->change[i].round, begin = round > from ? round : from;

		if (round >= start + rounds)
			break;
		vacant += line->change[i].gpus;
		if (i + 1 < line->count && line->change[i + 1].round <= begin)
			continue;
		if (vacant < gpus)
			start = INFINITY;
		else if (isinf(start))
			start = begin;
	}
	return start;
}

void
sw_timeline_free(struct sw_timeline *line)
{
	free(line->change);
	*line = (struct sw_timeline){0};
}
