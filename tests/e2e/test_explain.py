"""muster explain: layouts, what is inferred, and the forms in which people keep output."""
import re

import pytest

from harness import BIN, COLLECTIVES
from printed import Table, explain, explain_files, hccl

FIRST = ["all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce"]
LATER = FIRST + ["alltoall", "sendrecv", "hypercube"]
LOG = "%s:71:93 [0] NCCL INFO Connected all rings"


def assert_reads(sweep, table):
    assert (sweep["collective"], sweep["ranks"]) == (table.collective, table.ranks)
    assert [row["size"] for row in sweep["rows"]] == [table.size(size) for size in table.sizes]
    for row, size in zip(sweep["rows"], table.sizes):
        for place, key in enumerate(["out_of_place", "in_place"]):
            _, algbw, busbw = table.figures(size, place)
            assert row[key]["algbw"] == pytest.approx(algbw, abs=0.011, rel=1e-4)
            assert row[key]["busbw"] == pytest.approx(busbw, abs=0.011, rel=1e-4)


@pytest.mark.parametrize("year, names", [(2017, FIRST), (2019, FIRST + ["alltoall"]), (2021, LATER),
                                         (2022, LATER), (2023, LATER),
                                         (2026, LATER + ["gather", "scatter"])])
def test_every_layout_gives_its_collective_and_figures(lab, year, names):
    tables = [Table(name, ranks, year) for name in names for ranks in (2, 8)]
    record = explain(lab, sum((table.lines() for table in tables), [])).record
    assert len(record["sweeps"]) == len(tables)
    for sweep, table in zip(record["sweeps"], tables):
        assert_reads(sweep, table)
        assert sweep["complete"] and sweep["wrong"] == 0
    assert [finding for finding in record["findings"] if finding["severity"] != "note"] == []


def test_the_job_hosts_and_ranks_are_those_printed(lab):
    record = explain(lab, Table().lines()).record
    assert (record["status"], record["backend"]) == ("passed", "nccl")
    assert {host["name"]: host["ranks"] for host in record["hosts"]} == {"alpha": 2, "beta": 2}
    assert [(rank["host"], rank["pid"], rank["name"]) for rank in record["ranks"]][1:3] == [
        ("alpha", 71, "Some GPU"), ("beta", 72, "Some GPU")]
    job = record["job"]
    assert (job["min_bytes"], job["max_bytes"], job["step_factor"]) == (1024, 1 << 30, 16)
    assert (job["iters"], job["warmup_iters"], job["collectives"]) == (30, 5, ["all_reduce"])


@pytest.mark.parametrize("options", [dict(per_iter=True), dict(cputime=True), dict(rate=0.013),
                                     dict(ranks=1, rate=1e9, hosts=["alpha"])])
@pytest.mark.parametrize("has_heading", [True, False])
def test_other_columns_and_exponents(lab, options, has_heading):
    table = Table(year=2026, **options)
    rows = [row + "  2026-01-31 10:11:12" for row in table.rows()]
    lines = table.top() * has_heading + rows + table.footer()
    sweep, = explain(lab, lines, "--ranks %d" % table.ranks).record["sweeps"]
    assert_reads(sweep, table)
    assert sweep["rows"][-1]["in_place"]["time"] == pytest.approx(table.figures(1 << 30, 1)[0],
                                                                  rel=0.01)


def test_ranks_are_inferred_from_bare_rows_and_never_wrongly(lab):
    tables = [Table(name, ranks, rate=181.9) for name in ("all_reduce", "all_gather")
              for ranks in (2, 3, 7, 24, 64)]
    sweeps = explain(lab, sum((t.rows() + t.footer() for t in tables), [])).record["sweeps"]
    assert len(sweeps) == len(tables)
    for sweep, table in zip(sweeps, tables):
        assert_reads(sweep, table)
    large = Table(ranks=2048, rate=3.1)
    message = explain(lab, large.rows() + large.footer(), code=2).stderr
    assert "give --ranks" in message
    stated = explain(lab, large.rows() + large.footer(), "--ranks 2048")
    assert_reads(stated.record["sweeps"][0], large)


