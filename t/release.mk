# `make dist` and `make deb` put a tarball and a Debian package in $(BUILD).
# `make check-release` installs each of them, and a clone, and uses the tools without the sources.

DIST = shockwave-$(VERSION)
DIST_FILES = $(wildcard Makefile README.md LICENSE .ci .clang-format .clang-tidy .gitignore) \
	examples formats lib man t tools
CI_TARGETS += check-release
CI_PACKAGES += dpkg-dev git

# Files are dated by the last commit, so that the same sources give the same bytes.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date -r Makefile +%s)

dist:
	@mkdir -p $(BUILD)
	tar -c -f $(BUILD)/$(DIST).tar --transform 's,^,$(DIST)/,S' --sort name --owner 0 --group 0 \
	    --numeric-owner --mode u+w,go-w,a+rX --mtime @$(SOURCE_DATE_EPOCH) \
	    --exclude __pycache__ --exclude '*~' $(DIST_FILES)
	gzip -9nf $(BUILD)/$(DIST).tar

# It has a build of its own, with Debian's hardening flags.
deb:
	@t/release/maintainer.sh >/dev/null
	@command -v dpkg-shlibdeps >/dev/null || { echo 'make deb needs the package dpkg-dev'; exit 1; }
	rm -rf $(BUILD)/deb/debian
	export DEB_BUILD_MAINT_OPTIONS=hardening=+all && \
	$(MAKE) install BUILD=$(BUILD)/deb PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/shockwave \
	    CFLAGS="$$(dpkg-buildflags --get CFLAGS)" CPPFLAGS="$$(dpkg-buildflags --get CPPFLAGS)" \
	    LDFLAGS="$$(dpkg-buildflags --get LDFLAGS)"
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) \
	    t/release/deb.sh $(BUILD)/deb $(VERSION) '$(abspath $(BUILD))'

check-release:
	bats --print-output-on-failure t/release

.PHONY: dist deb check-release
