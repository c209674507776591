"""The Ascend stand-ins refuse what CANN forbids. Each case is a line of standin/ascend/probe.c."""
import signal

import pytest

from ascend import LIBRARIES, npus

PARA, PTR, INTERNAL, NOT_SUPPORT = 1, 2, 4, 5
INVALID = 107000


def probe(lab, case, **knobs):
    env = dict(npus(**knobs), ASAN_OPTIONS="handle_segv=0")
    return lab.program(LIBRARIES / "probe", case, env=env).wait()


# A hang keeps queued work from finishing, however slow the machine is.
@pytest.mark.parametrize("case, knobs, code, reason", [
    ("proper_use", {}, 0, ""),
    ("init_again", {}, 100002, "already"),
    ("new_memory", {}, 0xa5, ""),
    ("other_thread", {}, 107002, ""),
    ("small_destination", {}, INVALID, "destination's size"),
    ("wrong_kind", {}, INVALID, "kind's memory"),
    ("unordered", {"fault": "hang"}, 0xa5, ""),
    ("free_in_use", {"fault": "hang"}, INVALID, "work is queued"),
    ("host_buffer", {}, PTR, "not device memory"),
    ("count_past_end", {}, PTR, "not device memory"),
    ("unaligned", {}, PARA, "aligned"),
    ("overlap", {}, PARA, "overlap"),
    ("null_stream", {}, PTR, "null"),
    ("bad_root", {}, PARA, "invalid root"),
    ("sum_of_double", {}, NOT_SUPPORT, "data type"),
    ("sum_of_double", {"soc": "Ascend950PR"}, 0, ""),
    ("prod_of_int16", {}, NOT_SUPPORT, "op 1"),
    ("alltoall_in_place", {}, PARA, "overlap"),
    ("alltoallv_in_place", {}, PARA, "cannot be the same"),
    ("alltoallvc_in_place", {}, PARA, "cannot be the same"),
    ("gatherv", {}, 0, ""),
    ("gatherv", {"soc": "Ascend910B"}, NOT_SUPPORT, "lacks the call"),
    ("gatherv_in_place", {}, PARA, "cannot be the same"),
    ("gatherv_miscounted", {}, PARA, "this rank's count"),
    ("scatterv_prod", {}, NOT_SUPPORT, "no op 1"),
    ("lone_send", {}, PARA, "send to self"),
    ("empty_item", {}, PARA, "empty"),
    ("info_again", {}, PARA, "one communicator"),
    ("destroy_in_use", {"fault": "hang"}, INTERNAL, "work is queued"),
    ("use_destroyed", {}, PTR, "destroyed"),
])
def test_misuse(lab, case, knobs, code, reason):
    said = probe(lab, case, **knobs).expect(0).stdout
    assert int(said.split()[0]) == code and reason in said


def test_device_memory_faults_on_the_host(lab):
    assert probe(lab, "host_touch").code == -signal.SIGSEGV
