/* The logs of training frameworks, as an epoch log. */
#ifndef SW_IMPORT_LOGS_H
#define SW_IMPORT_LOGS_H

#include "import/import.h"

/* What --map may name. */
extern const struct sw_field sw_import_log_fields[];

sw_importer sw_import_log, sw_import_lightning, sw_import_keras, sw_import_ultralytics,
    sw_import_tensorboard;

#endif
