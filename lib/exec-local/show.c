#include <math.h>
#include <string.h>

#include "exec-local/sweep.h"
#include "exec-local/used.h"
#include "exec-local/verbs.h"
#include "os/clock.h"
#include "plan/show.h"
#include "table/writer.h"

enum { VALUE_COLUMN = 13 };

/* An owner can edit the copies that the admin is shown, so no control character gets through. */
static void
put_line(struct sw_writer *w, const char *key, const char *value)
{
	if (value == NULL)
		return;
	sw_writef(w, "%s:%*s", key, VALUE_COLUMN - 1 - (int)strlen(key), "");
	for (; *value != '\0'; value++)
		sw_write(w, (unsigned char)*value < ' ' || *value == '\177' ? "?" : value, 1);
	sw_put_end(w);
}

static void
put_time(struct sw_writer *w, const char *key, double time)
{
	char text[SW_WALLCLOCK_TEXT];

	put_line(w, key, isnan(time) ? NULL : sw_wallclock_show(text, time));
}

static void
put_value(struct sw_writer *w, const char *key, double value, struct sw_arena *arena)
{
	put_line(w, key, isnan(value) ? NULL : sw_arena_printf(arena, "%g", value));
}

static void
put_size(struct sw_writer *w, const char *key, double gib, struct sw_arena *arena)
{
	put_line(w, key, isnan(gib) ? NULL : sw_show_size(gib, arena));
}

static const char *
state_of(struct sw_task *task)
{
	const struct sw_run *run = sw_task_open_run(task);

	if (sw_task_ended(task))
		return sw_task_ending_text(task);
	if (run != NULL)
		return run->pid != 0 ? "running" : "starting";
	return task->changes.held == SW_YES ? "held" : "waiting";
}

static void
put_request(struct sw_writer *w, struct sw_task *task)
{
	const struct sw_request *r = &task->request;
	struct sw_arena *arena = &task->arena;
	char span[SW_SHOW_DURATION];

	put_line(w, "parameters", sw_sweep_parameters(r, arena));
	put_line(w, "command", sw_sweep_quote(r->command, arena));
	put_line(w, "folder", sw_sweep_quote(r->folder, arena));
	put_value(w, "gpus", r->job.gpus, arena);
	put_size(w, "gpu-mem", r->job.shape.gpu_mem_gib, arena);
	put_line(w, "types", r->job.types);
	put_value(w, "cpus", r->job.shape.cpus, arena);
	put_size(w, "mem", r->job.shape.mem_gib, arena);
	put_line(w, "scaling", r->job.scaling.text);
	put_line(w, "limit", isnan(r->job.limit_s) ? NULL : sw_show_duration(span, r->job.limit_s));
	put_line(w, "preemptible", r->job.preemptible ? "yes" : NULL);
	put_line(w, "interactive", r->interactive ? "yes" : NULL);
	put_value(w, "priority", task->changes.priority, arena);
	put_value(w, "weight", task->changes.weight, arena);
	put_value(w, "class", task->changes.priority_class, arena);
	put_line(w, "after", r->job.after);
	put_line(w, "after-any", r->after_any);
	put_time(w, "begin", r->begin);
	put_line(w, "output", r->output != NULL ? sw_sweep_quote(r->output, arena) : NULL);
	put_line(w, "on-end", r->on_end != NULL ? sw_sweep_quote(r->on_end, arena) : NULL);
	put_line(w, "rerun of", r->replaces);
}

static void
put_runs(struct sw_writer *w, struct sw_task *task)
{
	char when[SW_WALLCLOCK_TEXT], span[SW_SHOW_DURATION];
	const struct sw_used *used = sw_used_read(task);
	int number = 0;

	for (const struct sw_run *run = task->run; run < task->run + task->runs; run++) {
		bool open = run->end == SW_END_NONE;

		if (run->pid == 0)
			continue;
		sw_show_duration(
		    span, open ? fmax(0, sw_wallclock_now() - run->since) : run->seconds);
		put_line(w, sw_arena_printf(&task->arena, "run %d", ++number),
		    sw_arena_printf(&task->arena, "%s for %s on %s: %s",
			sw_wallclock_show(when, run->since), span,
			sw_show_place(run->place.text, &task->arena),
			run->detail != NULL ? run->detail : "running"));
		put_line(w, "  used", sw_used_text(&used[run - task->run], &task->arena));
	}
}

int
sw_verb_show(struct sw_job_set *s, struct sw_error *e)
{
	struct sw_writer w;

	if (sw_job_set_check_owner(s, "see", e) == -1 || sw_writer_open(&w, NULL, e) == -1)
		return -1;
	for (size_t i = 0; i < s->count; i++) {
		struct sw_task *task = &s->job[i].task;

		sw_writef(&w, "%s", i > 0 ? "\n" : "");
		put_line(&w, "job", task->name);
		put_line(&w, "user", sw_task_user(task));
		put_line(&w, "state", state_of(task));
		if (task->request.command != NULL)
			put_request(&w, task);
		else
			put_line(&w, "command", "(not kept)");
		put_time(&w, "submitted", task->owner.submit);
		put_runs(&w, task);
		put_time(&w, "ended", sw_task_ended(task) ? task->ending.finish : NAN);
		put_line(&w, "log", sw_task_public(task, "log"));
	}
	return sw_writer_close(&w, e);
}
