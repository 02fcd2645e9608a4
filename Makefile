# GNU make. Tools, library files, pages and tests are found by their names, as the README says.
# Linting, packaging, and checks that need more than `make check` does, are in t/*.mk.

VERSION = 0.2.0

PREFIX = /usr/local
BINDIR = $(PREFIX)/bin
DATADIR = $(PREFIX)/share/shockwave
MANDIR = $(PREFIX)/share/man
COMPLETIONDIR = $(PREFIX)/share/bash-completion/completions
BUILD = build
SHARED = ../shared

CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers
# Fused multiply-add is off so that a snapshot gives the same plan on every processor.
LANGUAGE = -std=c11 -D_XOPEN_SOURCE=700 -DSW_VERSION='"$(VERSION)"' -Ilib -ffp-contract=off \
	-fno-math-errno
LIBS = -Wl,--as-needed -lglpk -lcsv -lz -lm
SANITIZE = -O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
# The tests start thousands of programs, and each starts sooner so. Make it empty for clang.
SANITIZE_LDFLAGS = -static-libasan -static-libubsan

# Debian's names. A t/*.mk file may add to the last two.
BUILD_PACKAGES = gcc make libc6-dev libglpk-dev libcsv-dev zlib1g-dev
CHECK_PACKAGES = bats parallel glpk-utils coinor-cbc jq tzdata
CI_PACKAGES = clang-format clang-tidy shellcheck mandoc flake8 mypy python3 time

LIBRARY = $(BUILD)/libshockwave.a
LIB_SOURCES = $(wildcard lib/*/*.c)
CATALOGS = $(sort $(wildcard examples/catalogs/*.tsv))
SCRIPTS = $(wildcard tools/*.sh tools/*.py)
C_TOOLS = $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/*.c))
TOOLS = $(C_TOOLS) $(patsubst tools/%,$(BUILD)/bin/%,$(basename $(SCRIPTS)))
TEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard t/unit/*.c t/bench/*.c examples/*.c))
PAGES = $(wildcard man/*.[17] formats/*.5)
# The names in a page's NAME section. Each after the first is installed as a reference to the page.
PAGE_NAMES = sed -n '/^\.Nd /q; s/^\.Nm \([a-z-]*\).*/\1/p'
UNIT_TESTS = $(BUILD)/unit.bats
TESTS = t $(UNIT_TESTS)
# So many files of tests run at once. It is more than the cores, because many tests wait.
TEST_JOBS := $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))

# What CI runs after `make check`, side by side and starting in this order. A t/*.mk file may add
# to it. No two of them may build the same file, unless `make check` has built it. Long builds and
# analyses run under nice, so that they do not starve the tests that have deadlines.
CI_TARGETS = check-sanitized check-shared

all: $(TOOLS)

# The compiler's warnings are kept, so that `make lint` needs no build of its own.
$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $< 2>$@.log; \
	    status=$$?; cat $@.log >&2; exit $$status

$(BUILD)/catalogs.o: lib/gen/embed.sh lib/gen/catalog.h $(CATALOGS)
	@mkdir -p $(@D)
	lib/gen/embed.sh $(CATALOGS) >$(BUILD)/catalogs.c
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $(BUILD)/catalogs.c

