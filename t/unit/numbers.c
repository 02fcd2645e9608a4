/* The number parser and printer, against the C library's. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "check.h"

int
main(void)
{
	static const char *const refused[] = {"", "-", ".", "nan", "NaN", "inf", "0x10", "1e999",
	    " 1", "1 ", "1,5", "1e", "--1", "1.2.3"};
	static const struct {
		double value;
		const char *text;
	} printed[] = {{0, "0"}, {-0.0, "0"}, {4800, "4800"}, {-0.25, "-0.25"},
	    {0.000001, "0.000001"}, {0.1 + 0.2, "0.30000000000000004"}, {1e30, "1e+30"},
	    {1798181699.125, "1798181699.125"}};
	struct sw_random random = {1};
	char text[SW_NUMBER_MAX];
	double value;

	for (size_t i = 0; i < SW_COUNT(refused); i++)
		CHECK(!sw_number_parse(refused[i], &value), "'%s'", refused[i]);
	for (size_t i = 0; i < SW_COUNT(printed); i++) {
		sw_number_format(text, printed[i].value);
		CHECK(strcmp(text, printed[i].text) == 0, "%s for %s", text, printed[i].text);
	}
	for (int i = 0; i < 100000; i++) {
		double x =
		    (sw_random_unit(&random) - 0.5) * pow(10, sw_random_int(&random, -12, 20));

		if (i % 2 == 0)
			x = sw_number_round(x, sw_random_int(&random, 0, 9));
		CHECK(sw_number_format(text, x) == strlen(text), "%s", text);
		CHECK(strtod(text, NULL) == x, "%s for %.17g", text, x);
		CHECK(sw_number_parse(text, &value) && value == x, "%s for %.17g", text, x);
	}
	return 0;
}
