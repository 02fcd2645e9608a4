# `make check-slurm` tests against a real, throw-away Slurm. It needs root, for the namespaces.

SLURM_TESTS = t/slurm
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
# It takes longest, so CI starts it first.
CI_TARGETS := check-slurm $(CI_TARGETS)
CI_PACKAGES += slurmctld slurmd slurmdbd slurm-client slurm-wlm-mysql-plugin munge mariadb-server \
	iproute2 util-linux hostname

# Each file has a cluster of its own and mostly waits for it, so they all run at once.
check-slurm: TEST_JOBS = $(words $(wildcard t/slurm/*.bats))
check-slurm: test-programs
	$(AS_ROOT) env SW_SLURM_ROOT='$(SLURM_ROOT)' $(BATS) $(SLURM_TESTS)

# The same tests on the Slurm of Debian 13, which is installed in a folder. It needs debootstrap.
TRIXIE = /var/tmp/shockwave-trixie
check-slurm-24.11:
	test -e '$(TRIXIE)/ready' || $(AS_ROOT) t/slurm/debootstrap.sh trixie '$(TRIXIE)'
	$(MAKE) check-slurm SLURM_ROOT='$(TRIXIE)'

.PHONY: check-slurm check-slurm-24.11
