"""Whether an execution would make the calls that it made, and end as it did."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec.structs import replace

from stepwell.core.entries import Ended
from stepwell.core.events import Failure
from stepwell.core.execution import Control, ExecutionRecord, Status
from stepwell.features.replay.play import NewScratchKernel, Play
from stepwell.features.replay.recorded_results import Learner, Matcher, RecordedResults
from stepwell.features.replay.recording import Recorder, Untellable
from stepwell.features.replay.replies import Stall
from stepwell.features.replay.side_effects import SideEffect, tally
from stepwell.kernel.errors import Invalid
from stepwell.kernel.executions import EXPRESS_SECONDS, Executions
from stepwell.kernel.start_checks import labels_and_key
from stepwell.kernel.stepper import Stepper
from stepwell.language.definition import split
from stepwell.language.errors import TIMEOUT
from stepwell.language.undo import SUFFIX
from stepwell.language.values import Json, as_text, same

MAX_DIFFERENCES = 20

_MAX_SHOWN = 500
_ABSENT = object()
_TIMED_OUT: dict[str, Json] = {"status": Status.TIMED_OUT.value, "error": TIMEOUT}


class Difference(NamedTuple):
    path: str
    before: str | None
    """As JSON, cut short. None where there is no such member."""
    after: str | None


class Verdict(NamedTuple):
    kind: Literal["same", "different", "unknown"]
    would_end: str | None = None
    """A status, or HELD for an operator, or REFUSED at its start."""
    differences: tuple[Difference, ...] = ()
    reason: str | None = None


class _Played(NamedTuple):
    end: dict[str, Json]
    effects: list[SideEffect]

    def beside(self, original: "_Played") -> dict[str, Json]:
        """What is compared. The status and the calls come first, since only the first differences are shown."""
        return {"status": self.end["status"]} | tally(original.effects, self.effects) | self.end


@dataclass
class Rehearsal:
    real: Executions
    new_kernel: NewScratchKernel
    definition: str
    by_state: bool = False
    """Give a task the results that its state had, even if it would now ask something else."""
    _pieces: dict[str, dict[str, Json]] = field(default_factory=dict)

    async def verdict_on(self, record: ExecutionRecord) -> Verdict:
        alone = replace(record, key=None, under=(), undoes=False, has_undoing_children=False)
        try:
            return await self._judge(replace(alone, status=Status.RUNNING, control=Control()), record)
        except Untellable as why:
            return Verdict("unknown", reason=str(why))

    async def _judge(self, old: ExecutionRecord, ended: ExecutionRecord) -> Verdict:
        if not ended.status.ended:
            raise Untellable("It has not ended.")
        if ended.resumes:
            raise Untellable("It was restarted from a state, so it has no record of the states before that.")
        real = self.real
        stepper = Stepper(real.ports, real.settings, real.definitions, real.payloads, real.journals)
        recording = await Recorder(real.journals, stepper, old).read()
        original = await self._play(old, ended, Learner(recording))
        before = original.beside(original)
        if before["status"] != ended.status or before.get("error") != ended.error:
            raise Untellable("Its end depended on timing that its record does not show.")

        header = await real.definitions.header(self.definition)
        limits = [header.timeout_seconds, EXPRESS_SECONDS if old.express else None]
        timeout_ms = min((seconds * 1000 for seconds in limits if seconds), default=None)
        new, states = (
            replace(old, definition=self.definition, timeout_ms=timeout_ms),
            await self._states(self.definition),
        )
        try:
            labels_and_key(header, real.settings, new, await real.input(old), {})
        except Invalid as refusal:
            after = {"status": "REFUSED", "cause": str(refusal)}
            return _verdict(after, list(_differences("$", original.end, after)))
        matcher = Matcher(recording, states, by_state=self.by_state)
        after = (await self._play(new, ended, matcher)).beside(original)
        if not (found := list(_differences("$", before, after))):
            if ended.status is not Status.SUCCEEDED and _undos(states) != _undos(await self._states(old.definition)):
                raise Untellable("It did not succeed, and an Undo differs. Those are not played.")
            return _verdict(after, [])

        # Chance follows the strand's path, so a UUID differs after any change. Another seed shows what is chance.
        matcher = Matcher(recording, states, by_state=True)
        try:
            again = (await self._play(replace(new, seed=new.seed[::-1]), ended, matcher)).beside(original)
        except Untellable:
            again = after
        by_chance = {difference.path for difference in _differences("$", after, again)}
        if firm := [difference for difference in found if difference.path not in by_chance]:
            return _verdict(after, firm)
        raise Untellable(f"It differs only where chance decides, such as at {found[0].path}.")

    async def _play(self, record: ExecutionRecord, ended: ExecutionRecord, recorded: RecordedResults) -> _Played:
        play = Play(self.new_kernel, record, await self._states(record.definition), recorded)
        return _Played(await self._end(play, record, ended), play.effects)

    async def _end(self, play: Play, record: ExecutionRecord, ended: ExecutionRecord) -> dict[str, Json]:
        last = await play.run()
        if isinstance(last, Stall):
            has_no_more_time = 0 < (record.timeout_ms or 0) <= (ended.timeout_ms or 0)
            if last.was_cut_off and ended.status is Status.TIMED_OUT and has_no_more_time:
                return _TIMED_OUT
            if last.held is None:
                raise Untellable(f"{last.why}.")
            return {"status": "HELD", "error": last.held.error, "cause": last.held.cause}
        assert isinstance(last.wait, Ended)
        if last.wait.status is Status.TIMED_OUT:
            return _TIMED_OUT
        if last.wait.status is Status.SUCCEEDED and last.data:
            return {"status": last.wait.status.value, "output": await play.payloads.read(record.run_id, last.data)}
        failure = last.wait.failure or Failure()
        return {"status": last.wait.status.value, "error": failure.error, "cause": failure.cause}

    async def _states(self, definition: str) -> dict[str, Json]:
        if definition not in self._pieces:
            _, self._pieces[definition] = split(await self.real.definitions.source(definition))
        return self._pieces[definition]


def _undos(states: dict[str, Json]) -> dict[str, Json]:
    return {name: piece for name, piece in states.items() if name.endswith(SUFFIX)}


def _verdict(after: dict[str, Json], differences: list[Difference]) -> Verdict:
    return Verdict("different" if differences else "same", after["status"], tuple(differences[:MAX_DIFFERENCES]))


def _differences(path: str, before: Json, after: Json) -> Iterator[Difference]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            step = f".{name}" if name.isidentifier() else f"[{as_text(name)}]"
            yield from _differences(path + step, before.get(name, _ABSENT), after.get(name, _ABSENT))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _differences(f"{path}[{index}]", *pair)
    elif before is _ABSENT or after is _ABSENT or not same(before, after):
        yield Difference(path[:_MAX_SHOWN], _shown(before), _shown(after))


def _shown(value: Json) -> str | None:
    if value is _ABSENT:
        return None
    text = as_text(value)
    return text if len(text) <= _MAX_SHOWN else text[: _MAX_SHOWN - 1] + "…"
