/* Traces with a row per job, in any table whose columns can be mapped to ours. */
#ifndef SW_IMPORT_CSV_H
#define SW_IMPORT_CSV_H

#include "import/import.h"

/* What --map may name. */
extern const struct sw_field sw_import_csv_fields[];

sw_importer sw_import_csv, sw_import_philly, sw_import_helios;

#endif
