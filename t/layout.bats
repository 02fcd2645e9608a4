#!/usr/bin/env bats
# layout.sh, which `make lint` runs on lib/, finds each kind of fault.

load helper

# put FILE LINE ...
put() {
	mkdir -p "lib/${1%/*}"
	printf '%s\n' "${@:2}" >"lib/$1"
}

# finds FAULT ...: it fails, and says exactly these.
finds() {
	run -1 "$ROOT/t/layout.sh" lib
	same "$@" <<<"$output"
}

@test "includes of earlier folders and of a file's own, and uses of a tag, are no fault" {
	put base/error.h '#include <sys/types.h>' 'struct sw_error {' '};'
	put solve/lp.h '#include "base/error.h"' 'struct sw_error;'
	put solve/lp.c '#include "solve/lp.h"' 'struct sw_error e = {0};'
	put solve/milp.c '#include "solve/lp.h"' 'struct sw_error e = {0};'
	run -0 "$ROOT/t/layout.sh" lib
	[ -z "$output" ]
}

@test "an include of a later folder, or of one in the same layer, is a fault" {
	put base/error.c '' '#include "os/files.h"'
	put exec-slurm/act.c '#include <exec-local/task.h>'
	put solve/lp.h '#include "place/place.h"'
	finds 'lib/base/error.c:2: base may not include os/files.h' \
		'lib/exec-slurm/act.c:1: exec-slurm may not include exec-local/task.h' \
		'lib/solve/lp.h:1: solve may not include place/place.h'
}

@test "a folder or an include that the layout does not name is a fault" {
	put base/error.c '#include "../os/files.h"' '#include "names.h"'
	put misc/util.c ''
	finds 'lib/base/error.c:1: ../os/files.h does not start with a folder of the layout' \
		'lib/base/error.c:2: names.h does not start with a folder of the layout' \
		'lib/misc/util.c:1: the folder misc is not among the layers of t/layout.sh'
}

@test "a tag that is defined twice is a fault, also in two .c files" {
	put base/names.c 'struct entry {' '};'
	put sim/sim.c '' 'static const struct entry {' '} entries[2];'
	finds 'lib/sim/sim.c:2: struct entry is also defined at lib/base/names.c:1'
}

@test "two modules that include each other are a fault, also from their .c files" {
	put model/job.c '#include "model/shape.h"'
	put model/shape.c '#include "model/job.h"'
	finds 'lib/model/shape.c:1: model/shape and model/job include each other'
}
