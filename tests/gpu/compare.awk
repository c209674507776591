# Sets Muster's times beside nccl-tests', as medians over several runs of each, and exits 1 unless
# they agree. Each file is one run's table and a last line "wall SECONDS"; `who=muster` or
# `who=reference` comes before it. With -v gpus=1, in-place times are shown but not judged: one rank
# in place does nothing, so they are only what each harness adds.

function add(what, value) {
    samples[who, what, ++counts[who, what]] = value + 0
}

function median(whose, what,    n, i, j, sorted) {
    n = counts[whose, what]
    for (i = 1; i <= n; i++) {
        for (j = i; j > 1 && sorted[j - 1] > samples[whose, what, i]; j--)
            sorted[j] = sorted[j - 1]
        sorted[j] = samples[whose, what, i]
    }
    return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

function complain(text) {
    complaints = complaints text "\n"
}

function show(size, place, judged,    ours, theirs, percent, apart) {
    ours = median("muster", size place)
    theirs = median("reference", size place)
    percent = theirs > 0 ? 100 * (ours - theirs) / theirs : 100
    apart = judged && (percent > TOLERANCE || percent < -TOLERANCE)
    printf " %10.2f %10.2f %+7.1f%%%s", ours, theirs, percent, apart ? "!" : " "
    judged_times += judged
    apart_times += apart
}

BEGIN {
    TOLERANCE = 2
    JUDGED_FROM = 1048576
}

match($0, /nccl-library=[0-9]+/) {
    library[who] = substr($0, RSTART, RLENGTH)
}

NF == 13 && $1 ~ /^[0-9]+$/ {
    if (!seen[$1]++)
        sizes[++size_count] = $1
    add($1 "out", $6)
    add($1 "in", $10)
}

$1 == "wall" {
    add("wall", $2)
}

END {
    printf "%12s %30s  %30s\n", "", "out of place (us)", "in place (us)"
    printf "%12s %10s %10s %8s  %10s %10s\n", "bytes", "muster", "nccl-tests", "", "muster", "nccl-tests"
    for (k = 1; k <= size_count; k++) {
        size = sizes[k]
        if (counts["muster", size "out"] != counts["muster", "wall"] ||
            counts["reference", size "out"] != counts["reference", "wall"]) {
            complain("not every run has one row of " size " bytes")
            continue
        }
        printf "%12s", size
        show(size, "out", size + 0 >= JUDGED_FROM)
        show(size, "in", size + 0 >= JUDGED_FROM && gpus > 1)
        print ""
    }
    muster_wall = median("muster", "wall")
    reference_wall = median("reference", "wall")
    printf "whole checked sweep: muster %.2f s, nccl-tests %.2f s\n", muster_wall, reference_wall

    if (("muster" in library) && ("reference" in library) && library["muster"] != library["reference"])
        complain("they load different NCCLs: " library["muster"] " and " library["reference"])
    if (!judged_times)
        complain("no row of 1 MiB or more to compare")
    if (apart_times)
        complain(apart_times " of " judged_times " times from 1 MiB up differ by over " TOLERANCE "% (!)")
    if (muster_wall >= reference_wall)
        complain("muster's sweep did not finish sooner")
    printf "%s", complaints
    exit (complaints != "")
}
