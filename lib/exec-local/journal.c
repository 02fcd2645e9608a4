#include "exec-local/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "os/files.h"
#include "os/trust.h"
#include "round/damage.h"

#define LARGEST_ID 4294967294.0
#define LARGEST_COUNT 1e18

#define KEYS(...) ((const struct sw_field[]){__VA_ARGS__, {0}})
#define OWNER(name, type, member) SW_FIELD(name, type, struct sw_owner, member)
#define RUN(name, type, member) SW_FIELD(name, type, struct sw_run, member)
#define ENDING(name, type, member) SW_FIELD(name, type, struct sw_ending, member)

static const char *const words[] = {"submit", "change", "cancel", "dispatch", "adopt", "start",
    "stop", "exit", "stall", "damage", "end", NULL};

static const struct sw_field dispatch_keys[] = {
    {RUN("place", SW_NAME, place.text)},
    {RUN("boot", SW_NAME, boot)},
    {RUN("gpu_share", SW_REAL, gpu_share), 1e-15, 1},
    {RUN("gpu_mem_gib", SW_REAL, gpu_mem_gib), 1e-3, 1e9},
    {RUN("mem_gib", SW_REAL, mem_gib), 1e-3, 1e9},
    {RUN("supervisor", SW_INT, supervisor), 1, SW_MAX_INT},
    {RUN("born", SW_INT64, supervisor_ticks), 0, LARGEST_COUNT},
    {0},
};

static const struct sw_field *const keys[] = {
    [SW_EVENT_SUBMIT] = KEYS({OWNER("uid", SW_INT64, uid), 0, LARGEST_ID},
	{OWNER("gid", SW_INT64, gid), 0, LARGEST_ID}, {OWNER("row", SW_INT, row), 1, SW_MAX_INT}),
    [SW_EVENT_CHANGE] = sw_job_update_fields,
    [SW_EVENT_DISPATCH] = dispatch_keys,
    [SW_EVENT_ADOPT] = &dispatch_keys[SW_COUNT(dispatch_keys) - 3], /* the supervisor */
    [SW_EVENT_START] = KEYS({RUN("pid", SW_INT, pid), 1, SW_MAX_INT},
	{RUN("born", SW_INT64, start_ticks), 0, LARGEST_COUNT},
	{RUN("uptime", SW_SECONDS, uptime), 0, SW_MAX_SECONDS},
	{RUN("offset", SW_INT64, offset), 0, 10 * LARGEST_COUNT}),
    [SW_EVENT_STOP] = KEYS(
	{RUN("cause", SW_WORD, stop), .words = sw_stop_words}, {RUN("detail", SW_TEXT, detail)}),
    [SW_EVENT_EXIT] = KEYS({RUN("end", SW_WORD, end), .words = sw_end_words},
	{RUN("status", SW_INT, exit_status), 0, 255},
	{RUN("seconds", SW_SECONDS, seconds), 0, SW_MAX_SECONDS},
	{RUN("stop_s", SW_SECONDS, stop_s), 0, SW_MAX_SECONDS}, {RUN("detail", SW_TEXT, detail)}),
    [SW_EVENT_END] = KEYS({ENDING("outcome", SW_WORD, outcome), .words = sw_outcome_words},
	{ENDING("skipped", SW_BOOL, skipped)}, {ENDING("detail", SW_TEXT, detail)}),
};

/* An event. Its keys are read over the task's own values, so those that it lacks are kept. */
struct journal_event {
	int kind; /* enum sw_job_event */
	double time;
	union {
		struct sw_owner owner;
		struct sw_job_update changes;
		struct sw_run run;
		struct sw_ending ending;
	} value;
};

static int
parse(struct sw_task *task, char *line, struct journal_event *x)
{
	static const struct sw_field kind = {.type = SW_WORD, .words = words};
	const struct sw_run *run = sw_task_supervised_run(task);
	char *rest, *time = strtok_r(line, "\t", &rest), *word = strtok_r(NULL, "\t", &rest);
	struct sw_error e;

	if (word == NULL || !sw_number_parse(time, &x->time) || x->time < 0 ||
	    x->time > SW_MAX_SECONDS || sw_field_parse_plain(&kind, word, &x->kind, NULL, &e) == -1)
		return -1;
	if (x->kind == SW_EVENT_SUBMIT)
		x->value.owner = task->owner;
	else if (x->kind == SW_EVENT_CHANGE)
		x->value.changes = task->changes;
	else if (x->kind == SW_EVENT_END)
		x->value.ending = task->ending;
	else
		x->value.run = run != NULL ? *run : (struct sw_run){.exit_status = -1};
	for (char *key; (key = strtok_r(NULL, "\t", &rest)) != NULL;) {
		char *equals = strchr(key, '=');

		if (equals == NULL || keys[x->kind] == NULL)
			return -1;
		*equals = '\0';

		const struct sw_field *f = sw_field_find(keys[x->kind], key);

		if (f == NULL ||
		    sw_field_parse_plain(f, equals + 1, &x->value, &task->arena, &e) == -1)
			return -1;
	}
	return x->kind == SW_EVENT_DISPATCH ? sw_gpus_check(&x->value.run.place, &e) : 0;
}

