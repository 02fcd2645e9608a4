#include "model/columns.h"

#include <float.h>

#include "model/job.h"
#include "model/trajectory.h"

#define JOB(name, type, member) SW_FIELD(name, type, struct sw_job, member)

static const struct sw_field general[] = {
    {JOB("job", SW_NAME, name)},
    {JOB("submit", SW_TIME, submit), 0, SW_MAX_SECONDS},
    {JOB("gpus", SW_INT, gpus), 0, SW_MAX_INT},
    {JOB("limit_s", SW_SECONDS, limit_s), 1e-3, SW_MAX_SECONDS},
    {JOB("preemptible", SW_BOOL, preemptible)},
    {JOB("restart_s", SW_SECONDS, restart_s), 0, SW_MAX_SECONDS},
    {JOB("model", SW_NAME, model)},
    {JOB("user", SW_NAME, user)},
    {JOB("account", SW_NAME, account)},
    {JOB("weight", SW_REAL, weight), 0, 1e30},
    {JOB("held", SW_BOOL, held)},
    {JOB("held_s", SW_SECONDS, held_s), 0, SW_MAX_SECONDS},
    {JOB("finish", SW_TIME, finish), 0, SW_MAX_SECONDS},
    {JOB("outcome", SW_WORD, outcome), .words = sw_outcome_words},
    {JOB("run_s", SW_SECONDS, run_s), 0, SW_MAX_SECONDS},
    {0},
};

static const struct sw_field fleet[] = {
    {JOB("types", SW_NAME, types)},
    {JOB("priority_class", SW_INT, priority_class), -SW_MAX_INT, SW_MAX_INT},
    {JOB("cpus", SW_REAL, shape.cpus), 0, 1e9},
    {JOB("mem_gib", SW_REAL, shape.mem_gib), 0, 1e12},
    {JOB("pod_gpus", SW_INT, shape.pod_gpus), 1, SW_MAX_NODE_GPUS},
    {JOB("same_rack", SW_BOOL, shape.same_rack)},
    {JOB("group", SW_NAME, group)},
    {JOB("spread", SW_WORD, shape.spread), .words = sw_spread_words},
    {JOB("max_skew", SW_INT, shape.max_skew), 1, SW_MAX_INT},
    {JOB("spread_rule", SW_WORD, shape.spread_rule), .words = sw_spread_rule_words},
    {JOB("min_nodes", SW_INT, shape.min_nodes), 1, SW_MAX_INT, .recent = true},
    {JOB("max_nodes", SW_INT, shape.max_nodes), 1, SW_MAX_INT, .recent = true},
    {JOB("exclusive", SW_BOOL, shape.exclusive), .recent = true},
    {JOB("features", SW_NAME, shape.features), .recent = true},
    {0},
};

static const struct sw_field sharing[] = {
    {JOB("gpu_mem_gib", SW_REAL, shape.gpu_mem_gib), 1e-3, 1e9, .recent = true},
    {0},
};

static const struct sw_field conditions[] = {
    {JOB("after", SW_NAME, after), .recent = true},
    {JOB("may_fail", SW_NAME, may_fail), .recent = true},
    {JOB("quotas", SW_NAME, quotas), .recent = true},
    {0},
};

static const struct sw_field elastic[] = {
    {JOB("scaling", SW_NAME, scaling.text), .recent = true},
    {JOB("speeds", SW_NAME, speeds.text), .recent = true},
    {0},
};

static const struct sw_field training[] = {
    {JOB("epochs", SW_REAL, epochs), 1e-6, SW_MAX_INT},
    {JOB("mode", SW_WORD, mode), .words = sw_mode_words},
    {JOB("batch", SW_INT, batch), 1, SW_MAX_INT},
    {JOB("profile", SW_PAIRS, profile), SW_MIN_EPOCH_S, SW_MAX_SECONDS},
    {JOB("max_regimes", SW_INT, max_regimes), 1, 10000},
    {JOB("declared", SW_PAIRS, declared), 1e-6, SW_MAX_INT},
    {0},
};

/* A product of epochs and seconds, or a sum over jobs, stays far below this. */
#define MAX_DERIVED 1e40

static const struct sw_field predicted[] = {
    {JOB("forecast", SW_PAIRS, forecast.regimes), 0, MAX_DERIVED},
    {JOB("epoch_s", SW_PAIRS, forecast.epoch_s), SW_MIN_EPOCH_S, MAX_DERIVED},
    {JOB("epochs_done", SW_REAL, forecast.epochs_done), 0, MAX_DERIVED},
    {0},
};

static const struct sw_field predicted_times[] = {
    {JOB("attained_s", SW_SECONDS, forecast.attained_s), 0, MAX_DERIVED},
    {JOB("remaining_s", SW_SECONDS, forecast.remaining_s), 0, MAX_DERIVED},
    {JOB("remaining_hi_s", SW_SECONDS, forecast.remaining_hi_s), 0, MAX_DERIVED},
    {JOB("total_s", SW_SECONDS, forecast.total_s), 0, MAX_DERIVED},
    {JOB("basis", SW_TEXT, forecast.basis)},
    {0},
};

static const struct sw_field believed[] = {
    {JOB("width_speeds", SW_PAIRS, forecast.width_speeds), SW_MIN_SPEED, SW_MAX_SPEED,
	.recent = true},
    {JOB("type_speeds", SW_NAME, forecast.type_speeds.text), .recent = true},
    {0},
};

