"""Saved tables that repeat, or that are longer than a record keeps."""
import pytest

from harness import BIN
from made import G, M, compare, save
from metrics import Metrics
from printed import Table, explain


def soak_log(cycles, share=lambda cycle: 1, sizes=(64 * M, G), clock=False):
    """A table of 100 GB/s of algbw, times each cycle's share."""
    lines = Table(sizes=sizes).top()
    for cycle in range(cycles):
        moment = "  2026-03-01 10:%02d:00" % cycle if clock else ""
        lines += [row + moment for row in Table(sizes=sizes, rate=100 * share(cycle)).rows()]
    return lines + Table().footer()[:1]


def busbw(share=1):
    return pytest.approx(Table(rate=100 * share).figures(G, 1)[2], rel=0.003)


def muster(lab, *words, code=0):
    return lab.program(BIN / "muster", *words).expect(code)


@pytest.mark.parametrize("sizes", [(64 * M, G), (G,)])
def test_a_log_that_repeats_gets_its_summary(lab, sizes):
    run = explain(lab, soak_log(30, lambda cycle: 0.5 if cycle == 11 else 1, sizes))
    size = run.record["sweeps"][0]["soak"]["sizes"][-1]
    assert (size["samples"], size["median"], size["worst"]) == (30, busbw(), busbw(0.5))
    assert "in cycle 12\n" in run.stdout and run.findings("soak-dips")
    for saved in ("saved.txt", run.record_path):
        assert "in cycle 12\n" in muster(lab, "report", saved).stdout


def test_a_logs_dip_has_its_time_of_day(lab):
    lab.env["TZ"] = "JST-9"
    run = explain(lab, soak_log(30, lambda cycle: 0.5 if cycle == 11 else 1, clock=True))
    assert "at 2026-03-01 10:11:00 JST" in run.stdout
    assert run.record["sweeps"][0]["soak"]["sizes"][1]["worst_at"] == "2026-03-01T01:11:00Z"


def test_a_size_that_rounding_repeats_is_no_soak(lab):
    rows = Table("all_gather", sizes=[8, 16, 1024, 1025, 2048]).rows()
    assert "soak" not in explain(lab, rows, "--collective all_gather").record["sweeps"][0]


def test_a_broken_row_does_not_make_a_soak_several_jobs(lab):
    lines = soak_log(5)
    lines[-5] = lines[-5][:60]
    run = explain(lab, lines)
    assert [size["samples"] for size in run.record["sweeps"][0]["soak"]["sizes"]] == [4, 5]


def test_a_long_log_is_judged_on_all_of_it(lab):
    top, (good, slow) = Table(sizes=[G]).top(), (Table(sizes=[G], rate=r).rows() for r in (100, 50))
    lines = top + good * 10100 + slow * 11000 + Table().footer()[:1]
    run = muster(lab, "compare", save(lab, "old", top + good + lines[-1:]), save(lab, "new", lines),
                 "--csv", "rows.csv", code=1)
    assert "-49.9%  REGRESSED" in run.stdout and "of the 21100 rows" in run.stderr


def test_a_late_decay_is_a_regression_unless_the_baseline_had_it_too(lab):
    steady, decayed = soak_log(40), soak_log(40, lambda cycle: 1 if cycle < 30 else 0.8)
    run = compare(lab, steady, decayed, 1, "--prometheus out.prom")
    assert "last tenth counts" in run.stdout
    assert Metrics(lab.folder / "out.prom").values("baseline_change_ratio", size_bytes=str(G)) == \
        [pytest.approx(-0.2, abs=0.002)]
    compare(lab, steady, explain(lab, decayed).record, 1)
    compare(lab, decayed, decayed, 0)
    compare(lab, decayed, steady, 0)


def test_the_metric_of_change_leaves_out_small_sizes(lab):
    compare(lab, Table(rate=100).lines(), Table(rate=50).lines(), 1, "--prometheus out.prom")
    changes = {int(labels["size_bytes"]): value for name, labels, value in
               Metrics(lab.folder / "out.prom").samples if name == "muster_baseline_change_ratio"}
    assert changes == pytest.approx({
        size: Table(rate=100).figures(size, 0)[0] / Table(rate=50).figures(size, 0)[0] - 1
        for size in (4 * M, 64 * M, G)}, abs=0.002)


def test_a_log_without_rows_has_no_time_of_day_in_its_metrics(lab):
    explain(lab, Table().top(), "--prometheus out.prom", code=1)
    assert "timestamp" not in Metrics(lab.folder / "out.prom").text


@pytest.mark.parametrize("latest", [1, 2])
def test_a_thinned_record_prints_a_table_that_reads_again(lab, latest):
    record = lab.run("--backend cpu all_reduce -b 1K -e 4K -f 2 -n 1 -N 3").record
    sweep = record["sweeps"][0]
    sweep.update(rows=sweep["rows"][:6] + [sweep["rows"][6 + latest]], rows_omitted=2)
    table = muster(lab, "report", save(lab, "thinned.json", record)).stdout
    assert len(explain(lab, table.splitlines()).record["sweeps"][0]["rows"]) == 7
