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
