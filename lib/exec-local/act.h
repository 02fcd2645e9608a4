/* The executor's second verb. Each action is checked against the present, so a stale one is safe.
 */
#ifndef SW_EXEC_LOCAL_ACT_H
#define SW_EXEC_LOCAL_ACT_H

#include "exec-local/host.h"
#include "round/results.h"

/* Carries out a table of sw-actions(5), and adds to *results. An action that fails is a result. */
int sw_local_act(
    struct sw_host *box, const char *path, struct sw_results *results, struct sw_error *e);

#endif
