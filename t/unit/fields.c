/* 64-bit fields are exact, and a strict read detects no dialect. */
#include <string.h>

#include "check.h"
#include "os/files.h"
#include "os/tmpdir.h"
#include "table/keyvalue.h"

static const struct sw_field fields[] = {{.name = "offset", .type = SW_INT64, .max = 1e19}, {0}};

int
main(void)
{
	static const char *const refused[] = {"1.5", "-1", "9223372036854775808", "1e18", "x"};
	const char csv[] = "key,value\noffset,7\n";
	struct sw_tmpdir dir = {0};
	struct sw_error e;
	int64_t odd = 9007199254740993, got = 0; /* 2^53 + 1, which no double holds */

	CHECK(sw_field_parse(fields, "1e+15", &got, NULL, &e) == 0, "%s", e.text);
	CHECK(got == 1000000000000000, "1e+15, as format 1 wrote it");
	for (size_t i = 0; i < SW_COUNT(refused); i++)
		CHECK(sw_field_parse(fields, refused[i], &got, NULL, &e) == -1, "%s", refused[i]);
	CHECK(sw_tmpdir_open(&dir, &e) == 0, "%s", e.text);

	const char *ours = sw_tmpdir_path(&dir, "ours"), *sheet = sw_tmpdir_path(&dir, "sheet");

	CHECK(sw_keyvalue_write(fields, ours, &odd, &e) == 0, "%s", e.text);
	CHECK(sw_keyvalue_read(fields, ours, SW_STRICT, &got, NULL, &e) == 0, "%s", e.text);
	CHECK(got == odd, "written and read again");
	CHECK(sw_files_create(sheet, 0600, csv, strlen(csv), &e) == 0, "%s", e.text);
	CHECK(
	    sw_keyvalue_read(fields, sheet, SW_STRICT, &got, NULL, &e) == -1, "CSV, read strictly");
	CHECK(sw_keyvalue_read(fields, sheet, SW_AS_SAVED, &got, NULL, &e) == 0 && got == 7, "CSV");
	sw_tmpdir_remove(&dir);
	return 0;
}
