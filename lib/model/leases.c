#include "model/leases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "table/rows.h"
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

/* Written only where a speed is not 1. */
static const struct sw_field speed_fields[] = {
    {SW_FIELD("speed", SW_REAL, struct sw_lease, speed), SW_MIN_SPEED, SW_MAX_SPEED},
    {SW_FIELD("served_speed", SW_REAL, struct sw_lease, served_speed), SW_MIN_SPEED, SW_MAX_SPEED},
    {0},
};

double
sw_lease_served_s(const struct sw_lease *lease, double until)
{
	if (lease->state == SW_SUSPENDED || !(until > lease->since))
		return lease->served_s;
	return sw_number_round(lease->served_s + (until - lease->since), 3);
}

double
sw_lease_mean_speed(const struct sw_lease *lease, double until)
{
	double now = sw_lease_speed(lease),
	       before = lease->served_speed > 0 ? lease->served_speed : now;
	double all_s = now == before ? 0 : sw_lease_served_s(lease, until);

	return all_s > 0 ? now + (before - now) * fmin(1, lease->served_s / all_s) : now;
}

double
sw_lease_work_s(const struct sw_lease *lease, double until)
{
	return sw_lease_served_s(lease, until) * sw_lease_mean_speed(lease, until);
}

bool
sw_leases_have_speeds(const struct sw_jobs *jobs)
{
	for (size_t i = 0; i < jobs->count + jobs->orphans; i++) {
		const struct sw_lease *lease =
		    i < jobs->count ? jobs->job[i].lease : &jobs->orphan[i - jobs->count];

		if (sw_lease_speed(lease) != 1 ||
		    (lease->served_speed > 0 && lease->served_speed != 1))
			return true;
	}
	return false;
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
	struct sw_field fields[SW_COUNT(sw_lease_fields) + SW_COUNT(speed_fields)];
	const struct sw_table table = {.fields = fields,
	    .required = "job state place?",
	    .key = "job",
	    .size = sizeof(struct sw_lease),
	    .defaults = &sw_no_lease,
	    .check = check_lease};
	size_t count;

	if (path == NULL)
		return 0;
	memcpy(fields, sw_lease_fields, sizeof sw_lease_fields);
	memcpy(&fields[SW_COUNT(sw_lease_fields) - 1], speed_fields, sizeof speed_fields);
	free(jobs->orphan);
	jobs->orphan = sw_table_read(&table, path, &count, &jobs->arena, e);
	jobs->orphans = 0;
	jobs->lease_file = sw_arena_text(&jobs->arena, strcmp(path, "-") == 0 ? "stdin" : path);
	for (size_t i = 0; i < count; i++) {
		struct sw_job *job = sw_jobs_find(jobs, jobs->orphan[i].job);

		if (job != NULL && job->gpus > 0 && jobs->orphan[i].place.text != NULL &&
		    jobs->orphan[i].place.count == 0)
			return sw_fail(e,
			    "%s:%zu: place: '%.80s' is not a list like node1:0,node1:1",
			    jobs->lease_file, jobs->orphan[i].line, jobs->orphan[i].place.text);
		if (job != NULL)
			*sw_job_edit_lease(job, &jobs->arena) = jobs->orphan[i];
		else
			jobs->orphan[jobs->orphans++] = jobs->orphan[i];
	}
	sw_sort(jobs->orphan, jobs->orphans, sizeof *jobs->orphan, by_job);
	return jobs->orphan != NULL ? 0 : -1;
}

int
sw_leases_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	bool with_speed = sw_leases_have_speeds(jobs);
	struct sw_writer w = sw_writer_to(path);

	sw_put_names(&w, sw_lease_fields);
	if (with_speed)
		sw_put_names(&w, speed_fields);
	sw_put_end(&w);
	for (size_t i = 0; i < jobs->count + jobs->orphans; i++) {
		const struct sw_lease *lease =
		    i < jobs->count ? jobs->job[i].lease : &jobs->orphan[i - jobs->count];

		if (lease->state == SW_NO_LEASE)
			continue;
		sw_put_record(&w, sw_lease_fields, lease);
		if (with_speed) {
			sw_put_number(&w, sw_lease_speed(lease));
			sw_put_number(&w, lease->served_speed > 0 ? lease->served_speed : NAN);
		}
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

void
sw_lease_suspend(struct sw_lease *lease, double now)
{
	lease->served_speed = sw_number_round(sw_lease_mean_speed(lease, now), 9);
	lease->served_s = sw_lease_served_s(lease, now);
	lease->since = NAN;
	lease->state = SW_SUSPENDED;
}
