/* When the policy decides: the two clocks, and the rounds that can be skipped. */
#include "sim/sim.h"

#include <math.h>

#include "base/number.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "model/scaling.h"

/* sw-round --watch rests no longer, so it hears of anything within this time. */
#define LONGEST_LAG_S 5

const char *const sw_sim_clock_words[] = {"rounds", "events", NULL};

double
sw_sim_round_start(const struct sw_sim *sim, long long round)
{
	return sw_number_round(sim->origin + (double)round * sim->snapshot.settings.round_s, 6);
}

/* Whether a running job may yet be resized, or moved to a faster type. */
static bool
may_speed_up(const struct sw_sim *sim)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	const struct sw_cluster *cluster = &sim->snapshot.cluster;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->scaling.count > 0 || job->speeds.count > 0)
			return true;
	for (int pool = 1; pool < cluster->pools; pool++)
		if (cluster->pool[pool].speed != cluster->pool[0].speed)
			return true;
	return false;
}

bool
sw_sim_has_work(const struct sw_sim *sim)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->status == SW_ACTIVE || sw_lease_live(job->lease))
			return true;
	return false;
}

struct occupancy {
	double idle;      /* GPUs */
	double narrowest; /* of the waiting jobs; infinite if there is none */
	bool preemptible; /* some running job is */
};

static struct occupancy
occupancy_of(const struct sw_sim *sim)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	struct occupancy o = {sim->snapshot.cluster.up, INFINITY};

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];

		if (sw_lease_live(job->lease)) {
			o.preemptible |= job->preemptible;
			o.idle -= sim->truth[sim->id[i]].gpus_up * sw_job_share(job);
		} else if (job->status == SW_ACTIVE) {
			int gpus = job->shape.gpu_mem_gib > 0 ? 0 : sw_scaling_narrowest(job);

			o.narrowest = gpus < o.narrowest ? gpus : o.narrowest;
		}
	}
	return o;
}

/* Whether no running job may be preempted, and no waiting job fits the idle GPUs. */
static bool
is_blocked(struct occupancy o)
{
	return !o.preemptible && o.narrowest > o.idle + 1e-6;
}

static bool
may_skip(const struct sw_sim *sim)
{
	return sim->options.policy->steady && sim->options.forecasts == NULL &&
	    sim->snapshot.settings.replan != SW_LAZY &&
	    sw_commands_stages(&sim->options.commands) == 0;
}

/* Whether the decision stays the same until a job arrives or ends. */
static bool
can_skip_rounds(const struct sw_sim *sim)
{
	if (!sw_sim_has_work(sim))
		return true;
	if (!may_skip(sim))
		return false;

	struct occupancy o = occupancy_of(sim);

	return is_blocked(o) || (isinf(o.narrowest) && !may_speed_up(sim));
}

/* A policy with a state must hear of every job, and reservations change which jobs are active. */
bool
sw_sim_can_keep_decision(struct sw_sim *sim)
{
	if (!may_skip(sim) || sim->state != NULL || sim->snapshot.settings.now == sim->began ||
	    sim->snapshot.cluster.reservations > 0)
		return false;
	sw_sim_hold_ineligible(sim);
	return is_blocked(occupancy_of(sim));
}

double
sw_sim_next_arrival(const struct sw_sim *sim)
{
	if (sim->arrived == sim->arrivals.count)
		return INFINITY;

	double submit = sim->arrivals.job[sim->arrived].submit;
	double unseen_s =
	    sim->truth[sim->ids - sim->arrivals.count + sim->arrived].recorded.unseen_s;

	return unseen_s > 0 ? sw_number_round(submit + unseen_s, 3) : submit;
}

/* When the next job arrives or ends, a reservation starts or ends, or the policy wakes. */
static double
next_event(const struct sw_sim *sim)
{
	const struct sw_snapshot *w = &sim->snapshot;
	double left_s = INFINITY;

	for (size_t i = 0; i < w->jobs.count; i++)
		if (sw_lease_live(w->jobs.job[i].lease)) {
			const struct sw_truth *truth = &sim->truth[sim->id[i]];

			left_s = fmin(left_s,
			    sw_truth_left_s(
				truth, &w->jobs.job[i], sim->truth[sim->id[i]].place_speed));
		}

	double end = w->settings.now + left_s;
	double arrival = sw_sim_next_arrival(sim);

	arrival = fmin(arrival, sw_reservations_next_change(&w->cluster, w->settings.now));
	if (sim->wake > w->settings.now)
		arrival = fmin(arrival, sim->wake);
	if (sim->options.clock == SW_CLOCK_ROUNDS)
		return fmin(arrival - 1e-6, end - SW_TRUTH_TOLERANCE_S);
	return fmin(arrival, fmax(w->settings.now, sw_number_round(end, 6)));
}

/* The live cluster's next round, if it is about as soon as the event and the round's length ask. */
static bool
find_recorded(const struct sw_sim *sim, double event, struct sw_moment *next)
{
	const struct sw_settings *settings = &sim->snapshot.settings;

	if (sim->passed == sim->rounds.count || sim->wake > settings->now)
		return false;
	next->time = sim->rounds.pair[sim->passed].value;
	next->round = (long long)floor((next->time - sim->origin) / settings->round_s + 1e-9);
	if (sim->options.record != NULL && sim->round < sim->options.at &&
	    next->round > sim->options.at)
		return false;
	return next->time <= fmin(event, settings->now + settings->round_s) + LONGEST_LAG_S;
}

struct sw_moment
sw_sim_next_decision(const struct sw_sim *sim)
{
	const struct sw_sim_options *o = &sim->options;
	double round_s = sim->snapshot.settings.round_s,
	       began = sw_sim_round_start(sim, sim->round);
	double lasts_s = can_skip_rounds(sim) ? INFINITY
	    : o->forecasts != NULL
	    ? 0
	    : fmax(o->policy->period_s, o->coarseness * (began - sim->began));
	double event = next_event(sim);
	double due_s = fmin(lasts_s, event - began);
	double rounds = isinf(due_s) ? 1 : ceil(due_s / round_s);
	struct sw_moment next;

	if (find_recorded(sim, event, &next))
		return next;
	if (o->record != NULL && o->at > sim->round)
		rounds = fmin(rounds, (double)(o->at - sim->round));
	next.round = sim->round + (long long)fmax(1, rounds);
	next.time = sw_sim_round_start(sim, next.round);
	if (o->clock == SW_CLOCK_EVENTS && event < next.time)
		return (struct sw_moment){event, next.round - 1};
	return next;
}
