/* For MAP_ANONYMOUS. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */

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

#include "base/list.h"
#include "base/number.h"
#include "model/fit.h"
#include "model/leases.h"
#include "round/assemble.h"
#include "sim/policy.h"

#define COARSENESS 0.02 /* see struct sw_sim_options */
#define SIMULATING 0.75 /* the part of the budget after which the rest is extrapolated */

/* Estimating delays a round's actions, so its budget is 0.5 s or 5% of a round at most. */
#define ROUND_BUDGET_S 0.5
#define ROUND_BUDGET_PART 0.05

/* Jobs that come together err together, so a round remembers only a few of its estimates. */
enum { REMEMBERED = 4 };

/* How the jobs whose length is a guess turn out. */
enum scenario { TYPICAL, END_AT_ONCE };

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
end_guesses_at_once(struct sw_sim *sim)
{
	const struct sw_snapshot *w = &sim->snapshot;
	bool any = false;

	for (size_t i = 0; i < w->jobs.count; i++) {
		const struct sw_job *job = &w->jobs.job[i];
		struct sw_truth *truth = &sim->truth[sim->id[i]];

		if (!sw_job_guessed(job))
			continue;
		truth->total_s = truth->worked_s + SW_TRUTH_TOLERANCE_S;
		any = true;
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
		est->id[i] =
		    est->estimate[i].reported ? SW_NONE : sw_index_find(&ids, est->estimate[i].job);
	sw_index_free(&ids);
}

static void
read_bounds(struct estimator *est, const struct sw_jobs *jobs, double now)
{
	est->backfill_start = sw_alloc(est->count, sizeof *est->backfill_start);
	for (size_t i = 0; i < est->count; i++) {
		const struct sw_job *job = sw_jobs_find(jobs, est->estimate[i].job);

		est->backfill_start[i] =
		    job != NULL ? sw_job_history_time(jobs, job, "backfill_start") : NAN;
		est->estimate[i].date_s = job != NULL ? fmax(0, job->submit - now) : 0;
		if (job != NULL && !job->preemptible)
			est->estimate[i].longest_run_s =
			    job->limit_s - sw_lease_served_s(job->lease, now);
	}
}

static bool
is_known(const struct estimator *est, size_t id)
{
	return id == SW_NONE || est->sim.truth[id].dropped ||
	    !isnan(est->sim.results.row[id].finish);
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
		queue[i] = (struct sw_queue_entry){
		    {jobs->job[i].plan.rank == 0, jobs->job[i].plan.rank}, i};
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

/* The executor goes by time limits, which are guesses too. So nothing of its estimate is sure. */
static void
report(struct sw_start_estimate *p, double start, double run_s, double now)
{
	p->reported = true;
	p->start = start;
	p->finish = start + run_s;
	p->until[SW_START] = (struct sw_lead_time){fmax(0, start - now), 0, NAN};
	p->until[SW_FINISH] = (struct sw_lead_time){fmax(0, start - now) + run_s, 0, NAN};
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
		bool reported = !isnan(start) && start != r->start;
		double finish = reported ? start + (r->finish - r->start) : r->finish;

		p->until[SW_START].soonest_s = start - est->sim.began;
		p->until[SW_FINISH].soonest_s = finish - est->sim.began;
		if (est->scenario == END_AT_ONCE)
			continue;
		if (reported) {
			report(p, start, finish - start, est->sim.began);
			continue;
		}
		p->start = start;
		p->finish = finish;
		p->rough = est->out_of_time && !(r->start <= est->sim.snapshot.settings.now);
		for (int k = 0; k < SW_MILESTONES; k++)
			p->until[k].simulated_s = p->until[k].soonest_s;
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
	sw_start_defer_to_begin(&start.jobs);
	read_bounds(est, &start.jobs, record->time);
	start.settings.solver = SW_SOLVER_PRICE;
	if (sw_sim_load(&est->sim, &options, &start, NULL, &e) == -1 ||
	    (est->scenario == END_AT_ONCE && !end_guesses_at_once(&est->sim)))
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

double
sw_start_begin(const struct sw_jobs *jobs, const struct sw_job *job)
{
	return job->held ? sw_job_history_time(jobs, job, "begin") : NAN;
}

void
sw_start_defer_to_begin(struct sw_jobs *jobs)
{
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (sw_start_begin(jobs, job) > job->submit) {
			job->submit = sw_start_begin(jobs, job);
			job->held = false;
			job->held_s = 0;
		}
	sw_jobs_index(jobs);
}

bool
sw_start_is_foreseeable(const struct sw_jobs *jobs, const struct sw_job *job)
{
	return job->status != SW_FINISHED && (!job->held || !isnan(sw_start_begin(jobs, job)));
}

struct sw_start_estimate
sw_start_unknown(const struct sw_job *job)
{
	return (struct sw_start_estimate){job->name, NAN, NAN, NAN, NAN, NAN, NAN,
	    .until = {{NAN, NAN, NAN}, {NAN, NAN, NAN}}, .after = job->after};
}

struct sw_start_estimate
sw_start_reported(const struct sw_jobs *jobs, const struct sw_job *job, double now)
{
	struct sw_start_estimate p = sw_start_unknown(job);
	double start = sw_job_history_time(jobs, job, "expected_start");

	if (isnan(start))
		return p;
	report(&p, start, job->forecast.remaining_s, now);
	if (job->status != SW_ACTIVE) /* it waits for a date */
		p.until[SW_START].soonest_s = p.until[SW_FINISH].soonest_s =
		    p.until[SW_START].simulated_s;
	if (!job->preemptible)
		p.longest_run_s = job->limit_s;
	return p;
}

/* Under the clock of rounds, jobs start only when one begins. */
static double
start_after(const struct sw_record *record, double wait_s)
{
	if (record->clock == SW_CLOCK_EVENTS)
		return record->time + wait_s;
	return record->time + record->round_s * fmax(1, rint(wait_s / record->round_s));
}

static struct sw_past_estimate
row_of(const struct sw_start_estimate *p, double now)
{
	return (struct sw_past_estimate){
	    p->job, now, 0, p->reported, {p->until[SW_START], p->until[SW_FINISH]}};
}

/* The seconds until a job may compete: after its date, and after the jobs that it waits for. */
struct eligible_in {
	double simulated_s, soonest_s;
	struct sw_quantiles q;
};

/* The index has the places in `all` of the simulated estimates that are corrected already. */
static struct eligible_in
eligible_in(const struct sw_start_estimate *p, const struct sw_start_estimate *all,
    const struct sw_index *corrected, double now)
{
	struct eligible_in x = {p->date_s, p->date_s, {p->date_s, p->date_s, p->date_s}};
	const char *list = p->after;
	struct sw_arena arena = {0};

	for (const char *name; (name = sw_list_take(&list, ",", &arena)) != NULL;) {
		size_t k = sw_index_find(corrected, name);

		if (k == SW_NONE)
			continue;
		x.simulated_s = fmax(x.simulated_s, all[k].until[SW_FINISH].simulated_s);
		x.soonest_s = fmax(x.soonest_s, all[k].until[SW_FINISH].soonest_s);
		x.q.early = fmax(x.q.early, all[k].earliest_finish - now);
		x.q.middle = fmax(x.q.middle, all[k].finish - now);
		x.q.late = fmax(x.q.late, all[k].latest_finish - now);
	}
	sw_arena_free(&arena);
	return p->reported || p->start <= now ? (struct eligible_in){0} : x;
}

/* Past errors apply only to the time after that, so no date moves and no time limit is passed. */
static struct sw_quantiles
apply_errors(const struct sw_calibration *past, struct sw_past_estimate row,
    enum sw_milestone which, const struct eligible_in *x)
{
	row.until[which].simulated_s -= x->simulated_s;
	row.until[which].soonest_s -= x->soonest_s;

	struct sw_quantiles q = sw_calibration_apply(past, &row, which);

	return (struct sw_quantiles){
	    x->q.early + q.early, x->q.middle + q.middle, x->q.late + q.late};
}

/* When the job that gets this one's GPUs should start, so that no rounding puts it first. */
static double
next_start(const struct sw_calibration *past, struct sw_past_estimate row,
    const struct eligible_in *x, const struct sw_record *record)
{
	struct sw_lead_time *finish = &row.until[SW_FINISH];

	if (record->clock == SW_CLOCK_EVENTS || row.reported)
		return INFINITY;
	finish->simulated_s = record->round_s * ceil(finish->simulated_s / record->round_s);
	finish->soonest_s = record->round_s * ceil(finish->soonest_s / record->round_s);
	return start_after(record, apply_errors(past, row, SW_FINISH, x).middle);
}

static void
correct(struct sw_start_estimate *p, const struct sw_calibration *past, struct eligible_in x,
    const struct sw_record *record)
{
	struct sw_quantiles start = {record->time, record->time, record->time};
	struct sw_past_estimate row = row_of(p, record->time);

	if (isnan(p->start))
		return;
	if (p->reported || p->start > record->time) {
		start = apply_errors(past, row, SW_START, &x);
		start.middle = p->start =
		    p->reported ? p->start : start_after(record, start.middle);
		start.early = p->earliest = fmin(start_after(record, start.early), p->start);
		start.late = p->latest = fmax(start_after(record, start.late), p->start);
	}
	if (isnan(p->finish))
		return;

	struct sw_quantiles q = apply_errors(past, row, SW_FINISH, &x);
	double run_s = p->until[SW_FINISH].simulated_s - fmax(0, p->until[SW_START].simulated_s);
	double longest_s = p->longest_run_s > 0 ? fmax(p->longest_run_s, run_s) : INFINITY;
	double next = next_start(past, row, &x, record);

	p->finish =
	    fmin(fmax(fmin(record->time + q.middle, next), start.middle), start.middle + longest_s);
	p->earliest_finish = fmin(fmax(record->time + q.early, start.early), p->finish);
	p->latest_finish = fmin(fmax(record->time + q.late, start.late), start.late + longest_s);
}

static bool
estimate_with(struct sw_calibration *past, struct sw_start_estimate *estimate, size_t count,
    const struct sw_record *record, struct sw_state *state, double budget_s)
{
	struct sw_index corrected = {0};
	bool own = false;

	sw_calibration_fit(past);
	for (size_t i = 0; i < count; i++)
		own |= !estimate[i].reported;

	bool done = own && simulate(estimate, count, record, state, budget_s, TYPICAL);

	if (done)
		simulate(estimate, count, record, state, budget_s / 2, END_AT_ONCE);
	for (size_t i = 0; i < count; i++) {
		if (done || estimate[i].reported)
			correct(&estimate[i], past,
			    eligible_in(&estimate[i], estimate, &corrected, record->time), record);
		if (!estimate[i].reported)
			sw_index_add(&corrected, estimate[i].job, i);
	}
	sw_index_free(&corrected);
	return done;
}

bool
sw_estimate_starts(struct sw_start_estimate *estimate, size_t count, const struct sw_record *record,
    struct sw_state *state, double budget_s)
{
	struct sw_calibration past = {record->round_s};

	sw_calibration_read(&past, record->folder);

	bool done = estimate_with(&past, estimate, count, record, state, budget_s);

	sw_calibration_free(&past);
	return done;
}

/* Keeps a few of the estimates, evenly spaced. */
static void
remember(
    struct sw_calibration *past, const struct sw_start_estimate *estimate, size_t count, double now)
{
	size_t kept = count < REMEMBERED ? count : REMEMBERED;

	for (size_t k = 0; k < kept; k++) {
		const struct sw_start_estimate *p = &estimate[(2 * k + 1) * count / (2 * kept)];

		if (!isnan(p->start))
			sw_calibration_add(past, row_of(p, now));
	}
}

int
sw_estimate_new_jobs(const struct sw_jobs *jobs, struct sw_job_history *history,
    const struct sw_record *record, const struct sw_record *latest, struct sw_state *state,
    struct sw_error *e)
{
	struct sw_start_estimate *estimate = sw_alloc(jobs->count, sizeof *estimate);
	struct sw_calibration past = {record->round_s};
	size_t count = 0;

	sw_calibration_read(&past, sw_assemble_source(state, latest, SW_ESTIMATES_FILE));
	sw_calibration_watch(&past, jobs, history, record->time);
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		struct sw_history_entry *row = sw_job_history_find(history, job->name);
		struct sw_start_estimate p = sw_start_reported(jobs, job, record->time);

		if (job->status != SW_ACTIVE)
			continue;
		if (p.start > record->time && !row->reported) {
			row->reported = true;
			estimate[count++] = p;
		} else if (!row->forecast && sw_job_history_unmodelled(jobs, job) == NULL) {
			estimate[count++] = sw_start_unknown(job);
		}
	}
	estimate_with(&past, estimate, count, record, state,
	    fmin(ROUND_BUDGET_S, ROUND_BUDGET_PART * record->round_s));
	for (size_t i = 0; i < count; i++) {
		struct sw_history_entry *row = sw_job_history_find(history, estimate[i].job);

		row->forecast = true;
		if (!isnan(row->start))
			estimate[i].until[SW_START].simulated_s = NAN;
		else if (isnan(row->expected_start) &&
		    sw_jobs_find(jobs, row->job)->place.count == 0 &&
		    estimate[i].start <= SW_MAX_SECONDS)
			row->expected_start = sw_number_round(estimate[i].start, 3);
	}
	remember(&past, estimate, count, record->time);

	int status = sw_calibration_write(&past, record->folder, e);

	sw_calibration_free(&past);
	free(estimate);
	return status;
}
