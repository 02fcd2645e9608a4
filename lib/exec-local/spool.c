#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/executor.h"
#include "exec-local/task.h"
#include "os/clock.h"
#include "os/files.h"
#include "table/keyvalue.h"

enum { REFUSED = 1, ABANDONED_S = 86400 };

/* The steps return 0, -1 for a failure of ours, or REFUSED for a fault of the request. */
#define refuse(e, ...) (sw_error_set(e, __VA_ARGS__), REFUSED)

/* A request being read. We parse our own copy, since its owner could still change the file. */
struct spool_request {
	const char *name, *path;
	struct sw_task task; /* in a folder that is not yet part of the queue */
};

static int
check_inode(const struct stat *status, struct sw_error *e)
{
	if (status->st_nlink != 1)
		return refuse(e, "it has another hard link, so its owner may not have put it here");
	if (status->st_mode & (S_IRWXG | S_IRWXO))
		return refuse(e, "its mode is %03o, and must give others no access",
		    (unsigned)status->st_mode & 0777);
	if (status->st_size > SW_REQUEST_BYTES)
		return refuse(e, "it is larger than %d bytes", SW_REQUEST_BYTES);
	if (geteuid() != 0 && status->st_uid != geteuid())
		return refuse(e, "only root can run another user's job");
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
		return errno == EINVAL ? refuse(e, "it is not a regular file")
		    : errno == ENOENT || errno == EACCES || errno == EWOULDBLOCK ? REFUSED
										 : -1;

	int status = check_inode(&inode, e);

	if (status == 0 && (data = sw_files_read(fd, 0, SW_REQUEST_BYTES, &size)) == NULL)
		status = sw_files_fail(in->path, e);
	else if (status == 0 && data[0] == '\037')
		status = refuse(e, "it is compressed");
	close(fd);
	/* The submit time is the ctime, because a user can set the mtime back. */
	in->task.owner =
	    (struct sw_owner){inode.st_uid, inode.st_gid, sw_wallclock_of(inode.st_ctim)};
	if (status == 0 &&
	    (sw_files_remove(in->task.folder, e) == -1 ||
		sw_files_folder(in->task.folder, 0700, e) == -1 ||
		sw_files_create(sw_task_path(&in->task, "request.tsv"), 0600, data, size, e) == -1))
		status = -1;
	free(data);
	return status;
}

static int
parse(struct spool_request *in, struct sw_error *e)
{
	struct sw_request *request = &in->task.request;
	struct sw_arena *arena = &in->task.arena;
	const char *copy = sw_task_path(&in->task, "request.tsv");

	if (sw_keyvalue_read_strict(sw_request_fields, copy, request, arena, e) == -1 ||
	    sw_request_check(request, e) == -1)
		return REFUSED;

	const char *dir = sw_request_unpack(request->dir, arena)[0];

	if (dir == NULL || strcmp(dir, in->task.host->state.dir) != 0)
		return refuse(e, "it was made for another state folder");
	in->task.name = request->job.name;
	if (request->verb == SW_REQUEST_SUBMIT
		? strcmp(in->name, sw_arena_printf(arena, "%s.job", in->task.name)) != 0
		: fnmatch("*.cancel", in->name, 0) != 0)
		return refuse(e, "it was made under another name");
	return 0;
}

/* The folder stays ours, so the owner cannot replace these files with links. */
static int
create_user_files(struct sw_task *task, struct sw_error *e)
{
	const struct {
		const char *name;
		mode_t mode;
	} file[] = {{"log", 0600}, {"events", 0644}};
	int status = sw_files_folder(sw_task_public(task, ""), 0755, e);

	for (size_t i = 0; status == 0 && i < SW_COUNT(file); i++) {
		const char *path = sw_task_public(task, file[i].name);
		int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, file[i].mode);

		if (fd == -1 ||
		    (geteuid() == 0 &&
			fchown(fd, (uid_t)task->owner.uid, (gid_t)task->owner.gid) == -1) ||
		    fsync(fd) == -1)
			status = sw_files_fail(path, e);
		if (fd != -1)
			close(fd);
	}
	return status;
}

