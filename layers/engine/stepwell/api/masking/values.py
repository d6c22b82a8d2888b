"""Hiding the credentials of a definition wherever its executions' data repeats them."""

import html
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from operator import eq
from urllib.parse import quote, quote_plus, unquote

from stepwell.api.masking.documents import Found, Place, is_distinctive, rewritten, spans_at
from stepwell.api.masking.texts import Span, in_text, masked
from stepwell.language.values import BadJson, Json, as_text, loads

# So much of a credential is enough to know it by, where a text has been cut short.
_HEAD = 8
# A shorter one may be part of a longer word by chance, so it must begin or end a word, or do both.
_UNMISTAKABLE_LENGTH = 12
_BASIC = re.compile(r"Basic ([A-Za-z0-9+/]{4,2048}={0,2})")
_WORD_BEGINS = re.compile(r"(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2})|(?<=\\[nrt])")
_WORD_ENDS = re.compile(r"(?![A-Za-z0-9])")
_CUT = re.compile(r"\.\.\.|…|\\*\Z")
_TRANSITIONS = ("StartAt", "Next", "Default")
_MESSAGES = ("cause", "reason", "notice_error", "detail", "message")


class Mask:
    """For one document, so that only the credentials that are in it at all are looked for in each of its strings."""

    def __init__(self, found: Found, document: Json) -> None:
        whole = as_text(document)
        spellings = {spelling for value in found.values for spelling in _spellings(value)}
        present = [spelling for spelling in spellings if as_text(spelling[0][:_HEAD])[1:-1] in whole]
        self._anywhere = [text for text, is_distinct in present if is_distinct]
        self._by_name = [text for text, is_distinct in present if not is_distinct]
        self._values = found.values if "Basic " in whole else frozenset()
        self._aliases = found.aliases

    def __bool__(self) -> bool:
        return bool(self._anywhere or self._by_name or self._values)

    def over(self, value: Json) -> Json:
        return rewritten(value, self._text, keys=True)

    def over_definition(self, definition: Json) -> Json:
        """Its states' names stay, so that it can still be drawn."""
        return rewritten(
            definition, lambda text, place: text if place.name in _TRANSITIONS else self._text(text, place)
        )

    def over_json_text(self, text: str, name: str) -> str:
        """Step Functions' API and its histories give payloads as text."""
        if self._by_name and text.startswith(("{", "[")):
            with suppress(BadJson):
                value = loads(text)
                changed = self.over(value)
                text = text if changed == value else as_text(changed)
        return self._text(text, Place(name))

    def _text(self, text: str, place: Place) -> str:
        spans = [span for spelling in self._anywhere for span in _occurrences(spelling, text, 1)]
        if words := [span for spelling in self._by_name for span in _occurrences(spelling, text, 2)]:
            is_named = place.may_hold_credential or place.name in self._aliases or place.name.lower() in _MESSAGES
            spans += words if is_named else set(words) & set(in_text(text))
        if self._values:
            spans += (found.span(1) for found in _BASIC.finditer(text) if self._is_login(found[1]))
        return masked(text, spans) if spans else text

    def _is_login(self, encoded: str) -> bool:
        with suppress(ValueError):
            login = b64decode(encoded).decode("utf-8", "replace")
            passwords = {login, *login.split(":", 1)}
            return any(value in passwords or unquote(value) in passwords for value in self._values)
        return False


def by_name_and_form(document: Json) -> Json:
    """Hides whatever looks like a credential."""
    return rewritten(document, lambda text, place: masked(text, spans_at(text, place)))


@lru_cache(maxsize=4096)
def _spellings(value: str) -> frozenset[tuple[str, bool]]:
    """As JSON, a URL, HTML and base64 write it. With each, whether it is distinctive."""
    plain = {value, unquote(value), re.sub(r"\\(.)", r"\1", value)}
    forms = plain | {write(text) for text in plain for write in (quote, quote_plus, html.escape, _quote_all)}
    for _ in range(3):  # JSON in a string, in a string.
        forms |= {json.dumps(text, ensure_ascii=flag)[1:-1] for text in forms for flag in (True, False)}
    is_distinct = is_distinctive(value)
    encoded = {(b64encode(value.encode()).decode().rstrip("="), True)} if is_distinct else set()
    return frozenset({(text, is_distinct) for text in forms if text} | encoded)


def _quote_all(text: str) -> str:
    return quote(text, safe="")


def _occurrences(spelling: str, text: str, edges_needed: int) -> Iterator[Span]:
    head, end = spelling[:_HEAD], 0
    while (start := text.find(head, end)) >= 0:
        if not text.startswith(spelling, start):
            cut = start + sum(takewhile(bool, map(eq, spelling, text[start : start + len(spelling)])))
            is_found, end = bool(_CUT.match(text, cut)), cut
        else:
            end = start + len(spelling)
            edges = bool(_WORD_BEGINS.match(text, start)) + bool(_WORD_ENDS.match(text, end))
            is_found = len(spelling) >= _UNMISTAKABLE_LENGTH or edges >= edges_needed
        if is_found:
            yield start, end
        else:
            end = start + 1
