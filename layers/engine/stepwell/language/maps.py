"""The Map state, and the clauses of its distributed mode. They say what to read and write, and do neither."""

import codecs
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field, PlainValidator, ValidationInfo

from stepwell.language.checks import check
from stepwell.language.errors import DATA_LIMIT_EXCEEDED, QUERY_EVALUATION_ERROR, RUNTIME, StatesError
from stepwell.language.expressions import describe
from stepwell.language.faults import Place, must_be
from stepwell.language.fields import (
    COUNT,
    ITEMS,
    PERCENTAGE,
    Count,
    CountPath,
    Kind,
    ObjectTemplate,
    Setting,
    Size,
    SizePath,
    Template,
    evaluate,
)
from stepwell.language.models import Model
from stepwell.language.recovery import RecoveringState
from stepwell.language.scope import Scope
from stepwell.language.values import Json, dumps

_LABEL = re.compile(r'[^\s?*<>{}\[\]:;,\\|^~$#%&`"\x00-\x1f\x7f-\x9f]{1,40}')
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")


def _s3_action(*actions: str) -> AfterValidator:
    def rule(resource: str) -> None:
        if not re.fullmatch(rf"arn:[\w-]+:states:[\w-]*:\d*:(?:aws-sdk:)?s3:(?:{'|'.join(actions)})", resource):
            raise ValueError(must_be(" or ".join(f"arn:aws:states:::s3:{action}" for action in actions), resource))

    return check(rule)


def _label(text: str) -> None:
    if not _LABEL.fullmatch(text):
        raise ValueError(must_be("1 to 40 characters without spaces, wildcards, brackets or punctuation", text))


def _encoding(name: str) -> None:
    try:
        "".encode(name)
        is_known = codecs.lookup(name).name not in _NOT_FOR_FILES
    except (LookupError, ValueError):
        is_known = False
    if not is_known:
        raise ValueError(must_be('the name of an encoding, such as "utf-8", "gb18030" or "utf-16"', name))


def _row_count(count: int) -> None:
    if count < 0:
        raise ValueError(must_be("a number of rows, from 0", count))


class ProcessorConfig(Model):
    mode: Literal["INLINE", "DISTRIBUTED"] = "INLINE"
    execution_type: Literal["STANDARD", "EXPRESS"] = "STANDARD"


class ItemProcessor(Model):
    start_at: str
    processor_config: ProcessorConfig = Field(default_factory=lambda: ProcessorConfig.model_validate({}))


class ReaderConfig(Model):
    settings = ("MaxItems",)

    input_type: Literal["CSV", "JSON", "JSONL", "MANIFEST", "PARQUET"] | None = None
    csv_header_location: Literal["FIRST_ROW", "GIVEN"] = Field("FIRST_ROW", alias="CSVHeaderLocation")
    csv_headers: Annotated[list[str], Field(fail_fast=True)] | None = Field(None, alias="CSVHeaders")
    csv_delimiter: Literal["COMMA", "PIPE", "SEMICOLON", "SPACE", "TAB"] | None = Field(None, alias="CSVDelimiter")
    csv_escape: Literal["AWS", "NONE"] | None = Field(None, alias="CSVEscape")
    csv_skip_rows: Annotated[int, check(_row_count)] | None = Field(None, alias="CSVSkipRows")
    csv_extra_fields: Literal["REFUSE", "DROP"] = Field("REFUSE", alias="CSVExtraFields")
    encoding: Annotated[str, check(_encoding)] = "UTF-8"
    items_pointer: str | None = None
    manifest_type: Literal["ATHENA_DATA", "S3_INVENTORY"] | None = None
    transformation: Literal["NONE", "LOAD_AND_FLATTEN"] = "NONE"
    max_items: Count = None
    max_items_path: CountPath = None

    @classmethod
    def conflicts(cls, raw: dict[str, Json]) -> Iterator[tuple[Place, str]]:
        if raw.get("CSVHeaderLocation") == "GIVEN" and not raw.get("CSVHeaders"):
            yield ("CSVHeaders",), '"CSVHeaderLocation": "GIVEN" needs CSVHeaders; list the names of the columns'


