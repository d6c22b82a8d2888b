"""A strand as a value: a definition and some events go in, and an entry and its effects come out."""

from dataclasses import dataclass, replace

import msgspec

from stepwell.core.awaiting import awaits
from stepwell.core.effects import AnnounceEnd, RecordStatus, effects_of, lasting_effects_of
from stepwell.core.entries import Ended
from stepwell.core.events import Answered, Due, Failure, Joined, Redriven, Repair, Repaired, Returned, Started
from stepwell.core.execution import ROOT, ExecutionRecord, Status
from stepwell.core.fan_out import Link
from stepwell.core.payloads import Payload
from stepwell.core.settings import Settings
from stepwell.core.step import Step, step
from stepwell.core.step_inputs import StepInputs
from stepwell.language.definition import load_state, split

T0 = 1_000_000
TASK = {"Type": "Task", "Resource": "https://shop.test/charge"}
CALLBACK = TASK | {"WaitForCallback": True}
SUBFLOW = TASK | {"Resource": "machine://child"}
PASS = {"Type": "Pass"}
WAIT = {"Type": "Wait", "Seconds": 5}
HOLD = {"OnFailure": "hold"}
RETRY = {"Retry": [{"ErrorEquals": ["States.ALL"]}]}
SUCCEEDED = Ended(Status.SUCCEEDED)
ROOT_END = [RecordStatus(), AnnounceEnd()]


def chain(**states):
    """Each state leads to the next, unless it says otherwise or cannot."""
    for (name, state), following in zip(states.items(), [*list(states)[1:], None], strict=True):
        if state["Type"] not in ("Choice", "Succeed", "Fail") and not state.keys() & {"Next", "End"}:
            states[name] = state | ({"Next": following} if following else {"End": True})
    return {"StartAt": next(iter(states)), "States": states}


def failed(error, cause=None):
    return Ended(Status.FAILED, Failure(error, cause))


def start(definition, input=None, *, as_child=False, **record):
    states = {name: load_state(piece) for name, piece in split(definition)[1].items()}
    data = Payload({} if input is None else input)
    execution = ExecutionRecord("id", "name", "machine", 1, "digest", data, T0, "seed", run="run", **record)
    inputs = StepInputs(Settings("https://engine.test"), execution, "fan-0" if as_child else ROOT, states)
    event = Started(definition["StartAt"], data, Link(ROOT, 1) if as_child else None)
    return Strand(inputs, step(inputs, None, event, T0))


@dataclass(frozen=True)
class Strand:
    """Each event gives a new strand. It comes at the time of the last one, unless `at` says otherwise."""

    inputs: StepInputs
    last: Step

    entry = property(lambda self: self.last.entry)
    call = property(lambda self: self.last.call)
    key = property(lambda self: self.call.idempotency_key)
    wait = property(lambda self: self.entry.wait)
    data = property(lambda self: self.entry.data.value)
    fan_out = property(lambda self: self.entry.awaited_fan_out)
    effects = property(lambda self: effects_of(self.entry, self.inputs.strand))
    lasting_effects = property(lambda self: lasting_effects_of(self.entry, self.inputs.strand))

    def then(self, event, at=None):
        assert awaits(self.entry, event)
        return replace(self, last=step(self.inputs, self.entry, event, at or self.entry.at))

    def with_record(self, **changes):
        record = msgspec.structs.replace(self.inputs.record, **changes)
        return replace(self, inputs=replace(self.inputs, record=record))

    def returns(self, output):
        return self.then(Returned(self.entry.seq, self.entry.at, Payload(output)))

    def fails(self, error, cause=None, **fields):
        return self.then(Returned(self.entry.seq, self.entry.at, failure=Failure(error, cause), **fields))

    def accepted(self, at=None):
        """The call came back, and its result will follow."""
        return self.then(Returned(self.entry.seq, self.entry.at), at)

    def answered(self, **fields):
        return self.then(Answered(self.entry.visit.number, self.entry.visit.answers, **fields))

    def due(self, **fields):
        return self.then(Due(self.entry.seq, **fields), self.wait.until)

    def joined(self, output=None, transitions=0, **fields):
        return self.then(Joined(self.fan_out.id, transitions, None if output is None else Payload(output), **fields))

    def repaired(self, kind, **fields):
        return self.then(Repaired(self.entry.visit.number, Repair(kind, self.entry.visit.state, **fields)))

    def redriven(self, **fields):
        return self.then(Redriven(self.entry.seq, **fields))
