/* On small random problems, every solver against a search of all matrices. */
#include "model/leases.h"
#include "solve/branch.h"
#include "world.h"

enum { SEEDS = 1500, MOST_JOBS = 4 };

static int with_choice; /* problems in which some job had several offers */

/* The paper's objective, from its formula and not by the solver's own sums. */
static double
paper_value(const struct sw_problem *p, const int *count)
{
	double sum = 0, longest_s = 0;

	for (size_t j = 0; j < p->count; j++) {
		const struct sw_job *job = p->bidder[j].job;
		double work_s = fmax(0, 120.0 * count[j] - (p->bidder[j].running ? 0 : 20));
		double left_s = fmax(0, job->forecast.remaining_s - work_s);
		double fifths = 5 -
		    (left_s > 0
			    ? 5 * left_s / (job->forecast.attained_s + job->forecast.remaining_s)
			    : 0);
		double rho = fmax(job->rho, 1);
		double below = log(fmax(floor(fifths) / 5, 1e-6)),
		       above = log((floor(fifths) + 1) / 5);

		sum += job->weight * pow(rho, 5) *
		    (job->forecast.remaining_s < 120 ? fmin(pow(rho, 95), 100) : 1) *
		    (below + (fifths - floor(fifths)) * (above - below));
		longest_s = fmax(longest_s, left_s);
	}
	return p->count == 0
	    ? 0
	    : sum / ((double)p->count * p->window) - p->settings->lambda * longest_s;
}

/* The default objective, from its formula and not by the solver's own sums. */
static double
market_value(const struct sw_problem *p, const struct sw_schedule *x)
{
	double sum = 0;

	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];
		const struct sw_offer *o = &b->offer[x->offer[j]];
		bool ran = b->lease_status == SW_STAYS && b->held == 0;
		int had = 0;

		if (ran && !o->present) {
			sum -= b->stop_cost;
			ran = false;
		}
		for (int t = 0; t < p->window; t++) {
			bool runs = x->run[j * p->window + t];

			if (runs && t >= b->held)
				sum += o->value * (p->window - t) / p->window;
			if (ran && !runs && (had < o->most || t == 0))
				sum -= b->stop_cost;
			had += ran = runs;
		}
	}
	return sum;
}

/* Steps to the next choice of offers. Returns false after the last. */
static bool
next_offers(const struct sw_problem *p, int *offer)
{
	for (size_t j = 0; j < p->count; j++)
		if ((offer[j] = (offer[j] + 1) % p->bidder[j].offers) != 0)
			return true;
	return false;
}

static void
set_rounds(struct sw_schedule *x, const struct sw_problem *p, unsigned bits)
{
	for (size_t j = 0; j < p->count; j++) {
		x->count[j] = 0;
		for (int t = 0; t < p->window; t++)
			x->count[j] += x->run[j * p->window + t] = bits >> (j * p->window + t) & 1;
	}
}

static double
brute_force(struct sw_snapshot *s)
{
	struct sw_problem p;
	struct sw_schedule x;
	struct sw_error e;
	double best = -INFINITY;

	CHECK(sw_solve_open(&p, &s->jobs, &s->cluster, &s->settings, &e) == 0, "%s", e.text);
	sw_schedule_init(&x, &p);
	with_choice += p.choice;
	do {
		for (unsigned bits = 0; bits < 1U << p.count * p.window; bits++) {
			set_rounds(&x, &p, bits);
			if (!sw_problem_allows(&p, &x))
				continue;

			best = fmax(best,
			    s->settings.objective == SW_PAPER ? paper_value(&p, x.count)
							      : market_value(&p, &x));
		}
	} while (next_offers(&p, x.offer));
	sw_schedule_free(&x);
	sw_problem_free(&p);
	return best;
}

/* The simulator's shortcut must give the round 0 that the whole plan has just given. */
static void
check_shortcut(struct sw_snapshot *s, int seed)
{
	struct sw_job whole[MOST_JOBS];
	struct sw_error e;

	for (size_t j = 0; j < s->jobs.count; j++)
		whole[j] = s->jobs.job[j];
	CHECK(sw_solve_round(&s->jobs, &s->cluster, &s->settings, &e) == 0, "%s", e.text);
	for (size_t j = 0; j < s->jobs.count; j++)
		CHECK(s->jobs.job[j].plan.request == whole[j].plan.request &&
			(!whole[j].plan.request ||
			    (s->jobs.job[j].plan.pool == whole[j].plan.pool &&
				s->jobs.job[j].plan.width == whole[j].plan.width)),
		    "seed %d: %s", seed, whole[j].name);
}

int
main(void)
{
	static const struct {
		int solver;
		double gap, effort;
	} ways[] = {{SW_SOLVER_PRICE, 1e-4, 1}, {SW_SOLVER_AUTO, 1e-4, 1},
	    {SW_SOLVER_AUTO, 5e-5, 1}, {SW_SOLVER_GLPK, 0.05, 1}, {SW_SOLVER_AUTO, 0, 1},
	    {SW_SOLVER_GLPK, 0, 1}, {SW_SOLVER_GLPK, 0, 3e-5}};
	int short_of_optimum = 0;

	for (int seed = 1; seed <= SEEDS; seed++) {
		struct sw_snapshot s;
		double optimum = NAN;

		random_world(&s, seed, &(struct world_size){MOST_JOBS, 2, 3, seed % 2 == 0});
		for (size_t i = 0; i < SW_COUNT(ways); i++) {
			s.settings.solver = ways[i].solver;
			s.settings.gap = ways[i].gap;
			s.settings.effort = ways[i].effort;

			struct sw_plan plan = must_plan(&s, seed);
			struct sw_stats r = plan.stats;

			check_shortcut(&s, seed);
			optimum = i == 0 ? brute_force(&s) : optimum;

			double slack = 1e-9 * fabs(optimum), behind = optimum - r.objective;

			CHECK(r.bound >= optimum - slack, "seed %d way %zu: %.17g", seed, i,
			    r.bound - optimum);
			CHECK(behind >= -slack, "seed %d way %zu", seed, i);
			CHECK(behind <= r.gap * fabs(r.objective) + slack, "seed %d way %zu", seed,
			    i);
			if (ways[i].solver != SW_SOLVER_PRICE && ways[i].effort == 1 &&
			    sw_branch_decides(&s.settings))
				CHECK(r.gap <= ways[i].gap && r.stopped == SW_STOP_GAP,
				    "seed %d way %zu: gap %g, stop %d", seed, i, r.gap, r.stopped);
			short_of_optimum += i == 0 && behind > slack;
			sw_actions_free(&plan.actions);
		}
		sw_snapshot_free(&s);
	}
	CHECK(short_of_optimum > 10, "prices alone missed only %d: GLPK was hardly tried",
	    short_of_optimum);
	CHECK(with_choice > 10, "only %d problems had a choice of offers", with_choice);
	return 0;
}
