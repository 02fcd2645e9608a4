/* The queue, and the planner's health. See sw-status(1). */
#ifndef SW_STATUS_STATUS_H
#define SW_STATUS_STATUS_H

#include "status/view.h"

/* Writes a row for each job to standard output. */
int sw_status_write(const struct sw_view *view, struct sw_error *e);

/* Adds the problems of the planner itself to the executor's, in the view's notes. */
void sw_status_check_health(struct sw_view *view);

#endif
