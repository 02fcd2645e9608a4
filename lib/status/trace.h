/* A cluster's own history as a trace. See sw-import(1). */
#ifndef SW_STATUS_TRACE_H
#define SW_STATUS_TRACE_H

#include "import/import.h"

/* opt.path is a state folder. */
sw_importer sw_import_state;

#endif
