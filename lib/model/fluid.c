#include "model/fluid.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

struct fluid_key {
	double key;
	size_t job;
};

/* Jobs of one width all go at one speed, so one clock of work and a heap of ends serve them. */
struct width_class {
	int gpus;
	double worked_s, speed;
	struct fluid_key *heap;
	size_t count, room;
};

struct fluid {
	struct width_class *class; /* by width */
	size_t classes, room, present;
};

static int
by_key(const void *pa, const void *pb)
{
	const struct fluid_key *a = pa, *b = pb;

	return a->key != b->key ? SW_ORDER(a->key, b->key) : SW_ORDER(a->job, b->job);
}

static struct width_class *
class_for(struct fluid *f, int gpus)
{
	size_t at = 0;

	while (at < f->classes && f->class[at].gpus < gpus)
		at++;
	if (at == f->classes || f->class[at].gpus != gpus) {
		f->class = sw_grow(f->class, &f->room, f->classes + 1, sizeof *f->class);
		for (size_t k = f->classes++; k > at; k--)
			f->class[k] = f->class[k - 1];
		f->class[at] = (struct width_class){.gpus = gpus};
	}
	return &f->class[at];
}

static void
push(struct width_class *class, struct fluid_key item)
{
	size_t at = class->count++;

	class->heap = sw_grow(class->heap, &class->room, class->count, sizeof *class->heap);
	for (; at > 0 && item.key < class->heap[(at - 1) / 2].key; at = (at - 1) / 2)
		class->heap[at] = class->heap[(at - 1) / 2];
	class->heap[at] = item;
}

static struct fluid_key
pop(struct width_class *class)
{
	struct fluid_key first = class->heap[0], last = class->heap[--class->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < class->count; at = child) {
		child +=
		    child + 1 < class->count && class->heap[child + 1].key < class->heap[child].key;
		if (last.key <= class->heap[child].key)
			break;
		class->heap[at] = class->heap[child];
	}
	class->heap[at] = last;
	return first;
}

/* Sets the classes' speeds. Returns the class whose job ends first, and after how long; or NULL. */
static struct width_class *
divide(struct fluid *f, double gpus, double *soonest_s)
{
	struct width_class *first = NULL;
	size_t sharing = f->present;

	*soonest_s = INFINITY;
	for (struct width_class *class = f->class; class < f->class + f->classes; class ++) {
		class->speed = 0;
		if (class->count == 0)
			continue;

		double share =
		    gpus < (double)sharing * class->gpus ? gpus / (double)sharing : class->gpus;

		gpus -= share * (double)class->count;
		sharing -= class->count;
		class->speed = share / class->gpus;

		double left_s = (class->heap[0].key - class->worked_s) / class->speed;

		if (first == NULL || left_s < *soonest_s) {
			*soonest_s = left_s > 0 ? left_s : 0;
			first = class;
		}
	}
	return first;
}

void
sw_fluid_run(struct sw_fluid_job *job, size_t count, double gpus)
{
	struct fluid_key *arrival = sw_alloc(count, sizeof *arrival);
	struct fluid f = {0};
	double now = 0;

	for (size_t i = 0; i < count; i++)
		arrival[i] = (struct fluid_key){job[i].arrival, i};
	sw_sort(arrival, count, sizeof *arrival, by_key);
	for (size_t next = 0; next < count || f.present > 0;) {
		double step_s;
		struct width_class *ending = divide(&f, gpus, &step_s);
		bool arrives = next < count && (ending == NULL || arrival[next].key - now < step_s);

		if (arrives)
			step_s = arrival[next].key - now;
		now += step_s;
		for (size_t k = 0; k < f.classes; k++)
			f.class[k].worked_s += f.class[k].speed * step_s;
		if (arrives) {
			size_t i = arrival[next++].job;
			struct width_class *class = class_for(&f, job[i].gpus);

			push(class, (struct fluid_key){class->worked_s + job[i].work_s, i});
			f.present++;
		} else if (ending != NULL) {
			job[pop(ending).job].finish = now;
			f.present--;
		}
	}
	for (size_t k = 0; k < f.classes; k++)
		free(f.class[k].heap);
	free(f.class);
	free(arrival);
}
