/* The jobs of a state folder, finished or not, with their waits. The reports share this list. */
#ifndef SW_STATUS_WAITS_H
#define SW_STATUS_WAITS_H

#include "status/status.h"
#include "table/writer.h"

struct sw_job_wait {
	const char *job, *user, *account, *model;
	double submit, expected_start, start, finish, late_s, wait_s;
	double held_s, run_s, gpu_s;
	int gpus, starts;

	const char *group; /* these two are left to a report */
	int level;
};

struct sw_waits {
	struct sw_view view;
	struct sw_job_wait *entry;
	size_t count, room;
};

/* Fills a zeroed list from the archive and the latest round. Free it even after a failure. */
int sw_waits_read(struct sw_waits *waits, const char *dir, struct sw_error *e);

/* Writes the mean, and then the median and 95th percentile of the absolute values, which it sorts.
 */
void sw_waits_put_spread(struct sw_writer *w, double *value, size_t count);

void sw_waits_free(struct sw_waits *waits);

#endif
