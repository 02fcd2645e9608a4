#include "exec-local/stop.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "base/list.h"
#include "os/clock.h"

/* Processes have this long to leave by themselves, after the command or those that saved. */
#define SETTLE_S 1.0

/* What the signal means to a process, together with its descendants. A greater value wins. */
enum response { DIES, IGNORES, SAVES };

/* A process in the tree of a run, or in one of the lists of a stop. */
struct sw_stop_process {
	struct sw_proc proc;
	struct sw_stop_process *child, *next; /* its first child, and its next sibling */
	const char *program;
	enum response response;
	bool shell, handles;
	bool wraps; /* it only runs the programs under it */
};

static const char shells[] = "sh,dash,bash,zsh,ksh,ksh93,mksh,fish,tcsh,csh,busybox";

/*
 * Programs that run another. Some handle the signal, but pass it to a whole process group or kill
 * soon after. One that has no handler needs no entry, unless its command may ignore the signal.
 */
static const char launchers[] =
    "conda,mamba,micromamba,pixi,uv,timeout,make,xargs,parallel,mpirun,mpiexec,orterun,prterun";

static bool
has(uint32_t mask, int signal)
{
	return (mask >> (signal - 1) & 1) != 0;
}

/*
 * A worker of PyTorch's DataLoader catches SIGTERM only to die of it. Before PyTorch 2.4 gave it a
 * name, it is known by the other signals that it catches.
 */
static bool
is_loader_worker(const struct sw_proc *p)
{
	return strcmp(p->name, "pt_data_worker") == 0 ||
	    (has(p->caught, SIGSEGV) && has(p->caught, SIGBUS) && has(p->caught, SIGFPE) &&
		!has(p->caught, SIGILL) && !has(p->caught, SIGABRT));
}

static bool
is_torchrun(const struct sw_stop_process *p)
{
	static const char of_rank[] = "TORCHELASTIC_RUN_ID=";

	for (const struct sw_stop_process *c = p->child; c != NULL; c = c->next)
		if (sw_proc_has_variable(&c->proc, of_rank))
			return !sw_proc_has_variable(&p->proc, of_rank);
	return false;
}

/* A shell makes a command that ends in & ignore the keyboard's signals. */
static bool
is_in_background(const struct sw_proc *p)
{
	return has(p->ignored, SIGINT) && has(p->ignored, SIGQUIT);
}

/* It ends by itself when its input does, as tee does. */
static bool
reads_pipe(const struct sw_proc *p, struct sw_arena *arena)
{
	return strncmp(sw_proc_link(p, "fd/0", arena), "pipe:", strlen("pipe:")) == 0;
}

/* Its children have been classified. */
static void
classify(struct sw_stop_process *p, int signal, struct sw_arena *arena)
{
	const struct sw_proc *proc = &p->proc;
	const char *slash = strrchr(p->program = sw_proc_link(proc, "exe", arena), '/');

	p->shell =
	    sw_list_has(shells, proc->name) || (slash != NULL && sw_list_has(shells, slash + 1));
	p->wraps = p->shell || sw_list_has(launchers, proc->name) || is_torchrun(p);
	/* With a trap on EXIT bash catches every fatal signal, even this, to clean up and die. */
	p->handles = has(proc->caught, signal) && !is_loader_worker(proc) &&
	    (p->shell ? !has(proc->caught, SIGVTALRM) : !p->wraps);
	p->response = p->handles ? SAVES : has(proc->ignored, signal) ? IGNORES : DIES;
	for (const struct sw_stop_process *c = p->child; c != NULL; c = c->next)
		if (c->response == SAVES ||
		    (c->response > p->response && p->wraps && !is_in_background(&c->proc)))
			p->response = c->response;
}

/* Returns the first of the processes that have no parent in the list. */
static struct sw_stop_process *
make_tree(const struct sw_proc *list, int count, int signal, struct sw_arena *arena)
{
	struct sw_stop_process *all = sw_arena_alloc(arena, (size_t)count * sizeof *all);
	struct sw_stop_process *roots = NULL;

	for (int i = count - 1; i >= 0; i--) {
		struct sw_stop_process **first = &roots;

		all[i].proc = list[i];
		classify(&all[i], signal, arena);
		for (int k = 0; k < i; k++)
			if (list[k].pid == list[i].parent_pid)
				first = &all[k].child;
		all[i].next = *first;
		*first = &all[i];
	}
	return roots;
}

/* The latest start of a process with a handler, among these and the commands under them. */
static double
newest_saver(const struct sw_stop_process *p)
{
	double began = 0;

	for (; p != NULL; p = p->next) {
		if (p->handles)
			began = fmax(began, sw_proc_began(&p->proc));
		if (p->shell || !p->handles)
			began = fmax(began, newest_saver(p->child));
	}
	return began;
}