def test_a_shortened_listing_does_not_set_the_rank_count(lab):
    table = Table(ranks=16)
    top = table.heading() + table.listing()[:3] + ["..."]
    run = explain(lab, top + table.rows() + table.footer())
    assert (run.record["sweeps"][0]["ranks"], run.record["ranks"]) == (16, [])
    assert "only 3 of the ranks are listed" in run.stdout


@pytest.mark.parametrize("table, choices", [
    (Table("gather"), "gather or scatter"),
    (Table("alltoall", checked=False), "all_gather or alltoall"),
    (Table("sendrecv", 2, checked=False), "all_reduce or sendrecv")])
def test_what_the_numbers_leave_open_is_asked_for(lab, table, choices):
    assert "may be %s: give --collective" % choices in explain(lab, table.lines(), code=2).stderr
    command = "$ mpirun -np %d ./build/%s_perf -n 30" % (table.ranks, table.collective)
    assert_reads(explain(lab, [command] + table.lines()).record["sweeps"][0], table)
    # A stated collective is for the run that needs it.
    run = explain(lab, Table("reduce").lines() + table.lines(), "--collective " + table.collective)
    assert [sweep["collective"] for sweep in run.record["sweeps"]] == ["reduce", table.collective]


@pytest.mark.parametrize("year, option", [(2023, "--ranks 8"), (2023, "--ranks 2"),
                                          (2023, "--collective all_gather"),
                                          (2026, "--collective reduce")])
def test_a_stated_value_may_not_contradict_the_table(lab, year, option):
    assert option in explain(lab, Table(year=year).lines(), option, code=2).stderr


def test_an_edited_figure_is_refused_by_its_line(lab):
    lines = Table().lines()
    lines[-4] = lines[-4].replace("55.9", "95.9", 1)
    assert "line %d do not fit" % (len(lines) - 3) in explain(lab, lines, code=2).stderr


@pytest.mark.parametrize("prefix", [
    " 0: ", "[1,0]<stdout>:", "[prterun-login-812@1,0]<stdout>: ", "[0] ", "alpha: ", "> ",
    "[pod/bench-launcher-x7/main] 2026-01-31T10:11:{n:02}.123456789Z ", "{n}:", "{n:6}\t",
    "Jan 31 10:11:{n:02} alpha job.sh[812]: ", "bench-1  | ", "[ {n}.25] ",
    "(head, rank=0, pid=38) [1,0]<stdout>:"])
def test_prefixes_change_nothing_even_with_a_log_line_inside_each_row(lab, prefix):
    table = Table()
    clean = explain(lab, table.lines()).record
    lines = table.top()
    for index in range(len(table.sizes)):
        start, first, second = table.parts(index)
        lines += [start + LOG % "alpha", LOG % "beta", first + LOG % "alpha", second]
    lines += table.footer()
    record = explain(lab, [prefix.format(n=n + 1) + line for n, line in enumerate(lines)]).record
    assert record["sweeps"] == clean["sweeps"]
    assert [host["name"] for host in record["hosts"]] == ["alpha", "beta"]
    assert record["findings"] == clean["findings"]


@pytest.mark.parametrize("year, checked", [(2019, True), (2023, True), (2023, False)])
@pytest.mark.parametrize("between", [
    "[1,0]<stdout>:", "Sat Jan 31 10:11:12 2026[1,0]<stdout>:", "[0] ", "Warning: no display\n",
    "NCCL version 2.21.5+cuda12.4\n", LOG % "7f3a" + "\n",
    "\n[2026-01-31 10:11:12] 7f3a:71:93 [0] init.cc:9 NCCL WARN odd\n",
    "[1,1]<stdout>:" + LOG % "7f3a" + "\n[1,0]<stdout>:"])