/* Each step can be repeated: the request leaves the spool only after the last. */
static int
admit(struct spool_request *in, struct sw_task *known, bool queued, struct sw_error *e)
{
	struct sw_task *task = &in->task;

	if (queued ? known->owner.uid != task->owner.uid || known->runs > 0
		   : sw_files_exist(sw_task_public(task, "")))
		return refuse(e, "the name is taken");
	if (!queued &&
	    (sw_keyvalue_write(sw_owner_fields, sw_task_path(task, "owner.tsv"), &task->owner, e) ==
		    -1 ||
		sw_task_write_runs(task, e) == -1 ||
		sw_files_move(task->folder, known->folder, e) == -1))
		return -1;
	return create_user_files(task, e);
}

static int
cancel(struct spool_request *in, struct sw_task *known, bool queued, struct sw_error *e)
{
	int64_t uid = in->task.owner.uid;

	if (!queued && sw_files_exist(sw_task_public(known, "")))
		return 0;
	if (!queued)
		return refuse(e, "there is no such job");
	if (uid != known->owner.uid && uid != geteuid())
		return refuse(e, "user %" PRId64 " may not cancel a job of user %" PRId64, uid,
		    known->owner.uid);
	if (sw_task_outcome(known) != SW_NO_OUTCOME)
		return 0;
	return sw_task_set_flag(known, "cancelled", e);
}

static int
apply_request(struct spool_request *in, struct sw_error *e)
{
	struct sw_task known;
	bool queued = sw_task_read(&known, in->task.host, in->task.name, e) == 0;
	int status = !queued && sw_files_exist(known.folder) ? REFUSED
	    : in->task.request.verb == SW_REQUEST_SUBMIT     ? admit(in, &known, queued, e)
							     : cancel(in, &known, queued, e);

	sw_task_free(&known);
	return status;
}

static int
process_request(struct sw_host *host, const char *name, struct sw_notes *notes, struct sw_error *e)
{
	struct spool_request in = {name, .task = {.host = host, .request = sw_request_blank()}};
	struct sw_arena *arena = &in.task.arena;
	const char *dir = host->state.dir;

	in.path = sw_arena_printf(arena, "%s/spool/%s", dir, name);
	in.task.folder = sw_files_path(arena, dir, "exec/intake");

	int status = copy_in(&in, e);

	if (status == 0 && (status = parse(&in, e)) == 0)
		status = apply_request(&in, e);
	if (status == 0)
		unlink(in.path);
	if (status == REFUSED) {
		sw_notes_add(notes, NULL, SW_WARNING, "%s is refused: %s", in.path, e->text);
		rename(in.path,
		    sw_arena_printf(
			arena, "%s/exec/refused/%.3f-%.200s", dir, sw_wallclock_now(), name));
		status = 0;
	}
	sw_task_free(&in.task);
	return status;
}

static void
remove_if_abandoned(const char *path)
{
	struct stat status;

	if (lstat(path, &status) == 0 &&
	    sw_wallclock_now() - sw_wallclock_of(status.st_ctim) > ABANDONED_S)
		unlink(path);
}

int
sw_spool_drain(struct sw_host *host, struct sw_notes *notes, struct sw_error *e)
{
	const char *spool = sw_state_path(&host->state, "spool");
	struct sw_arena *arena = &host->state.arena;
	struct sw_dir_entries early, late;
	int count = 0;

	/* List twice: for each cancellation in the first list, the job is in the second. */
	if (sw_files_list(&early, spool, arena, e) == -1 ||
	    sw_files_list(&late, spool, arena, e) == -1)
		return -1;
	for (size_t i = 0; count != -1 && i < late.count; i++)
		if (fnmatch("*.tmp", late.name[i], 0) == 0)
			remove_if_abandoned(sw_files_path(arena, spool, late.name[i]));
		else if (fnmatch("*.cancel", late.name[i], 0) != 0)
			count =
			    process_request(host, late.name[i], notes, e) == -1 ? -1 : count + 1;
	for (size_t i = 0; count != -1 && i < early.count; i++)
		if (fnmatch("*.cancel", early.name[i], 0) == 0)
			count =
			    process_request(host, early.name[i], notes, e) == -1 ? -1 : count + 1;
	return count;
}
