# The real programs, driven by pytest. PYTEST_FLAGS='-k NAME' picks tests.

# The distribution's pytest belongs to the distribution's Python, which need not be first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# Tests mostly wait, so more run at once than there are cores. RHEL has pytest-xdist only in EPEL,
# and testing should not need another repository: without it they run one at a time.
PYTEST_JOBS ?= $(shell echo $$(($(JOBS) < 8 ? 2 * $(JOBS) : 16)))
HAVE_XDIST = $(shell $(PYTHON) -c 'import xdist' 2>/dev/null && echo 1)
PYTEST = $(PYTHON) -B -m pytest -p no:cacheprovider -q -rfEs \
	$(if $(HAVE_XDIST),-n $(PYTEST_JOBS)) $(PYTEST_FLAGS)

.PHONY: test-e2e
test-e2e: all standins
	$(if $(HAVE_XDIST),,@echo "Without pytest-xdist, the tests run one at a time.")
	MUSTER_BUILD=$(abspath $(BUILD)) $(PYTEST) tests/e2e
