"""What every client command shares: `--url` and `--json`, before or after its name."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

import typer

from stepwell.cli.clients.rest import DEFAULT_URL, Api, Json
from stepwell.cli.clients.wording import moment
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import say, say_json

Command = TypeVar("Command", bound=Callable[..., None])

Url = Annotated[
    str | None, typer.Option("--url", metavar="URL", help=f"The server. [default: STEPWELL_URL, or {DEFAULT_URL}]")
]
WantsJson = Annotated[bool, typer.Option("--json", help="Print the API's answer as JSON.")]
ExecutionId = Annotated[str, typer.Argument(metavar="ID", help="The execution.")]
Limit = Annotated[int, typer.Option(metavar="N", min=1, help="How many at most.")]
Cursor = Annotated[str | None, typer.Option(metavar="TEXT", help="Go on from where an earlier list ended.")]
Substitutions = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Fill ${NAME} in the file. Repeatable.")
]


def _shared(context: typer.Context, url: Url = None, wants_json: WantsJson = False) -> None:
    context.obj = url, wants_json


class Filter(NamedTuple):
    """As a parameter of a command, it stands for these flags, less any that the command has itself."""

    machine: Annotated[str | None, typer.Option(metavar="NAME", help="Of this machine.")] = None
    version: Annotated[int | None, typer.Option(metavar="N", min=1, help="On this version of its machine.")] = None
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="With this name.")] = None
    parent: Annotated[str | None, typer.Option(metavar="ID", help="Started by a task of this execution.")] = None
    status: Annotated[str | None, typer.Option("--status", metavar="STATUS", help="Such as RUNNING or FAILED.")] = None
    label: Annotated[list[str] | None, typer.Option(metavar="NAME:VALUE", help="With this label. Repeatable.")] = None
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Started since then: 90m, 2d or a time.")] = None
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Started before then.")] = None
    ended_since: Annotated[str | None, typer.Option(metavar="TIME", help="Ended since then.")] = None
    ended_until: Annotated[str | None, typer.Option(metavar="TIME", help="Ended before then.")] = None
    at: Annotated[str | None, typer.Option(metavar="STATE", help="Not ended, and now at this state.")] = None
    state: Annotated[str | None, typer.Option(metavar="NAME", help="Failed or held at this state.")] = None
    no_state: Annotated[bool, typer.Option("--no-state", help="Ended before it entered any state.")] = False
    error: Annotated[
        str | None, typer.Option(metavar="NAME", help='Failed or held with this error. "" is for no name.')
    ] = None
    held: Annotated[bool, typer.Option("--held", help="Held for an operator.")] = False

    def as_json(self) -> dict[str, Json]:
        worked_out = {
            "status": self.status and self.status.upper(),
            "label": [f"{name}:{value}" for name, value in labels_in(self.label)] or None,
            "since": moment("--since", self.since),
            "until": moment("--until", self.until),
            "ended_since": moment("--ended-since", self.ended_since),
            "ended_until": moment("--ended-until", self.ended_until),
            "no_state": self.no_state or None,
            "held": self.held or None,
        }
        found = given(**self._asdict() | worked_out)
        # An unset variable must not mean "all". An empty error does not: it means no name.
        if blank := [name for name, value in found.items() if value == "" and name != "error"]:
            raise CommandError(f"--{blank[0]} is empty.")
        return found


class Group:
    def __init__(self, help: str) -> None:
        self.app = typer.Typer(no_args_is_help=True, help=help, callback=_shared)

    def command(self, name: str) -> Callable[[Command], Command]:
        """The function's first parameter is given the `Api`, and the others are the command's."""

        def register(function: Command) -> Command:
            _, *own = _parameters(function)
            takes_filter = any(each.annotation is Filter for each in own)
            parts = [part for part in _parameters(Filter) if all(part.name != each.name for each in own)]

            def invoke(context: typer.Context, url: str | None, wants_json: bool, **arguments: Any) -> None:
                group_url, group_wants_json = context.obj
                if takes_filter:
                    arguments["filter"] = Filter(**{part.name: arguments.pop(part.name) for part in parts})
                function(
                    Api.at(group_url if url is None else url, wants_json=wants_json or group_wants_json), **arguments
                )

            flags = [flag for each in own for flag in (parts if each.annotation is Filter else [each])]
            flags = [each.replace(kind=each.KEYWORD_ONLY) for each in (*flags, *_parameters(_shared))]
            invoke.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
            invoke.__annotations__ = {each.name: each.annotation for each in flags}
            self.app.command(name, help=inspect.getdoc(function))(invoke)
            return function

        return register


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def report(api: Api, answer: Json, show: Callable[[Json], None] | str) -> None:
    """Print the answer as JSON if that was asked for, and otherwise for a person."""
    if api.wants_json:
        say_json(answer)
    elif isinstance(show, str):
        say(show)
    else:
        show(answer)
        if answer.get("next"):
            say(f"There may be more. Raise --limit, or go on with --cursor {answer['next']}")


def given(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}


def json_option(flag: str, argument: str) -> Json:
    """`JSON` or `@FILE`. The server holds the limit on its size."""
    from stepwell.cli.documents import read_input

    return read_input(argument, 2**31, flag)


def labels_in(arguments: Sequence[str] | None) -> list[tuple[str, str]]:
    """A label's name cannot hold a colon, and its value can."""
    labels = []
    for argument in arguments or ():
        name, separator, value = argument.partition(":")
        if not separator or "=" in name:
            name, separator, value = argument.partition("=")
        if not (name and separator):
            raise CommandError(f"A label is written NAME:VALUE, such as sku:A1, and not {argument!r}.")
        labels.append((name, value))
    return labels
