"""What a Task's `Resource` names."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Self

from stepwell.language import resource_forms as forms
from stepwell.language.expressions import describe
from stepwell.language.faults import did_you_mean, must_be
from stepwell.language.jsonpath.syntax import parse_path

MAX_APPROVALS = 20
QUEUE_NAME = re.compile(r"[\w.-]{1,80}")


@dataclass(frozen=True)
class Resource:
    """A kind of resource says here all that the language, the Task state and the history need to know of it.

    Deriving a class with `schemes` is what makes definitions accept them.
    """

    schemes: ClassVar[tuple[str, ...]] = ()
    shape: ClassVar[str] = ""
    """How it is written, for the message about one that is not."""
    parts: ClassVar[str] = "(.*)"
    """A pattern for what follows `://`. Its groups are the class's fields. Stored definitions must go on matching."""
    allowed: ClassVar[str] = r"\S+"
    """The pattern that a new definition is held to."""

    history_type: ClassVar[str] = "lambda"
    """Its `resourceType` in a history."""
    keeps_key: ClassVar[bool] = True
    """A redrive keeps the idempotency key of a call that may have taken effect."""
    is_claimed: ClassVar[bool] = False
    """A worker takes the task. Its timeouts run from then, and its token is good for that attempt alone."""
    waits_for: ClassVar[str | None] = None
    """Its call only begins a wait, which shows this as its reason. The feature commits the result later."""

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*cls._match(cls.parts, text).groups())

    @classmethod
    def check(cls, text: str) -> None:
        cls._match(cls.allowed, text)

    @classmethod
    def _match(cls, pattern: str, text: str) -> re.Match[str]:
        if (found := re.fullmatch(pattern, text.partition("://")[2])) is None:
            raise ValueError(must_be(cls.shape, text))
        return found

    @property
    def has_default_timeout(self) -> bool:
        return False

    @property
    def waits_for_token(self) -> bool:
        return False

    @property
    def only_lists_task(self) -> bool:
        """Its call puts the task where a worker, a reviewer or an event will find it."""
        return self.is_claimed or self.waits_for is not None

    @property
    def policy(self) -> str | None:
        """The service that it names by itself."""
        return None

    @property
    def not_in_express(self) -> str | None:
        """What it does that an EXPRESS machine cannot."""
        return None


@dataclass(frozen=True)
class Http(Resource):
    url: str

    schemes = "http", "https"
    history_type = "http"
    has_default_timeout = True

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(text)

    @classmethod
    def check(cls, text: str) -> None:
        forms.check_url(text)


@dataclass(frozen=True)
class Service(Resource):
    name: str
    path: str  # with its query; empty, or beginning with / or ?

    schemes, shape = ("service",), "service://NAME/PATH"
    parts, allowed = r"([^/?]*)(.*)", r"[^\s/?#:@]{1,80}(?:[/?][^\s#\x00-\x1f]*)?"
    history_type = "http"
    has_default_timeout = True

    @property
    def policy(self) -> str:
        return self.name


@dataclass(frozen=True)
class Kafka(Resource):
    cluster: str  # the name of a service, or host:port
    topic: str
    key: str | None = None  # a path in the task's input

    schemes, shape = ("kafka",), "kafka://CLUSTER/TOPIC, with an optional ?key=$.PATH"
    parts, allowed = r"([^/]*)/(.*?)(?:\?key=(.*))?", r"[^\s/]+/[A-Za-z0-9._-]{1,249}(?:\?key=.*)?"
    history_type = "kafka"
    has_default_timeout = True

    @classmethod
    def check(cls, text: str) -> None:
        super().check(text)
        if (key := cls.parse(text).key) is not None:
            path = parse_path(key) if key.startswith("$") else None
            if not (path and path.root == "$" and path.is_plain):
                raise ValueError("key " + must_be('a path to one value in the task\'s input, such as "$.sku"', key))

    @property
    def policy(self) -> str | None:
        return None if ":" in self.cluster else self.cluster


@dataclass(frozen=True)
class Lambda(Resource):
    function: str  # what Invoke takes as FunctionName

    schemes, shape, allowed = ("lambda",), "lambda://NAME or lambda://NAME:ALIAS", forms.FUNCTION


@dataclass(frozen=True)
class Machine(Resource):
    name: str

    schemes, shape, allowed = ("machine",), "machine://NAME", r"[^\s/]+"
    history_type = "machine"


