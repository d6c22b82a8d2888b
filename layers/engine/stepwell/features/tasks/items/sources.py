"""From an ItemReader to its items: one object, a listing, or the objects that a listing or a manifest names."""

import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from gzip import BadGzipFile
from io import BytesIO
from types import SimpleNamespace
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError
from urllib3.exceptions import HTTPError

from stepwell.core.calls import ItemSource
from stepwell.features.tasks.items.csv_files import Reopen, csv_items
from stepwell.features.tasks.items.json_files import json_items, json_lines
from stepwell.features.tasks.items.text import MAX_ITEM_CHARACTERS, BadFile, Item, Text
from stepwell.language.errors import StatesError
from stepwell.language.maps import ReaderConfig
from stepwell.language.values import BadJson, Json, loads

READER_FAILED = "States.ItemReaderFailed"
S3_FAULTS = (BotoCoreError, ClientError, ResponseParserError, HTTPError, OSError)


class Source:
    """Its methods block. `s3` gives a client, and is asked for each request, since a role's keys expire."""

    def __init__(self, s3: Callable[[], Any], source: ItemSource) -> None:
        self._s3 = s3
        self._is_listing = source.resource.endswith(":listObjectsV2")
        self._config = source.config
        self._longest = max(MAX_ITEM_CHARACTERS, source.max_item_bytes)
        self._arguments = source.arguments
        needed = ("Bucket",) if self._is_listing else ("Bucket", "Key")
        given = source.arguments if isinstance(source.arguments, dict) else {}
        if not all(isinstance(given.get(name), str) for name in needed):
            raise StatesError(READER_FAILED, f"The ItemReader needs a {' and a '.join(needed)}, as text.")

    def items(self) -> Generator[Item, None, None]:
        config = self._config
        if self._is_listing and config.transformation == "NONE":
            yield from map(_listed_item, self._listing())
        elif self._is_listing:
            _check_input_type(config)
            for listed in self._listing():
                if listed["Size"]:  # The console makes a folder as an empty object.
                    yield from self._read(self._beside(self._arguments["Bucket"], listed["Key"]), config)
        elif config.manifest_type == "ATHENA_DATA":
            _check_input_type(config)
            with self._open(self._arguments) as manifest:
                files = _athena_files(manifest.take(_all))
            for bucket, key in files:
                yield from self._read(self._beside(bucket, key), config)
        elif config.manifest_type == "S3_INVENTORY" or config.input_type == "MANIFEST":
            with self._open(self._arguments) as manifest:
                bucket, keys, columns = _inventory_files(manifest.take(_all))
            layout = {"input_type": "CSV", "csv_header_location": "GIVEN", "csv_headers": columns}
            for key in keys:
                yield from self._read(self._beside(bucket, key), config.model_copy(update=layout))
        else:
            _check_input_type(config)
            yield from self._read(self._arguments, config)

    def _listing(self) -> Iterator[Json]:
        arguments = dict(self._arguments)
        while True:
            with _blaming(arguments):
                page = self._request("list_objects_v2", arguments)
            yield from page.get("Contents", ())
            if not page["IsTruncated"]:
                return
            arguments["ContinuationToken"] = page["NextContinuationToken"]

    def _read(self, arguments: dict[str, Json], config: ReaderConfig) -> Iterator[Item]:
        open_text: Reopen = partial(self._open, arguments, config.encoding)
        with open_text() as text:
            if config.input_type == "CSV":
                yield from csv_items(text, config, open_text if config.max_items or config.max_items_path else None)
            elif config.input_type == "JSON":
                yield from json_items(text, config.items_pointer)
            else:
                yield from json_lines(text)

    @contextmanager
    def _open(self, arguments: dict[str, Json], encoding: str | None = None) -> Iterator[Text]:
        with _blaming(arguments):
            body = self._request("get_object", arguments)["Body"]
            try:
                yield Text(body, self._longest, encoding)
            finally:
                body.close()

    def _request(self, operation: str, arguments: dict[str, Json]) -> Any:
        try:
            return getattr(self._s3(), operation)(**arguments)
        except (TypeError, ValueError, OverflowError, RuntimeError) as error:  # botocore converts some unchecked.
            raise BadFile(f"the ItemReader's parameters cannot be used: {error}") from None

    def _beside(self, bucket: str, key: str) -> dict[str, Json]:
        kept = {name: self._arguments[name] for name in {"ExpectedBucketOwner", "RequestPayer"} & set(self._arguments)}
        return {"Bucket": bucket, "Key": key} | kept


def items_in(content: bytes, source: ItemSource) -> list[Json]:
    """The items of one object that is at hand, and stands for the one that the source names."""
    s3 = SimpleNamespace(get_object=lambda **_: {"Body": BytesIO(content)})
    return [item.value for item in Source(lambda: s3, source).items()]


@contextmanager
def _blaming(arguments: dict[str, Json]) -> Iterator[None]:
    try:
        yield
    except (BadFile, *S3_FAULTS, EOFError, zlib.error) as error:
        name = arguments.get("Key", arguments.get("Prefix", ""))
        is_gzip = isinstance(error, EOFError | zlib.error | BadGzipFile)
        problem = f"its gzip data is cut short or damaged: {error}" if is_gzip else error
        raise StatesError(READER_FAILED, f"s3://{arguments['Bucket']}/{name}: {problem}") from None


def _check_input_type(config: ReaderConfig) -> None:
    if config.input_type in ("CSV", "JSON", "JSONL"):
        return
    problem = f"Stepwell cannot read {config.input_type} here" if config.input_type else "ReaderConfig has no InputType"
    raise StatesError(READER_FAILED, f"{problem}. Use the InputType CSV, JSON or JSONL.")


def _listed_item(listed: Json) -> Item:
    value = {
        "Etag": listed.get("ETag"),
        "Key": listed["Key"],
        "LastModified": int(listed["LastModified"].timestamp()),
        "Size": listed["Size"],
        "StorageClass": listed.get("StorageClass", "STANDARD"),
    }
    return Item(value, len(listed["Key"]))


def _athena_files(content: str) -> list[tuple[str, str]]:
    files = []
    for number, line in enumerate(re.split(r"\r\n?|\n", content), start=1):
        if address := re.fullmatch(r"s3://([^/]+)/(.+)", line.strip()):
            files.append((address[1], address[2]))
        elif line.strip():
            raise BadFile(f"line {number}: an Athena manifest has s3://BUCKET/KEY on each line")
    return files


def _inventory_files(content: str) -> tuple[str, list[str], list[str]]:
    """The bucket, the keys and the names of the columns."""
    try:
        manifest = loads(content)
    except BadJson as error:
        raise BadFile(f"it is not the manifest.json of an S3 inventory: {error}") from None
    match manifest:
        case {"destinationBucket": str(arn), "fileFormat": "CSV", "fileSchema": str(schema), "files": list(files)} if (
            all(isinstance(file, dict) and isinstance(file.get("key"), str) for file in files)
        ):
            return arn.rpartition(":")[2], [file["key"] for file in files], [name.strip() for name in schema.split(",")]
        case _:
            raise BadFile("it is not the manifest.json of an S3 inventory whose fileFormat is CSV")


def _all(text: str, at: int) -> int:
    return len(text)
