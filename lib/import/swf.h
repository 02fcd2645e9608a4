/* The Standard Workload Format of the Parallel Workloads Archive, with a GPU for each processor. */
#ifndef SW_IMPORT_SWF_H
#define SW_IMPORT_SWF_H

#include "import/import.h"

sw_importer sw_import_swf;

#endif
