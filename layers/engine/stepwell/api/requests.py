"""Reading requests. A body is JSON whatever its Content-Type says, since `curl -d` says otherwise."""

from functools import cache
from typing import Annotated, Any, TypeVar, get_args

from fastapi import Depends, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stepwell.app import Engine
from stepwell.kernel.errors import Invalid, TooLarge
from stepwell.language.validation import MAX_DEFINITION_BYTES
from stepwell.language.values import BadJson, Json, loads

# The payload limit is on compact JSON, and a request may be indented or escape every Chinese character.
_SLACK = 3
_SMALLEST_BODY_LIMIT = 8 * 1024 * 1024
_ROOM_BESIDE_A_PAYLOAD = 1024 * 1024
MAX_CHECKED_VALUES = 10_000

M = TypeVar("M", bound=BaseModel)

DOCUMENTED_BODIES: list[type[BaseModel]] = []


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Paging(Closed):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = None


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


TheEngine = Annotated[Engine, Depends(_engine)]


async def read_bytes(request: Request) -> bytes:
    max_payload_bytes = (await _engine(request)).settings.max_payload_bytes
    limit = max(_SLACK * max_payload_bytes, _SMALLEST_BODY_LIMIT)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise TooLarge(f"The request's body is larger than the limit of {limit:,} bytes.")
    # Punctuation is as long in compact JSON, and is what takes most memory once parsed: 25 times its size.
    most_marks = max(max_payload_bytes, MAX_DEFINITION_BYTES) + _ROOM_BESIDE_A_PAYLOAD
    if len(body) > most_marks and sum(map(body.count, b"[]{},")) > most_marks:
        raise TooLarge(f"Even as compact JSON, the request's body is larger than the limit of {most_marks:,} bytes.")
    return bytes(body)


async def read_model(request: Request, model: type[M]) -> M:
    content = await read_bytes(request)
    try:
        return validated(model, loads(content) if content.strip() else {})
    except BadJson as error:
        raise HTTPException(400, f"The body is not JSON: {error}") from None
    except ValidationError as error:
        raise RequestValidationError(errors_in_body(error)) from None


def errors_in_body(error: ValidationError, *place: str | int) -> list[dict[str, Any]]:
    """As FastAPI would give them. `place` is the path from the top of the body to the value that was checked."""
    return [{**fault, "loc": ("body", *place, *fault["loc"])} for fault in error.errors()]


def validated(model: type[M], body: Json) -> M:
    """pydantic explains every value that is wrong, and a million of them would take gigabytes."""
    payloads = _payload_fields(model)
    level = [None if name in payloads else value for name, value in body.items()] if isinstance(body, dict) else []
    room = MAX_CHECKED_VALUES
    while level:
        if (room := room - len(level)) < 0:
            raise Invalid(
                f"Apart from payloads and definitions, a request is limited to {MAX_CHECKED_VALUES:,} values."
            )
        containers = (each for each in level if isinstance(each, dict | list))
        level = [value for each in containers for value in (each.values() if isinstance(each, dict) else each)]
    return model.model_validate(body)


@cache
def _payload_fields(model: type[BaseModel]) -> frozenset[str]:
    def holds_any(annotation: object) -> bool:
        return annotation is Any or any(map(holds_any, get_args(annotation)))

    return frozenset(name for name, field in model.model_fields.items() if holds_any(field.annotation))


def documented_body(model: type[BaseModel], *, required: bool = True) -> dict[str, Any]:
    """For `openapi_extra`, since FastAPI does not see a body that `read_model` reads."""
    DOCUMENTED_BODIES.append(model)
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"requestBody": {"required": required, "content": {"application/json": {"schema": schema}}}}
