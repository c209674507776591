# The real programs, driven by pytest. PYTEST_FLAGS='-k NAME' picks tests.

# The distribution's pytest belongs to the distribution's Python, which need not be first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

.PHONY: test-e2e
test-e2e: all standins
	MUSTER_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -p no:cacheprovider -q -rs \
		$(PYTEST_FLAGS) tests/e2e
