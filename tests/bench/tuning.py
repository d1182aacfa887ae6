"""The predictors' sizes, and `tune` against a search of every candidate."""
import statistics
import tempfile
from pathlib import Path

from harness import TOP, has_kvm, rows, show, spend

RANGES = "1..32x1..64"


def sizes():
    runs = [spend("verify", "--mitigation=rsb-one,rsb-fill") for _ in range(10)]
    for group, field in ("history", "length"), ("returns", "depth"):
        found = [run[0][group].get(field, -9) for run in runs]
        median = statistics.median(found)
        near = sum(abs(value - median) <= 2 for value in found)
        show(f"`{group}.{field}`: its median in 10 runs, and the runs within two of that",
             f"{median:.0f}, {near}; published: {runs[0][0][group].get('published', 'none')}", "at least 9", near >= 9)
    margins = [[row.get("margin", 0) for row in run[0]["results"]] for run in runs]
    right = sum(one in (1, 2) and fill >= 16 for one, fill in margins)
    show("`rsb-one` replaces 1 or 2 entries, and `rsb-fill` at least 16", f"{right} of 10 runs", "at least 9",
         right >= 9)


def costs(names):
    found = rows(f"--exit={'outl' if has_kvm() else 'syscall'}", "--time=15", "--mitigation=" + ",".join(names))
    return {name: found[name]["cost_core"]["value"] for name in names}


def exhaustive_edge():
    """Verifies each line up to its first three loops that clear."""
    edge = []
    for outer in range(1, 33):
        clearing = []
        for first in range(1, 65, 8):
            if len(clearing) < 3:
                found = rows("verify", f"--mitigation=bhb:{outer}x{first}..{first + 7}")
                clearing += [name for name, row in found.items() if row["effect"] == "shown"]
        edge += clearing[:3]
    cost = {**costs(edge[::2]), **costs(edge[1::2])}
    return sorted(cost, key=cost.get)[:8]


def tune():
    runs = [spend("tune", f"--mitigation=bhb:{RANGES}") for _ in range(10)]
    answers = [run[0]["cheapest"] for run in runs]
    with tempfile.TemporaryDirectory() as folder:
        source = (TOP / "tests/fixtures/sequences/kernel_style.S").read_text()
        Path(folder, "clear.S").write_text(source.replace("movzbl\tlevels(%rip)", "movl\t$OUTER")
                                           .replace("movzbl\thops(%rip)", "movl\t$INNER"))
        own = spend("tune", f"--mitigation={folder}/clear.S@OUTER=1..32@INNER=1..64")[0]["cheapest"]
        best = exhaustive_edge()
        cost = costs(sorted({*best, *answers, own}))
    least = min(cost[name] for name in best)
    good = sum(rows("verify", f"--mitigation={name}")[name]["effect"] == "shown" and cost[name] <= 1.1 * least
               for name in answers)
    slowest = max(run[1] for run in runs)
    show(f"`tune --mitigation=bhb:{RANGES}`: the slowest of 10 runs", f"{slowest:.0f} s", "at most 60 s", slowest <= 60)
    show("Its answer is shown by `verify`, and within 10% of an exhaustive search's",
         f"{good} of 10; mostly `{statistics.mode(answers)}`", "at least 9", good >= 9)
    show("The answer for a kernel-style file, against that cost", f"{cost[own] / least:.2f}x", "at most 1.1x",
         cost[own] <= 1.1 * least)
