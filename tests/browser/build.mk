# The HTML report in Chromium, on a screen and on paper.

BROWSER_ENV = MUSTER_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e

.PHONY: test-browser report-picture
test-browser: all
	@scripts/packages.sh test browser
	$(BROWSER_ENV) $(PYTHON) -B -m pytest -p no:cacheprovider -q -rfEs $(PYTEST_FLAGS) tests/browser

report-picture: all
	@scripts/packages.sh test browser
	$(BROWSER_ENV) $(PYTHON) -B tests/browser/picture.py