static bool
may_follow(struct sw_task *task, const struct journal_event *x)
{
	bool running = sw_task_supervised_run(task) != NULL;

	if (x->kind == SW_EVENT_SUBMIT || task->journal.length == 0)
		return x->kind == SW_EVENT_SUBMIT && task->journal.length == 0 &&
		    x->value.owner.uid >= 0 && x->value.owner.gid >= 0;
	if (x->kind == SW_EVENT_END)
		return sw_task_waits(task) && x->value.ending.outcome != SW_NO_OUTCOME;
	if (x->kind >= SW_EVENT_DISPATCH && x->kind <= SW_EVENT_EXIT)
		return running == (x->kind != SW_EVENT_DISPATCH);
	return true;
}

/* After the job's end, a run is that of its command for the end, and so is a cancellation. */
static void
apply(struct sw_task *task, const struct journal_event *x)
{
	struct sw_run *run = sw_task_supervised_run(task);
	bool ended = sw_task_ended(task);

	switch ((enum sw_job_event)x->kind) {
	case SW_EVENT_SUBMIT:
		task->owner = x->value.owner;
		task->owner.submit = x->time;
		break;
	case SW_EVENT_CHANGE:
		task->changes = x->value.changes;
		sw_job_update_apply(&task->changes, &task->request.job);
		break;
	case SW_EVENT_CANCEL:
		if (run != NULL)
			run->stop = SW_STOP_CANCELLED;
		if (!ended)
			task->cancelled = x->time;
		task->on_end_over |= ended && run == NULL;
		break;
	case SW_EVENT_DISPATCH:
		run = ended ? &task->on_end : SW_APPEND(task->run, task->runs, &task->arena);
		*run = x->value.run;
		break;
	case SW_EVENT_ADOPT:
	case SW_EVENT_STOP:
		*run = x->value.run;
		break;
	case SW_EVENT_START:
		*run = x->value.run;
		run->since = x->time;
		break;
	case SW_EVENT_EXIT:
		*run = x->value.run;
		run->finish = x->time;
		if (run->end == SW_END_WITHDRAWN)
			run->pid = 0;
		/* The command for the end gets one more try if the machine crashed under it. */
		if (ended)
			task->on_end_over = run->stop != SW_NO_STOP ||
			    (run->end == SW_END_INTERRUPTED ? task->on_end_crashes++ > 0
							    : run->end != SW_END_WITHDRAWN);
		break;
	case SW_EVENT_STALL:
		task->stalled = true;
		break;
	case SW_EVENT_DAMAGE:
		task->damaged = x->time;
		break;
	case SW_EVENT_END:
		task->ending = x->value.ending;
		task->ending.finish = x->time;
		break;
	}
}

/* Replays these lines, up to the first that is torn or wrong. With `trial` it only checks one. */
static bool
replay(struct sw_task *task, const char *text, bool trial)
{
	struct sw_text *journal = &task->journal;

	for (size_t size; text[size = strcspn(text, "\n")] == '\n'; text += size + 1) {
		struct journal_event x;

		journal->data =
		    sw_grow(journal->data, &journal->room, journal->length + size + 2, 1);

		char *line = memcpy(journal->data + journal->length, text, size);

		line[size] = '\0';

		bool valid = parse(task, line, &x) == 0 && may_follow(task, &x);

		if (!valid || trial)
			return valid;
		apply(task, &x);
		memcpy(line, text, size + 1);
		journal->length += size + 1;
	}
	return true;
}

/* The text of a value, or NULL if it is not given. */
static const char *
value_text(const struct sw_field *f, const void *record, struct sw_arena *arena)
{
	const void *value = (const char *)record + f->offset;

	switch (f->type) {
	case SW_TEXT:
	case SW_NAME:
		return *(const char *const *)value;
	case SW_WORD:
		return *(const int *)value != 0 ? f->words[*(const int *)value] : NULL;
	case SW_BOOL:
		return *(const bool *)value ? "yes" : NULL;
	default:
		break;
	}

	double number = f->type == SW_INT ? *(const int *)value
	    : f->type == SW_INT64         ? (double)*(const int64_t *)value
					  : *(const double *)value;

	return number >= f->min ? sw_arena_printf(arena, "%.15g", number) : NULL;
}

