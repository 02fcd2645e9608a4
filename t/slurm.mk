# `make check-slurm` tests against a real, throw-away Slurm. It needs root, for the namespaces.

SLURM_TESTS = t/slurm
CI_TARGETS += check-slurm
CI_PACKAGES += slurmctld slurmd slurmdbd slurm-client slurm-wlm-mysql-plugin munge mariadb-server \
	iproute2 util-linux hostname

check-slurm: all $(TEST_PROGRAMS)
	$(if $(filter 0,$(shell id -u)),,sudo) env $(BATS) $(SLURM_TESTS)

.PHONY: check-slurm
