#include "predict/epochs.h"

#include <math.h>
#include <string.h>

#include "table/reader.h"

int
sw_epochs_read(struct sw_jobs *jobs, const char *path, double now, struct sw_error *warning,
    struct sw_error *e)
{
	const struct sw_epoch blank = {.seconds = NAN, .time = NAN};
	struct sw_job *job = NULL;
	struct sw_reader r;
	bool warned = false;
	int got = sw_reader_open(&r, path, "job epoch batch seconds?", e);

	if (got == -1)
		goto out;
	sw_reader_bind(&r, sw_epoch_fields);
	for (struct sw_epoch row = blank; (got = sw_reader_next(&r, &row, NULL, e)) == 1;
	     row = blank) {
		if (job == NULL || strcmp(job->name, row.job) != 0)
			job = sw_jobs_find(jobs, row.job);
		if (job != NULL && !(row.time > now)) {
			sw_log_add(&job->log, &row);
		} else if (job == NULL && !warned) {
			sw_error_set(warning,
			    "%s:%zu: job: '%.80s' is not in %s; such rows are ignored",
			    r.lines.name, r.lines.number, row.job, jobs->file);
			warned = true;
		}
	}
out:
	sw_reader_close(&r);
	return got;
}
