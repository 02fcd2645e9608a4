#include "model/fluid.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

struct entry {
	double key;
	size_t job;
};

/* Jobs of one width all go at one speed, so one clock of work and a heap of ends serve them. */
struct lane {
	int gpus;
	double worked_s, speed;
	struct entry *heap;
	size_t count, room;
};

struct fluid {
	struct lane *lane; /* by width */
	size_t lanes, room, present;
};

static int
by_key(const void *pa, const void *pb)
{
	const struct entry *a = pa, *b = pb;

	return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
				: (a->job > b->job) - (a->job < b->job);
}

static struct lane *
lane_for(struct fluid *f, int gpus)
{
	size_t at = 0;

	while (at < f->lanes && f->lane[at].gpus < gpus)
		at++;
	if (at == f->lanes || f->lane[at].gpus != gpus) {
		f->lane = sw_grow(f->lane, &f->room, f->lanes + 1, sizeof *f->lane);
		for (size_t k = f->lanes++; k > at; k--)
			f->lane[k] = f->lane[k - 1];
		f->lane[at] = (struct lane){.gpus = gpus};
	}
	return &f->lane[at];
}

static void
push(struct lane *lane, struct entry entry)
{
	size_t at = lane->count++;

	lane->heap = sw_grow(lane->heap, &lane->room, lane->count, sizeof *lane->heap);
	for (; at > 0 && entry.key < lane->heap[(at - 1) / 2].key; at = (at - 1) / 2)
		lane->heap[at] = lane->heap[(at - 1) / 2];
	lane->heap[at] = entry;
}

static struct entry
pop(struct lane *lane)
{
	struct entry first = lane->heap[0], last = lane->heap[--lane->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < lane->count; at = child) {
		child +=
		    child + 1 < lane->count && lane->heap[child + 1].key < lane->heap[child].key;
		if (last.key <= lane->heap[child].key)
			break;
		lane->heap[at] = lane->heap[child];
	}
	lane->heap[at] = last;
	return first;
}

/* Sets the lanes' speeds. Returns the lane whose job ends first, and after how long; or NULL. */
static struct lane *
divide(struct fluid *f, double gpus, double *soonest_s)
{
	struct lane *first = NULL;
	size_t sharing = f->present;

	*soonest_s = INFINITY;
	for (struct lane *lane = f->lane; lane < f->lane + f->lanes; lane++) {
		lane->speed = 0;
		if (lane->count == 0)
			continue;

		double share =
		    gpus < (double)sharing * lane->gpus ? gpus / (double)sharing : lane->gpus;

		gpus -= share * (double)lane->count;
		sharing -= lane->count;
		lane->speed = share / lane->gpus;

		double left_s = (lane->heap[0].key - lane->worked_s) / lane->speed;

		if (first == NULL || left_s < *soonest_s) {
			*soonest_s = left_s > 0 ? left_s : 0;
			first = lane;
		}
	}
	return first;
}

void
sw_fluid_run(struct sw_fluid_job *job, size_t count, double gpus)
{
	struct entry *arrival = sw_alloc(count, sizeof *arrival);
	struct fluid f = {0};
	double now = 0;

	for (size_t i = 0; i < count; i++)
		arrival[i] = (struct entry){job[i].arrival, i};
	sw_sort(arrival, count, sizeof *arrival, by_key);
	for (size_t next = 0; next < count || f.present > 0;) {
		double step_s;
		struct lane *ending = divide(&f, gpus, &step_s);
		bool arrives = next < count && (ending == NULL || arrival[next].key - now < step_s);

		if (arrives)
			step_s = arrival[next].key - now;
		now += step_s;
		for (size_t k = 0; k < f.lanes; k++)
			f.lane[k].worked_s += f.lane[k].speed * step_s;
		if (arrives) {
			size_t i = arrival[next++].job;
			struct lane *lane = lane_for(&f, job[i].gpus);

			push(lane, (struct entry){lane->worked_s + job[i].work_s, i});
			f.present++;
		} else if (ending != NULL) {
			job[pop(ending).job].finish = now;
			f.present--;
		}
	}
	for (size_t k = 0; k < f.lanes; k++)
		free(f.lane[k].heap);
	free(f.lane);
	free(arrival);
}
