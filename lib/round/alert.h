/* Telling the admin's alert-hook of trouble, once. See sw-state(5). */
#ifndef SW_ROUND_ALERT_H
#define SW_ROUND_ALERT_H

#include "round/record.h"

/*
 * Gives the hook this line, unless it is the last that the hook had about this subject. A NULL line
 * says that the trouble is over.
 */
int sw_alert(struct sw_state *state, const char *subject, const char *line, struct sw_error *e);

/* Alerts if the latest record is stale. Whoever notices first, the hook hears once of each gap. */
int sw_alert_if_stale(
    struct sw_state *state, const struct sw_record *latest, double now, struct sw_error *e);

#endif
