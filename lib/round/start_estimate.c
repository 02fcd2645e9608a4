#include "round/start_estimate.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/files.h"
#include "round/assemble.h"
#include "sim/sim.h"

enum { PASSES = 6, COARSER = 8, LEAST_ROUNDS = 20, MOST_ROUNDS = 10000 };

#define LONGEST_ROUND_S 1e7
#define JOB_ROUNDS_PER_S 1e6 /* about what the simulator manages */

/* The simulation comes first, so that its progress callback can find the rest. */
struct lookout {
	struct sw_sim sim;
	struct sw_start_estimate *prospect;
	size_t count;
	int pipe;
};

/* Sends the prospects with what is now known, and returns whether a longer look could tell more. */
static bool
harvest(const struct lookout *l)
{
	const struct sw_sim *sim = &l->sim;
	struct sw_index wanted = {0};
	bool open = false;

	for (size_t i = 0; i < l->count; i++)
		sw_index_add(&wanted, l->prospect[i].job, i);
	for (size_t id = 0; id < sim->ids; id++) {
		size_t i = sw_index_find(&wanted, sim->results.row[id].job);

		if (i == SW_NONE)
			continue;

		struct sw_start_estimate *p = &l->prospect[i];

		if (isnan(p->start))
			p->start = sim->results.row[id].start;
		if (isnan(p->finish))
			p->finish = sim->results.row[id].finish;
		open |= isnan(p->finish);
	}
	sw_index_free(&wanted);
	sw_files_write(l->pipe, l->prospect, l->count * sizeof *l->prospect);
	return open && sim->world.jobs.count > 0;
}

static void
harvest_early(const struct sw_sim *sim)
{
	harvest((const struct lookout *)sim);
}

/* Returns whether a longer look could tell more. */
static bool
look(struct lookout *l, struct sw_snapshot *start, double stretch, double budget_s)
{
	struct sw_sim_options options = sw_sim_defaults;
	double rounds = JOB_ROUNDS_PER_S * budget_s / PASSES / fmax(1, (double)start->jobs.count);
	struct sw_error e;

	start->settings.round_s = fmin(start->settings.round_s * stretch, LONGEST_ROUND_S);
	start->settings.solver = SW_SOLVER_PRICE;
	options.until_s = start->settings.round_s * fmin(fmax(rounds, LEAST_ROUNDS), MOST_ROUNDS);
	options.progress = harvest_early;
	if (sw_sim_load(&l->sim, &options, start, NULL, &e) == -1 || sw_sim_run(&l->sim, &e) == -1)
		_exit(EXIT_FAILURE);

	bool open = harvest(l);

	sw_sim_free(&l->sim);
	return open;
}

static _Noreturn void
look_out(struct lookout *l, const struct sw_record *record, struct sw_state *state, double budget_s)
{
	struct itimerval timer = {
	    .it_value = {(time_t)budget_s, (suseconds_t)(fmod(budget_s, 1) * 1e6)}};
	struct sw_snapshot start;
	struct sw_error e;

	signal(SIGPROF, SIG_DFL);
	setitimer(ITIMER_PROF, &timer, NULL);
	for (int pass = 0; pass < PASSES && sw_assemble_read(&start, record, state, &e) == 0;
	     pass++)
		if (!look(l, &start, pow(COARSER, pass), budget_s))
			_exit(EXIT_SUCCESS);
	_exit(EXIT_FAILURE);
}

/* Each whole message replaces the last. Its pointers are good, since the sender is a fork. */
static void
receive(int fd, struct sw_start_estimate *prospect, size_t count)
{
	size_t size = count * sizeof *prospect, have = 0;
	char *message = sw_alloc(size, 1);
	ssize_t got;

	while ((got = read(fd, message + have, size - have)) > 0)
		if ((have += (size_t)got) == size) {
			memcpy(prospect, message, size);
			have = 0;
		}
	free(message);
}

bool
sw_estimate_starts(struct sw_start_estimate *prospect, size_t count, const struct sw_record *record,
    struct sw_state *state, double budget_s)
{
	int end[2], status = -1;

	for (size_t i = 0; i < count; i++)
		prospect[i].start = prospect[i].finish = NAN;
	if (pipe(end) == -1)
		return false;

	pid_t pid = fork();

	if (pid == 0) {
		close(end[0]);
		look_out(&(struct lookout){.prospect = prospect, .count = count, .pipe = end[1]},
		    record, state, budget_s);
	}
	close(end[1]);
	receive(end[0], prospect, count);
	close(end[0]);
	while (pid != -1 && waitpid(pid, &status, 0) == -1 && errno == EINTR)
		continue;
	return status == 0;
}
