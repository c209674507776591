"""hccl_test's table from a real run, and back in through muster explain."""
import json

import pytest

from harness import BIN


def test_the_table_is_the_record_and_reads_back(lab):
    run = lab.program(BIN / "muster", *"-n 2 bin/reduce_scatter_test -b 8K -e 32K -f 2 -n 2 -r 1 "
                      "-p 2 --backend cpu --json run.json".split()).expect(0)
    sweep, = json.loads((lab.folder / "run.json").read_text())["sweeps"]
    assert sweep["average"] == "root"
    assert [row["size"] for row in sweep["rows"]] == [8192, 16384, 32768]
    times = [(row["size"], row["out_of_place"]) for row in sweep["rows"]]
    assert all(place["time"] in (place["time_min"], place["time_max"]) for _, place in times)
    printed = [line.split("|") for line in run.stdout.splitlines()[2:] if line[0] != "#"]
    assert len(printed) == 3
    for cells, (size, place) in zip(printed, times):
        assert int(cells[0]) == size and cells[3] == " success"
        assert abs(float(cells[1]) - place["time"]) < 0.006
        assert abs(float(cells[2]) - size / place["time"] / 1e3) < 1e-5

    (lab.folder / "table").write_text(run.stdout)
    explained = lab.program(BIN / "muster", "explain", "table", "--json", "-").expect(0)
    read = json.loads(explained.stdout)
    sweep, = read["sweeps"]
    assert (read["backend"], sweep["collective"], sweep["ranks"]) == ("cpu", "reduce_scatter", 2)
    assert [row["size"] for row in sweep["rows"]] == [8192, 16384, 32768]


def test_a_table_whose_counts_were_rounded_up_reads_back(lab):
    (lab.folder / "table").write_text(
        "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n"
        "16368             | 100.00         | 0.24576              | success\n")
    explain = [BIN / "muster", "explain", "table", "--collective", "alltoallv", "--ranks"]
    lab.program(*explain, "24").expect(0)
    assert "not its size over its time" in lab.program(*explain, "8").expect(2).stderr


def compared_sizes(lab, old, new):
    """Speed is not the subject, so either outcome will do."""
    run = lab.program(BIN / "muster", "compare", old, new, "--json", "-").wait()
    assert run.code in (0, 1), run.stderr
    curve, = json.loads(run.stdout)["comparison"]["curves"]
    return [(size["old_size"], size["size"]) for size in curve["sizes"]]


@pytest.mark.parametrize("test, sizes", [
    ("alltoall_test -b 128K -e 512K -f 2", [(131070, 132096), (262140, 262656), (524280, 525312)]),
    ("all_reduce_test -b 1000 -e 1202 -i 101", [(1000, 1000), (1101, 1104), (1202, 1204)])])
def test_a_table_has_every_size_in_common_with_its_own_record(lab, test, sizes):
    run = lab.run("-n 3", test, "-n 1 -w 0 -p 3 --backend cpu --json run.json")
    (lab.folder / "table").write_text(run.stdout)
    assert compared_sizes(lab, "table", "run.json") == sizes


def test_sizes_that_were_aligned_to_other_rank_counts_are_compared(lab):
    for ranks in (2, 3):
        lab.run("-n %d all_gather_test -b 8K -e 600K -f 8 -n 1 -w 0 -p %d --backend cpu "
                "--json %d.json" % (ranks, ranks, ranks))
    assert compared_sizes(lab, "2.json", "3.json") == [(8192, 8196), (65536, 65520),
                                                       (524288, 524160)]
