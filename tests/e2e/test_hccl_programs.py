"""hccl_test's programs on the Ascend stand-ins: the calls that they time, and their counts."""
import itertools
import json
import re

import pytest

from ascend import LIBRARIES, VARIANTS, npus
from harness import BIN

SMALL = "-b 1K -e 1K -n 1 -w 0"


def muster(lab, words, code=0, env=None):
    return lab.program(BIN / "muster", *words.split(), env=env).expect(code)


# On three ranks hccl_test asks for 999 and 1998 bytes, which are 250 and 500 floats.
@pytest.mark.parametrize("name, call, counts", [
    ("all_gatherv", "HcclAllGatherV", [84, 167]),
    ("reduce_scatterv", "HcclReduceScatterV", [84, 167]),
    ("alltoallvc", "HcclAlltoAllVC", [84, 256]), ("alltoallv", "HcclAlltoAllV", [84, 256])])
def test_a_program_makes_its_call_with_the_vendor_s_counts(lab, name, call, counts):
    (lab.folder / "trace").mkdir()
    line = "-n 3 bin/%s_test -b 1000 -e 2000 -f 2 -n 1 -w 1 -p 3" % name
    run = muster(lab, line + " --json run.json", env=npus(trace=lab.folder / "trace"))
    assert "the minbytes is 999, maxbytes is 1998," in run.stdout
    assert re.findall(r"^(\d+) .* success$", run.stdout, re.M) == ["999", "1998"]
    sweep, = json.loads((lab.folder / "run.json").read_text())["sweeps"]
    assert sweep["collective"] == name
    assert [(row["data_size"], row["size"], row["in_place"]["wrong"]) for row in sweep["rows"]] == \
        [(999, counts[0] * 12, 0), (1998, counts[1] * 12, 0)]
    traces = [path.read_text() for path in (lab.folder / "trace").iterdir()]
    assert len(traces) == 3
    for trace in traces:
        made = set(re.findall(r"(Hccl(?:AllGather|ReduceScatter|Allto)\w*) .*count=(\d+)", trace))
        assert made == {(call, str(count)) for count in counts}


def test_a_plain_run_prints_hccl_test_s_bytes_and_no_more(lab):
    run = muster(lab, "-n 2 bin/broadcast_test -b 8K -e 16K -f 2 -p 2 --json run.json", env=npus())
    sweep, = json.loads((lab.folder / "run.json").read_text())["sweeps"]
    first, header, *rows = run.stdout.splitlines()
    assert first == "the minbytes is 8192, maxbytes is 16384, iters is 20, warmup_iters is 5"
    assert header == "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:"
    assert len(rows) == len(sweep["rows"]) == 2
    for line, row in zip(rows, sweep["rows"]):
        _, time, algbw, _ = line.split("|")
        assert line == "%-17d | %-14.2f | %-20.5f | success" % (
            row["size"], float(time), float(algbw))
        assert float(time) == pytest.approx(row["out_of_place"]["time"], abs=0.006)


def test_advice_fits_one_ascend_host_and_hccl_test_s_flags(lab):
    run = muster(lab, "-n 2 all_reduce_test -b 1G -e 1G -n 1 -w 0 -c 0 --peak 1000", 1,
                 npus(op_ns=20000000))
    assert "an HCCS link" in run.stdout and "port" not in run.stdout
    assert "[unchecked]" in run.stderr and "[unchecked]" not in run.stdout
    assert "lower -p or" in muster(lab, "reduce_test -p 9 " + SMALL, 3, npus()).stderr


def test_several_tables_are_told_apart(lab):
    run = muster(lab, "-n 2 reduce_test,scatter_test " + SMALL, env=npus())
    assert re.findall(r"concluded: (.*)", run.stdout) == [
        "reduce_test ranks=2 backend=hccl", "scatter_test ranks=2 backend=hccl"]


def test_a_variant_is_not_taken_for_its_plain_form(lab):
    sweep = "_test -p 3 -b 17M -e 17M -n 1 -w 0 -c 0 "
    env = npus(dry=1, op_ns=1000000)
    run = muster(lab, "all_gatherv" + sweep + "--json v.json --html v.html", env=env)
    assert "all_gatherv" in (lab.folder / "v.html").read_text()
    (lab.folder / "table").write_text(run.stdout)
    explained = muster(lab, "explain table --collective all_gatherv --ranks 3 --json -")
    assert json.loads(explained.stdout)["sweeps"][0]["collective"] == "all_gatherv"
    baseline = "--baseline v.json --tolerance 99"
    assert "all_gatherv" in muster(lab, "all_gather" + sweep + baseline, 2, env).stderr
    muster(lab, "--dry-run all_gatherv" + sweep + baseline, env=env)


@pytest.mark.parametrize("soc, types, ops", [
    ("Ascend910B3", "int8 int16 int32 half float bfloat16", "sum max min"),
    ("Ascend910_9391", "int8 int16 int32 int64 half float bfloat16", "sum max min"),
    ("Ascend950PR", "int8 int16 int32 int64 half float bfloat16", "sum prod max min"),
    ("Ascend310P3", "int16 half float", "sum")])
def test_reduce_scatterv_takes_what_the_chip_has(lab, soc, types, ops):
    run = lab.run("reduce_scatterv -g 2 -d all -o all", SMALL, env=npus(soc=soc))
    expected = set(itertools.product(types.split(), ops.split()))
    assert {(row["type"], row["op"]) for row in run.record["sweeps"][0]["rows"]} == \
        expected - {("int16", "prod"), ("bfloat16", "prod")}


def test_a_variant_s_spoilt_data_is_caught(lab):
    run = lab.run(",".join(VARIANTS), "-g 2", SMALL, env=npus(fault="flip"), code=1)
    assert [sweep["collective"] for sweep in run.record["sweeps"] if sweep["wrong"]] == \
        list(VARIANTS)


def test_a_missing_call_is_refused_by_name(lab):
    older = dict(npus(), LD_LIBRARY_PATH="%s/older:%s" % (LIBRARIES, LIBRARIES))
    lab.run("all_gather -g 1", SMALL, env=older)
    for name, call in VARIANTS.items():
        assert "lacks " + call in lab.run(name, "-g 1", SMALL, env=older, code=3).stderr
    assert "no HcclAlltoAllVC" in \
        lab.run("alltoallvc -g 1", SMALL, env=npus(soc="Ascend310P3"), code=3).stderr
    run = lab.run("all_reduce,all_gatherv --backend cpu", SMALL, code=3)
    assert "cannot run all_gatherv" in run.stderr and run.record["sweeps"] == []


def test_chosen_npus_and_a_fractional_factor(lab):
    run = lab.run("all_reduce_test -b 1K -e 4K -f 1.5 -n 1 -w 0 --format nccl",
                  env=dict(npus(), HCCL_TEST_USE_DEVS="5,2"))
    assert [rank["bus_id"] for rank in run.record["ranks"]] == ["0000:83:00", "0000:86:00"]
    assert [row["size"] for row in run.record["sweeps"][0]["rows"]] == [1024, 1536, 2304, 3456]
    assert "step: 1.5(factor)" in run.stdout


def test_the_ring_note_is_for_nccl_alone(lab, gpus):
    for env, notes in (npus(), 0), (gpus, 1):
        agents = lab.agents(2, env=dict(env, STANDIN_DEVICES="1", STANDIN_OP_NS="2000000"))
        run = lab.run(lab.reach(agents), "--peak 200 all_reduce -b 64M -e 64M -n 1 -c 0", code=1)
        assert len(run.findings("ring-forced")) == run.stderr.count("setting NCCL_ALGO") == notes
