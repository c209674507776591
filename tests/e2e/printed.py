"""Makes the text that nccl-tests, rccl-tests and hccl_test have printed over the years."""
SHARES = {"all_gather", "reduce_scatter", "alltoall", "gather", "scatter", "hypercube"}
REDUCING = {"all_reduce", "reduce_scatter", "reduce"}
ROOTED = {"broadcast", "reduce", "gather", "scatter"}
SIZES = [1 << power for power in range(10, 31, 4)]


def factor(collective, ranks):
    if collective in ("broadcast", "reduce", "sendrecv", "hypercube"):
        return 1
    return (2 if collective == "all_reduce" else 1) * (ranks - 1) / ranks


def fitted(value, width):
    for form in ("%.2f", "%.1f", "%.0f"):
        if len(form % value) <= width:
            return form % value
    return ("%.1e" if width >= 7 else "%.0e") % value


class Table:
    """One run. `year` picks the layout: 2017, 2019, 2021, 2022, 2023 or 2026."""

    def __init__(self, collective="all_reduce", ranks=4, year=2023, sizes=SIZES, rate=37.3,
                 checked=True, hosts=("alpha", "beta"), cputime=False, per_iter=False):
        vars(self).update(locals())
        self.checks = {}  # (row, place): the cell
        self.failed = 0
        self.has_op = year >= 2022 or collective in REDUCING or collective == "alltoall"
        self.has_root = year >= 2022 or collective in ROOTED

    def size(self, asked):
        return asked // self.ranks // 16 * 16 * self.ranks if self.collective in SHARES else asked

    def figures(self, asked, place):
        """The time, algbw and busbw before rounding, as they are defined today."""
        size = self.size(asked)
        time = 21.7 + place + size / self.rate / 1e3
        moved = size * (self.ranks - 1) / self.ranks if self.collective == "hypercube" else size
        return time, moved / time / 1e3, moved / time / 1e3 * factor(self.collective, self.ranks)

    def busbws(self):
        return [self.figures(size, place)[2] for size in self.sizes for place in (0, 1)]

    def heading(self):
        lines = []
        if self.year >= 2026:
            lines += ["# nccl-tests version 2.19.6 nccl-headers=22809 nccl-library=22809",
                      "# Collective test starting: %s_perf" % self.collective]
        lines.append("%snThread 1 nGpus 1 minBytes %d maxBytes %d step: 16(factor) warmup iters: 5 "
                     "iters: 30 validation: %d " % ("# " * (self.year > 2017), self.sizes[0],
                                                    self.sizes[-1], self.checked))
        return lines + ["# Using devices"]

    def listing(self):
        return ["#  Rank %2d %s%son %10s device %2d [0x1b] Some GPU" % (
            rank, "Group  0 " * (self.year >= 2023), "Pid %6d " % (70 + rank) * (self.year > 2017),
            self.hosts[rank * len(self.hosts) // self.ranks], rank) for rank in range(self.ranks)]

    def columns(self):
        check = {2017: "res", 2019: "error", 2021: "error"}.get(self.year, "#wrong")
        place = "  %s  algbw  busbw  %s%s" % ("cputime" if self.cputime else "time", check,
                                              "  i_min  i_max  i_p99  i_cv%" * self.per_iter)
        return ["#    size   count   type" + "  redop" * self.has_op + "  root" * self.has_root +
                place * 2]

    def place(self, index, place):
        time, algbw, busbw = self.figures(self.sizes[index], place)
        if self.year <= 2019 and self.collective in ("all_gather", "reduce_scatter"):
            algbw = busbw
        skipped = place and self.collective in ("alltoall", "sendrecv")
        check = ("N/A" if not self.checked else
                 ("1e+00" if skipped else "2e-07") if self.year < 2022 else
                 "N/A" if skipped else "0")
        check = self.checks.get((index, place), check)
        time = 3.21 if self.cputime else time
        if self.year >= 2026:
            return "  %7s  %6s  %6s  %6s%s" % (fitted(time, 7), fitted(algbw, 6), fitted(busbw, 6),
                                               check, "    20.00    31.50    31.50     2.10" *
                                               self.per_iter)
        shown = ("%.3f" % (time / 1e3) if self.year == 2017 else
                 "%.*f" % ((time < 100) + (time < 10000), time))
        return "  %7s  %6.2f  %6.2f  %5s" % (shown, algbw, busbw, check)

    def parts(self, index):
        """A row, in the three parts in which it is printed."""
        size = self.size(self.sizes[index])
        count = size // 4 // (self.ranks if self.collective in SHARES else 1)
        op = ("sum" if self.collective in REDUCING | {"sendrecv"} else
              "none" if self.year >= 2023 and self.collective != "hypercube" else "")
        start = "%12d  %12d  %*s" % (size, count, 6 if self.year <= 2019 else 8, "float")
        start += "  %6s" % op * self.has_op
        start += "  %6d" % (0 if self.collective in ROOTED else -1) * self.has_root
        return [start, self.place(index, 0), self.place(index, 1)]

    def rows(self):
        return ["".join(self.parts(index)) for index in range(len(self.sizes))]

    def footer(self):
        return ["# Out of bounds values : %d %s" % (self.failed, "FAILED" if self.failed else "OK"),
                "# Avg bus bandwidth    : %g " % (sum(self.busbws()) / len(self.busbws())), "#"]

    def top(self):
        return self.heading() + self.listing() + self.columns()

    def lines(self):
        return self.top() + self.rows() + self.footer()


def hccl(unit=1e9, results=("success",) * 3):
    lines = ["the minbytes is 1048576, maxbytes is 4194304, iters is 20, warmup_iters is 5",
             "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:"]
    for doublings, result in enumerate(results):
        size = 1 << 20 + doublings
        lines.append("%-17d | %-14.2f | %-20.5f | %s" % (size, size / 2e4, 2e10 / unit, result))
    return lines


def explain(lab, lines, options="", code=0):
    """Runs muster explain on a file of those lines, or of those bytes."""
    data = lines if isinstance(lines, bytes) else "\n".join(lines + [""]).encode()
    (lab.folder / "saved.txt").write_bytes(data)
    return explain_files(lab, ["saved.txt"], options, code)


def explain_files(lab, paths, options="", code=0):
    """A code of None is any that comes with a record."""
    path = lab.folder / ("record%d.json" % len(lab.programs))
    run = lab.start(["explain", "--json", path] + paths, options)
    run.record_path = path
    return run.expect(min(run.wait().code, 1) if code is None else code)
