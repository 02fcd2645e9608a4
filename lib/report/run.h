/* What became of each job in a run: the table of sw-run(5). */
#ifndef SW_REPORT_RUN_H
#define SW_REPORT_RUN_H

#include "table/field.h"

struct sw_fate {
	const char *run, *job, *user, *account, *model;
	double submit;
	int gpus;
	double alone_s;
	double start, finish, jct_s, wait_s; /* NAN if it never got so far */
	int starts;
	int cluster_gpus;
	double round_s, restart_s;
};

extern const struct sw_field sw_fate_fields[];

/* A zeroed list is empty. */
struct sw_fates {
	struct sw_fate *row;
	size_t count, room;
	struct sw_arena arena;
};

struct sw_fate *sw_fates_add(struct sw_fates *results);

/* Appends a table's rows. A run whose name is taken by an earlier table gets the path added. */
int sw_fates_read(struct sw_fates *results, const char *path, struct sw_error *e);

int sw_fates_write(const struct sw_fates *results, const char *path, struct sw_error *e);

void sw_fates_free(struct sw_fates *results);

#endif