class ItemReader(Model):
    resource: Annotated[str, _s3_action("getObject", "listObjectsV2")]
    reader_config: ReaderConfig = Field(default_factory=lambda: ReaderConfig.model_validate({}))
    parameters: ObjectTemplate = None
    arguments: ObjectTemplate = None

    def arguments_for(self, eff: Json, scope: Scope) -> Json:
        return evaluate(self.parameters or self.arguments, eff, scope, eff)

    def max_items_for(self, eff: Json, scope: Scope) -> int | None:
        """None where there is no limit."""
        return evaluate(self.reader_config.max_items or self.reader_config.max_items_path, eff, scope) or None


class ItemBatcher(Model):
    settings = ("MaxItemsPerBatch", "MaxInputBytesPerBatch")

    max_items_per_batch: Size = None
    max_items_per_batch_path: SizePath = None
    max_input_bytes_per_batch: Size = None
    max_input_bytes_per_batch_path: SizePath = None
    batch_input: ObjectTemplate = None

    @classmethod
    def conflicts(cls, raw: dict[str, Json]) -> Iterator[tuple[Place, str]]:
        if not any(name.removesuffix("Path") in cls.settings for name in raw):
            yield (), "a batch needs a size; add MaxItemsPerBatch or MaxInputBytesPerBatch"

    def batches_for(self, eff: Json, inputs: Iterable[Json], scope: Scope) -> Iterator[Json]:
        """Group the items' inputs, lazily, into the inputs of the iterations: `{"BatchInput"?, "Items"}`."""
        most_items = evaluate(self.max_items_per_batch or self.max_items_per_batch_path, eff, scope)
        stated = evaluate(self.max_input_bytes_per_batch or self.max_input_bytes_per_batch_path, eff, scope)
        most_bytes = min(stated or scope.max_bytes, scope.max_bytes)
        shared = {"BatchInput": self.batch_input(eff, scope)} if self.batch_input else {}
        capacity = most_bytes - len(dumps(shared | {"Items": []})) + 1  # the last item needs no comma
        batch: list[Json] = []
        used = 0
        for item in inputs:
            size = len(dumps(item)) + 1
            if size > capacity:
                raise StatesError(DATA_LIMIT_EXCEEDED, f"One item does not fit in a batch of {most_bytes} bytes.")
            if len(batch) == most_items or used + size > capacity:
                yield shared | {"Items": batch}
                batch, used = [], 0
            batch.append(item)
            used += size
        if batch:
            yield shared | {"Items": batch}


class WriterConfig(Model):
    transformation: Literal["NONE", "COMPACT", "FLATTEN"] | None = None
    output_type: Literal["JSON", "JSONL"] = "JSON"


class ResultWriter(Model):
    resource: Annotated[str, _s3_action("putObject")] | None = None
    writer_config: WriterConfig | None = None
    parameters: ObjectTemplate = None
    arguments: ObjectTemplate = None

    @classmethod
    def conflicts(cls, raw: dict[str, Json]) -> Iterator[tuple[Place, str]]:
        if "Resource" not in raw and "WriterConfig" not in raw:
            yield (), "Resource or WriterConfig is required; add one"

    def arguments_for(self, eff: Json, scope: Scope) -> Json:
        return evaluate(self.parameters or self.arguments, eff, scope, {})


class Member(dict[str, Json]):
    """An item made from a member of an object: `{"Key", "Value"}`."""


def item_context(index: int, item: Json) -> dict[str, Json]:
    """`Map.Item` in the context object."""
    return {"Index": index, **(item if isinstance(item, Member) else {"Value": item})}


class Tolerance(NamedTuple):
    """How many of a Map's items may fail. With neither limit, none may."""

    failures: int | None
    percentage: float | None

    def of(self, items: int) -> int:
        """By the stricter limit. In floats, 32.3% of 1,000 would fall just short of 323."""
        share = None if self.percentage is None else Fraction(str(self.percentage)) * items // 100
        return min((limit for limit in (self.failures, share) if limit is not None), default=0)


def _tolerance(kind: Kind) -> PlainValidator:
    """A limit that is written as 0 counts as not set."""

    def compile_limit(value: Json, info: ValidationInfo) -> Setting:
        setting = kind.setting(value, info)
        return None if value == 0 else setting

    return PlainValidator(compile_limit)


