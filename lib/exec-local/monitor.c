#include "exec-local/monitor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/number.h"
#include "exec-local/devices.h"
#include "exec-local/dispatch.h"
#include "exec-local/job_log.h"
#include "exec-local/machine.h"
#include "exec-local/proctrack.h"
#include "exec-local/running.h"
#include "exec-local/used.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"
#include "plan/show.h"

/*
 * Samples are SHORTEST_S apart while a run is young, and USUAL_S later. If a sample takes much CPU
 * time, the pause is PAUSE_FACTOR times that, so that sampling costs 0.5% of a core.
 */
#define SHORTEST_S 1
#define USUAL_S 5
#define YOUNG_S 20
#define PAUSE_FACTOR 200

struct sample {
	struct sw_host *host;
	struct sw_running running;
	struct sw_proc *proc; /* of all runs; `run` is an index into running.task */
	int procs;
	struct sw_smi smi; /* with no rows if it cannot be read */
	double uptime;
};

static void
list_processes(struct sample *s)
{
	struct sw_arena *arena = &s->running.arena;
	struct sw_proctrack *track = sw_arena_alloc(arena, s->running.count * sizeof *track);

	for (size_t i = 0; i < s->running.count; i++) {
		struct sw_task *task = &s->running.task[i];
		const struct sw_run *run = sw_task_open_run(task);

		track[i] = (struct sw_proctrack){task->name, (uid_t)task->owner.uid, run->pid,
		    run->start_ticks,
		    .supervisor = sw_dispatch_is_supervised(task) ? run->supervisor : 0};
	}
	s->procs = sw_proctrack_list(track, s->running.count, &s->proc, arena);
}

/* Sums what is known. NAN stands for a reading that is missing. */
static double
add(double sum, double value)
{
	return isnan(sum) ? value : sum + fmax(0, value);
}

static double
mem_gib_of(const struct sample *s, size_t job)
{
	double gib = NAN;

	for (int i = 0; i < s->procs; i++)
		if (s->proc[i].run == job)
			gib = add(gib, sw_proc_mem_gib(&s->proc[i]));
	return gib;
}

static double
gpu_mem_gib_of(const struct sample *s, size_t job, int gpu)
{
	double gib = NAN;

	for (const struct sw_smi_row *row = s->smi.row; row < s->smi.row + s->smi.count; row++)
		for (int i = 0; row->kind == SW_SMI_PROCESS && row->gpu == gpu && i < s->procs; i++)
			if (s->proc[i].pid == row->number && s->proc[i].run == job)
				gib = add(gib, row->mem_gib);
	return gib;
}

static double
util_of(const struct sample *s, int gpu)
{
	for (const struct sw_smi_row *row = s->smi.row; row < s->smi.row + s->smi.count; row++)
		if (row->kind == SW_SMI_GPU && row->gpu == gpu)
			return row->util;
	return NAN;
}

/* Takes the sample to have held since the last one. Returns the GPU memory in use now. */
static double
measure_gpus(const struct sample *s, size_t job, struct sw_used *m)
{
	const struct sw_run *run = sw_task_open_run(&s->running.task[job]);
	const char *place = run->place.text;
	double seconds = fmax(0, s->uptime - fmax(m->uptime, run->uptime)), gib = NAN;
	int idle = 0;

	/* Nothing is known of a time without a monitor. */
	if (seconds > 2 * SW_MONITOR_LONGEST_S)
		seconds = m->idle_for_s = 0;
	for (int gpu; (gpu = sw_machine_next_gpu(&s->host->cluster, &place)) != -1;) {
		double util = util_of(s, gpu);

		gib = fmax(gib, gpu_mem_gib_of(s, job, gpu));
		sw_used_add_util(m, util, seconds / run->place.count);
		if (!isnan(util))
			m->idle_gpu_s =
			    add(m->idle_gpu_s, (util == 0) * seconds * sw_run_share(run));
		idle += util == 0;
	}
	m->idle_for_s = idle > 0 && idle == run->place.count ? m->idle_for_s + seconds : 0;
	m->peak_gpu_mem_gib = fmax(m->peak_gpu_mem_gib, gib);
	return gib;
}

static bool
has_neighbour(const struct sample *s, size_t job)
{
	const char *place = sw_task_open_run(&s->running.task[job])->place.text;
	int gpu = sw_machine_next_gpu(&s->host->cluster, &place);

	for (size_t i = 0; i < s->running.count; i++)
		if (i != job && sw_task_holds(&s->running.task[i], gpu) &&
		    sw_task_open_run(&s->running.task[i])->stop == SW_NO_STOP)
			return true;
	return false;
}

static const char *
excess(const char *what, double used_gib, double asked_gib, struct sw_arena *arena)
{
	return sw_arena_printf(arena, "it used %s of %s, and had asked for %s",
	    sw_show_size(used_gib, arena), what, sw_show_size(asked_gib, arena));
}

/* A new warning wakes a round, which may have a job that waits. */
static void
record(struct sw_task *task, struct sw_used *all)
{
	struct sw_used *m = &all[task->runs - 1];
	double limit_s = task->host->options.idle_limit_s;
	bool idle = m->idle_for_s >= limit_s, warn = idle && !m->warned;
	char span[SW_SHOW_DURATION];
	struct sw_error ignored;

