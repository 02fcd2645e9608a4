/* What a job's speed is believed to be at each width and on each type. See sw-predict(1). */
#ifndef SW_PREDICT_WIDTHS_H
#define SW_PREDICT_WIDTHS_H

#include "predict/priors.h"

/* Sets width_speeds for each job's present batch size. */
void sw_widths_predict(struct sw_jobs *jobs);

#endif