@dataclass(frozen=True)
class Review(Resource):
    """Who must approve and who is told are the definition's to say, and never the input's."""

    queue: str
    approvals: int = 1
    notify: str | None = None  # a URL, or an SNS topic's ARN

    schemes = ("review",)
    history_type = "review"
    keeps_key = False
    has_default_timeout = True
    waits_for_token = only_lists_task = True
    not_in_express = "wait for a review"

    @classmethod
    def parse(cls, text: str) -> Self:
        queue, approvals, notify = forms.review_parts(text)
        return cls(queue, int(approvals or 1), notify)

    @classmethod
    def check(cls, text: str) -> None:
        queue, _, options = text.removeprefix("review://").partition("?")
        if not QUEUE_NAME.fullmatch(queue):
            raise ValueError(must_be("review://QUEUE, with a name of 1 to 80 letters, digits, '-', '_' and '.'", text))
        if "&approvals=" in options:
            raise ValueError(must_be(forms.REVIEW_FORM, text))
        _, approvals, notify = forms.review_parts(text)
        if approvals is not None and approvals not in map(str, range(1, MAX_APPROVALS + 1)):
            raise ValueError("approvals " + must_be(f"a whole number from 1 to {MAX_APPROVALS}", approvals))
        if notify is not None and not forms.TOPIC_ARN.fullmatch(notify):
            if not notify.startswith(("http://", "https://")):
                raise ValueError("notify " + must_be("an http:// or https:// URL, or an SNS topic's ARN", notify))
            forms.check_url(notify)


@dataclass(frozen=True)
class EventWait(Resource):
    name: str

    schemes, allowed = ("event",), r"[\w.-]{1,80}"
    shape = "event://NAME, with a name of 1 to 80 letters, digits, '-', '_' and '.'"
    history_type = waits_for = "event"
    not_in_express = "wait for an event"


@dataclass(frozen=True)
class Activity(Resource):
    arn: str

    keeps_key = False
    is_claimed = True
    waits_for_token = True
    not_in_express = "use an activity"


@dataclass(frozen=True)
class WorkerFunction(Resource):
    queue: str
    function: str

    schemes, parts, allowed = ("worker",), r"([^/]*)/(.*)", r"(?!\.\.?/)[\w.-]{1,80}/[\w-]{1,80}"
    shape = "worker://QUEUE/FUNCTION, with names of 1 to 80 letters, digits, '-' and '_'"
    history_type = "worker"
    is_claimed = True
    not_in_express = "wait for a worker"


@dataclass(frozen=True)
class Integration(Resource):
    service: str
    action: str
    pattern: str  # "", "sync", "sync:2" or "waitForTaskToken"
    sdk: bool

    @property
    def has_default_timeout(self) -> bool:
        return self.service == "http"

    @property
    def waits_for_token(self) -> bool:
        return self.pattern == "waitForTaskToken"

    @property
    def not_in_express(self) -> str | None:
        return f"use .{self.pattern}" if self.pattern else None


class StatesCall(Integration):
    """One of Step Functions' own operations, which the engine answers itself."""


@lru_cache(maxsize=4096)
def parse_resource(text: str) -> Resource:
    """It only takes the text apart, since it is given those of stored definitions. `check_resource` has the rules."""
    if text.startswith("arn:"):
        return _arn(text)
    scheme, separator, _ = text.partition("://")
    if separator and (kind := _kinds().get(scheme)):
        return kind.parse(text)
    schemes = [f"{name}://" for name in _kinds()]
    advice = f"use an ARN, or a URL that starts with {', '.join(schemes)}"
    raise ValueError(f"{describe(text)} is not a resource; {did_you_mean(scheme + separator, schemes, advice)}")


def check_resource(text: str) -> Resource:
    if not text.isprintable():
        hidden = next(character for character in text if not character.isprintable())
        raise ValueError(f"{describe(text)} holds the invisible character {hidden!a}; remove it")
    scheme, separator, _ = text.partition("://")
    if text.startswith("arn:"):
        if not any(form.fullmatch(text) for form in (forms.LAMBDA_ARN, forms.ACTIVITY_ARN, forms.INTEGRATION_ARN)):
            raise ValueError(must_be(forms.ARN_FORMS, text))
    elif separator and (kind := _kinds().get(scheme)):
        kind.check(text)
    return parse_resource(text)


def is_served(integration: Integration) -> bool:
    """Whether the AWS SDK knows an `aws-sdk:` service and action is found out when it is called."""
    return forms.serves(integration.service, integration.action, integration.pattern, sdk=integration.sdk)


def parse_url(text: str) -> Http:
    if not text.startswith(("http://", "https://")):
        raise ValueError(must_be("an http:// or https:// URL", text))
    forms.check_url(text)
    return Http(text)


def _kinds() -> dict[str, type[Resource]]:
    return {scheme: kind for kind in Resource.__subclasses__() for scheme in kind.schemes}


def _arn(text: str) -> Resource:
    match text.split(":", 5):
        case [_, _, "lambda", _, _, _]:
            return Lambda(text)
        case [_, _, "states", _, _, name] if name.startswith("activity:"):
            return Activity(text)
        case [_, _, "states", _, _, name]:
            service, _, call = name.removeprefix("aws-sdk:").partition(":")
            action, _, pattern = call.partition(".")
            is_own = (service, action) == ("states", "startExecution") or (service == "sfn" and action in forms.OWN_API)
            return (StatesCall if is_own else Integration)(service, action, pattern, sdk=name.startswith("aws-sdk:"))
    raise ValueError(must_be(forms.ARN_FORMS, text))
