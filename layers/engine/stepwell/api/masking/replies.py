"""Masking each reply to a viewer, whichever route made it."""

from functools import partial

import msgspec
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepwell.api.callers import ANYONE, caller_in
from stepwell.api.masking.documents import Place, credentials_in, rewritten
from stepwell.api.masking.sources import Known, Sources
from stepwell.api.masking.texts import in_text, masked
from stepwell.api.masking.tokens import mask_tokens
from stepwell.api.masking.values import Mask, by_name_and_form
from stepwell.api.wire.descriptions import find
from stepwell.api.wire.route import MEMBERS
from stepwell.app import Engine
from stepwell.features.access.keyring import Role
from stepwell.features.limits.credentials import Reference, names_a_credential
from stepwell.features.maps.map_runs import Child
from stepwell.kernel.concurrency import each
from stepwell.language.documents import read_document
from stepwell.language.values import Json, as_text, dumps

# The API's own members that hold users' values. The names inside them are the users' too.
_PAYLOADS = {"input", "output", "labels", "fields", "variables", "assignedVariables"}
# Those that only identify something. They must stay usable, even where a password is spelt like one.
_IDENTIFIERS = {
    *("id", "name", "machine", "alias", "execution", "example", "parent", "child", "strand", "state", "queue"),
    *("status", "type", "next", "nextToken", "timestamp", "executionArn", "stateMachineArn", "mapRunArn"),
    *("restart_of", "restarted_as", "restarted_from"),
}
_REFERENCE_FIELDS = Reference.model_fields.keys()


class Masking:
    def __init__(self, app: ASGIApp, engine: Engine) -> None:
        self._app = app
        self._engine = engine
        self._sources = Sources(engine)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = caller_in(scope)
        if caller is ANYONE or caller.role is not Role.VIEWER:
            await self._app(scope, receive, send)
            return
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, keep)  # Whole, since a secret may lie across two pieces.
        start, *pieces = messages
        content, headers = b"".join(piece.get("body", b"") for piece in pieces), MutableHeaders(scope=start)
        if content and start["status"] < 300 and "json" in headers.get("content-type", ""):
            content = await self._without_credentials(scope, content)
            headers["content-length"] = str(len(content))
        await send(start)
        await send({"type": "http.response.body", "body": mask_tokens(content)})

    async def _without_credentials(self, scope: Scope, content: bytes) -> bytes:
        # Not `loads`: with its envelope, a payload may be deeper than that allows.
        reply = msgspec.json.decode(content)
        shown = await self._shown(scope, reply)
        return content if shown == reply else dumps(shown)

    async def _shown(self, scope: Scope, reply: Json) -> Json:
        if "definition" in reply:
            return reply | {"definition": _definition(reply["definition"])}
        if scope["path"].startswith("/v1/services"):
            return rewritten(reply, _in_policy)
        if scope["path"].startswith("/v1/triggers"):
            return by_name_and_form(reply)
        seen: dict[frozenset[str], Known] = {}
        if execution := await self._execution_asked_for(scope):
            return _record(reply, await self._sources.of_execution(execution, seen))
        if isinstance(reply.get("items"), list):
            mask = partial(self._item, seen=seen)
            first = await each(mask, reply["items"][:1])  # Alone, so that the others find its definitions loaded.
            return reply | {"items": first + await each(mask, reply["items"][1:])}
        return await self._item(reply, seen)

    async def _execution_asked_for(self, scope: Scope) -> str | None:
        if "executionArn" in (members := scope.get(MEMBERS, {})):
            found = await find(self._engine, members)
            return (found.record if isinstance(found, Child) else found).id
        path: str = scope["path"]
        return path.split("/")[3] if path.startswith("/v1/executions/") else None

    async def _item(self, item: Json, seen: dict[frozenset[str], Known]) -> Json:
        """A review, a dead letter, a group of failures, a listed execution, or an operation or a part of one."""
        if not isinstance(item, dict):
            return item
        if "reasons" in item:
            known = await self._sources.of_machine(item["filter"].get("machine"))
            order = {name: _record(item[name], known) for name in ("filter", "arguments")}
            return item | order | {"reasons": [await self._item(reason, seen) for reason in item["reasons"]]}
        has_data = item.get("labels") or item.get("error") or "input" in item
        is_listed = "machine" in item and "version" in item and has_data
        execution = item.get("execution") or item.get("example") or (is_listed and item["id"])
        return _record(item, await self._sources.of_execution(execution, seen)) if execution else item


def _in_policy(text: str, place: Place) -> str:
    """Members such as `secret` and `key` only refer to a credential, but a header's value may be one."""
    is_header = place.name not in _REFERENCE_FIELDS and names_a_credential(place.name)
    return masked(text, [(0, len(text))] if is_header else in_text(text))


def _definition(definition: Json) -> Json:
    """One that is given as text keeps its layout, unless it holds a credential."""
    document = read_document(definition) if isinstance(definition, str) else definition
    shown = by_name_and_form(document)
    shown = Mask(credentials_in(document), shown).over_definition(shown)
    if shown == document:
        return definition
    return as_text(shown) if isinstance(definition, str) else shown


def _record(record: Json, known: Known) -> Json:
    mask = Mask(known.found, record)

    def member(name: str, value: Json) -> Json:
        if name in _IDENTIFIERS:
            return value
        if isinstance(value, str):
            value = mask.over_json_text(value, name)
        elif name in _PAYLOADS:
            value = mask.over(value)
        elif isinstance(value, list):
            return [member(name, inner) for inner in value]
        elif isinstance(value, dict):
            return {key: member(key, inner) for key, inner in value.items()}
        return value if known.is_complete else by_name_and_form(value)

    return member("", record) if mask or not known.is_complete else record