bool
sw_stop_finished(const struct sw_stopping *s)
{
	return s->last_epoch >= s->saver_began;
}

static void
remember(struct sw_stopping *s, struct sw_stop_process **list, const struct sw_stop_process *p)
{
	*list =
	    sw_arena_copy(&s->arena, &(struct sw_stop_process){p->proc, .next = *list}, sizeof *p);
}

/*
 * No further process gets the signal until those that catch it have exited. A trap may pass it on
 * to a program that gives up at a second one, so that is paused, and takes the two as one.
 */
static void
tell(struct sw_stopping *s, const struct sw_stop_process *p)
{
	sw_proc_signal(&p->proc, s->under_trap ? SIGSTOP : s->signal);
	if (s->under_trap)
		remember(s, &s->paused, p);
	if (has(p->proc.caught, s->signal))
		remember(s, &s->saving, p);
	s->handled |= p->handles;
}

/* A trainer may start further ranks. Each runs the same program anew, and sets its own handler. */
static void
tell_ranks(
    struct sw_stopping *s, const struct sw_stop_process *trainer, const struct sw_stop_process *p)
{
	for (const struct sw_stop_process *c = p->child; c != NULL; c = c->next) {
		bool rank = c->handles && strcmp(c->program, trainer->program) == 0 &&
		    !sw_proc_is_copy(&c->proc, &trainer->proc);

		if (rank)
			tell(s, c);
		tell_ranks(s, rank ? c : trainer, c);
	}
}

/* Parents go first, so that no shell sees a command die and starts the next. */
static void
end_all(struct sw_stopping *s, const struct sw_stop_process *p, struct sw_arena *arena)
{
	if (p->response == IGNORES || (s->handled && reads_pipe(&p->proc, arena)))
		return;
	tell(s, p);
	for (const struct sw_stop_process *c = p->child; c != NULL; c = c->next)
		end_all(s, c, arena);
}

/*
 * For a tree that saves. A shell with no trap is held still meanwhile: its death could end the
 * program under it, and if it went on it would take a stopped training for a finished one.
 */
static void
tell_savers(struct sw_stopping *s, const struct sw_stop_process *p)
{
	bool trap = p->shell && p->handles, under_trap = s->under_trap;
	const struct sw_stop_process *held = s->held;

	if (trap) {
		remember(s, &s->traps, p);
		s->handled = s->under_trap = true;
	} else if (p->handles) {
		tell(s, p);
		tell_ranks(s, p, p);
		return;
	} else if (p->shell) {
		sw_proc_signal(&p->proc, SIGSTOP);
		remember(s, &s->held, p);
	} else if (!sw_stop_finished(s) && has(p->proc.caught, SIGURG) && is_torchrun(p)) {
		sw_proc_signal(&p->proc, SIGURG);
		s->hidden = true;
	}
	for (const struct sw_stop_process *c = p->child; c != NULL; c = c->next)
		if (c->response == SAVES)
			tell_savers(s, c);
		else if (trap && !is_in_background(&c->proc))
			remember(s, &s->before_trap, c);
	if (trap)
		remember(s, s->held == held ? &s->saving : &s->above_held, p);
	s->under_trap = under_trap;
}

static double
pause_s(const struct sw_stopping *s)
{
	return fmin(SETTLE_S, s->grace_s / 4);
}

/*
 * The traps run a step after their programs were paused, when that has taken effect. Our signal is
 * pending by then, since timeout(1) makes a program go on when it passes on its own.
 */
static void
run_traps(struct sw_stopping *s, double now)
{
	if (s->traps != NULL) {
		s->resume = now + pause_s(s);
		for (const struct sw_stop_process *p = s->paused; p != NULL; p = p->next)
			sw_proc_signal(&p->proc, s->signal);
	}
	for (; s->traps != NULL; s->traps = s->traps->next)
		sw_proc_signal(&s->traps->proc, s->signal);
	for (; s->paused != NULL && now >= s->resume; s->paused = s->paused->next)
		sw_proc_signal(&s->paused->proc, SIGCONT);
}

/* A trap runs only when the shell's command has ended, so those that have not are ended now. */
static void
make_way_for_traps(struct sw_stopping *s, const struct sw_stop_process *p, struct sw_arena *arena)
{
	for (; p != NULL; p = p->next) {
		const struct sw_stop_process *x = s->before_trap;

		while (x != NULL &&
		    (x->proc.pid != p->proc.pid || x->proc.start_ticks != p->proc.start_ticks))
			x = x->next;
		if (x != NULL)
			end_all(s, p, arena);
		else
			make_way_for_traps(s, p->child, arena);
	}
}

