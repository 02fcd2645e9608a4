/* The plan that lazy replanning follows. See sw-lastplan(5). */
#ifndef SW_MODEL_LASTPLAN_H
#define SW_MODEL_LASTPLAN_H

#include "base/names.h"
#include "table/field.h"

struct sw_planned {
	const char *job, *pool;
	double now;
	int rank;
	const unsigned char *run; /* by round */
	int width;                /* 0 for a rigid job */
};

/* A zeroed plan is none. */
struct sw_lastplan {
	struct sw_planned *row;
	size_t count, room;
	int window;
	struct sw_index index;
	struct sw_arena arena;
};

/* Adds a copy of the row. Returns false if the job has one already. */
bool sw_lastplan_add(struct sw_lastplan *plan, const struct sw_planned *row);

/* The job's row, or NULL. */
const struct sw_planned *sw_lastplan_find(const struct sw_lastplan *plan, const char *job);

/* Fills a zeroed plan. NULL leaves it so. */
int sw_lastplan_read(struct sw_lastplan *plan, const char *path, struct sw_error *e);
int sw_lastplan_write(const struct sw_lastplan *plan, const char *path, struct sw_error *e);

void sw_lastplan_free(struct sw_lastplan *plan);

#endif
