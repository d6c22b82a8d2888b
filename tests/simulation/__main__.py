import argparse
import gc
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from tests.simulation.scenario import THEMES, simulate
from tests.simulation.side_runs import SIDE_RUNS

parser = argparse.ArgumentParser(
    prog="scripts/simulate",
    description="Run the engine under faults, seed by seed.",
    epilog="With --coverage, it prints the share of the engine that the seeds run.",
)
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=1000, help="how many seeds")
parser.add_argument("--theme", choices=sorted({*THEMES, *SIDE_RUNS}), help="one kind of run, instead of a mix")
parser.add_argument("--processes", type=int, help="how many run seeds at once (default: one for each core)")
parser.add_argument("--twice", action="store_true", help="run each seed again, and check that it stores the same")


def run(seed, theme, twice):
    """Returns the report, or what went wrong."""
    try:
        report = simulate(seed, theme)
        assert not twice or report == simulate(seed, theme), f"seed {seed} did not repeat"
    except AssertionError as broken:
        return str(broken)
    finally:
        gc.collect(0)
    return report


if __name__ == "__main__":
    options = parser.parse_args()
    gc.freeze()
    gc.disable()  # Collecting once for each seed saves a fifth of the time.
    tally, broken, seeds = Counter(), 0, range(options.first, options.first + options.count)
    # Python 3.14 no longer forks unless asked, and a new process could not import `run` from here.
    with ProcessPoolExecutor(options.processes, get_context("fork")) as pool:
        for report in pool.map(partial(run, theme=options.theme, twice=options.twice), seeds, chunksize=10):
            if isinstance(report, str):
                broken += 1
                print(report, flush=True)
            else:
                tally += report.tally
    seen = ", ".join(f"{count:,} {name}" for name, count in sorted(tally.items()))
    print(f"{options.count - broken} of {options.count} seeds kept the promises: {seen}")
    raise SystemExit(bool(broken))