/* What a job starts as it saves, such as an upload, may outlive it until the grace ends. */
static bool
is_spared(const struct sw_stopping *s, const struct sw_stop_process *root)
{
	return s->handled && root->proc.start_ticks > s->newest_ticks;
}

static void
signal_run(struct sw_stopping *s, const struct sw_proctrack *run,
    const struct sw_stop_process *roots, struct sw_arena *arena)
{
	bool saves = false;

	for (const struct sw_stop_process *p = roots; p != NULL; p = p->next) {
		if (p->proc.pid == run->pid) {
			s->heard |= p->response != IGNORES;
			if (s->interactive) {
				sw_proc_signal(&p->proc, s->signal);
				return;
			}
			if (sw_stop_finished(s) && s->handled && s->failure == 0)
				return;
		}
		saves |= p->response == SAVES && !is_spared(s, p);
	}
	for (const struct sw_stop_process *p = roots; p != NULL; p = p->next)
		if (!is_spared(s, p) && !saves)
			end_all(s, p, arena);
		else if (!is_spared(s, p) && p->response == SAVES)
			tell_savers(s, p);
}

/* One that has exited under a held shell is a zombie, and so still shows its status. */
static bool
is_saving(struct sw_stopping *s)
{
	struct sw_proc now;
	bool saving = false;

	for (const struct sw_stop_process *p = s->saving; p != NULL; p = p->next)
		if (sw_proc_read(&now, p->proc.pid) == 0 &&
		    now.start_ticks == p->proc.start_ticks) {
			saving |= !now.dead;
			if (now.dead && s->failure == 0)
				s->failure = now.status;
		}
	return saving;
}

/* A script goes on only if its program has completed its last epoch and exited with 0. */
static void
release_shells(struct sw_stopping *s)
{
	s->saving = s->above_held;
	s->above_held = NULL;
	for (const struct sw_stop_process *p = s->held; p != NULL; p = p->next)
		if (!sw_stop_finished(s) || s->failure != 0) {
			tell(s, p);
			s->hidden = true;
		}
	for (const struct sw_stop_process *p = s->held; p != NULL; p = p->next)
		sw_proc_signal(&p->proc, SIGCONT);
	s->held = NULL;
}

void
sw_stop_step(struct sw_stopping *s, const struct sw_proctrack *run)
{
	struct sw_arena arena = {0};
	struct sw_proc *list;
	double now = sw_clock_seconds();

	if (s->began == 0) {
		s->began = now;
		s->next_signal = sw_proc_lives(run->pid, run->start_ticks) ? now : now + SETTLE_S;
	}

	bool first = s->newest_ticks == 0, over = !first && now >= s->began + s->grace_s;

	run_traps(s, now);
	if (s->saving != NULL && !over) {
		if (!is_saving(s))
			release_shells(s);
		s->next_signal = now + SETTLE_S;
	}

	if (s->before_trap != NULL && !over && now >= s->began + s->grace_s / 2) {
		int count = sw_proctrack_list(run, 1, &list, &arena);

		if (count > 0)
			make_way_for_traps(s, make_tree(list, count, s->signal, &arena), &arena);
		s->before_trap = NULL;
	}

	int count = over || now >= s->next_signal ? sw_proctrack_list(run, 1, &list, &arena) : 0;

	if (count > 0 && first) {
		s->newest_ticks = list[count - 1].start_ticks;
		s->began = now;
		if (list[0].pid != run->pid)
			s->left = sw_arena_printf(&s->arena,
			    "left %d process%s running, which had to be stopped; "
			    "a script must wait for what it starts with &",
			    count, count > 1 ? "es" : "");
	}
	for (int i = 0; over && i < count; i++) {
		sw_proc_signal(&list[i], SIGKILL);
		s->killed = true;
	}
	if (count > 0 && !over) {
		const struct sw_stop_process *roots = make_tree(list, count, s->signal, &arena);

		if (first)
			s->saver_began = newest_saver(roots);
		signal_run(s, run, roots, &arena);
		s->next_signal = now + SETTLE_S;
	}
	/* A paused program's grace begins when it goes on. */
	if (first && s->paused != NULL)
		s->began += SW_STOP_STEP_S + pause_s(s);
	sw_arena_free(&arena);
}

/* The wait status of a process that a signal has ended is that signal's number. */
int
sw_stop_status(const struct sw_stopping *s, int leader_status)
{
	if (leader_status == 0 || !s->hidden)
		return leader_status;
	return s->failure != 0 ? s->failure : s->signal;
}
