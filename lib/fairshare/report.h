/* The table that sw-share writes. */
#ifndef SW_FAIRSHARE_REPORT_H
#define SW_FAIRSHARE_REPORT_H

#include "fairshare/algorithm.h"

/*
 * Works out the factors, and writes them to standard output: one user's rows, or with NULL all.
 * Unless the target is NAN, the user's rows also say when they reach it.
 */
int sw_share_report(struct sw_tree *tree, const struct sw_share_rule *rule, const char *user,
    double target, struct sw_error *e);

#endif