static const char *
format(enum sw_job_event event, double time, const void *record, struct sw_arena *arena)
{
	const char *line = sw_arena_printf(arena, "%.3f\t%s", time, words[event]);

	for (const struct sw_field *f = keys[event]; f != NULL && f->name != NULL; f++) {
		const char *value = value_text(f, record, arena);

		if (value != NULL)
			line = sw_arena_printf(arena, "%s\t%s=%.*s", line, f->name,
			    (int)strcspn(value, "\t\n"), value);
	}
	return sw_arena_printf(arena, "%s\n", line);
}

void
sw_journal_note(struct sw_task *task, enum sw_job_event event, double time, const void *record)
{
	replay(task, format(event, time, record, &task->arena), false);
}

enum file { JOURNAL, QUEUED, RUNNING, FILES };

/* A supervisor asks again and again, so the path is not put into an arena. */
static char *
path_of(char path[PATH_MAX], const struct sw_task *task, enum file which)
{
	static const char *const folder[] = {"jobs", "exec/jobs", "exec/running"};

	snprintf(path, PATH_MAX, "%s/%s/%s%s", task->host->state.dir, folder[which], task->name,
	    which == JOURNAL ? "/journal" : "");
	return path;
}

const char *
sw_journal_queue_path(struct sw_task *task)
{
	char path[PATH_MAX];

	return sw_arena_text(&task->arena, path_of(path, task, QUEUED));
}

bool
sw_journal_is_queued(struct sw_host *host, const char *name)
{
	char path[PATH_MAX];

	return sw_request_name_ok(name) &&
	    sw_files_exist(path_of(path, &(struct sw_task){host, name}, QUEUED));
}

/* The number of bytes at the start of the data that agree with the task's journal. */
static size_t
common_length(const struct sw_task *task, const char *data, size_t size)
{
	size_t same = 0;

	while (same < size && same < task->journal.length && data[same] == task->journal.data[same])
		same++;
	return same;
}

/* Replays a file as far as it continues the task's journal. */
static void
absorb(struct sw_task *task, enum file which)
{
	char path[PATH_MAX];
	size_t size, known = task->journal.length;
	char *data = sw_files_load(path_of(path, task, which), SIZE_MAX, &size);

	if (data != NULL && common_length(task, data, size) == known)
		replay(task, data + known, false);
	free(data);
}

bool
sw_journal_read(struct sw_task *task)
{
	absorb(task, JOURNAL);
	return task->journal.length > 0;
}

/* Whether the file should exist. A job that has ended stays in the queue until it is dropped. */
static bool
is_wanted(struct sw_task *task, enum file which, bool exists)
{
	if (which == RUNNING)
		return sw_task_supervised_run(task) != NULL;
	return which == JOURNAL || exists || !sw_task_ended(task);
}

/* Makes the file end with this data at this offset. A failure leaves it cut there, and as old. */
static int
write_at(const char *path, size_t offset, const char *data, size_t size, struct sw_error *e)
{
	int fd = sw_files_open_output(path, O_WRONLY | O_CREAT, 0644, e), status = 0;
	struct stat old = {0};

	if (fd == -1)
		return -1;
	if (fstat(fd, &old) == -1 ||
	    (old.st_size > (off_t)offset && ftruncate(fd, (off_t)offset) == -1) ||
	    lseek(fd, (off_t)offset, SEEK_SET) == -1 || sw_files_write(fd, data, size) == -1)
		status = sw_files_fail(path, e);
	if (status == -1 && old.st_size >= (off_t)offset && ftruncate(fd, (off_t)offset) == 0)
		futimens(fd, (struct timespec[]){old.st_atim, old.st_mtim});
	close(fd);
	return status;
}

