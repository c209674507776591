"""The nccl backend's figures: right data passes, spoilt data fails, and times are the ranks'."""
import itertools
import time

import pytest

from harness import COLLECTIVES, OPS, TYPES

PLACES = ["out_of_place", "in_place"]
UNCHECKED_IN_PLACE = ["alltoall", "alltoallv", "sendrecv"]
REDUCTIONS = ["all_reduce", "reduce_scatter", "reduce"]
QUICK = "-n 1 -w 0"
CHECKERS = pytest.mark.parametrize("no_kernel", ["0", "1"], ids=["kernel", "host"])


def wrong_counts(sweep):
    return [row[place]["wrong"] for row in sweep["rows"] for place in PLACES]


def assert_checked_and_right(run, collectives):
    assert [sweep["collective"] for sweep in run.record["sweeps"]] == collectives
    for sweep in run.record["sweeps"]:
        pair = [0, None if sweep["collective"] in UNCHECKED_IN_PLACE else 0]
        assert sweep["rows"] and wrong_counts(sweep) == pair * len(sweep["rows"])


def test_every_collective_across_two_agents(lab, gpus):
    run = lab.run(lab.reach(lab.agents(2, env=gpus)), "all -g 2 -b 8 -e 2M -f 64 -r 3", QUICK)
    assert_checked_and_right(run, COLLECTIVES)
    ranks = run.record["ranks"]
    assert run.record["backend"] == "nccl"
    assert [(rank["device"], rank["name"]) for rank in ranks] == [
        (device, "Stand-in GPU") for device in (0, 1, 0, 1)]
    assert len({rank["uuid"] for rank in ranks}) == 4


def test_every_type_and_op(lab, gpus):
    run = lab.run("all -g 2 -b 1000 -e 1000 -d all -o all", QUICK, env=gpus)
    assert_checked_and_right(run, COLLECTIVES)
    for sweep in run.record["sweeps"]:
        assert {row["type"] for row in sweep["rows"]} == set(TYPES)
        if sweep["collective"] in REDUCTIONS:
            assert [(row["type"], row["op"]) for row in sweep["rows"]] == list(
                itertools.product(TYPES, OPS))


@CHECKERS
def test_every_type_and_op_among_an_odd_number_off_alignment(lab, gpus, no_kernel):
    run = lab.run("all_reduce -g 3 -b 1000 -e 1000 -u 1 -d all -o all", QUICK,
                  env=dict(gpus, STANDIN_NO_KERNEL=no_kernel))
    assert_checked_and_right(run, ["all_reduce"])
    assert len(run.rows) == len(TYPES) * len(OPS)


@pytest.mark.parametrize("flags", ["-g 1", "-g 4 -G 2 -R 2 -m 2", "-g 4 -y 1 -z 1 -I 1 -R 1 -u 1"])
def test_every_collective_under_other_methods(lab, gpus, flags):
    assert_checked_and_right(lab.run("all -b 4K -e 4K -o mulsum", QUICK, flags, env=gpus),
                             COLLECTIVES)


def test_the_oldest_nccl_runs_every_collective(lab, gpus):
    run = lab.run("all -g 4 -b 4K -e 4K -r -1", QUICK, env=dict(gpus, STANDIN_NCCL_VERSION="21903"))
    assert_checked_and_right(run, COLLECTIVES)


@CHECKERS
@pytest.mark.parametrize("fault", ["flip", "noop", "omit", "twice", "swap"])
def test_a_spoilt_operation_fails_its_own_row(lab, gpus, fault, no_kernel):
    env = dict(gpus, STANDIN_FAULT=fault + ",rank=1,bytes=4096", STANDIN_NO_KERNEL=no_kernel)
    run = lab.run("all_reduce -g 3 -b 2K -e 8K -f 2", QUICK, env=env, code=1)
    counts = wrong_counts(run.record["sweeps"][0])
    assert [count > 0 for count in counts] == [False, False, True, True, False, False]
    assert fault != "flip" or counts[2:4] == [1, 1]
    assert run.record["status"] == "failed"
    assert "FAILED" in run.stdout