$(LIBRARY): $(LIB_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/catalogs.o
	rm -f $@
	$(AR) rcs $@ $^

$(C_TOOLS): $(BUILD)/bin/%: $(BUILD)/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(TEST_PROGRAMS): %: %.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# The folder changes when a program is added or removed.
$(UNIT_TESTS): t/unit t/unit/to-bats.sh
	@mkdir -p $(@D)
	t/unit/to-bats.sh $(sort $(wildcard t/unit/*.c)) >$@

define script
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@
	chmod +x $@
endef

$(BUILD)/bin/%: tools/%.sh Makefile
	$(script)

$(BUILD)/bin/%: tools/%.py Makefile
	$(script)

-include $(wildcard $(patsubst %,$(BUILD)/%/*.d,lib/* tools t/* examples))

deps:
	@t/deps.sh $(BUILD_PACKAGES) $(CHECK_PACKAGES)

deps-ci:
	@t/deps.sh $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(CI_PACKAGES)

# `make -j deps check` must not compile before the packages are there.
ifneq ($(filter deps deps-ci,$(MAKECMDGOALS)),)
$(patsubst %.c,$(BUILD)/%.o,$(wildcard lib/*/*.c tools/*.c t/*/*.c examples/*.c) catalogs.c): | deps
endif

demo: all
	@echo
	$(BUILD)/bin/sw-plan --show examples/snapshot

# What the tests and benchmarks run under. A sanitizer's report must not pass for exit status 1.
RUN = SW_ROOT='$(CURDIR)' SW_BUILD='$(abspath $(BUILD))' SW_SHARED='$(abspath $(SHARED))' \
	PATH='$(abspath $(BUILD))/bin':"$$PATH" ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
BATS = $(RUN) bats --print-output-on-failure \
	$(if $(filter-out 1,$(TEST_JOBS)),--jobs $(TEST_JOBS) --no-parallelize-within-files)

test-programs: all $(TEST_PROGRAMS) $(UNIT_TESTS)

check: test-programs
	$(BATS) $(TESTS)

SANITIZED = BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' LDFLAGS='$(SANITIZE_LDFLAGS)'

check-sanitized:
	nice $(MAKE) test-programs $(SANITIZED)
	$(MAKE) check $(SANITIZED)

check-shared: test-programs
	$(BATS) t/shared

ci-targets:
	@echo $(CI_TARGETS)

BENCHMARKS = $(basename $(notdir $(wildcard t/bench/*.sh)))

bench: all $(TEST_PROGRAMS)
	@for name in $(BENCHMARKS); do $(RUN) t/bench/$$name.sh || exit; done

install: all
	umask 022 && mkdir -p '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(DATADIR)' '$(DESTDIR)$(COMPLETIONDIR)'
	install -m 755 $(TOOLS) '$(DESTDIR)$(BINDIR)'
	umask 022 && for page in $(PAGES); do \
		n=$${page##*.} && folder='$(DESTDIR)$(MANDIR)'/man$$n && mkdir -p "$$folder" && \
		install -m 644 $$page "$$folder" || exit; \
		for name in $$($(PAGE_NAMES) $$page | sed 1d); do \
			echo ".so man$$n/$${page##*/}" >"$$folder/$$name.$$n" || exit; \
		done; \
	done
	cp -R examples '$(DESTDIR)$(DATADIR)'
	sed 's/@TOOLS@/$(notdir $(TOOLS))/' lib/cli/completion.bash >'$(DESTDIR)$(DATADIR)/completion.bash'
	chmod -R u+w,go-w,a+rX '$(DESTDIR)$(DATADIR)'
	for tool in $(notdir $(TOOLS)); do \
		ln -sf '$(DATADIR)/completion.bash' '$(DESTDIR)$(COMPLETIONDIR)'/$$tool || exit; \
	done

uninstall:
	for tool in $(notdir $(TOOLS)); do \
		rm -f '$(DESTDIR)$(BINDIR)'/$$tool '$(DESTDIR)$(COMPLETIONDIR)'/$$tool; \
	done
	for page in $(PAGES); do \
		for name in $$($(PAGE_NAMES) $$page); do \
			rm -f '$(DESTDIR)$(MANDIR)'/man$${page##*.}/$$name.$${page##*.}; \
		done; \
	done
	rm -rf '$(DESTDIR)$(DATADIR)'

clean:
	rm -rf $(BUILD)

include $(wildcard t/*.mk)

.PHONY: all deps deps-ci demo test-programs check check-sanitized check-shared ci-targets bench
.PHONY: install uninstall clean
.DELETE_ON_ERROR:
