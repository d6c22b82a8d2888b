"""What a machine makes of a start's input, or why it refuses it."""

from collections.abc import Mapping

from stepwell.core.execution import ExecutionKey, ExecutionRecord
from stepwell.core.settings import Settings
from stepwell.core.starts import key_for, labels_for
from stepwell.kernel.errors import Invalid
from stepwell.kernel.names import check_labels
from stepwell.language.definition import Header
from stepwell.language.errors import StatesError
from stepwell.language.values import Json


def labels_and_key(
    header: Header, settings: Settings, record: ExecutionRecord, input: Json, given: Mapping[str, str]
) -> tuple[dict[str, str], ExecutionKey | None]:
    """`given` are the start's own labels. Raises `Invalid`."""
    try:
        labels = {**labels_for(header, settings, record, input), **given}
    except StatesError as error:
        raise Invalid(f"The machine's Labels cannot be made from this input: {error.cause}") from None
    check_labels(labels)
    try:
        return labels, key_for(header, settings, record, input)
    except StatesError as error:
        raise Invalid(error.cause or "") from None