@pytest.mark.parametrize("fault", ["flip", "noop", "omit", "swap"])
@pytest.mark.parametrize("flags", ["", "-G 1"])
def test_every_collective_can_fail(lab, gpus, fault, flags):
    env = dict(gpus, STANDIN_FAULT=fault + ",rank=1")
    for collective in COLLECTIVES:
        run = lab.run(collective, "-g 2 -b 4K -e 4K -r 1", QUICK, flags, env=env, code=1)
        assert run.record["sweeps"][0]["rows"][0]["out_of_place"]["wrong"] > 0


def test_a_rank_left_out_shows_in_every_type_and_op(lab, gpus):
    run = lab.run("all_reduce -g 3 -b 4K -e 4K -d all -o all", QUICK, code=1,
                  env=dict(gpus, STANDIN_FAULT="omit,rank=2"))
    counts = wrong_counts(run.record["sweeps"][0])
    assert len(counts) == 2 * len(TYPES) * len(OPS) and all(counts)


def test_a_later_check_catches_what_the_first_did_not_meet(lab, gpus):
    """Out of place, the operations are one untimed, one timed, and then the checks."""
    env = dict(gpus, STANDIN_FAULT="flip,rank=0,nth=5")
    run = lab.run("all_reduce -g 2 -b 4K -e 4K -c 3", QUICK, env=env, code=1)
    assert wrong_counts(run.record["sweeps"][0]) == [1, 0]


@pytest.mark.parametrize("average", range(4))
def test_average_picks_among_the_ranks_times(lab, gpus, average):
    """Dry ranks do not wait for each other, so each one's time holds only its own delay."""
    timed = "slow,bytes=%d,nth=2" % (1 << 30)
    env = dict(gpus, STANDIN_DRY="1",
               STANDIN_FAULT="{0},rank=0,ms=40 {0},rank=1,ms=200".format(timed))
    run = lab.run("all_reduce -g 3 -b 1G -e 1G -c 0 -a %d" % average, QUICK, env=env)
    figures = run.record["sweeps"][0]["rows"][0]["out_of_place"]
    least, mean, most = (figures["time_" + name] for name in ("min", "avg", "max"))
    middle = 3 * mean - least - most
    assert least < mean < most and middle >= 39999 and most >= 200000
    # Rank 0's is the middle time, unless load has held it up for longer than rank 1.
    rank_0 = [middle] if middle < 199999 else [middle, most]
    picks = [rank_0, [mean], [least], [most]][average]
    assert any(figures["time"] == pytest.approx(pick) for pick in picks)
    assert figures["algbw"] == pytest.approx((1 << 30) / figures["time"] / 1000)


@pytest.mark.parametrize("flags", ["-n 6", "-n 3 -m 2", "-n 3 -G 2", "-n 3 -m 2 -z 3 -I 1"])
def test_a_time_is_that_of_one_operation(lab, gpus, flags):
    """Each loop has six operations of 10 ms. Whatever the load, none is quicker and all fit."""
    start = time.monotonic()
    run = lab.run("all_reduce -g 1 -b 1K -e 1K -w 0 -c 0", flags,
                  env=dict(gpus, STANDIN_DRY="1", STANDIN_FAULT="slow,ms=10"))
    lasted = time.monotonic() - start
    times = [run.record["sweeps"][0]["rows"][0][place]["time"] for place in PLACES]
    assert min(times) >= 10000
    assert 6 * sum(times) <= lasted * 1e6


def test_per_iteration_times_come_from_the_device_s_clock(lab, gpus):
    run = lab.run("all_reduce -g 1 -b 1K -e 1K -n 5 -c 0 -I 1",
                  env=dict(gpus, STANDIN_OP_NS="5000000"))
    figures = run.record["sweeps"][0]["rows"][0]["in_place"]
    assert 4999 <= figures["iterations"]["avg"] <= figures["time"] + 1
