"""The spans that the steps made, as a collector would put them together."""

from collections import Counter, defaultdict

from stepwell.core.entries import Ended
from stepwell.core.traces import trace_of


def check(run):
    if run.world.spans is None:
        return Counter()
    places = defaultdict(set)
    for trace, span in run.world.spans:
        places[trace, span.id].add((span.name, span.parent))
    twice = [found for found in places.values() if len(found) > 1]
    # A redrive numbers its steps from the last commit, and so may repeat the ids of steps that were not committed.
    commits_all = "Checkpoint" not in run.options
    assert not (twice and commits_all), f"one span is in several places: {twice[0]}"
    for record in run.operators.latest.values():
        if parent := record.origin and run.operators.latest.get(record.origin.run_id):
            assert trace_of(record).id == trace_of(parent).id, "a child has a trace of its own"
    # A worker that dies takes its spans with it. So does a cancel, for a call that was never committed.
    # An execution that expires at once may be gone before a cancel ends a strand, and with it the strand's spans.
    strands_ended = all(isinstance(head.wait, Ended) for head in dict(run.entries).values())
    if run.is_faultless and commits_all and strands_ended:
        lost = [span for trace, span in run.world.spans if span.parent and (trace, span.parent) not in places]
        assert not lost, f"no span is above {lost[0]}"
        unseen = [call.task for call in run.services.calls if (call.trace, call.span) not in places]
        assert not unseen, f"the call of {unseen[0]} names a span that was never made"
    return Counter(span=len(places))
