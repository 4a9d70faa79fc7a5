"""Times whole tollint processes beside their peers, and prints a Markdown table.

Exit status: 0 if every target is met, 1 if one is missed, 2 if a command fails or gives a wrong answer.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import code, everyday, history, logs, million, monorepo, strains
from benchmarks.bench import Bench
from benchmarks.measure import BenchmarkError
from benchmarks.table import HEADER, machine

ROWS = {
    "reference": everyday.reference,
    "hook": everyday.hook,
    "bundles": everyday.bundle_tree,
    "monorepo": monorepo.monorepo,
    "proofs": everyday.proofs,
    "tiers": strains.tier_files,
    "macros": strains.macro_sources,
    "tracked": strains.tracked_files,
    "code": code.commits,
    "rewrite": code.rewrite,
    "crowd": code.among_many_files,
    "history": history.long_history,
    "log": logs.large_log,
    "hipdnn": million.hipdnn,
    "rocblas": million.rocblas,
    "tangled": million.tangled,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROWS", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each long command (default: 3)")
    parser.add_argument("--names", type=int, default=1_000_000, help="in the large rows (default: a million)")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the workloads there, to profile")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]}")
    if arguments.repeats < 1 or arguments.names < 10_000:
        parser.error("it takes at least 1 repeat and 10,000 names")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    clock = "Processor" if arguments.cpu else "Elapsed"
    print(f"{machine()}. {clock} time, `--repeats {arguments.repeats}`.\n\n{HEADER}", flush=True)
    is_met = True
    with TemporaryDirectory(prefix="tollint-bench-") as temporary:
        root = Path(arguments.keep or temporary).resolve()
        bench = Bench(root, repeats=arguments.repeats, names=arguments.names, cpu=arguments.cpu)
        try:
            for row in arguments.rows or ROWS:
                for result in ROWS[row](bench):
                    print(result.row(), flush=True)
                    is_met &= result.is_met
        except BenchmarkError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
