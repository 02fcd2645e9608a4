#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/dispatch.h"
#include "exec-local/executor.h"
#include "exec-local/intake.h"
#include "exec-local/job_log.h"
#include "exec-local/journal.h"
#include "exec-local/repair.h"
#include "exec-local/submit.h"
#include "exec-local/supervisor.h"
#include "exec-local/upgrade.h"
#include "os/clock.h"
#include "os/files.h"
#include "round/damage.h"

enum { ABANDONED_S = 86400 };

enum { DEFERRED = SW_REFUSED + 1 };

/* A request being read. We parse our own copy, since its owner could still change the file. */
struct spool_request {
	const char *name, *path, *copy;
	struct sw_task task;
};

static int
check_inode(const struct stat *status, struct sw_error *e)
{
	if (status->st_nlink != 1)
		return sw_refuse(
		    e, "it has another hard link, so its owner may not have put it here");
	if (status->st_mode & (S_IRWXG | S_IRWXO))
		return sw_refuse(e, "its mode is %03o, and must give others no access",
		    (unsigned)status->st_mode & 0777);
	if (status->st_size > SW_REQUEST_BYTES)
		return sw_refuse(e, "it is larger than %d bytes", SW_REQUEST_BYTES);
	if (geteuid() != 0 && status->st_uid != geteuid())
		return sw_refuse(e, "only root can run another user's job");
	return 0;
}

static int
copy_in(struct spool_request *in, struct sw_error *e)
{
	struct stat inode;
	size_t size;
	char *data = NULL;
	int fd = sw_files_open_foreign(in->path, &inode, e);

	if (fd == -1)
		return errno == EINVAL ? sw_refuse(e, "it is not a regular file")
		    : errno == ENOENT || errno == EACCES || errno == EWOULDBLOCK ? SW_REFUSED
										 : -1;

	int status = check_inode(&inode, e);

	if (status == 0 && (data = sw_files_read(fd, 0, SW_REQUEST_BYTES, &size)) == NULL)
		status = sw_files_fail(in->path, e);
	else if (status == 0 && data[0] == '\037')
		status = sw_refuse(e, "it is compressed");
	close(fd);
	in->task.owner = (struct sw_owner){inode.st_uid, inode.st_gid, sw_submit_time(&inode)};
	if (status == 0)
		status = sw_files_put(in->copy, O_CREAT | O_TRUNC, data, size, e);
	free(data);
	return status;
}

/* A submission that has been cut becomes a job that has failed, where its owner will see it. */
static int
take_as_failed(struct spool_request *in, struct sw_error *e)
{
	struct sw_task *task = &in->task;
	struct sw_content content;

	if (sw_text_ends(in->name, ".job"))
		task->name =
		    sw_arena_span(&task->arena, in->name, strlen(in->name) - strlen(".job"));
	if (task->name == NULL || !sw_request_name_ok(task->name))
		return sw_refuse(e, "it is cut short");
	if (sw_content_load(&content, in->copy, SW_REQUEST_BYTES, &task->arena, e) == -1)
		return -1;
	sw_damage_report(&task->host->state, in->path, content, "was %s, so the job has failed",
	    sw_content_fault(content));
	sw_task_lose_request(task);
	task->request.verb = SW_REQUEST_SUBMIT;
	in->copy = NULL;
	task->ending = (struct sw_ending){SW_FAILED, task->owner.submit,
	    "its request was damaged before it ran; submit it again"};
	return 0;
}

static int
parse(struct spool_request *in, struct sw_error *e)
{
	struct sw_request *request = &in->task.request;
	struct sw_arena *arena = &in->task.arena;

	if (sw_request_is_cut(in->copy))
		return take_as_failed(in, e);
	if (sw_request_read(request, in->copy, arena, e) == -1 ||
	    sw_request_check_text(request, e) == -1)
		return SW_REFUSED;

	const char *dir = sw_request_unpack(request->dir, arena)[0];

	if (dir == NULL || strcmp(dir, in->task.host->state.dir) != 0)
		return sw_refuse(e, "it was made for another state folder");
	if (request->verb == SW_REQUEST_SUBMIT
		? strcmp(in->name, sw_arena_printf(arena, "%s.job", request->job.name)) != 0
		: !sw_text_ends(
		      in->name, request->verb == SW_REQUEST_CANCEL ? ".cancel" : ".change"))
		return sw_refuse(e, "it was made under another name");
	return 0;
}