static const struct sw_field estimated[] = {
    {JOB("status", SW_WORD, status), .words = sw_status_words},
    {JOB("now", SW_TIME, now), 0, SW_MAX_SECONDS},
    {JOB("age_s", SW_SECONDS, age_s), 0, MAX_DERIVED},
    {JOB("contention", SW_REAL, contention), 1, MAX_DERIVED},
    {JOB("rho", SW_REAL, rho), 0, MAX_DERIVED},
    {JOB("h_s", SW_SECONDS, h_s), 0, DBL_MAX},
    {JOB("overdue", SW_REAL, overdue), 0, MAX_DERIVED, .recent = true},
    {0},
};

static const struct sw_field solved[] = {
    {JOB("rank", SW_INT, plan.rank), 1, SW_MAX_INT},
    {JOB("pool", SW_NAME, plan.pool)},
    {JOB("r0", SW_INT, plan.request), 0, 1},
    {0},
};

static const struct sw_field for_placer[] = {
    {JOB("keep_bid", SW_REAL, plan.keep_bid), 0, DBL_MAX, .recent = true},
    {JOB("booked_round", SW_INT, plan.booked_round), 1, SW_MAX_INT, .recent = true},
    {JOB("hold_rounds", SW_INT, plan.hold_rounds), 1, SW_MAX_INT, .recent = true},
    {0},
};

#define ONE_FIELD(...) ((const struct sw_field[]){{__VA_ARGS__}, {0}})

const struct sw_columns sw_column_list[] = {
    {SW_INPUT, SW_PIPELINE, general},
    {SW_INPUT, SW_PIPELINE, fleet, .sparse = true},
    {SW_INPUT, SW_PIPELINE, sharing, .sparse = true},
    {SW_INPUT, SW_PREDICT | SW_ESTIMATE, conditions, .sparse = true},
    {SW_INPUT, SW_PIPELINE, elastic, .sparse = true},
    {SW_INPUT, SW_PREDICT, training},
    {SW_INPUT, SW_PREDICT, ONE_FIELD(JOB("name", SW_TEXT, label), .recent = true), .sparse = true},
    {SW_PREDICT, 0, predicted},
    {SW_PREDICT, SW_ESTIMATE | SW_BUDGET | SW_SOLVE | SW_PLACE, predicted_times},
    {SW_PREDICT, SW_PIPELINE & ~SW_PREDICT, believed, .sparse = true},
    {SW_PREDICT, SW_ESTIMATE,
	ONE_FIELD(JOB("basis_jobs", SW_INT, forecast.basis_jobs), 1, SW_MAX_INT, .recent = true),
	.sparse = true},
    {SW_ESTIMATE, SW_BUDGET | SW_SOLVE | SW_PLACE | SW_LEASE, estimated},
    {SW_ESTIMATE | SW_PLACE, SW_BUDGET | SW_SOLVE | SW_LEASE,
	ONE_FIELD(JOB("gpu_share", SW_REAL, gpu_share), 0, 1, .recent = true), .sparse = true},
    {SW_ESTIMATE | SW_SOLVE | SW_PLACE, SW_SOLVE | SW_PLACE,
	ONE_FIELD(JOB("reason", SW_TEXT, reason))},
    {SW_BUDGET, 0, ONE_FIELD(JOB("weight", SW_REAL, share_weight), 0, 1e30)},
    {SW_SOLVE, SW_PLACE, solved},
    {SW_SOLVE | SW_PLACE, SW_PLACE,
	ONE_FIELD(JOB("width", SW_INT, plan.width), 1, SW_MAX_INT, .recent = true), .sparse = true},
    {SW_SOLVE, SW_PLACE, ONE_FIELD(JOB("firm", SW_BOOL, plan.firm)), .sparse = true},
    {SW_SOLVE, SW_PLACE, ONE_FIELD(JOB("bid", SW_REAL, plan.bid), 0, DBL_MAX, .recent = true)},
    {SW_SOLVE, SW_PLACE, for_placer, .sparse = true},
    {SW_PLACE, SW_LEASE, ONE_FIELD(JOB("place", SW_NAME, place.text))},
    {SW_PLACE, SW_LEASE, ONE_FIELD(JOB("speed", SW_REAL, speed), SW_MIN_SPEED, SW_MAX_SPEED),
	.sparse = true},
    {SW_PLACE, SW_LEASE, ONE_FIELD(JOB("lease_lost", SW_BOOL, lease_lost), .recent = true),
	.sparse = true},
    {0},
};

const struct sw_field *
sw_column_find(unsigned writers, const char *name)
{
	const struct sw_field *field = NULL;

	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		if ((c->writers & writers) && sw_field_find(c->fields, name) != NULL)
			field = sw_field_find(c->fields, name);
	return field;
}

const char *
sw_columns_required(enum sw_stage stage)
{
	/* Jobs that are about to be submitted. */
	if (stage & SW_INPUT)
		return "job gpus";
	switch (stage) {
	case SW_ESTIMATE:
		return "job submit gpus attained_s remaining_s";
	case SW_BUDGET:
		return "job gpus status";
	case SW_SOLVE:
		return "job gpus attained_s remaining_s status rho";
	case SW_PLACE:
		return "job gpus r0";
	case SW_LEASE:
		return "job place?";
	default:
		return "job submit gpus";
	}
}
