# `make check-frameworks` runs examples/ under the real torchrun, Lightning and Transformers. It
# installs their CPU builds from conda-forge, with the micromamba that is on PATH.

FRAMEWORKS = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/shockwave/frameworks
FRAMEWORK_PACKAGES = 'pytorch=2.13.*=cpu_generic*' lightning=2.6 transformers=5.17 accelerate
CI_TARGETS += check-frameworks

frameworks:
	@echo $(FRAMEWORK_PACKAGES) | cmp -s - '$(FRAMEWORKS)/installed' && exit; \
	command -v micromamba >/dev/null || { echo 'check-frameworks needs micromamba on PATH'; exit 1; }; \
	nice micromamba create -q -y -p '$(FRAMEWORKS)' --override-channels -c conda-forge \
	    $(FRAMEWORK_PACKAGES) && echo $(FRAMEWORK_PACKAGES) >'$(FRAMEWORKS)/installed'

check-frameworks: TESTS = t/frameworks
check-frameworks: all frameworks
	export PATH='$(FRAMEWORKS)/bin':"$$PATH" PYTHONPATH='$(CURDIR)/examples' HF_HUB_OFFLINE=1 \
	    OMP_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo && $(BATS) $(TESTS)

.PHONY: frameworks check-frameworks
