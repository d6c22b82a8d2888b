"""The services and machines that a definition names."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from stepwell.language.faults import Fault, Faults, Place
from stepwell.language.graphs import all_graphs
from stepwell.language.resources import Machine, Resource, StatesCall, parse_resource
from stepwell.language.templates import is_jsonata
from stepwell.language.values import Json


class Reference(NamedTuple):
    place: Place
    kind: Literal["services", "machines"]
    target: str
    """A machine's may end in `:VERSION` or `:ALIAS`."""

    def fault(self, message: str) -> Fault:
        faults = Faults()
        faults.add(self.place, message)
        return faults.listed()[0]


def references_in(definition: Json) -> Iterator[Reference]:
    """Of a valid definition. A name that is worked out as it runs, or that holds a placeholder, is left out."""
    for graph in all_graphs(definition, express=False):
        for place, state in graph.objects():
            if state.get("Type") == "Task":
                undo = _of_task((*place, "Undo"), state["Undo"]) if "Undo" in state else ()
                yield from (found for found in (*_of_task(place, state), *undo) if "${" not in found.target)


def _of_task(place: Place, task: dict[str, Json]) -> Iterator[Reference]:
    try:
        resource = parse_resource(task["Resource"])
    except ValueError:  # It is not filled in.
        resource = Resource()
    if resource.policy:
        yield Reference((*place, "Resource"), "services", resource.policy)
    if task.get("Service") not in (None, resource.policy):
        yield Reference((*place, "Service"), "services", task["Service"])
    if isinstance(resource, Machine):
        yield Reference((*place, "Resource"), "machines", resource.name)
    for field in ("Parameters", "Arguments") if isinstance(resource, StatesCall) else ():
        arn = task[field].get("StateMachineArn") if isinstance(task.get(field), dict) else None
        if isinstance(arn, str) and not is_jsonata(arn) and (machine := arn.partition(":stateMachine:")[2]):
            yield Reference((*place, field, "StateMachineArn"), "machines", machine)
