#include "exec-local/running.h"

#include "exec-local/journal.h"
#include "os/files.h"

static int
list_tasks(struct sw_running *r, struct sw_host *host, struct sw_error *e)
{
	struct sw_dir_entries all;

	*r = (struct sw_running){0};
	if (sw_files_list(&all, sw_files_path(&r->arena, host->state.dir, "exec/running"),
		&r->arena, e) == -1)
		return -1;
	r->task = sw_arena_alloc(&r->arena, (all.count + 1) * sizeof *r->task);
	for (; r->count < all.count; r->count++)
		r->task[r->count] = sw_task_blank(host, all.name[r->count]);
	return 0;
}

int
sw_running_read(struct sw_running *r, struct sw_host *host, struct sw_error *e)
{
	int status = list_tasks(r, host, e);

	for (size_t i = 0; status == 0 && i < r->count; i++)
		status = sw_journal_load(&r->task[i], e);
	return status;
}

void
sw_running_peek(struct sw_running *r, struct sw_host *host)
{
	struct sw_error ignored;

	list_tasks(r, host, &ignored);
	for (size_t i = 0; i < r->count; i++)
		sw_journal_read(&r->task[i]);
}

void
sw_running_read_started(struct sw_running *r, struct sw_host *host, const char *except)
{
	size_t kept = 0;

	sw_running_peek(r, host);
	for (struct sw_task *task = r->task; task < r->task + r->count; task++) {
		const struct sw_run *run = sw_task_open_run(task);

		if (run != NULL && run->pid != 0 && sw_text_same(run->boot, host->boot) &&
		    sw_name_order(task->name, except) != 0)
			r->task[kept++] = *task;
		else
			sw_task_free(task);
	}
	r->count = kept;
}

void
sw_running_free(struct sw_running *r)
{
	for (size_t i = 0; i < r->count; i++)
		sw_task_free(&r->task[i]);
	sw_arena_free(&r->arena);
}
