"""The installed muster-check.service's own command lines, run as systemd would run them."""
import json
import os
import re
import shlex

import pytest

from metrics import Metrics
from test_install import make

OWN_METRICS = {"muster_nightly_exit_code", "muster_nightly_timestamp_seconds"}


class Service:
    """The lab's folder is its working directory."""

    def __init__(self, lab, gpus):
        make(lab, "install", "PREFIX=%s/prefix" % lab.folder, "DESTDIR=").expect(0)
        self.lab, self.gpus = lab, gpus
        self.unit = (lab.folder / "prefix/lib/systemd/system/muster-check.service").read_text()
        self.baseline = lab.folder / "baseline.json"

    def command(self, key, options=""):
        line = re.search("^%s=(.*)" % key, self.unit, re.M).group(1)
        return shlex.split(line.replace("$MUSTER_CHECK_OPTIONS", options))

    def publish(self, **env):
        self.lab.program(*self.command("ExecStopPost"), env=env).expect(0)
        return Metrics(self.lab.folder / "check.prom")

    def night(self, code, milliseconds=5, options="", **env):
        """On three hosts, whose operations take so long."""
        agents = self.lab.agents(3, env=dict(self.gpus, STANDIN_DEVICES="1",
                                             STANDIN_OP_NS=str(milliseconds * 10 ** 6), **env))
        words = " ".join(self.lab.reach(agents) + ["--size 64K --tolerance 70", options])
        self.lab.program(*self.command("ExecStart", words)).expect(code)
        metrics = self.publish(EXIT_CODE="exited", EXIT_STATUS=str(code))
        assert metrics.values("nightly_exit_code") == [code]
        return metrics


@pytest.fixture
def service(lab, gpus):
    return Service(lab, gpus)


@pytest.mark.alone
def test_the_first_good_night_is_the_baseline_and_stays_so(lab, service):
    service.night(1, options="--peak 100")
    assert service.night(0, STANDIN_NVML="busy=0").values("hosts", health="skipped") == [3]
    assert not service.baseline.exists()

    assert service.night(0).values("baseline_outcome") == []
    taken = service.baseline.read_text()
    assert json.loads(taken)["status"] == "passed"
    assert (lab.folder / "latest.json").read_text() == taken

    assert service.night(0).values("baseline_outcome", outcome="passed") == [1]
    slow = service.night(1, milliseconds=30)
    assert slow.values("baseline_outcome", outcome="regressed") == [1]
    assert slow.values("baseline_stage_change_ratio", stage="pairs")[0] < -0.7
    assert service.baseline.read_text() == taken


def test_a_night_that_cannot_start_leaves_no_old_figures(lab, service):
    old = lab.folder / "records/check-old.json"
    old.parent.mkdir()
    old.touch()
    os.utime(str(old), (0, 0))
    assert "muster_host_busbw_bytes_per_second" in service.night(0).names
    assert len(list(old.parent.iterdir())) == 1 and not old.exists()

    assert service.night(2, options="--key missing").names == OWN_METRICS
    assert not (lab.folder / "latest.json").exists()
    killed = service.publish(EXIT_CODE="killed", EXIT_STATUS="KILL")
    assert killed.names == OWN_METRICS and killed.values("nightly_exit_code") == [255]
