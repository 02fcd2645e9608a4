/* The .trace files of Gavel and of the Shockwave authors, with their measured throughputs. */
#ifndef SW_IMPORT_GAVEL_H
#define SW_IMPORT_GAVEL_H

#include "import/import.h"

sw_importer sw_import_gavel;

#endif
