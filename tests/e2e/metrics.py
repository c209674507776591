"""Reads a file of metrics as Prometheus would, and has promtool judge it where there is one."""
import re
import shutil
import subprocess

from harness import BUILD

PROMTOOL = shutil.which("promtool") or shutil.which(str(BUILD / "tools/promtool"))


def promtool(*words, text=""):
    done = subprocess.run([PROMTOOL] + [str(word) for word in words], input=text,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, universal_newlines=True)
    assert done.returncode == 0, done.stdout


class Metrics:
    def __init__(self, path):
        self.text = path.read_text()
        lines = [line.rsplit(" ", 1) for line in self.text.splitlines() if line[0] != "#"]
        assert len(dict(lines)) == len(lines), "a series is repeated"
        self.samples = [(series.split("{")[0], dict(re.findall(r'(\w+)="((?:\\.|[^"])*)"', series)),
                         float(value)) for series, value in lines]
        self.names = {name for name, _, _ in self.samples}
        if PROMTOOL:
            promtool("check", "metrics", text=self.text)

    def values(self, name, **wanted):
        return [value for each, labels, value in self.samples
                if each == "muster_" + name and wanted.items() <= labels.items()]
