/* For MAP_ANONYMOUS. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "round/start_estimate.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "round/assemble.h"
#include "sim/sim.h"

enum { PASSES = 6, COARSER = 8, LEAST_ROUNDS = 20, MOST_ROUNDS = 10000 };

#define LONGEST_ROUND_S 1e7
#define JOB_ROUNDS_PER_S 1e6 /* about what the simulator manages */

/* The simulation comes first, so that its progress callback can find the rest. */
struct estimator {
	struct sw_sim sim;
	struct sw_start_estimate *estimate; /* in memory that is shared with the parent */
	size_t count;
};

/* Stores the times found so far. Returns whether a job has yet to finish. */
static bool
store_estimates(const struct estimator *est)
{
	const struct sw_sim *sim = &est->sim;
	struct sw_index wanted = {0};
	bool unfinished = false;

	for (size_t i = 0; i < est->count; i++)
		sw_index_add(&wanted, est->estimate[i].job, i);
	for (size_t id = 0; id < sim->ids; id++) {
		size_t i = sw_index_find(&wanted, sim->results.row[id].job);

		if (i == SW_NONE)
			continue;

		struct sw_start_estimate *p = &est->estimate[i];

		if (isnan(p->start))
			p->start = sim->results.row[id].start;
		if (isnan(p->finish))
			p->finish = sim->results.row[id].finish;
		unfinished |= isnan(p->finish);
	}
	sw_index_free(&wanted);
	return unfinished && sim->snapshot.jobs.count > 0;
}

static void
store_progress(const struct sw_sim *sim)
{
	store_estimates((const struct estimator *)sim);
}

/* Simulates with rounds `stretch` times as long. Returns whether a job has yet to finish. */
static bool
simulate(struct estimator *est, struct sw_snapshot *start, double stretch, double budget_s)
{
	struct sw_sim_options options = sw_sim_defaults;
	double rounds = JOB_ROUNDS_PER_S * budget_s / PASSES / fmax(1, (double)start->jobs.count);
	struct sw_error e;

	start->settings.round_s = fmin(start->settings.round_s * stretch, LONGEST_ROUND_S);
	start->settings.solver = SW_SOLVER_PRICE;
	options.until_s = start->settings.round_s * fmin(fmax(rounds, LEAST_ROUNDS), MOST_ROUNDS);
	options.progress = store_progress;
	if (sw_sim_load(&est->sim, &options, start, NULL, &e) == -1 ||
	    sw_sim_run(&est->sim, &e) == -1)
		_exit(EXIT_FAILURE);

	bool unfinished = store_estimates(est);

	sw_sim_free(&est->sim);
	return unfinished;
}

static _Noreturn void
run_child(
    struct estimator *est, const struct sw_record *record, struct sw_state *state, double budget_s)
{
	struct itimerval timer = {
	    .it_value = {(time_t)budget_s, (suseconds_t)(fmod(budget_s, 1) * 1e6)}};
	struct sw_snapshot start;
	struct sw_error e;

	if (state->lock != -1)
		close(state->lock);
	signal(SIGPROF, SIG_DFL);
	setitimer(ITIMER_PROF, &timer, NULL);
	for (int pass = 0; pass < PASSES && sw_assemble_read(&start, record, state, &e) == 0;
	     pass++)
		if (!simulate(est, &start, pow(COARSER, pass), budget_s))
			_exit(EXIT_SUCCESS);
	_exit(EXIT_FAILURE);
}

bool
sw_estimate_starts(struct sw_start_estimate *estimate, size_t count, const struct sw_record *record,
    struct sw_state *state, double budget_s)
{
	size_t size = count * sizeof *estimate;
	void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status = -1;

	for (size_t i = 0; i < count; i++)
		estimate[i].start = estimate[i].finish = NAN;
	if (shared == MAP_FAILED)
		return false;
	memcpy(shared, estimate, size);

	pid_t pid = fork();

	if (pid == 0)
		run_child(&(struct estimator){.estimate = shared, .count = count}, record, state,
		    budget_s);
	while (pid != -1 && waitpid(pid, &status, 0) == -1 && errno == EINTR)
		continue;
	memcpy(estimate, shared, size);
	munmap(shared, size);
	return status == 0;
}
