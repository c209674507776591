"""The stand-ins refuse what the real libraries forbid; otherwise passing on them would mean little.

Each case is a function of tests/standin/probe/probe.c, which prints the code that it got.
"""
import re
import signal
import subprocess

import pytest

from harness import BUILD, PATIENCE, STANDINS

PROBE = BUILD / "standin-probe"

pytestmark = pytest.mark.usefixtures("gpus")

NCCL_INVALID_ARGUMENT, NCCL_INVALID_USAGE = 4, 5


def probe(case, **variables):
    env = dict(LD_LIBRARY_PATH=str(STANDINS), NCCL_HOSTID="one",
               ASAN_OPTIONS="handle_segv=0", **variables)
    return subprocess.run([str(PROBE), case], env=env, timeout=PATIENCE, universal_newlines=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.parametrize("case, variables, code, reason", [
    ("proper_use", {}, 0, ""),
    ("new_memory", {}, 0xa5, ""),
    ("copy_past_end", {}, 1, "not in one block"),
    ("finishes_later", {"STANDIN_FAULT": "slow,ms=60000"}, 600, ""),
    ("unordered", {"STANDIN_FAULT": "hang"}, 0xa5, ""),
    ("other_thread", {}, 201, "no current context"),
    ("capture_null_stream", {}, 900, "cannot be captured"),
    ("wait_in_capture", {}, 901, "during a capture"),
    ("unrecorded_event", {}, 400, "has been recorded"),
    ("new_ptx", {}, 222, ""),
    ("new_ptx", {"STANDIN_DRIVER_VERSION": "13000"}, 0, ""),
    ("host_buffer", {}, NCCL_INVALID_ARGUMENT, "not device memory"),
    ("count_past_end", {}, NCCL_INVALID_ARGUMENT, "not device memory of that size"),
    ("overlap", {}, NCCL_INVALID_ARGUMENT, "overlap"),
    ("bad_root", {}, NCCL_INVALID_ARGUMENT, "invalid root"),
    ("fp8", {}, 0, ""),
    ("fp8", {"STANDIN_CAPABILITY": "80"}, NCCL_INVALID_ARGUMENT, "sm90"),
    ("fp8", {"STANDIN_NCCL_VERSION": "22304"}, NCCL_INVALID_ARGUMENT, "invalid type"),
    ("op_of_other_type", {}, NCCL_INVALID_ARGUMENT, "another type"),
    ("lone_send", {}, NCCL_INVALID_USAGE, "send to self"),
    ("has_alltoall", {}, 1, ""),
    ("has_alltoall", {"STANDIN_NCCL_VERSION": "22707"}, 0, ""),
    ("id_again", {}, NCCL_INVALID_USAGE, "one communicator"),
    ("destroy_under_graph", {}, NCCL_INVALID_USAGE, "must end before"),
    ("destroy_registered", {}, NCCL_INVALID_USAGE, "must end before"),
    ("free_registered", {}, NCCL_INVALID_USAGE, "still registered"),
    ("use_destroyed", {}, NCCL_INVALID_ARGUMENT, "destroyed"),
    ("pair_on_one_gpu", {}, NCCL_INVALID_USAGE, "Duplicate GPU"),
    ("pair_disagrees", {}, NCCL_INVALID_USAGE, "disagree"),
    ("pair_mismatches_send", {}, NCCL_INVALID_USAGE, "disagree"),
])
def test_misuse(case, variables, code, reason):
    done = probe(case, **variables)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[0]) == code
    assert reason in done.stdout + done.stderr


def test_device_memory_faults_on_the_host():
    assert probe("host_touch").returncode == -signal.SIGSEGV


@pytest.mark.parametrize("fault", ["flop", "flip,rank", "flip,rank=x", "flip,at=init", "hang,at=x"])
def test_a_misspelt_fault_is_refused(fault):
    done = probe("proper_use", STANDIN_FAULT=fault)
    assert done.returncode == 2
    assert "STANDIN_FAULT" in done.stderr


def test_the_log_is_lost_unless_someone_flushes_it():
    assert probe("proper_use", NCCL_DEBUG="INFO").stdout == "0 \n"


def test_the_log_file_has_nccl_s_format(tmp_path):
    probe("bad_root", NCCL_DEBUG="INFO", NCCL_DEBUG_FILE=str(tmp_path / "log.%p"))
    log, = tmp_path.iterdir()
    prefix = r"\S+:%s:\d+ \[0\] " % log.suffix[1:]
    assert re.search("(?m)^" + prefix + "NCCL INFO NCCL version 2.28.9", log.read_text())
    assert re.search(prefix + r"\S+:\d+ NCCL WARN .* invalid root", log.read_text())
