"""A definition as it is stored: a header and a piece for each state, so that a step loads only what it touches."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, PlainValidator

from stepwell.language.checks import unchecked
from stepwell.language.concurrency import Concurrency
from stepwell.language.errors import ALL
from stepwell.language.expressions import Language, is_number
from stepwell.language.faults import Faults, Place, did_you_mean
from stepwell.language.fields import Kind, Seconds
from stepwell.language.labels import LabelSources, compile_labels, labels_from
from stepwell.language.lanes import LaneName
from stepwell.language.models import Model
from stepwell.language.scope import Scope
from stepwell.language.states import STATE_TYPES, State
from stepwell.language.undo import SUFFIX, undo_state
from stepwell.language.values import Json

_HOLDS_ALL_BUT = "HoldsAllBut"
_UNDOABLE = "Undoable"
_RETENTION = Kind(
    "a number of days up to 36500, or 0 for ever", lambda days: days if is_number(days) and 0 <= days <= 36500 else None
)


class Header(Model):
    start_at: str
    query_language: Language = "JSONPath"
    version: str = "1.0"
    timeout_seconds: Seconds | None = None
    checkpoint: Literal["wait"] | None = None
    lane: LaneName | None = None
    on_failure: Literal["hold", "fail"] = "fail"
    concurrency: Concurrency | None = None
    retention_days: Annotated[float, PlainValidator(_RETENTION.literal)] | None = None
    label_sources: Annotated[LabelSources, PlainValidator(compile_labels)] = Field(default_factory=dict, alias="Labels")
    _undoable: frozenset[str] = frozenset()

    @cached_property
    def undoable(self) -> frozenset[str]:
        """The tasks that have an `Undo`, and each Parallel or Map that has one inside."""
        return self._undoable

    @property
    def checkpoint_at_waits(self) -> bool:
        return self.checkpoint == "wait"

    def labels(self, input: Json, scope: Scope) -> dict[str, str]:
        return labels_from(self.label_sources, input, scope)


def split(document: Json) -> tuple[Json, dict[str, Json]]:
    """The header of a valid definition, and each of its states by name, however deeply it is nested.

    Each `Undo` is among the states.
    """
    pieces, undoable = {}, set[str]()
    graphs: list[tuple[Json, list[str], tuple[str, ...]]] = [(document, [], ())]
    for graph, handled_above, around in graphs:
        for name, state in graph["States"].items():
            pieces[name] = piece_of(state, default_language(document))
            if document.get("OnFailure") == "hold":
                pieces[name][_HOLDS_ALL_BUT] = handled_above
            if "Undo" in state:
                pieces[name + SUFFIX] = undo_state(state["Undo"], pieces[name]["QueryLanguage"])
                undoable.update((*around, name))
            for _, inner in graphs_in(state):
                graphs.append((inner, sorted({*handled_above, *_handled_by(state)}), (*around, name)))
    return without_states(document) | ({_UNDOABLE: sorted(undoable)} if undoable else {}), pieces


def _handled_by(state: dict[str, Json]) -> list[str]:
    """The errors from inside a Parallel or a Map that it has its own answer to."""
    if any(field.startswith("ToleratedFailure") and limit != 0 for field, limit in state.items()):
        return [ALL]
    return [name for handler in (*state.get("Retry", ()), *state.get("Catch", ())) for name in handler["ErrorEquals"]]


def load_header(piece: Json) -> Header:
    """One that was valid when it was stored. It is compiled, and not checked again."""
    with unchecked():
        header = parse_header({field: value for field, value in piece.items() if field != _UNDOABLE})
    header._undoable = frozenset(piece.get(_UNDOABLE, ()))
    return header


def load_state(piece: Json) -> State:
    """A piece that `split` made, perhaps in an earlier release. It is compiled, and not checked again."""
    with unchecked():
        state = parse_state({field: value for field, value in piece.items() if field != _HOLDS_ALL_BUT})
    if _HOLDS_ALL_BUT in piece:
        state.inherit_hold(piece[_HOLDS_ALL_BUT])
    return state


def parse_header(piece: Json) -> Header:
    return Header.model_validate(piece)


def parse_state(piece: Json) -> State:
    kind = piece.get("Type")
    if isinstance(kind, str) and kind in STATE_TYPES:
        return STATE_TYPES[kind].model_validate(piece, context=piece.get("QueryLanguage"))
    faults = Faults()
    advice = f"use one of {', '.join(STATE_TYPES)}"
    if isinstance(kind, str):
        faults.add(("Type",), f'"{kind}" is not a type of state; {did_you_mean(kind, STATE_TYPES, advice)}')
    else:
        faults.add(("Type",), f"a state needs a Type; {advice}")
    raise faults


# Validation uses the rest on JSON that may be faulty.


def default_language(document: dict[str, Json]) -> Language:
    """A state inherits the machine's language, and not that of the Map or Parallel around it."""
    return "JSONata" if document.get("QueryLanguage") == "JSONata" else "JSONPath"


def piece_of(state: dict[str, Json], language: Language) -> dict[str, Json]:
    piece = {"QueryLanguage": language, **state}
    if isinstance(piece.get("Branches"), list):
        piece["Branches"] = [without_states(branch) for branch in piece["Branches"]]
    for name in piece.keys() & {"ItemProcessor", "Iterator"}:
        piece[name] = without_states(piece[name])
    return piece


def graphs_in(state: dict[str, Json]) -> Iterator[tuple[Place, dict[str, Json]]]:
    """The branches or the processor of a state, each with its place in the state."""
    inner: list[tuple[Place, Json]] = [((name,), state.get(name)) for name in ("ItemProcessor", "Iterator")]
    if isinstance(state.get("Branches"), list):
        inner += [(("Branches", index), branch) for index, branch in enumerate(state["Branches"])]
    return ((place, graph) for place, graph in inner if isinstance(graph, dict))


def without_states(graph: Json) -> Json:
    return {name: value for name, value in graph.items() if name != "States"} if isinstance(graph, dict) else graph
