/* One of our own tables, however it was saved, written again in the plain dialect. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "import/import.h"
#include "model/columns.h"
#include "model/job_result.h"
#include "model/leases.h"
#include "table/reader.h"
#include "table/writer.h"

/* Parsed values go here and are not used. The output is the cells, as the reader rewrites them. */
struct parsed_value {
	max_align_t value;
	struct sw_pairs pairs;
};

/* The columns whose type we know, whichever table this is. */
struct known_columns {
	struct sw_field *field; /* ends with an empty one */
	size_t count, room;
	struct sw_index names;
};

/* A name may have different ranges or words in two tables, so only its type is checked. */
static void
add_fields(struct known_columns *known, const struct sw_field *fields)
{
	for (; fields->name != NULL; fields++) {
		double most = fields->type == SW_INT ? SW_MAX_INT : DBL_MAX;
		struct sw_field f = {fields->name, fields->type == SW_WORD ? SW_NAME : fields->type,
		    fields->type == SW_PAIRS ? offsetof(struct parsed_value, pairs) : 0, -most,
		    most};

		if (sw_index_add(&known->names, f.name, known->count) == known->count)
			*SW_PUSH(known->field, known->count, known->room) = f;
	}
}

static void
add_all_fields(struct known_columns *known)
{
	static const struct sw_field others[] = {{"regimes", SW_PAIRS}, {"node", SW_NAME},
	    {"key", SW_NAME}, {"value", SW_TEXT}, {"parent", SW_NAME}, {"usage", SW_REAL}, {0}};

	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		add_fields(known, c->fields);
	add_fields(known, sw_epoch_fields);
	add_fields(known, sw_lease_fields);
	add_fields(known, sw_job_result_fields);
	add_fields(known, others);
	*SW_PUSH(known->field, known->count, known->room) = (struct sw_field){0};
}

/* Collects the rows' cells, each ended by a NUL, so that bad input writes nothing. */
static int
read_cells(struct sw_reader *r, struct sw_text *text, struct sw_error *e)
{
	struct parsed_value scratch = {0};
	int got;

	while ((got = sw_reader_next(r, &scratch, NULL, e)) == 1 &&
	    text->length + sw_reader_row_size(r) <= SW_MAX_UNPACKED)
		sw_text_add(text, r->cell[0], sw_reader_row_size(r));
	sw_pairs_free(&scratch.pairs);
	return got == 1 ? sw_reader_fail(r, e, "the table is over %d GiB", SW_MAX_UNPACKED >> 30)
			: got;
}

/*
 * In a column whose type we do not know, such as a metric, decimal commas become points if every
 * cell is a number. The first pass finds those columns. The user's x_ columns are left alone.
 */
static void
normalize_other_columns(const struct sw_reader *r, const struct known_columns *known, char *text)
{
	struct other_column {
		bool is_text, has_decimal_comma;
	} *column = sw_alloc(r->columns, sizeof *column);
	struct sw_normalized m = {0};

	for (size_t c = 0; c < r->columns; c++)
		column[c].is_text = strncmp(r->header[c], "x_", 2) == 0 ||
		    sw_index_find(&known->names, r->header[c]) != SW_NONE ||
		    sw_field_is_list(&(struct sw_field){r->header[c], SW_NAME});
	for (int pass = 0; pass < 2; pass++) {
		char *cell = text;

		for (size_t i = 0; i < r->rows * r->columns; i++, cell += strlen(cell) + 1) {
			struct other_column *c = &column[i % r->columns];

			if (c->is_text || cell[0] == '\0')
				continue;
			sw_field_normalize(&m, &(struct sw_field){.type = SW_REAL}, cell);
			c->is_text = !m.is_number || m.separator == '.';
			c->has_decimal_comma |= m.separator == ',' && !m.is_ambiguous;
			if (pass == 1 && m.separator == ',' && c->has_decimal_comma)
				*strchr(cell, ',') = '.';
		}
	}
	free(m.text);
	free(column);
}

static int
write_cells(const struct sw_reader *r, const char *text, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(NULL);

	sw_put_row(&w, r->header, r->columns);
	for (size_t row = 0; row < r->rows; row++) {
		for (size_t c = 0; c < r->columns; c++, text += strlen(text) + 1)
			sw_put_text(&w, text);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

int
sw_import_table(struct sw_import *im, struct sw_error *e)
{
	struct known_columns known = {0};
	struct sw_reader r;
	struct sw_text text = {sw_alloc(1, 1)};

	add_all_fields(&known);

	int status = sw_reader_detect(&r, im->opt.path, &known.names, false, e);

	if (status == 0) {
		sw_reader_bind(&r, known.field);
		status = read_cells(&r, &text, e);
	}
	if (status == 0) {
		normalize_other_columns(&r, &known, text.data);
		status = write_cells(&r, text.data, e);
	}
	sw_reader_close(&r);
	sw_index_free(&known.names);
	free(known.field);
	free(text.data);
	return status;
}
