/*
 * The history: a folder for each round. A record is built in work/, and one rename commits it,
 * before anything is acted on. See sw-record(5).
 */
#ifndef SW_ROUND_RECORD_H
#define SW_ROUND_RECORD_H

#include "round/state.h"

enum sw_round_mode { SW_ROUND_PRINT, SW_ROUND_ACT, SW_ROUND_PAUSED };

struct sw_record {
	const char *folder; /* NULL if there is no record */
	int64_t number;     /* from 1 */

	/* round.tsv */
	double time, round_s;
	int mode; /* enum sw_round_mode */
	bool reactive;
	int clock;              /* enum sw_sim_clock: when jobs can start on this cluster */
	int finished;           /* the jobs that it added to the archive */
	int64_t archive_offset; /* the archive's size before that */
	int64_t archive_size, archive_inode; /* afterwards; -1 if the record does not say */
	int64_t history_bytes;               /* of all records so far, pruned ones too */

	bool damaged; /* it has lost files, or a later record has gone */
};

/* The path of a record, which need not exist. */
const char *sw_record_folder(struct sw_state *state, int64_t number);

/* Reads a record's round.tsv. Its text lives as long as the state. */
int sw_record_read(
    struct sw_record *record, struct sw_state *state, int64_t number, struct sw_error *e);

/* The same for a record in any folder, which it borrows. */
int sw_record_open(struct sw_record *record, const char *folder, struct sw_error *e);

/* The same for the newest record. */
int sw_record_latest(struct sw_record *record, struct sw_state *state, struct sw_error *e);

/* Fails if one of the record's files is damaged. It changes nothing. */
int sw_record_check(const struct sw_record *record, struct sw_state *state, struct sw_error *e);

/* Whether it has this comma list of files whole. The admin uses none that others could change. */
bool sw_record_holds(struct sw_state *state, const char *folder, const char *names);

/* The folder of the newest such record, or NULL. */
const char *sw_record_holding(struct sw_state *state, const char *names);

/* Whether it is too far from now to rely on. */
bool sw_record_stale(const struct sw_record *record, double now);

/*
 * Sets the damaged files of *latest aside, removes the records that are too
 * old, and opens an empty one after *latest. Needs the lock.
 */
int sw_record_begin(
    struct sw_record *record, struct sw_record *latest, struct sw_state *state, struct sw_error *e);

/* The path of a file in the record. */
const char *sw_record_path(
    const struct sw_record *record, struct sw_state *state, const char *name);

/* Puts the record into the history. */
int sw_record_commit(struct sw_record *record, const struct sw_record *latest,
    struct sw_state *state, struct sw_error *e);

/* Exempts the records from `first` to `last` from pruning. */
int sw_record_keep(struct sw_state *state, int64_t first, int64_t last, struct sw_error *e);

#endif
