"""hccl_test's table from a real run, and back in through muster explain."""
import json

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
