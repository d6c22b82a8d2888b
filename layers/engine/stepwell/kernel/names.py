"""The rules for the names and labels that users choose."""

import re
from collections.abc import Mapping

from stepwell.kernel.errors import Invalid
from stepwell.language.labels import MAX_LABEL_LENGTH, MAX_LABELS
from stepwell.language.resources import QUEUE_NAME

MAX_NAME_LENGTH = 80

# Step Functions' rule, so that a name is at home in an ARN, a URL's path and a key.
_FORBIDDEN = re.compile(r"""[\s<>{}\[\]?*"#%\\^|~`$&,;:/\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\U0010ffff]""")


def is_name(text: str) -> bool:
    return 0 < len(text) <= MAX_NAME_LENGTH and not _FORBIDDEN.search(text)


def check_name(text: str, what: str) -> None:
    if forbidden := _FORBIDDEN.search(text):
        raise Invalid(f"{what} cannot hold {forbidden.group()!a}. Use letters, digits, '-', '_' and '.'.")
    if not is_name(text):
        raise Invalid(f"{what} must have 1 to {MAX_NAME_LENGTH} characters, and this one has {len(text)}.")


def check_routed_name(text: str, what: str) -> None:
    """For a name that is part of a route."""
    check_name(text, what)
    if text in (".", ".."):
        raise Invalid(f"{what} cannot be {text!r}, which a URL's path cannot hold.")


def check_queue_name(text: str) -> None:
    """Of a queue of reviews, or of workers' tasks."""
    if not QUEUE_NAME.fullmatch(text):
        raise Invalid(f"A queue's name has 1 to 80 letters, digits, '-', '_' and '.', unlike {text[:100]!r}.")


def check_labels(labels: Mapping[str, str]) -> None:
    if len(labels) > MAX_LABELS:
        raise Invalid(f"An execution can have {MAX_LABELS} labels, and this one has {len(labels)}.")
    for name, value in labels.items():
        check_name(name, "A label's name")
        if len(value) > MAX_LABEL_LENGTH:
            raise Invalid(f"The label {name} has {len(value):,} characters, and the limit is {MAX_LABEL_LENGTH}.")