	m->warned = idle;
	if (sw_used_write(task, all, &ignored) == -1 || !warn)
		return;
	sw_job_log_say(task,
	    "its GPUs have been idle for %s; it will be stopped if another job waits for them",
	    sw_show_duration(span, limit_s));
	utimensat(AT_FDCWD, sw_state_path(&task->host->state, SW_HOST_WAKEUP), NULL, 0);
}

static void
check_run(struct sample *s, size_t job)
{
	struct sw_task *task = &s->running.task[job];
	struct sw_arena *arena = &task->arena;
	const struct sw_run *run = sw_task_open_run(task);
	struct sw_used *all = sw_used_read(task), *m = &all[task->runs - 1];
	bool was_over = m->peak_gpu_mem_gib > run->gpu_mem_gib;
	double gib = mem_gib_of(s, job), gpu_gib = measure_gpus(s, job, m);
	const char *over = NULL;

	m->peak_mem_gib = fmax(m->peak_mem_gib, gib);
	m->uptime = s->uptime;
	if (run->mem_gib > 0 && gib > run->mem_gib) {
		over = excess("RAM", gib, run->mem_gib, arena);
	} else if (sw_run_share(run) < 1 && gpu_gib > run->gpu_mem_gib) {
		const char *text = excess("GPU memory", gpu_gib, run->gpu_mem_gib, arena);

		if (has_neighbour(s, job))
			over = text;
		else if (!was_over)
			sw_job_log_say(
			    task, "%s; it will be stopped if another job shares its GPU", text);
	}
	/* The folder of a job that has ended meanwhile is left alone. */
	sw_host_lock(s->host);
	if (sw_files_exist(
		sw_arena_printf(arena, "%s/exec/running/%s", s->host->state.dir, task->name)))
		record(task, all);
	sw_host_unlock(s->host);
	if (over != NULL)
		sw_dispatch_stop(task, SW_STOP_MEMORY, sw_arena_printf(arena, "stopped: %s", over));
}

/* Returns the pause until the next sample. */
static double
take_sample(struct sw_host *host)
{
	struct sample s = {host, .uptime = sw_number_round(sw_clock_seconds(), 3)};
	double pause_s = USUAL_S;
	struct sw_error ignored;

	sw_running_read_started(&s.running, host, NULL);
	if (s.running.count > 0) {
		if (sw_devices_read(&s.smi, host, &ignored) == -1)
			s.smi.count = 0;
		list_processes(&s);
	}
	for (size_t i = 0; i < s.running.count; i++) {
		if (s.uptime - sw_task_open_run(&s.running.task[i])->uptime < YOUNG_S)
			pause_s = SHORTEST_S;
		check_run(&s, i);
	}
	sw_running_free(&s.running);
	return pause_s;
}

/* Its own, and that of the programs that it has run. */
static double
cpu_s(void)
{
	static const int who[] = {RUSAGE_SELF, RUSAGE_CHILDREN};
	double sum_s = 0;
	struct rusage r;

	for (size_t i = 0; i < SW_COUNT(who) && getrusage(who[i], &r) == 0; i++)
		sum_s += (double)(r.ru_utime.tv_sec + r.ru_stime.tv_sec) +
		    (double)(r.ru_utime.tv_usec + r.ru_stime.tv_usec) / 1e6;
	return sum_s;
}

static bool
is_needed(struct sw_host *host)
{
	struct sw_running r;
	bool needed = false;

	sw_running_peek(&r, host);
	for (size_t i = 0; i < r.count && !needed; i++)
		needed = sw_dispatch_is_supervised(&r.task[i]);
	sw_running_free(&r);
	return needed;
}

/* Each sample has an arena of its own, and the admin's options as they are then. */
static _Noreturn void
serve(const struct sw_host *parent, int lock)
{
	double pause_s = SHORTEST_S;

	prctl(PR_SET_NAME, "sw-monitor");
	for (bool needed = chdir("/") == 0; needed;) {
		struct sw_host host = *parent;
		double began_s = cpu_s();
		struct sw_error ignored;

		sw_clock_sleep(pause_s);
		host.state.arena = (struct sw_arena){0};
		if (sw_host_options_read(&host.options, &host.state, &ignored) == -1)
			host.options = parent->options;
		/* A job that is dispatched after this look finds the monitor's lock free. */
		sw_host_lock(&host);
		if (!(needed = is_needed(&host)))
			close(lock);
		sw_host_unlock(&host);
		pause_s = needed ? take_sample(&host) : 0;
		pause_s =
		    fmin(fmax(pause_s, PAUSE_FACTOR * (cpu_s() - began_s)), SW_MONITOR_LONGEST_S);
		sw_arena_free(&host.state.arena);
	}
	_exit(0);
}

void
sw_monitor_start(struct sw_host *host)
{
	struct sw_error ignored;
	int lock = sw_files_lock(sw_state_path(&host->state, "exec/monitor.lock"), 0, &ignored);

	if (lock == -1)
		return;
	if (is_needed(host) && sw_process_detach(lock, &ignored) == 0) {
		sw_host_detached(host);
		serve(host, lock);
	}
	close(lock);
}
