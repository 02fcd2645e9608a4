/* exec/next has the time until which it is valid, and then the names from last to first. */
#include "exec-local/handover.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "exec-local/journal.h"
#include "exec-local/repair.h"
#include "model/jobs.h"
#include "model/reservations.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/snapshot.h"
#include "round/record.h"
#include "sim/sim.h"

enum { ENTRY = SW_REQUEST_NAME + 1, MOST_ENTRIES = 5000 };

/* Whether one job fits exactly where the other was. */
static bool
same_needs(const struct sw_job *a, const struct sw_job *b)
{
	return a->gpus == b->gpus &&
	    fmax(0, a->shape.gpu_mem_gib) == fmax(0, b->shape.gpu_mem_gib) &&
	    fmax(0, a->shape.cpus) == fmax(0, b->shape.cpus) &&
	    fmax(0, a->shape.mem_gib) == fmax(0, b->shape.mem_gib) &&
	    sw_name_order(a->types, b->types) == 0;
}

/* Near a reservation, only the planner can tell which job may have which GPU. */
static bool
has_reservations(struct sw_host *host, const struct sw_record *record)
{
	struct sw_cluster *cluster = &host->cluster;
	struct sw_error passed_over = {""}, e;
	const char *path;

	if (sw_snapshot_find(&path, record->folder, "reservations", &host->state.arena, &e) == -1 ||
	    sw_reservations_read(cluster, path, &passed_over, &e) == -1)
		return true;
	for (size_t i = 0; i < cluster->reservations; i++)
		if (!(cluster->reservation[i].end <= record->time))
			return true;
	return cluster->up < cluster->gpus;
}

/* Lists the waiting jobs by rank, up to the first of another series. Returns the list's size. */
static size_t
make_list(char *list, struct sw_jobs *jobs, struct sw_arena *arena)
{
	struct sw_job **waiting =
	    sw_arena_alloc(arena, (jobs->count + 1) * sizeof(struct sw_job *));
	size_t count = 0, series = 0;

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->status == SW_ACTIVE &&
		    (job->forecast.attained_s == 0 || job->place.text == NULL))
			waiting[count++] = job;
	sw_jobs_by_rank(waiting, count);
	while (series < count && series < MOST_ENTRIES &&
	    sw_text_same(waiting[series]->user, waiting[0]->user) &&
	    sw_text_same(waiting[series]->label, waiting[0]->label) &&
	    same_needs(waiting[series], waiting[0]) && waiting[series]->scaling.text == NULL)
		series++;
	snprintf(list, ENTRY, "%.3f", sw_clock_seconds() + SW_HANDOVER_S);
	for (size_t i = 0; i < series; i++)
		snprintf(list + (series - i) * ENTRY, ENTRY, "%s", waiting[i]->name);
	return series > 0 ? (series + 1) * ENTRY : 0;
}

void
sw_handover_plan(struct sw_host *host, const char *actions)
{
	struct sw_state *state = &host->state;
	const char *path = sw_state_path(state, "exec/next");
	char *list = sw_alloc(MOST_ENTRIES + 1, ENTRY);
	struct sw_record record;
	struct sw_jobs jobs = {0};
	struct sw_error e;
	size_t size = 0;

	if (sw_record_latest(&record, state, &e) == 0 && record.folder != NULL &&
	    record.clock == SW_CLOCK_EVENTS &&
	    sw_text_same(actions, sw_record_path(&record, state, "actions.tsv")) &&
	    !has_reservations(host, &record) &&
	    sw_jobs_read(
		&jobs, sw_record_path(&record, state, "decisions.tsv.gz"), SW_PIPELINE, &e) == 0)
		size = make_list(list, &jobs, &state->arena);
	sw_host_lock(host);
	unlink(path);
	if (size > 0 && sw_files_put(path, O_CREAT, list, size, &e) == -1)
		unlink(path);
	sw_host_unlock(host);
	sw_jobs_free(&jobs);
	free(list);
}

/* Opens the first job of the list that is still unstarted, and cuts off those before it. */
static bool
open_first(int fd, struct sw_host *host, struct sw_task *next)
{
	char entry[ENTRY + 1] = "";
	struct sw_error e;

	if (pread(fd, entry, ENTRY, 0) != ENTRY || sw_clock_seconds() > strtod(entry, NULL))
		return false;
	for (off_t at = lseek(fd, -ENTRY, SEEK_END); at > 0; at -= ENTRY) {
		if (pread(fd, entry, ENTRY, at) == ENTRY && sw_journal_is_queued(host, entry) &&
		    sw_repair_open(next, host, entry, &e) == 0 && next->runs == 0 &&
		    sw_task_due_ending(next).outcome == SW_NO_OUTCOME &&
		    next->changes.held != SW_YES)
			return true;
		sw_task_free(next);
		if (ftruncate(fd, at) == -1)
			break;
	}
	return false;
}

bool
sw_handover_next(const struct sw_task *task, struct sw_task *next)
{
	struct sw_state *state = &task->host->state;
	const struct sw_job *job = &task->request.job;

	*next = (struct sw_task){0};
	/* Only a round counts a sweep's failures. */
	if (job->scaling.text != NULL ||
	    (task->request.max_fails > 0 && task->ending.outcome == SW_FAILED))
		return false;

	int fd = open(sw_state_path(state, "exec/next"), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	bool found = fd != -1 && open_first(fd, task->host, next) &&
	    next->owner.uid == task->owner.uid && same_needs(&next->request.job, job) &&
	    sw_text_same(next->request.job.label, job->label);

	if (fd != -1)
		close(fd);
	if (!found)
		sw_task_free(next);
	return found;
}
