/* The table that sw-share writes. */
#ifndef SW_FAIRSHARE_REPORT_H
#define SW_FAIRSHARE_REPORT_H

#include "fairshare/algorithm.h"

/*
 * Computes the factors and writes this user's rows, or all if user is NULL, to standard output.
 * Unless target is NAN, recovery_s says how long the user must be idle to reach that factor.
 */
int sw_share_report(struct sw_tree *tree, const struct sw_share_rule *rule, const char *user,
    double target, struct sw_error *e);

#endif
