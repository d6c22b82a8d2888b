"""How many have succeeded, of a filter's executions or of a Map's items."""

import time
from collections import Counter
from collections.abc import Iterator

from stepwell.cli.clients.rest import Api, Json, path

SUPERSEDED = "Stepwell.Superseded"

_FAILURES = ("failed", "timed_out", "aborted")
_OTHERS = ("running", "paused", *_FAILURES, "superseded")
_MAX_PAUSE_SECONDS = 30
_ROUGH = " These counts are not exact."


def is_superseded(execution: Json) -> bool:
    """Another of its key took its place, which is no failure."""
    return bool(execution["status"] == "ABORTED" and execution["error"] == SUPERSEDED)


def failures_in(counts: Json) -> int:
    return sum(counts[name] for name in _FAILURES)


def batch_line(counts: Json) -> str:
    return _line(counts, "succeeded", {name.replace("_", " "): counts[name] for name in _OTHERS})


def map_line(map: Json) -> str:
    rest = "to go" if map["status"] == "RUNNING" else "unfinished"
    strand = "" if map["strand"] == "root" else f" (strand {map['strand']})"
    others = {"failed": map["failed"], rest: map["unfinished"]}
    return f"{map['state']}{strand}: {_line(map, 'items succeeded', others)}"


def follow(api: Api, machine: str, batch: str, expected: int) -> Json:
    """The counts of a batch, once none of its `expected` executions is left to end."""
    from stepwell.cli.inputs.progress import progress_bar

    filter, pause = {"machine": machine, "label": f"batch:{batch}"}, 0.1
    with progress_bar() as progress:
        bar = progress.add_task("Running", total=expected)
        while True:
            began, counts = time.monotonic(), api.get(path("counts"), **filter)
            if not (counts["exact"] or _live(counts)):
                counts = _listed_counts(api, filter, expected) or counts
            ended = counts["total"] - _live(counts)
            progress.update(bar, completed=ended, description=f"{failures_in(counts):,} failed")
            if counts["exact"] and not _live(counts):
                return counts
            # A large batch takes longer to count, and is counted less often.
            pause = min(max(4 * (time.monotonic() - began), min(2 * pause, 2)), _MAX_PAUSE_SECONDS)
            time.sleep(pause)


def _live(counts: Json) -> int:
    return int(counts["running"] + counts["paused"])


def _listed_counts(api: Api, filter: dict[str, Json], total: int) -> Json:
    """For a batch too large to count, since lists leave out none. None while any has not ended."""

    def listed(status: str) -> Iterator[Json]:
        pages = api.pages(path("executions"), status=status, children="false", **filter)
        return (each for page in pages for each in page["items"])

    if any(listed("RUNNING")) or any(listed("PAUSED")):
        return None
    found = Counter(
        "superseded" if is_superseded(execution) else name for name in _FAILURES for execution in listed(name.upper())
    )
    others = {name: found[name] for name in _OTHERS}
    return {"total": max(total, found.total()), "succeeded": max(total - found.total(), 0), **others, "exact": True}


def _line(counts: Json, verb: str, others: dict[str, int]) -> str:
    rest = ", ".join(f"{count:,} {name}" for name, count in others.items() if count)
    line = f"{counts['succeeded']:,} of {counts['total']:,} {verb}{rest and f'; {rest}'}."
    return line if counts["exact"] else line + _ROUGH
