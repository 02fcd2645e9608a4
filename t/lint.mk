# `make lint` checks, and `make format` corrects what clang-format can.

sources = $(sort $(shell find $(1) -type f \( $(foreach end,$(2),-name '*.$(end)' -o) -false \)))

C_FILES = $(call sources,lib tools t examples,c h)
LINTED = $(patsubst %.c,$(BUILD)/%,$(filter %.c,$(C_FILES)))
SHELL_FILES = .ci/run .ci/step $(call sources,lib tools t examples,sh bash bats)
PYTHON_SOURCES = $(call sources,lib tools examples,py)
PYTHON_FILES = $(PYTHON_SOURCES) $(call sources,t,py)

# It needs the most CPU time, and runs under nice: started early, it uses what the others leave.
CI_TARGETS := lint $(CI_TARGETS)

lint: lint-layout lint-compiler lint-format lint-tidy lint-shell lint-pages lint-python

lint-layout:
	t/layout.sh lib

lint-compiler: $(LINTED:=.o)
	@! grep -h . $(LINTED:=.o.log)

lint-format:
	clang-format --dry-run -Werror $(C_FILES)

lint-tidy: $(LINTED:=.tidy)

# The object file is remade whenever a header changes, and so stands for them all.
$(BUILD)/%.tidy: %.c .clang-tidy $(BUILD)/%.o
	@nice clang-tidy --quiet $< -- $(LANGUAGE) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

lint-shell:
	nice shellcheck -x $(SHELL_FILES)

# Style counts too, but for references to pages that are not installed: t/manual.bats checks those.
lint-pages:
	mandoc -Tlint -Wwarning $(PAGES)
	! mandoc -Tlint $(PAGES) 2>/dev/null | grep -v 'referenced manual not found'

lint-python:
	$(if $(strip $(PYTHON_FILES)),flake8 --max-line-length 100 $(PYTHON_FILES))
	$(if $(strip $(PYTHON_SOURCES)),nice mypy --strict --ignore-missing-imports \
	    --config-file t/mypy.ini --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES))

format:
	clang-format -i $(C_FILES)

.PHONY: lint lint-layout lint-compiler lint-format lint-tidy lint-shell lint-pages lint-python
.PHONY: format
.SECONDARY:
