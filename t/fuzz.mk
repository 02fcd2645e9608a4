# `make fuzz` runs libFuzzer on each parser, under the sanitizers. FUZZERS chooses among them.

FUZZ_SECONDS = 300
FUZZERS = $(notdir $(wildcard t/fuzz/seeds/*))
CI_TARGETS += fuzz-briefly
CI_PACKAGES += clang libclang-rt-dev

$(FUZZERS:%=$(BUILD)/t/fuzz/%): %: %.o $(BUILD)/t/fuzz/harness.o $(LIBRARY)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

fuzzers:
	nice $(MAKE) BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='-fsanitize=fuzzer-no-link $(SANITIZE)' $(FUZZERS:%=$(BUILD)/fuzz/t/fuzz/%)

fuzz: fuzzers
	@status=0; for name in $(FUZZERS); do \
		t/fuzz/run.sh '$(abspath $(BUILD))'/fuzz/t/fuzz/$$name $(FUZZ_SECONDS) || status=1; \
	done; exit $$status

fuzz-briefly:
	$(MAKE) fuzz FUZZ_SECONDS=3

.PHONY: fuzzers fuzz fuzz-briefly
