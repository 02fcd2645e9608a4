/* The problem in CPLEX LP format. Variables have numbers; users' text is only in comments. */
#ifndef SW_SOLVE_LP_H
#define SW_SOLVE_LP_H

#include "solve/problem.h"

int sw_lp_write(const struct sw_problem *p, const char *path, struct sw_error *e);

#endif