static int
change(struct sw_task *task, const struct sw_task *asker, struct sw_error *e)
{
	const struct sw_job_update *changes = &asker->request.changes;

	if (asker->owner.uid != geteuid() &&
	    (!isnan(changes->weight) || !isnan(changes->priority_class)))
		return sw_refuse(e, "only the admin may set a weight or a class");
	if (task->request.interactive && changes->preemptible == SW_YES)
		return sw_refuse(e, "an interactive job cannot be preemptible");
	/* Other jobs were planned by whether it may be stopped. */
	if (sw_task_open_run(task) != NULL &&
	    (changes->preemptible != SW_UNCHANGED ||
		(!isnan(changes->limit_s) && sw_upgrade_supervises(task)))) {
		sw_job_log_say(task, "it was not changed, because it had started");
		return 0;
	}

	struct sw_job_update granted = *changes;

	/* sw-job has warned of this. An owner may always shorten a limit. */
	if (asker->owner.uid != geteuid() && changes->limit_s > task->host->options.max_limit_s &&
	    changes->limit_s > task->request.job.limit_s)
		granted.limit_s = fmax(task->host->options.max_limit_s, task->request.job.limit_s);
	return sw_journal_add(task, SW_EVENT_CHANGE, asker->owner.submit, &granted, e);
}

/* A cancellation that was meant for the job, and came too late, spares its command for the end. */
static int
cancel(struct sw_task *task, const struct sw_task *asker, struct sw_error *e)
{
	bool applies = !sw_task_ended(task) ? task->cancelled == 0
					    : sw_task_owes_on_end(task) &&
		asker->owner.submit > task->ending.finish && asker->owner.submit != task->cancelled;

	return applies ? sw_journal_add(task, SW_EVENT_CANCEL, asker->owner.submit, NULL, e) : 0;
}

static int
apply_to(struct sw_task *task, const struct sw_task *asker, struct sw_error *e)
{
	bool cancelling = asker->request.verb == SW_REQUEST_CANCEL;
	int64_t uid = asker->owner.uid;

	if (uid != task->owner.uid && uid != geteuid())
		return sw_refuse(e, "user %" PRId64 " may not %s a job of user %" PRId64, uid,
		    cancelling ? "cancel" : "change", task->owner.uid);
	if (cancelling)
		return cancel(task, asker, e);
	return !sw_task_ended(task) ? change(task, asker, e) : 0;
}

static int
cancel_or_change(const struct sw_task *asker, const char *name, struct sw_error *e)
{
	struct sw_host *host = asker->host;
	struct sw_task task;

	if (!sw_journal_is_queued(host, name))
		return sw_request_name_ok(name) &&
			sw_files_exist(sw_arena_printf(
			    &host->state.arena, "%s/jobs/%s", host->state.dir, name))
		    ? 0
		    : sw_refuse(e, "there is no such job");

	/* A run that nobody saw end is closed first, while the journal's time still tells when. */
	int status =
	    sw_repair_open(&task, host, name, e) == -1 ? -1 : sw_supervisor_recover(&task, e);

	sw_host_lock(host);
	if (status == 0 && (status = sw_journal_load(&task, e)) == 0)
		status = apply_to(&task, asker, e);
	sw_host_unlock(host);
	if (status == 0) {
		sw_dispatch_wake(&task);
		status = sw_journal_sync(&task, e);
	}
	sw_task_free(&task);
	return status;
}

/* One job that is refused does not spare the others. */
static int
apply_request(struct spool_request *in, struct sw_error *e)
{
	struct sw_task *draft = &in->task;

	if (draft->request.verb == SW_REQUEST_SUBMIT)
		return sw_intake(draft, in->copy, e);

	int status = cancel_or_change(draft, draft->request.job.name, e);
	const char **job = sw_request_unpack(draft->request.jobs, &draft->arena);

	for (struct sw_error cause; status != -1 && *job != NULL; job++) {
		int result = cancel_or_change(draft, *job, &cause);

		if (result != 0) {
			status = result;
			*e = cause;
		}
	}
	return status;
}

/* Whether a job that it needs, or that job's sweep, is still to be taken from the spool. */
static bool
needs_spooled(struct sw_task *draft, const char *names)
{
	const char *dir = draft->host->state.dir;
	struct sw_arena *arena = &draft->arena;

	for (const char **job = sw_request_list(names, arena); *job != NULL; job++) {
		const char *dot = strrchr(*job, '.');

		if (sw_request_name_ok(*job) && !sw_journal_is_queued(draft->host, *job) &&
		    (sw_files_exist(sw_arena_printf(arena, "%s/spool/%s.job", dir, *job)) ||
			(dot != NULL &&
			    sw_files_exist(sw_arena_printf(
				arena, "%s/spool/%.*s.job", dir, (int)(dot - *job), *job)))))
			return true;
	}
	return false;
}

/* Returns 0, -1, SW_REFUSED or DEFERRED. */
static int
process_request(struct sw_host *host, const char *name, bool may_defer, struct sw_notes *notes,
    struct sw_error *e)
{
	struct spool_request in = {name, .task = {.host = host, .request = sw_request_blank()}};
	struct sw_arena *arena = &in.task.arena;
	const char *dir = host->state.dir;

