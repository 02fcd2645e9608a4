#include "model/leases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "table/reader.h"
#include "table/writer.h"

static const char *const states[] = {"", "dispatched", "running", "stopping", "suspended", NULL};

const struct sw_field sw_lease_fields[] = {
    {SW_FIELD("job", SW_NAME, struct sw_lease, job)},
    {SW_FIELD("state", SW_WORD, struct sw_lease, state), .words = states},
    {SW_FIELD("place", SW_NAME, struct sw_lease, place.text)},
    {SW_FIELD("since", SW_TIME, struct sw_lease, since), 0, SW_MAX_SECONDS},
    {SW_FIELD("served_s", SW_SECONDS, struct sw_lease, served_s), 0, SW_MAX_SECONDS},
    {SW_FIELD("starts", SW_INT, struct sw_lease, starts), 0, SW_MAX_INT},
    {0},
};

bool
sw_lease_live(const struct sw_lease *lease)
{
	return lease->state == SW_DISPATCHED || lease->state == SW_RUNNING;
}

double
sw_lease_served_s(const struct sw_lease *lease, double until)
{
	if (lease->state == SW_SUSPENDED || !(until > lease->since))
		return lease->served_s;
	return sw_number_round(lease->served_s + (until - lease->since), 3);
}

static int
check_lease(void *record, size_t line, struct sw_error *e)
{
	struct sw_lease *lease = record;

	lease->line = line;
	if (lease->place.text == NULL && sw_lease_live(lease))
		return sw_fail(e, "place: a %s lease needs one", states[lease->state]);
	return sw_gpus_check(&lease->place, e);
}

static int
by_job(const void *a, const void *b)
{
	return sw_name_order(((const struct sw_lease *)a)->job, ((const struct sw_lease *)b)->job);
}

int
sw_leases_read(struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	static const struct sw_table table = {.fields = sw_lease_fields,
	    .required = "job state place?",
	    .key = "job",
	    .size = sizeof(struct sw_lease),
	    .defaults = &sw_job_default.lease,
	    .check = check_lease};
	void *records;
	size_t count;

	if (path == NULL)
		return 0;

	int status = sw_table_read(&table, path, &records, &count, &jobs->arena, e);

	free(jobs->orphan);
	jobs->orphan = records;
	jobs->orphans = 0;
	jobs->lease_file = sw_arena_text(&jobs->arena, strcmp(path, "-") == 0 ? "stdin" : path);
	for (size_t i = 0; status == 0 && i < count; i++) {
		struct sw_job *job = sw_jobs_find(jobs, jobs->orphan[i].job);

		*(job != NULL ? &job->lease : &jobs->orphan[jobs->orphans++]) = jobs->orphan[i];
	}
	sw_sort(jobs->orphan, jobs->orphans, sizeof *jobs->orphan, by_job);
	return status;
}

int
sw_leases_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_put_names(&w, sw_lease_fields);
	sw_put_end(&w);
	for (size_t i = 0; i < jobs->count + jobs->orphans; i++) {
		const struct sw_lease *lease =
		    i < jobs->count ? &jobs->job[i].lease : &jobs->orphan[i - jobs->count];

		if (lease->state != SW_NO_LEASE) {
			sw_put_record(&w, sw_lease_fields, lease);
			sw_put_end(&w);
		}
	}
	return sw_writer_close(&w, e);
}

void
sw_lease_suspend(struct sw_lease *lease, double now)
{
	lease->served_s = sw_lease_served_s(lease, now);
	lease->since = NAN;
	lease->state = SW_SUSPENDED;
}
