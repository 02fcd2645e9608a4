/* One job's standing, in words. The layout is not an interface. See sw-why(1). */
#ifndef SW_STATUS_WHY_H
#define SW_STATUS_WHY_H

#include "status/view.h"

/* Writes to standard output, or fails if the job is in neither the spool, the round nor the
 * archive. */
int sw_why(struct sw_view *view, const char *job, struct sw_error *e);

#endif
