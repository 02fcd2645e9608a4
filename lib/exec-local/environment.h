/* The variables of a run. See ENVIRONMENT in sw-submit(1). */
#ifndef SW_EXEC_LOCAL_ENVIRONMENT_H
#define SW_EXEC_LOCAL_ENVIRONMENT_H

#include "exec-local/task.h"

/* Replaces this process's environment by the request's, with the variables of the supervised run.
 */
void sw_environment_set(struct sw_task *task);

#endif