def test_whatever_lands_inside_a_row(lab, year, checked, between):
    table = Table(year=year, checked=checked, hosts=["7f3a"] * 2)
    rows = ["[1,0]<stdout>:" * ("stdout" in between) + between.join(table.parts(index))
            for index in range(len(table.sizes))]
    record = explain(lab, table.top() + rows + table.footer()).record
    assert_reads(record["sweeps"][0], table)
    assert [host["name"] for host in record["hosts"]] == ["7f3a"]


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: re.sub(r"(\d+|Rank)", "\033[1;32m\\1\033[0m", text),
    lambda text: re.sub(" +", " ", text).replace("\n ", "\n\n").rstrip(),
    lambda text: re.sub(" +", "\t", text).replace("#\t", ""),
    lambda text: text.replace("  ", "\u00a0 "),
    lambda text: "Here is what we get:\n```\n" + text + "```\nIs the Avg bus bandwidth low?\n"])
def test_the_way_it_was_saved_changes_nothing(lab, change):
    text = "\n".join(Table().lines()) + "\n"
    clean, changed = (explain(lab, each.encode()).record for each in (text, change(text)))
    for sweep in changed["sweeps"] + clean["sweeps"]:
        del sweep["origin"]["source"]
    for key in ("sweeps", "hosts", "ranks", "job", "findings"):
        assert changed[key] == clean[key]


def test_several_files_and_stdin(lab):
    for name in ("all_reduce", "broadcast"):
        (lab.folder / name).write_text("\n".join(Table(name).lines()))
    run = explain_files(lab, ["all_reduce", "broadcast"])
    assert run.record["job"]["collectives"] == ["all_reduce", "broadcast"]
    piped = lab.program("sh", "-c", 'cat broadcast | "$0" explain', BIN / "muster").expect(0)
    assert "stdin:1: broadcast on nccl, 4 ranks on 2 hosts" in piped.stdout


def test_rccl_tests_with_one_place(lab):
    table = Table()
    lines = table.heading() + ["rccl-tests: Version develop:1a2b3c4"] + table.listing()
    lines += ["#      in-place", "#  size  count  type  redop  root  time  algbw  busbw #wrong"]
    lines += ["".join(table.parts(index)[::2]) for index in range(len(table.sizes))]
    record = explain(lab, lines + table.footer()).record
    row = record["sweeps"][0]["rows"][-1]
    assert record["backend"] == "rccl" and row["out_of_place"] is None
    assert row["in_place"]["busbw"] == pytest.approx(table.busbws()[-1], abs=0.01)


@pytest.mark.parametrize("unit", [1e9, 1 << 30])
def test_hccl_test_is_in_gb_whichever_it_printed(lab, unit):
    assert "give --collective and --ranks" in explain(lab, hccl(unit), code=2).stderr
    for run in (explain(lab, hccl(unit), "--collective all_reduce --ranks 8"),
                explain(lab, ["mpirun -n 8 ./bin/all_reduce_test -n 20"] + hccl(unit))):
        sweep, = run.record["sweeps"]
        assert (run.record["backend"], sweep["complete"], sweep["wrong"]) == ("hccl", True, 0)
        assert sweep["max_busbw"] == pytest.approx(20 * 2 * 7 / 8)
        assert (sweep["rows"][0]["type"], sweep["rows"][0]["in_place"]) == (None, None)


def test_musters_own_tables_give_back_their_record(lab):
    live = lab.run("--backend cpu -np 4", ",".join(COLLECTIVES), "-b 64 -e 256K -f 64 -n 2")
    record = explain(lab, live.stdout.encode()).record
    assert record["backend"] == "cpu" and len(record["sweeps"]) == len(COLLECTIVES)
    for read, made in zip(record["sweeps"], live.record["sweeps"]):
        for key in ("collective", "ranks", "wrong", "complete"):
            assert read[key] == made[key]
        assert read["avg_busbw"] == pytest.approx(made["avg_busbw"], rel=1e-4, abs=1e-9)
        assert len(read["rows"]) == len(made["rows"])
        for read_row, made_row in zip(read["rows"], made["rows"]):
            for key in ("size", "count", "type", "op", "root"):
                assert read_row[key] == made_row[key]
            for key in ("time", "algbw", "busbw", "wrong"):
                assert read_row["in_place"][key] == pytest.approx(made_row["in_place"][key],
                                                                  rel=1e-3, abs=0.011)
    mixed = explain(lab, live.stdout.splitlines() + Table().lines(), code=2)
    assert "ran on cpu but" in mixed.stderr
