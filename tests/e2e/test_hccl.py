"""The hccl backend on the Ascend stand-ins: results, refusals, faults and its environment."""
import itertools

import pytest

from ascend import LIBRARIES, agents, assert_speaks_of_npus, check, npus
from harness import COLLECTIVES

QUICK = "-n 1 -w 0"
SMALL = "-b 1K -e 1K " + QUICK
HCCL_HAS = [name for name in COLLECTIVES if name != "gather"]
MOVED = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 half float double"


def wrong_counts(sweep):
    return [[row[place]["wrong"] for place in ("out_of_place", "in_place")]
            for row in sweep["rows"]]


def assert_checked_and_right(run, collectives):
    assert run.record["backend"] == "hccl"
    assert [sweep["collective"] for sweep in run.record["sweeps"]] == collectives
    for sweep in run.record["sweeps"]:
        pair = [0, None if sweep["collective"] == "sendrecv" else 0]
        assert sweep["rows"] and wrong_counts(sweep) == [pair] * len(sweep["rows"])


def test_every_collective_across_two_agents(lab):
    run = lab.run(lab.reach(lab.agents(2, env=npus(devices=2))), "all -b 8 -e 128K -f 128 -r 3",
                  "-u 1", QUICK)
    assert_checked_and_right(run, HCCL_HAS)
    assert len({rank["uuid"] for rank in run.record["ranks"]}) == 4
    assert [each["id"] for each in run.record["findings"]] == ["one-form"] * 3 + ["left-out"]
    assert "hccl-library=80200" in run.stdout
    assert_speaks_of_npus(run)


def test_a_rank_alone_sends_to_itself(lab):
    run = lab.run("all -g 1 -b 0 -e 1K -i 1K", QUICK, env=npus())
    assert_checked_and_right(run, HCCL_HAS)
    assert_speaks_of_npus(run)


@pytest.mark.parametrize("soc, reduced, moved", [
    ("Ascend910B", "int8 int32 int64 half float", MOVED),
    ("Ascend910B3", "int8 int16 int32 int64 half float bfloat16", MOVED + " bfloat16"),
    ("Ascend910_9391", "int8 int16 int32 int64 half float bfloat16", MOVED + " bfloat16"),
    ("Ascend950PR", "int8 int16 int32 int64 uint64 half float double bfloat16",
     MOVED + " bfloat16 f8e4m3 f8e5m2"),
    ("Ascend310P3", "int8 int16 int32 half float", MOVED)])
def test_all_is_what_the_chip_has(lab, soc, reduced, moved):
    run = lab.run("all_reduce,alltoallv -g 2 -d all -o all", SMALL, env=npus(soc=soc))
    assert_checked_and_right(run, ["all_reduce", "alltoallv"])
    expected = set(itertools.product(reduced.split(), ["sum", "prod", "max", "min"]))
    expected -= {("int16", "prod"), ("bfloat16", "prod")}
    if "310P" in soc:
        expected -= {("int16", "max"), ("int16", "min")}
    reductions, moves = run.record["sweeps"]
    assert sorted((row["type"], row["op"]) for row in reductions["rows"]) == sorted(expected)
    assert sorted(row["type"] for row in moves["rows"]) == sorted(moved.split())


def test_the_calls_are_hccl_s_own(lab):
    (lab.folder / "trace").mkdir()
    lab.run("broadcast,alltoallv,sendrecv -g 2 -d uint16 -r 1", SMALL,
            env=npus(trace=lab.folder / "trace"))
    traces = [path.read_text() for path in (lab.folder / "trace").iterdir()]
    assert sorted("HcclGetRootInfo" in trace for trace in traces) == [False, True]
    for trace in traces:
        for call in ["aclrtSetDeviceSatMode infnan", "count=512 root=1 type=uint16",
                     "HcclAlltoAllV type=uint16", "HcclBatchSendRecv items=2"]:
            assert call in trace
        assert "aclrtMemcpyAsync" not in trace  # a copy at broadcast's root would be timed
        assert trace.count("HcclCommDestroy") == 3


def test_times_are_the_stream_s(lab):
    run = lab.run("all_reduce -g 2 -b 1M -e 1M -n 4 -c 0 -I 1 -z 1", env=npus(op_ns=2000000))
    assert run.record["sweeps"][0]["rows"][0]["out_of_place"]["time"] >= 2000


def test_the_sweep_leaves_room_for_hccl_s_buffers(lab):
    card = npus(dry=1, memory_mib=32768)
    sweep = "all_reduce -g 2 -b 12G -e 16G -i 256M -c 0"
    run = lab.run(sweep, QUICK, env=dict(card, HCCL_BUFFSIZE="2048"))
    assert run.record["sweeps"][0]["rows"][-1]["size"] == (32 - 3 - 4 << 30) // 2
    run = lab.run("all_reduce -g 2 -c 0", SMALL, env=dict(card, HCCL_BUFFSIZE="20000"), code=3)
    assert "lower -e or HCCL_BUFFSIZE" in run.stderr


