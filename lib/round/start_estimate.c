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
#include <time.h>
#include <unistd.h>

#include "model/fit.h"
#include "model/leases.h"
#include "round/assemble.h"
#include "round/job_history.h"
#include "sim/policy.h"

#define COARSENESS 0.02 /* see struct sw_sim_options */
#define SIMULATING 0.75 /* the part of the budget after which the rest is extrapolated */

/* How the jobs whose length is a guess turn out: as guessed, or so many times shorter or longer. */
enum scenario { AS_GUESSED, SHORTER, LONGER };

#define SHORTER_BY 8
#define LONGER_BY 4

/* The simulation comes first, so that its `stop` callback can find the rest. */
struct estimator {
	struct sw_sim sim;
	enum scenario scenario;
	double budget_s;
	struct sw_start_estimate *estimate; /* in memory that is shared with the parent */
	size_t count;

	double *backfill_start; /* of each estimate's job, or NAN */
	size_t *id;             /* of each estimate's job, or SW_NONE */
	size_t known;           /* the estimates before this one are complete */
	bool out_of_time;
	double work_s; /* the GPU-seconds of work left at the outset */
};

static double
left_s(const struct sw_sim *sim, size_t i)
{
	const struct sw_truth *truth = &sim->truth[sim->id[i]];

	return (truth->total_s - truth->worked_s) /
	    sw_fit_speeds(&sim->snapshot.jobs.job[i], &sim->snapshot.cluster).mean;
}

static double
work_left_s(const struct sw_sim *sim)
{
	double work_s = 0;

	for (size_t i = 0; i < sim->snapshot.jobs.count; i++)
		work_s += sim->snapshot.jobs.job[i].gpus * left_s(sim, i);
	return work_s;
}

/* Changes what the jobs will do, not what the policy expects. Returns whether any is a guess. */
static bool
vary_guesses(struct sw_sim *sim, enum scenario scenario)
{
	bool any = false;

	for (size_t i = 0; i < sim->snapshot.jobs.count; i++) {
		const struct sw_job *job = &sim->snapshot.jobs.job[i];
		struct sw_truth *truth = &sim->truth[sim->id[i]];
		double longest_s = job->limit_s > job->attained_s
		    ? job->remaining_hi_s
		    : fmax(job->remaining_hi_s, LONGER_BY * job->remaining_s);

		if (!sw_job_guessed(job))
			continue;
		any = true;
		truth->total_s = truth->worked_s +
		    (scenario == SHORTER ? job->remaining_s / SHORTER_BY : longest_s);
	}
	return any;
}

static void
find_ids(struct estimator *est)
{
	struct sw_index ids = {0};

	for (size_t id = 0; id < est->sim.ids; id++)
		sw_index_add(&ids, est->sim.results.row[id].job, id);
	est->id = sw_alloc(est->count, sizeof *est->id);
	for (size_t i = 0; i < est->count; i++)
		est->id[i] = sw_index_find(&ids, est->estimate[i].job);
	sw_index_free(&ids);
}

static void
read_backfill_starts(struct estimator *est, const struct sw_jobs *jobs)
{
	est->backfill_start = sw_alloc(est->count, sizeof *est->backfill_start);
	for (size_t i = 0; i < est->count; i++) {
		const struct sw_job *job = sw_jobs_find(jobs, est->estimate[i].job);

		est->backfill_start[i] =
		    job != NULL ? sw_job_history_time(jobs, job, "backfill_start") : NAN;
	}
}

static bool
is_known(const struct estimator *est, size_t id)
{
	if (id == SW_NONE || est->sim.truth[id].dropped)
		return true;
	return !isnan(est->scenario == AS_GUESSED ? est->sim.results.row[id].finish
						  : est->sim.results.row[id].start);
}

static bool
should_stop(struct sw_sim *sim)
{
	struct estimator *est = (struct estimator *)sim;

	while (est->known < est->count && is_known(est, est->id[est->known]))
		est->known++;
	if (est->known == est->count)
		return true;
	est->out_of_time = (double)clock() / CLOCKS_PER_SEC > SIMULATING * est->budget_s;
	return est->out_of_time;
}

/*
 * Completes the results of a simulation that was cut short. The waiting jobs start in the order of
 * their ranks, and the cluster gets through their work as fast as it has so far.
 */
