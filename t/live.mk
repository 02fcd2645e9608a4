# The live round's checks that need more than `make check` does, and its demonstration.

CI_TARGETS += check-crash check-users check-torch
CI_PACKAGES += python3-torch util-linux mount acl

demo-live: all $(BUILD)/examples/train
	@$(RUN) examples/demo-live.sh $(BUILD)/examples/train

$(BUILD)/t/crash/fault.so: t/crash/fault.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC -o $@ $< -ldl

# A fault at each step of a round. It takes a few minutes, in memory if it can, to spare the syncs.
check-crash: all $(BUILD)/t/crash/fault.so
	$(if $(wildcard /dev/shm),TMPDIR=/dev/shm) $(BATS) t/crash

# Several users, and a small disk. It needs root, for a mount namespace with its own /etc/passwd.
check-users: all
	$(if $(filter 0,$(shell id -u)),,sudo) unshare --mount env $(BATS) t/users

check-torch: all
	$(BATS) t/torch

.PHONY: demo-live check-crash check-users check-torch
