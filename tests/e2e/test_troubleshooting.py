"""docs/troubleshooting.md has every finding, and no other."""
import re

from harness import ROOT

ID = r"[a-z]+(?:-[a-z]+)+"
# These hold the names of options, and of findings that are made elsewhere.
OTHER_NAMES = ("_options.c", "causes.c")
NOT_FINDINGS = {"muster-agent", "dma-buf", "out-of-place", "in-place", "stand-in", "nvidia-smi",
                "node-rank", "log-dir"}


def ids_in_source():
    ids = set()
    for path in (ROOT / "coord").rglob("*.c"):
        text = path.read_text()
        ids.update(re.findall(r'_(?:finding|note|warn|report)\(\s*[\w>.-]+,\s*"([a-z-]+)",', text))
        ids.update(re.findall(r'"([a-z-]+)",\s*SEVERITY_', text))
        if not path.name.endswith(OTHER_NAMES):
            ids.update(re.findall('"(%s)"' % ID, text))
    return ids - NOT_FINDINGS


def test_the_page_and_the_source_have_the_same_findings():
    page = (ROOT / "docs" / "troubleshooting.md").read_text()
    first_cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", page))
    assert set(re.findall(r"`([a-z][a-z-]*)`", first_cells)) == ids_in_source()
