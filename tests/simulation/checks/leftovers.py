"""Once every execution has expired, only what was set up may be left, and none of it may hold a client's data."""

import re

_KEPT = re.compile(
    r"machines|index#machines#listed|index#shards|versions#\w+"  # Machines.
    r"|services|service#\w+(#gate#\d+|#quota|#batches)?"  # All of services but their wait queues.
    r"|activities|review#queues|worker#queues"  # Their names.
    r"|copy#.*"  # Of those.
    r"|timers#expiry"  # The sweep's cursor.
)
# A fault can take the message that would have cleared a row, which holds none of a client's data. A stopped call's
# then stays until its service next has a backlog. Those of a start that lost its name are never read.
# A worker that stalls while a trigger is deleted can write its agenda again, and die before it sees that.
_KEPT_AFTER_A_LOSS = re.compile(_KEPT.pattern + r"|service#\w+#line#\d+|trigger#\w+")
_OF_A_START = re.compile(r"index#(RUNNING|label)#.*")
_CLIENTS_DATA = re.compile(r'sku-(\d(\W|$)|")')  # A random token can hold the first four characters.
_FAR_TTL_MS = 360 * 86_400_000


def find(run):
    kept = _KEPT_AFTER_A_LOSS if run.operators.has_purged or not run.world.is_faultless else _KEPT
    ttls = run.world.store.ttls

    def is_excused(partition, sort):
        record = partition.startswith(("j#", "join#")) and run.operators.latest.get(partition.split("#")[1])
        if record and "#slots#" in partition and ttls.get((partition, sort), 0) > record.started + _FAR_TTL_MS:
            return True  # An erasure wrote it and died. No other row's TTL is that far away.
        # A start that lost its name is cleared up once its request must be over, which a clock far ahead misjudges.
        is_unseen = run.operators.has_purged or run.world.dice.worst_skew > run.world.settings.quiet_ms / 2
        if is_unseen and _OF_A_START.fullmatch(partition) and sort.split("#")[1] not in run.operators.latest:
            return True
        if not run.operators.has_purged:
            return False
        # Its lift was purged, and no sweep made up for that before the TTL took the entries that lead to these rows.
        return bool(record and record.kept_since)

    left = [
        f"{partition} {sort}"
        for partition, rows in run.world.store.partitions.items()
        for sort, body in rows.items()
        if not (kept.fullmatch(partition) or partition.removeprefix("definition#") in run.published)
        or _CLIENTS_DATA.search(f"{partition} {sort} {body}")
        if not is_excused(partition, sort)
    ]
    left += [
        f"blob {name}"
        for name, content in run.world.blobs.contents.items()
        if name.split("/")[1] not in run.published or _CLIENTS_DATA.search(content.decode())
    ]
    return left + [f"dead letter {body}" for body in run.world.queue.dead.values()]


def check(run):
    left = find(run)
    assert not left, f"expiry left {len(left)}: {left[:5]}"