/* Makes a file the same as the task's journal. A copy may lag after a crash, the journal not. */
static int
update(struct sw_task *task, enum file which, bool reporting, struct sw_error *e)
{
	const struct sw_text *journal = &task->journal;
	char path[PATH_MAX];
	size_t size = 0;
	char *data = sw_files_load(path_of(path, task, which), SIZE_MAX, &size);
	size_t same = common_length(task, data, size);
	int status = 0;

	if (!is_wanted(task, which, data != NULL))
		status = data != NULL ? sw_files_remove(path, e) : 0;
	else if (which == JOURNAL && data == NULL &&
	    sw_files_folder(sw_task_public(task, ""), 0755, e) == -1)
		status = -1;
	else if (same < journal->length || size > same)
		status = write_at(path, same, journal->data + same, journal->length - same, e);
	if (status == 0 && reporting && which == JOURNAL && same < journal->length) {
		struct sw_content found = {data, size};

		sw_damage_report(&task->host->state, path, found,
		    "was %s, and is restored from its copy", sw_content_fault(found));
		status = sw_journal_sync(task, e);
	}
	free(data);
	return status;
}

/* Sets the size of each file, or -1 if it is missing. */
static int
inspect(struct sw_task *task, off_t size[FILES], struct sw_error *e)
{
	char path[PATH_MAX];
	struct stat file;

	*strrchr(path_of(path, task, JOURNAL), '/') = '\0';
	if (lstat(path, &file) == 0 && sw_trust_entry(path, &file, e) == -1)
		return -1;
	for (int which = 0; which < FILES; which++) {
		size[which] = lstat(path_of(path, task, which), &file) == 0 ? file.st_size : -1;
		if (size[which] != -1 && sw_trust_entry(path, &file, e) == -1)
			return -1;
	}
	return 0;
}

/* It takes the lock only if the files disagree, as they also do for a moment in each append. */
int
sw_journal_load(struct sw_task *task, struct sw_error *e)
{
	off_t size[FILES];
	bool agree = true;
	int status = 0;

	if (inspect(task, size, e) == -1)
		return -1;
	if (size[JOURNAL] != (off_t)task->journal.length)
		absorb(task, JOURNAL);
	for (int which = 0; which < FILES; which++)
		agree &= size[which] ==
		    (is_wanted(task, which, size[which] != -1) ? (off_t)task->journal.length : -1);
	if (agree && task->journal.length > 0)
		return 0;
	sw_host_lock(task->host);
	for (int which = 0; which < FILES; which++)
		absorb(task, which);
	for (int which = 0; which < FILES && status == 0 && task->journal.length > 0; which++)
		status = update(task, which, true, e);
	sw_host_unlock(task->host);
	return status;
}

int
sw_journal_create(struct sw_task *task, struct sw_error *e)
{
	const struct sw_text *journal = &task->journal;
	char path[PATH_MAX];

	if (update(task, JOURNAL, false, e) == -1 ||
	    write_at(path_of(path, task, QUEUED), 0, journal->data, journal->length, e) == -1 ||
	    update(task, RUNNING, false, e) == -1 || sw_journal_sync(task, e) == -1 ||
	    sw_host_sync(task->host, sw_task_public(task, ""), e) == -1)
		return -1;
	return sw_host_sync(task->host, sw_task_public(task, ".."), e);
}

static int
append(struct sw_task *task, const char *line, struct sw_error *e)
{
	char path[PATH_MAX];

	if (sw_journal_load(task, e) == -1)
		return -1;
	if (!replay(task, line, true))
		return sw_fail(e, "%s: this event cannot be added: %.*s",
		    path_of(path, task, JOURNAL), (int)strlen(line) - 1, line);
	if (write_at(path_of(path, task, JOURNAL), task->journal.length, line, strlen(line), e) ==
	    -1)
		return -1;
	replay(task, line, false);
	return update(task, QUEUED, false, e) == -1 ? -1 : update(task, RUNNING, false, e);
}

int
sw_journal_add(struct sw_task *task, enum sw_job_event event, double time, const void *record,
    struct sw_error *e)
{
	struct sw_arena arena = {0};

	sw_host_lock(task->host);

	int status = append(task, format(event, time, record, &arena), e);

	sw_host_unlock(task->host);
	sw_arena_free(&arena);
	return status;
}

int
sw_journal_sync(struct sw_task *task, struct sw_error *e)
{
	char path[PATH_MAX];

	return sw_host_sync(task->host, path_of(path, task, JOURNAL), e);
}

int
sw_journal_settle(struct sw_task *task, const struct sw_ending *forced, struct sw_error *e)
{
	sw_host_lock(task->host);

	int status = sw_journal_load(task, e);
	struct sw_ending ending = sw_task_due_ending(task);

	if (ending.outcome == SW_NO_OUTCOME && forced != NULL)
		ending = *forced;
	if (status == 0 && sw_task_waits(task) && ending.outcome != SW_NO_OUTCOME)
		status = sw_journal_add(task, SW_EVENT_END, ending.finish, &ending, e);
	sw_host_unlock(task->host);
	return status;
}