	in.path = sw_arena_printf(arena, "%s/spool/%s", dir, name);
	in.copy = sw_files_path(arena, dir, "exec/request.tsv");

	int status = copy_in(&in, e);

	if (status == 0 && (status = parse(&in, e)) == 0)
		status = may_defer &&
			(needs_spooled(&in.task, in.task.request.job.after) ||
			    needs_spooled(&in.task, in.task.request.after_any))
		    ? DEFERRED
		    : apply_request(&in, e);
	if (status == SW_REFUSED) {
		sw_notes_add(notes, NULL, SW_WARNING, "%s is refused: %s", in.path, e->text);
		rename(in.path,
		    sw_arena_printf(
			arena, "%s/exec/refused/%.3f-%.200s", dir, sw_wallclock_now(), name));
	}
	sw_task_free(&in.task);
	return status;
}

struct spool_entry {
	const char *name;
	bool submission;
	double time;
};

/* Submissions first, and each kind in the order in which it came. */
static int
by_arrival(const void *pa, const void *pb)
{
	const struct spool_entry *a = pa, *b = pb;

	if (a->submission != b->submission)
		return a->submission ? -1 : 1;
	return a->time != b->time ? SW_ORDER(a->time, b->time) : sw_name_order(a->name, b->name);
}

/* Returns the requests, in order, or NULL. Sets *newest to the time of the newest. */
static struct spool_entry *
list_requests(struct sw_state *state, size_t *count, double *newest, struct sw_error *e)
{
	const char *spool = sw_state_path(state, "spool");
	struct sw_dir_entries all;
	struct stat status;

	if (sw_files_list(&all, spool, &state->arena, e) == -1)
		return NULL;

	struct spool_entry *entry = sw_arena_alloc(&state->arena, (all.count + 1) * sizeof *entry);

	*count = 0;
	*newest = 0;
	for (const char **name = all.name; name < all.name + all.count; name++) {
		const char *path = sw_files_path(&state->arena, spool, *name);

		if (lstat(path, &status) == -1)
			continue;

		double time = sw_submit_time(&status);

		/* These are no requests. UID.names is of use only if it is that user's. */
		if (sw_text_ends(*name, ".tmp") || sw_text_ends(*name, ".names") ||
		    sw_text_ends(*name, ".tty")) {
			if (sw_wallclock_now() - time > ABANDONED_S ||
			    (sw_text_ends(*name, ".names") &&
				status.st_uid != strtoul(*name, NULL, 10)))
				unlink(path);
			continue;
		}
		entry[(*count)++] = (struct spool_entry){*name,
		    !sw_text_ends(*name, ".cancel") && !sw_text_ends(*name, ".change"), time};
		*newest = fmax(*newest, time);
	}
	sw_sort(entry, *count, sizeof *entry, by_arrival);
	return entry;
}

/*
 * Damage or chmod changes a file's time, so a job may come before one that it needs. It is then
 * deferred, until a pass takes nothing in. Requests to cancel or change wait for it. A request
 * leaves the spool only once all that it has done is on disk.
 */
static int
process_all(struct sw_host *host, struct spool_entry *entry, size_t count, struct sw_notes *notes,
    struct sw_error *e)
{
	const char **taken = sw_arena_alloc(&host->state.arena, (count + 1) * sizeof *taken);
	size_t done = 0;

	for (bool may_defer = true; count > 0;) {
		size_t left = 0;

		for (size_t i = 0; i < count; i++) {
			int status = left > 0 && !entry[i].submission
			    ? DEFERRED
			    : process_request(host, entry[i].name, may_defer, notes, e);

			if (status == -1)
				return -1;
			if (status == DEFERRED)
				entry[left++] = entry[i];
			if (status == 0)
				taken[done++] = entry[i].name;
		}
		may_defer = left < count;
		count = left;
	}
	if (sw_host_flush(host, e) == -1)
		return -1;
	for (size_t i = 0; i < done; i++)
		unlink(
		    sw_arena_printf(&host->state.arena, "%s/spool/%s", host->state.dir, taken[i]));
	return 0;
}

int
sw_spool_drain(struct sw_host *host, struct sw_notes *notes, struct sw_error *e)
{
	struct spool_entry *entry;
	double until, ignored;
	size_t count, due = 0;

	/*
	 * A listing can miss a request that comes meanwhile, and yet have a later one that names
	 * it. So list twice, and go only as far as the newest of the first listing.
	 */
	if (list_requests(&host->state, &count, &until, e) == NULL ||
	    (entry = list_requests(&host->state, &count, &ignored, e)) == NULL)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (entry[i].time <= until)
			entry[due++] = entry[i];
	return process_all(host, entry, due, notes, e) == -1 ? -1 : (int)count;
}
