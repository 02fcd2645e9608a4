/* One of our own tables, however it was saved, written again in the plain dialect. */
#ifndef SW_IMPORT_OWN_TABLE_H
#define SW_IMPORT_OWN_TABLE_H

#include "import/import.h"

sw_importer sw_import_table;

#endif
