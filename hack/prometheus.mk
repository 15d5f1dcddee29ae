# Prometheus and promtool for the tests of the alerts and the dashboard: those on PATH, or else Debian's.
# conda-forge's package has no promtool.

ifeq ($(and $(shell command -v prometheus),$(shell command -v promtool)),)
ifneq ($(shell command -v apt-get),)
PROMTOOL := $(CACHE)/prometheus/usr/bin/promtool
export PATH := $(dir $(PROMTOOL)):$(PATH)
else
PROMETHEUS_WARNING := WARNING: prometheus or promtool is not installed, so their tests are SKIPPED
endif
endif

# The packages are only unpacked, because installing them would start a server. From Debian 13 on, promtool has its own.
# Only root may update the list of packages, so anyone else goes on without them.
$(CACHE)/prometheus/usr/bin/promtool:
	mkdir -p $(CACHE)/prometheus
	cd $(CACHE)/prometheus && rm -f *.deb && \
		download() { apt-get download -qq prometheus $$(apt-cache pkgnames promtool); } && \
		if download || { [ "$$(id -u)" = 0 ] && apt-get update -qq && download; }; then \
			for package in *.deb; do dpkg-deb --extract $$package . && rm $$package || exit; done; \
		else echo "WARNING: apt-get cannot download prometheus, so its tests are SKIPPED" >&2; [ "$$(id -u)" != 0 ]; fi

.PHONY: prometheus
prometheus: $(PROMTOOL)
	$(if $(PROMETHEUS_WARNING),@echo "$(PROMETHEUS_WARNING)" >&2)
