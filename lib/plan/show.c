#include "plan/show.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/fit.h"
#include "model/leases.h"
#include "os/clock.h"
#include "table/writer.h"

enum { WIDEST_NAME = 32 };

const char *
sw_show_duration(char text[SW_SHOW_DURATION], double seconds)
{
	double s = round(seconds);

	if (s < 60)
		snprintf(text, SW_SHOW_DURATION, "%.0fs", s);
	else if (s < 3600)
		snprintf(text, SW_SHOW_DURATION, "%.0fm%02.0fs", floor(s / 60), fmod(s, 60));
	else if (s < 86400)
		snprintf(text, SW_SHOW_DURATION, "%.0fh%02.0fm", floor(s / 3600),
		    floor(fmod(s, 3600) / 60));
	else
		snprintf(text, SW_SHOW_DURATION, "%.9gd%02.0fh", floor(s / 86400),
		    floor(fmod(s, 86400) / 3600));
	return text;
}

const char *
sw_show_size(double gib, struct sw_arena *arena)
{
	return gib < 1 ? sw_arena_printf(arena, "%.0fM", fabs(ceil(gib * 1024 - 0.1)))
		       : sw_arena_printf(arena, "%.9gG", ceil(gib * 100 - 1e-6) / 100);
}

int
sw_show_width(const char *text)
{
	int width = 0;

	for (; *text != '\0'; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static const char *
verb(const struct sw_job *job)
{
	bool live = sw_lease_live(job->lease);

	if (job->status == SW_FINISHED)
		return "done";
	if (job->place.text == NULL)
		return live                    ? "stop"
		    : job->status == SW_ACTIVE ? "wait"
					       : sw_status_words[job->status];
	if (live)
		return sw_gpus_same(&job->place, &job->lease->place) ? "keep" : "move";
	return job->forecast.attained_s > 0 ? "resume" : "start";
}

const char *
sw_show_place(const char *text, struct sw_arena *arena)
{
	struct sw_gpu_name gpu, last = {"", 0, 0};
	size_t size = text != NULL ? strlen(text) + 1 : 0, used = 0;
	char *shown = sw_arena_alloc(arena, size + 1);

	for (const char *p = text; sw_gpus_next(&p, &gpu); last = gpu)
		if (gpu.length == last.length &&
		    memcmp(gpu.node, last.node, (size_t)gpu.length) == 0)
			used += (size_t)snprintf(shown + used, size - used, ",%d", gpu.index);
		else
			used += (size_t)snprintf(shown + used, size - used, "%s%.*s:%d",
			    used > 0 ? " " : "", gpu.length, gpu.node, gpu.index);
	return used > 0 ? shown : text;
}

static void
show_job(struct sw_writer *w, const struct sw_snapshot *s, const struct sw_job *job, int name_width)
{
	const struct sw_jobs *jobs = &s->jobs;
	double speed = job->place.text == NULL ? sw_fit_speeds(job, &s->cluster).mean
					       : sw_fit_speed(job, job->speed > 0 ? job->speed : 1);
	char left[SW_SHOW_DURATION];
	struct sw_arena arena = {0};
	int padding = name_width - sw_show_width(job->name);

	sw_writef(w, "%s%*s %4d %7s %5.2f  ", job->name, padding > 0 ? padding : 0, "",
	    job->place.count > 0 ? job->place.count : job->gpus,
	    sw_show_duration(left, job->forecast.remaining_s / speed), job->rho);
	/* The first round is the placer's decision, and the others are the solver's plan. */
	sw_write(w, job->place.text != NULL ? "#" : ".", 1);
	for (int t = 1; t < jobs->window; t++)
		sw_write(w, jobs->matrix[(job - jobs->job) * jobs->window + t] ? "#" : ".", 1);
	sw_writef(w, "%*s  %s", jobs->window < 6 ? 6 - jobs->window : 0, "", verb(job));
	if (job->place.text != NULL)
		sw_writef(w, " %s", sw_show_place(job->place.text, &arena));
	sw_arena_free(&arena);
	if (job->reason != NULL)
		sw_writef(w, " (%s)", job->reason);
	sw_put_end(w);
}

int
sw_show_plan(const struct sw_plan *plan, const struct sw_snapshot *snapshot, struct sw_error *e)
{
	const struct sw_jobs *jobs = &snapshot->jobs;
	char round[SW_SHOW_DURATION], h[SW_SHOW_DURATION], date[SW_WALLCLOCK_TEXT];
	int name_width = 3, busy = 0, draining = 0, active = 0;
	struct sw_writer w = sw_writer_to(NULL);

	struct sw_job **order = sw_alloc(jobs->count, sizeof(struct sw_job *));
	size_t shown = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		struct sw_job *job = &jobs->job[i];

		if (job->status == SW_FINISHED && job->lease->state == SW_NO_LEASE)
			continue;
		order[shown++] = job;
		name_width = (int)fmin(fmax(name_width, sw_show_width(job->name)), WIDEST_NAME);
		busy += job->place.count;
		for (int k = 0; k < job->place.count; k++)
			draining += sw_fit_node(&snapshot->cluster, &job->place, k)->state != SW_UP;
		active += job->status == SW_ACTIVE || job->place.text != NULL;
	}
	if (snapshot->settings.now >= SW_EARLIEST_UNIX_TIME)
		sw_writef(&w, "At %s: ", sw_wallclock_show(date, snapshot->settings.now));
	else
		sw_writef(&w, "At %.15g s: ", snapshot->settings.now);
	sw_writef(&w, "%d active jobs, %d of %d GPUs in use, at least %s of GPU work left.\n",
	    active, busy, snapshot->cluster.up + draining,
	    sw_show_duration(h, jobs->count > 0 ? jobs->job[0].h_s : 0));
	sw_writef(&w, "%d rounds of %s, ", jobs->window,
	    sw_show_duration(round, snapshot->settings.round_s));
	if (plan->replaced & SW_SOLVE)
		sw_writef(&w, "planned by a command.\n\n");
	else if (plan->stats.stopped == SW_STOP_LAZY)
		sw_writef(&w, "from the last plan.\n\n");
	else
		sw_writef(&w, "planned with a proven gap of %.4f%%.\n\n", 100 * plan->stats.gap);
	sw_writef(
	    &w, "%-*s gpus    left   rho  %-*s  now\n", name_width, "job", jobs->window, "rounds");
	sw_jobs_by_rank(order, shown);
	for (size_t i = 0; i < shown; i++)
		show_job(&w, snapshot, order[i], name_width);
	free(order);
	return sw_writer_close(&w, e);
}