@pytest.mark.parametrize("words, reason", [
    ("all_gather,gather", "cannot run gather with -d float: HCCL has no gather"),
    ("all_reduce -o avg", "-o avg: HCCL has no avg"),
    ("all_gather,reduce -d uint8", "cannot run reduce with -d uint8"),
    ("all_reduce -d double", "only from the Ascend 950 on"),
    ("all_reduce -d bfloat16 -o prod", "no prod of int16 or bfloat16"),
    ("all -d f8e4m3", "no collective can run"),
    ("all_reduce -G 2", "-G captures"), ("all_reduce -R 1", "-R registers"),
    ("all_reduce -x 1", "-x sets"), ("all_reduce -m 2", "-m fuses"), ("all_reduce -y 1", "-y uses"),
    ("all_reduce -g 9", "too few NPUs")])
def test_what_hccl_lacks_is_refused_before_a_communicator(lab, words, reason):
    run = lab.run(words, SMALL, env=npus(devices=2, fault="crash,at=id"), code=3)
    assert reason in run.stderr and run.record["sweeps"] == []


def test_hccl_s_types_are_refused_on_nccl(lab, gpus):
    assert "cannot run int16: only hccl" in \
        lab.run("all_reduce -g 1 -d int16", SMALL, env=gpus, code=3).stderr


@pytest.mark.parametrize("fault, collectives", [
    ("flip", HCCL_HAS), ("noop", ["all_gather", "broadcast", "alltoallv"]),
    ("twice", ["all_reduce", "reduce_scatter", "reduce"])])
def test_spoilt_data_is_caught(lab, fault, collectives):
    run = lab.run(",".join(collectives), "-g 2", SMALL, env=npus(fault=fault), code=1)
    assert [sweep["collective"] for sweep in run.record["sweeps"]
            if wrong_counts(sweep)[0][0]] == collectives


@pytest.mark.parametrize("fault, words", [
    ("crash", "signal 11"), ("hang,at=enqueue", "rank 1"),
    ("async", "CANN reports: EI9999: injected asynchronous error TraceBack"),
    ("error,at=comm", "HcclCommInitRootInfo: internal error (4)"),
    ("error,at=init", "cannot start CANN: aclInit")])
def test_a_failure_names_its_host(lab, fault, words):
    hosts = agents(lab, [npus(devices=1), npus(devices=1, fault=fault)])
    run = lab.run(lab.reach(hosts), "all_reduce", SMALL, "-T 1" if "hang" in fault else "", code=3)
    assert run.record["error"]["host"] == "127.0.0.3" and words in run.stderr
    assert_speaks_of_npus(run)


def test_check_finds_the_bad_npu_host(lab):
    run = check(lab, [npus(devices=2, fault=fault) for fault in ["", "flip", "", ""]])
    assert [host["name"] for host in run.record["hosts"] if host["health"] == "bad"] == \
        ["127.0.0.3"]
    assert "NPU 0 returned wrong values" in run.stdout


def test_a_verdict_owes_nothing_to_nccl_s_settings(lab):
    hosts = lab.reach(lab.agents(2, env=npus(devices=2, op_ns=1000000)))
    sweep = "all_reduce -b 1G -e 1G -c 0 -n 2"
    run = lab.run(hosts, "-x NCCL_ALGO=Ring --peak 1x1G", sweep)
    assert not run.findings("peak-too-low")
    assert "above the peak" in run.stdout
    assert "NCCL_ALGO" not in lab.run(hosts, "--peak 1x1G", sweep).record["job"]["env"]


def test_visible_devices_and_net_reach_a_standing_agent(lab):
    hosts = lab.reach(lab.agents(2, env=dict(npus(), HCCL_IF_IP="not an address")))
    run = lab.run(hosts, "--net 127.0.0.0/8 -x ASCEND_RT_VISIBLE_DEVICES=5",
                  "-x ASCEND_PROCESS_LOG_PATH=logs all_reduce", SMALL,
                  env={"HCCL_ALGO": "level0:NA;level1:ring"})
    assert [rank["bus_id"] for rank in run.record["ranks"]] == ["0000:86:00"] * 2
    assert "HCCL_ALGO" in run.record["job"]["env"]
    withheld, = run.findings("env-withheld")
    assert "ASCEND_PROCESS_LOG_PATH" in withheld["message"]


def test_an_ascend_host_never_falls_back_to_the_cpu(lab):
    (lab.folder / "dev").mkdir()
    (lab.folder / "dev" / "davinci_manager").touch()
    host = {"MUSTER_SYSROOT": str(lab.folder)}
    said = lab.run("all_reduce", SMALL, env=host, code=3).stderr
    assert "set_env.sh" in said and "/etc/default/muster-agent" in said
    assert "no NPU" in lab.run("all_reduce", SMALL, env=dict(npus(devices=0), **host),
                               code=3).stderr


def test_the_runtime_s_older_name(lab):
    older = lab.folder / "lib"
    older.mkdir()
    (older / "libascendcl.so").symlink_to(LIBRARIES / "libacl_rt.so")
    env = dict(npus(cann_version=""), LD_LIBRARY_PATH=str(older))
    assert "cannot load HCCL" in lab.run("all_reduce -g 2", SMALL, env=env, code=3).stderr
    (older / "libhccl.so").symlink_to(LIBRARIES / "libhccl.so")
    assert_checked_and_right(lab.run("all_reduce -g 2", SMALL, env=env), ["all_reduce"])
