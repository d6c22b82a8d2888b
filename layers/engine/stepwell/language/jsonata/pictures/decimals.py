"""The pictures of `$formatNumber`, as XPath 3.1 defines them for `fn:format-number`."""

import re
from fractions import Fraction
from typing import NamedTuple

from stepwell.language.jsonata.library import JException
from stepwell.language.jsonata.numbers import Number, as_written, calculate
from stepwell.language.jsonata.pictures.digits import Grouping, check_length, in_family
from stepwell.language.values import Json

_SIGNS = {
    "decimal-separator": ".",
    "grouping-separator": ",",
    "exponent-separator": "e",
    "digit": "#",
    "zero-digit": "0",
    "pattern-separator": ";",
}
_WORDS = {"minus-sign": "-", "percent": "%", "per-mille": "‰"}

# These read a picture's shape: each sign as its default, every digit as 0, and anything else as a space.
_PARTS = re.compile(r"([e ]*)(.*[^e ]|)([e ]*)")
_FAULTS = {
    "D3085": re.compile(r"^[^0#e]*(e|$)"),
    "D3086": re.compile(" "),
    "D3081": re.compile(r"\..*\."),
    "D3087": re.compile(r",\.|\.,"),
    "D3089": re.compile(",,"),
    "D3088": re.compile(r"^[^.]*,(e|$)"),
    "D3093": re.compile(r"e0*[^0]"),
    "D3090": re.compile(r"^[#,]*0[0,]*#"),
    "D3091": re.compile(r"\.[0,]*#[#,]*0"),
}


class _Picture(NamedTuple):
    """One side of the pattern separator. The last three are shapes."""

    prefix: str
    suffix: str
    scale: int
    whole: str
    fraction: str
    exponent: str


def format_number(number: Number, picture: str, options: dict[str, Json]) -> str:
    check_length(picture)
    signs = _signs(options)
    sides = [_read(side, signs) for side in picture.split(signs["pattern-separator"])]
    if len(sides) > 2:
        raise JException("D3080", -1)
    side = sides[-1] if number < 0 else sides[0]
    minus = signs["minus-sign"] if number < 0 and len(sides) == 1 else ""
    size = as_written(abs(number) if side.scale == 1 else calculate(abs(number), "*", side.scale))
    if not side.exponent:
        return minus + side.prefix + _mantissa(size, side, signs) + side.suffix
    power = _digits_before_point(size) - side.whole.count("0") if size else 0
    exponent = in_family(str(abs(power)).zfill(len(side.exponent)), signs["zero-digit"])
    exponent = signs["exponent-separator"] + signs["minus-sign"] * (power < 0) + exponent
    return minus + side.prefix + _mantissa(size / Fraction(10) ** power, side, signs) + exponent + side.suffix


def _signs(options: dict[str, Json]) -> dict[str, str]:
    signs = {name: options.get(name, default) for name, default in (_SIGNS | _WORDS).items()}
    for name, sign in signs.items():
        if not isinstance(sign, str) or (name in _SIGNS and len(sign) > 1) or (name == "zero-digit" and not sign):
            raise ValueError(f"The option {name} must be {'one character' if name in _SIGNS else 'a string'}.")
    if ord(signs["zero-digit"]) + 9 in range(0xD800, 0xE000):  # Surrogates, which UTF-8 cannot hold.
        raise ValueError("The option zero-digit must be followed in Unicode by nine more characters.")
    return signs


def _read(text: str, signs: dict[str, str]) -> _Picture:
    shapes = {signs[name]: shape for name, shape in reversed(_SIGNS.items())}
    shapes |= dict.fromkeys(in_family("0123456789", signs["zero-digit"]), "0")
    parts = _PARTS.fullmatch("".join(shapes.get(character, " ") for character in text))
    assert parts
    active = parts[2]
    percents, per_milles = (text.count(signs[name]) if signs[name] else 0 for name in ("percent", "per-mille"))
    faults = [code for code, fault in _FAULTS.items() if fault.search(active)]
    faults += ["D3082"] * (percents > 1) + ["D3083"] * (per_milles > 1) + ["D3084"] * bool(percents and per_milles)
    faults += ["D3092"] * ("e" in active and bool(percents or per_milles))
    if faults:
        raise JException(faults[0], -1)
    mantissa, _, exponent = active.partition("e")
    whole, _, fraction = mantissa.partition(".")
    scale = 100 if percents else 1000 if per_milles else 1
    return _Picture(text[: parts.end(1)], text[parts.start(3) :], scale, whole, fraction, exponent)


def _digits_before_point(size: Fraction) -> int:
    """Negative for a number with zeros after its point: -1 for 0.05."""
    estimate = len(str(size.numerator)) - len(str(size.denominator))
    return estimate + (size >= Fraction(10) ** estimate)


def _mantissa(size: Fraction, side: _Picture, signs: dict[str, str]) -> str:
    least_whole, least_places = side.whole.count("0"), side.fraction.count("0")
    most_places = least_places + side.fraction.count("#")
    if not least_whole and not most_places and side.exponent:
        least_places = most_places = 1
    if not least_whole and (not most_places or (side.exponent and "#" in side.whole)):
        least_whole = 1
    if not least_whole and not least_places:
        least_places = 1
    whole, rest = divmod(round(size * 10**most_places), 10**most_places)
    before = str(whole).lstrip("0").zfill(least_whole)
    after = str(rest).zfill(most_places).rstrip("0").ljust(least_places, "0")
    zero, separator = signs["zero-digit"], signs["grouping-separator"]
    before = Grouping(dict.fromkeys(_positions(side.whole[::-1]), separator)).apply(in_family(before, zero))
    breaks = set(_positions(side.fraction))
    after = "".join(separator * (count in breaks) + digit for count, digit in enumerate(in_family(after, zero)))
    return before + signs["decimal-separator"] * bool(after) + after


def _positions(shape: str) -> list[int]:
    """For each separator, the number of digits before it."""
    return [found.start() - count for count, found in enumerate(re.finditer(",", shape))]
