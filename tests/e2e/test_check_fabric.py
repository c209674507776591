"""muster check, on faults that come back, or that show only when all the hosts run together."""
from test_check import WIDE, column, gpu_agents, start


def check(lab, gpus, faults, code):
    return start(lab, lab.reach(gpu_agents(lab, gpus, faults)), WIDE).expect(code)


def test_a_host_that_crashes_twice_is_not_good_though_each_retry_passes(lab, gpus):
    run = check(lab, gpus, [""] * 3 + ["crash,at=comm,nth=3"], 1)
    assert column(run, "health")[3] != "good"
    assert "crashed in" in column(run, "reason")[3]


def test_one_crash_is_told_of_the_host_that_caused_it(lab, gpus):
    # Long operations, lest a busy machine cause a retry and with it a second crash.
    run = check(lab, gpus, ["slow,ms=25"] * 3 + ["slow,ms=25 crash,at=comm,rank=3,nth=2"], 0)
    assert ["it crashed once, in stage together" in each for each in column(run, "reason")] == \
        [False] * 3 + [True]


def test_slowness_behind_a_crash_is_found_and_its_hosts_are_not_good(lab, gpus):
    run = check(lab, gpus, [""] * 3 + ["crash,rank=3", "", "slow,rank=4,ms=40"], 1)
    assert column(run, "health") == ["unknown"] * 6
    assert "crashed" in column(run, "reason")[3]
    assert "hosts together reach" in column(run, "reason")[5]
