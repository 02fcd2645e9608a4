#include "solve/constants.h"

const struct sw_constants sw_constants = {
    .slowdown = 2.5,
    .starving = 1.6,
    .unequal = 1.75,
    .wide = 5,
    .packing = 1.05,
    .guard_rounds = 2,

    .stop_cost = 6,
    .rigid = {.shortest_run = 4, .run_per_stop = 50, .free_stops = 1},
    .elastic = {.shortest_run = 2, .run_per_stop = 10, .free_stops = 10},
    .worth_moving = 3,

    .overdue_waits = 50,
    .overdue_least_s = 3600,
    .overdue_most_s = 3 * 86400,
    .free_drain_s = 1800,
    .drain_waits = 4,
    .trusted_guess_s = 4 * 3600,

    .reservations = 64,
};
