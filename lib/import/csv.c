/* Traces with a row per job, in any table whose columns can be mapped to ours. */
#include <math.h>
#include <string.h>

#include "import/mapping.h"
#include "import/workload.h"

struct csv_job {
	struct sw_workload_job job;
	double start, finish;
	const char *outcome;
};

enum { SUBMIT, GPUS, RUN_S, START, FINISH };

/* A negative value is a common way to say "unknown", so it is not an error. */
#define NUMBER(name, type, member, most)                                                           \
	SW_FIELD(name, type, struct csv_job, member), -(most), (most)

const struct sw_field sw_import_csv_fields[] = {
    [SUBMIT] = {NUMBER("submit", SW_TIME, job.submit, SW_MAX_SECONDS)},
    [GPUS] = {NUMBER("gpus", SW_REAL, job.gpus, SW_MAX_INT)},
    [RUN_S] = {NUMBER("run_s", SW_SECONDS, job.run_s, SW_MAX_SECONDS)},
    [START] = {NUMBER("start", SW_TIME, start, SW_MAX_SECONDS)},
    [FINISH] = {NUMBER("finish", SW_TIME, finish, SW_MAX_SECONDS)},
    {NUMBER("limit_s", SW_SECONDS, job.limit_s, 1e30)},
    {NUMBER("weight", SW_REAL, job.weight, 1e30)},
    {SW_FIELD("job", SW_NAME, struct csv_job, job.name)},
    {SW_FIELD("user", SW_NAME, struct csv_job, job.user)},
    {SW_FIELD("account", SW_NAME, struct csv_job, job.account)},
    {SW_FIELD("model", SW_NAME, struct csv_job, job.model)},
    {SW_FIELD("outcome", SW_NAME, struct csv_job, outcome)},
    {SW_FIELD("preemptible", SW_BOOL, struct csv_job, job.preemptible)},
    {0},
};

/* Whether the run time is finish minus start, and not the column run_s. --map decides first. */
static bool
uses_start_and_finish(const struct sw_mapping *m)
{
	if (m->given[RUN_S] && m->mapped[RUN_S])
		return false;
	return (m->given[START] && m->mapped[START]) || (m->given[FINISH] && m->mapped[FINISH]) ||
	    (!m->mapped[RUN_S] && m->mapped[START] && m->mapped[FINISH]);
}

static int
read_jobs(struct sw_import *im, struct sw_mapping *m, struct sw_error *e)
{
	const struct csv_job blank = {sw_workload_blank, NAN, NAN};
	bool from_finish = uses_start_and_finish(m);
	int got;

	/* A published trace has columns of no use to us. In any other, one may have been meant. */
	if (strcmp(im->opt.format, "csv") == 0)
		sw_reader_name_unknown(&m->reader, NULL);
	if (sw_mapping_require(m, SUBMIT, e) == -1 || sw_mapping_require(m, GPUS, e) == -1 ||
	    sw_mapping_require(m, from_finish ? START : RUN_S, e) == -1 ||
	    (from_finish && sw_mapping_require(m, FINISH, e) == -1))
		return -1;
	for (struct csv_job row = blank; (got = sw_mapping_next(m, im, &row, e)) == 1;
	     row = blank) {
		/* A job that never started is often given the start 0. */
		if (from_finish)
			row.job.run_s = row.start > 0 || row.start >= fmax(row.job.submit, 0)
			    ? row.finish - row.start
			    : NAN;
		if ((row.job.outcome = sw_workload_outcome(row.outcome)) == NULL &&
		    row.outcome != NULL)
			sw_import_note(im, m->reader.lines.number,
			    "an outcome that we do not know counts as done");
		if (sw_workload_add(im, &row.job, m->reader.lines.number, e) == -1)
			return -1;
	}
	return got;
}

int
sw_import_csv(struct sw_import *im, struct sw_error *e)
{
	struct sw_mapping m;
	bool read =
	    sw_mapping_open(&m, im, sw_import_csv_fields, e) == 0 && read_jobs(im, &m, e) == 0;

	sw_mapping_close(&m);
	return read ? sw_workload_write(im, e) : -1;
}
