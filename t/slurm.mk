# `make check-slurm` tests against a real, throw-away Slurm. It needs root, for the namespaces.

SLURM_TESTS = t/slurm
# It takes longest, so CI starts it first.
CI_TARGETS := check-slurm $(CI_TARGETS)
CI_PACKAGES += slurmctld slurmd slurmdbd slurm-client slurm-wlm-mysql-plugin munge mariadb-server \
	iproute2 util-linux hostname

# Each file has a cluster of its own and mostly waits for it, so they all run at once.
check-slurm: TEST_JOBS = $(words $(wildcard t/slurm/*.bats))
check-slurm: test-programs
	$(if $(filter 0,$(shell id -u)),,sudo) env $(BATS) $(SLURM_TESTS)

.PHONY: check-slurm