class MapState(RecoveringState):
    exactly_one = (("ItemProcessor", "Iterator"),)
    at_most_one = (("ItemSelector", "Parameters"),)
    settings = ("MaxConcurrency", "ToleratedFailureCount", "ToleratedFailurePercentage")

    type: Literal["Map"]
    item_processor: ItemProcessor | None = None
    iterator: ItemProcessor | None = None
    items: Annotated[Setting, PlainValidator(ITEMS.setting)] = None
    items_path: Annotated[Setting, PlainValidator(ITEMS.path)] = None
    item_selector: Template = None
    parameters: Template = None
    max_concurrency: Count = None
    max_concurrency_path: CountPath = None
    tolerated_failure_count: Annotated[Setting, _tolerance(COUNT)] = None
    tolerated_failure_count_path: CountPath = None
    tolerated_failure_percentage: Annotated[Setting, _tolerance(PERCENTAGE)] = None
    tolerated_failure_percentage_path: Annotated[Setting, PlainValidator(PERCENTAGE.path)] = None
    item_reader: ItemReader | None = None
    item_batcher: ItemBatcher | None = None
    result_writer: ResultWriter | None = None
    label: Annotated[str, check(_label)] | None = None

    @classmethod
    def conflicts(cls, raw: dict[str, Json]) -> Iterator[tuple[Place, str]]:
        yield from super().conflicts(raw)
        for name in ("ItemProcessor", "Iterator"):
            if name in raw and raw[name] is None:
                yield (name,), must_be("an object", None)
        if isinstance(raw.get("Items"), dict) and processor_setting(raw, "Mode") != "DISTRIBUTED":
            yield ("Items",), must_be("an array, unless the Map is distributed", raw["Items"])
        for name in ("ItemReader", "ItemBatcher", "ResultWriter"):
            if name in raw and processor_setting(raw, "Mode") != "DISTRIBUTED":
                yield (
                    (name,),
                    f'{name} needs a distributed Map; set ItemProcessor.ProcessorConfig.Mode to "DISTRIBUTED"',
                )

    @property
    def processor(self) -> ItemProcessor:
        processor = self.item_processor or self.iterator
        assert processor is not None
        return processor

    @property
    def processor_start(self) -> str:
        return self.processor.start_at

    @property
    def distributed(self) -> bool:
        return self.processor.processor_config.mode == "DISTRIBUTED"

    @property
    def discards_result(self) -> bool:
        return self.result_path is None and not self.assign

    @property
    def may_tolerate_failures(self) -> bool:
        """A limit that is computed may still come to 0."""
        count = self.tolerated_failure_count or self.tolerated_failure_count_path
        return bool(count or self.tolerated_failure_percentage or self.tolerated_failure_percentage_path)

    def items_for(self, eff: Json, scope: Scope) -> list[Json]:
        items = evaluate(self.items or self.items_path, eff, scope, eff)
        if isinstance(items, dict) and self.distributed:
            return [Member(Key=key, Value=value) for key, value in items.items()]
        if not isinstance(items, list):
            error = QUERY_EVALUATION_ERROR if self.query_language == "JSONata" else RUNTIME
            raise StatesError(error, f"A Map state needs an array of items, and its input is {describe(items)}.")
        return items

    def max_concurrency_for(self, eff: Json, scope: Scope) -> int:
        """0 where there is no limit."""
        return int(evaluate(self.max_concurrency or self.max_concurrency_path, eff, scope, 0))

    def item_input(self, eff: Json, item: Json, scope: Scope) -> Json:
        """The scope's context must hold this item as `Map.Item`."""
        return evaluate(self.item_selector or self.parameters, eff, scope, dict(item) if type(item) is Member else item)

    def tolerance_for(self, eff: Json, scope: Scope) -> Tolerance:
        """0 is each limit's default, so it does not cancel the other."""
        return Tolerance(
            evaluate(self.tolerated_failure_count or self.tolerated_failure_count_path, eff, scope) or None,
            evaluate(self.tolerated_failure_percentage or self.tolerated_failure_percentage_path, eff, scope) or None,
        )


def processor_setting(state: dict[str, Json], name: str) -> Json:
    """A field of the ProcessorConfig in a Map's JSON, which may be faulty."""
    found = state.get("ItemProcessor") or state.get("Iterator")
    for key in ("ProcessorConfig", name):
        found = found.get(key) if isinstance(found, dict) else None
    return found
