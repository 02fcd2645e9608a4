#include "table/spelling.h"
#define sw_spelling_is_slip sw_spelling_is_typo
