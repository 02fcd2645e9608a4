#include "model/constants.h"

const struct sw_constants sw_constants = {
    .backlogs = 2,
    .long_backlogs = 10,
    .most_backlog = 1.5,
    .least_standing = 0.125,

    .late = 1.75,
    .starving = 4,
    .wide = 10,
    .guard = 0.3,
    .guard_most = 1.05,
    .guard_rounds = 2,

    .stop_cost = 2,
    .shortest_run = 2,
    .run_per_stop = 50,
    .gang_stop = 1,

    .free_drain = 2,
    .small_pool = 64,
    .drain_waits = 32,
    .rival = 0.125,
    .guess_margin = 3,
    .type_margin = 2,
    .long_run = 0.5,
    .owed = 256,
};
