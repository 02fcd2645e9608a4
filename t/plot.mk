# sw-plot is the one tool that needs more than the C libraries.

CHECK_PACKAGES += python3-matplotlib
