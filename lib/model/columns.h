/* The columns of a job's row, by the stage that owns them. */
#ifndef SW_MODEL_COLUMNS_H
#define SW_MODEL_COLUMNS_H

#include "model/settings.h"

struct sw_columns {
	unsigned writers, readers;     /* sets of enum sw_stage */
	const struct sw_field *fields; /* of struct sw_job */
	bool sparse;                   /* each is added only if some job has a value for it */
};

/* In the order of output. Ends with an entry whose fields are NULL. */
extern const struct sw_columns sw_column_list[];

/* The column with this name as the last of these stages writes it, or NULL. */
const struct sw_field *sw_column_find(unsigned writers, const char *name);

/* The columns that a stage cannot do without, in the form that sw_reader_open takes. */
const char *sw_columns_required(enum sw_stage stage);

#endif
