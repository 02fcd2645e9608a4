/* Slurm's accounting, as sacct -P prints it. See sw-sacct(5). */
#ifndef SW_IMPORT_SACCT_H
#define SW_IMPORT_SACCT_H

#include "import/import.h"

sw_importer sw_import_sacct;

#endif
