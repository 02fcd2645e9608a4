/*
 * The folder in which jobs report their epochs. A file is named by the job's id, which a dot and a
 * secret may follow: users cannot list the folder, so they cannot find such a file of another's.
 */
#include "exec-slurm/capture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/files.h"

struct event_file {
	const char *id, *path;
	struct stat status;
};

static int
by_id_and_age(const void *pa, const void *pb)
{
	const struct event_file *a = pa, *b = pb;
	int order = strcmp(a->id, b->id);

	if (order == 0 && a->status.st_mtime != b->status.st_mtime)
		return a->status.st_mtime < b->status.st_mtime ? -1 : 1;
	return order != 0 ? order : strcmp(a->path, b->path);
}

/* Returns the files by id, the oldest first. There are none if the folder cannot be listed. */
static struct event_file *
list_files(const char *folder, size_t *count, struct sw_arena *arena)
{
	struct sw_dir_entries all = {0};
	struct sw_error ignored;

	sw_files_list(&all, folder, arena, &ignored);

	struct event_file *file = sw_arena_alloc(arena, (all.count + 1) * sizeof *file);

	*count = 0;
	for (size_t i = 0; i < all.count; i++) {
		struct event_file *f = &file[*count];
		int digits = (int)strspn(all.name[i], "0123456789");

		f->id = sw_arena_printf(arena, "%.*s", digits, all.name[i]);
		f->path = sw_files_path(arena, folder, all.name[i]);
		*count += digits > 0 && strchr(".", all.name[i][digits]) != NULL &&
		    lstat(f->path, &f->status) == 0;
	}
	sw_sort(file, *count, sizeof *file, by_id_and_age);
	return file;
}

static void
add_file(struct sw_capture *c, struct sw_captured_job *row, const char *path)
{
	const struct sw_slurm_job *job = row->source;
	struct sw_events *all = &row->events, more;

	sw_events_read(&more, path, (uid_t)job->uid, c->now);
	if (more.complaint.text[0] != '\0' && job->phase != SW_SLURM_ENDED)
		sw_notes_add(&c->notes, job->name, SW_WARNING, "%s", more.complaint.text);
	all->event = sw_grow(all->event, &all->room, all->count + more.count, sizeof *all->event);
	for (size_t i = 0; i < more.count; i++)
		all->event[all->count++] = more.event[i];
	sw_events_free(&more);
}

/* Each run makes a file with a new secret. One user cannot make a round read without bound. */
void
sw_capture_events(struct sw_capture *c)
{
	enum { MAX_BYTES = 4 << 20 };
	struct sw_index first = {0};
	size_t count;
	const struct event_file *file = list_files(c->events, &count, &c->arena);

	for (size_t i = 0; i < count; i++)
		sw_index_add(&first, file[i].id, i);
	for (struct sw_captured_job *row = c->row; row < c->row + c->count; row++) {
		const struct sw_slurm_job *job = row->source;
		off_t bytes = 0;

		if (row->job.gpus == 0 || isnan(row->start) || job->uid == -1)
			continue;

		const char *plain = sw_files_path(&c->arena, c->events, job->id);

		add_file(c, row, plain);
		if (c->slurm.is_private && row->events.count > 0 && job->phase != SW_SLURM_ENDED)
			sw_notes_add(&c->notes, job->name, SW_NOTE,
			    "others can guess the name of its event file: see sw-sbatch(7)");
		for (size_t i = sw_index_find(&first, job->id);
		     i < count && strcmp(file[i].id, job->id) == 0 && bytes < MAX_BYTES; i++)
			if (file[i].status.st_uid == job->uid && strcmp(file[i].path, plain) != 0) {
				add_file(c, row, file[i].path);
				bytes += file[i].status.st_size;
			}
	}
	sw_index_free(&first);
}

void
sw_capture_remove_old_events(const char *folder, const struct sw_jobs *jobs)
{
	struct sw_index wanted = {0};
	struct sw_arena arena = {0};
	struct stat status;
	size_t count;

	if (stat(folder, &status) == -1 || status.st_uid != geteuid() ||
	    (status.st_mode & 01777) != SW_EVENTS_MODE)
		return;
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const char *id = sw_jobs_cell(jobs, job, "slurm_id");

		if (job->status != SW_FINISHED)
			sw_index_add(&wanted, id != NULL ? id : job->name, 0);
	}

	const struct event_file *file = list_files(folder, &count, &arena);

	for (const struct event_file *f = file; f < file + count; f++)
		if (sw_index_find(&wanted, f->id) == SW_NONE && S_ISREG(f->status.st_mode) &&
		    f->status.st_mtime + SW_SLURM_PAST_S < time(NULL))
			unlink(f->path);
	sw_index_free(&wanted);
	sw_arena_free(&arena);
}
