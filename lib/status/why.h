/* Explains one job's state. The layout may change. See sw-why(1). */
#ifndef SW_STATUS_WHY_H
#define SW_STATUS_WHY_H

#include "status/view.h"

/* Writes to standard output. Fails if the job is not in the spool, last round or archive. */
int sw_why(struct sw_view *view, const char *job, struct sw_error *e);

#endif