static void
extrapolate(struct estimator *est)
{
	struct sw_sim *sim = &est->sim;
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	struct sw_queue_entry *queue = sw_alloc(jobs->count, sizeof *queue);
	double now = sim->snapshot.settings.now, next_start = now;
	double done_s = est->work_s - work_left_s(sim);
	double busy_gpus = done_s > 0 && now > sim->began ? done_s / (now - sim->began)
							  : fmax(1, sim->snapshot.cluster.up);

	for (size_t i = 0; i < jobs->count; i++)
		queue[i] = (struct sw_queue_entry){{jobs->job[i].rank == 0, jobs->job[i].rank}, i};
	sw_policy_sort(queue, jobs->count);
	for (size_t k = 0; k < jobs->count; k++) {
		size_t i = queue[k].job;
		struct sw_job_result *r = &sim->results.row[sim->id[i]];

		if (sw_lease_live(jobs->job[i].lease)) {
			r->finish = now + left_s(sim, i);
		} else if (jobs->job[i].status == SW_ACTIVE) {
			r->start = fmin(r->start, next_start);
			r->finish = next_start + left_s(sim, i);
			next_start += jobs->job[i].gpus * left_s(sim, i) / busy_gpus;
		}
	}
	free(queue);
}

/* A job that the executor will backfill starts no later than that, whatever the plan holds. */
static void
store_estimates(struct estimator *est)
{
	for (size_t i = 0; i < est->count; i++) {
		struct sw_start_estimate *p = &est->estimate[i];

		if (est->id[i] == SW_NONE)
			continue;

		const struct sw_job_result *r = &est->sim.results.row[est->id[i]];
		double start = fmin(r->start, est->backfill_start[i]);

		if (est->scenario == AS_GUESSED) {
			p->start = start;
			p->reported = !isnan(start) && start != r->start;
			p->finish = p->reported ? start + (r->finish - r->start) : r->finish;
			p->rough = est->out_of_time && !p->reported &&
			    !(r->start <= est->sim.snapshot.settings.now);
		} else if (!isnan(p->start) && !isnan(start)) {
			p->earliest = fmin(fmin(p->earliest, p->start), start);
			p->latest = fmax(fmax(p->latest, p->start), start);
		}
	}
}

static _Noreturn void
run_child(struct estimator *est, const struct sw_record *record, struct sw_state *state)
{
	struct itimerval timer = {
	    .it_value = {(time_t)est->budget_s, (suseconds_t)(fmod(est->budget_s, 1) * 1e6)}};
	struct sw_sim_options options = sw_sim_defaults;
	struct sw_snapshot start;
	struct sw_error e;

	if (state->lock != -1)
		close(state->lock);
	signal(SIGPROF, SIG_DFL);
	setitimer(ITIMER_PROF, &timer, NULL);
	options.clock = record->clock;
	options.coarseness = COARSENESS;
	options.stop = should_stop;
	if (sw_assemble_read(&start, record, state, &e) == -1)
		_exit(EXIT_FAILURE);
	read_backfill_starts(est, &start.jobs);
	start.settings.solver = SW_SOLVER_PRICE;
	if (sw_sim_load(&est->sim, &options, &start, NULL, &e) == -1 ||
	    (est->scenario != AS_GUESSED && !vary_guesses(&est->sim, est->scenario)))
		_exit(EXIT_FAILURE);
	find_ids(est);
	est->work_s = work_left_s(&est->sim);
	if (sw_sim_run(&est->sim, &e) == -1)
		_exit(EXIT_FAILURE);
	if (est->out_of_time)
		extrapolate(est);
	store_estimates(est);
	_exit(EXIT_SUCCESS);
}

/* Returns whether the child has stored its estimates. */
static bool
simulate(struct sw_start_estimate *estimate, size_t count, const struct sw_record *record,
    struct sw_state *state, double budget_s, enum scenario scenario)
{
	size_t size = count * sizeof *estimate;
	void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status = -1;

	if (shared == MAP_FAILED)
		return false;
	memcpy(shared, estimate, size);

	pid_t pid = fork();

	if (pid == 0)
		run_child(&(struct estimator){.scenario = scenario,
			      .budget_s = budget_s,
			      .estimate = shared,
			      .count = count},
		    record, state);
	while (pid != -1 && waitpid(pid, &status, 0) == -1 && errno == EINTR)
		continue;
	memcpy(estimate, shared, size);
	munmap(shared, size);
	return status == 0;
}

bool
sw_start_is_foreseeable(const struct sw_job *job)
{
	return job->status != SW_FINISHED && !job->held;
}

bool
sw_estimate_starts(struct sw_start_estimate *estimate, size_t count, const struct sw_record *record,
    struct sw_state *state, double budget_s)
{
	for (size_t i = 0; i < count; i++)
		estimate[i] = (struct sw_start_estimate){estimate[i].job, NAN, NAN, NAN, NAN};
	return simulate(estimate, count, record, state, budget_s, AS_GUESSED);
}

void
sw_estimate_ranges(struct sw_start_estimate *estimate, size_t count, const struct sw_record *record,
    struct sw_state *state, double budget_s)
{
	if (simulate(estimate, count, record, state, budget_s / 2, SHORTER) &&
	    simulate(estimate, count, record, state, budget_s / 2, LONGER))
		return;
	for (size_t i = 0; i < count; i++)
		estimate[i].earliest = estimate[i].latest = NAN;
}
