"""What R's dump() writes, in the narrower form that CmdStan reads.

CmdStan takes `.Dim` but not R 4's `dim`, and no other attribute, name, logical or comment. At some
of these it stops reading without a word.
"""

import sys
from dataclasses import dataclass

if sys.version_info >= (3, 11):
    import re
else:  # on a host whose `re` has no possessive quantifiers
    import regex as re

_GAP = re.compile(r"(?:[\s;]+|#[^\r\n]*)*+")
_NAME = r"""[A-Za-z.][\w.]*|"[^"\n]*"|'[^'\n]*'|`[^`\n]*`"""
_ASSIGNMENT = re.compile(rf"({_NAME})\s*(?:<-|=)")
_LABEL = re.compile(rf"({_NAME})\s*=")
_RANGE = re.compile(r"(-?\d{1,9})L?\s*:\s*(-?\d{1,9})L?")
_NUMBER = re.compile(
    r"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|Inf(?:inity)?|NaN)|TRUE|FALSE)L?(?![\w.])", re.I
)
# Most of a large file, read in one step.
_RUN = re.compile(r"(?:-?\d++(?:\.\d++)?(?:e[-+]\d++)?L?,\s*+)++")
_EMPTY = re.compile(r"(?:integer|double|numeric|logical)\(\s*(\d{0,8})\s*\)")
_OPENING = re.compile(r"(c|structure)\s*\(")
_ATTRIBUTE_PART = re.compile(r'"(?:[^"\\]|\\.)*"|[^"]', re.DOTALL)
_LOGICALS = {"TRUE": "1", "FALSE": "0"}


@dataclass(frozen=True)
class _Value:
    numbers: list[str] | range
    is_scalar: bool = False
    dimensions: "_Value | None" = None

    def __str__(self) -> str:
        listed = ", ".join(_spelt(list(map(str, self.numbers))))
        if self.dimensions:
            sizes = ", ".join(_spelt(list(map(str, self.dimensions.numbers))))
            return f"structure(c({listed}), .Dim = c({sizes}))"
        return listed if self.is_scalar else f"c({listed})"


def _spelt(numbers: list[str]) -> list[str]:
    """R writes 100000 as 1e+05. CmdStan wraps a large integer, and misplaces one before an Inf."""
    values = [float(_LOGICALS.get(each.upper(), each)) for each in numbers]
    if all(value.is_integer() and abs(value) < 2**31 for value in values):
        return [str(int(value)) for value in values]
    return [repr(value).replace("inf", "Inf").replace("nan", "NaN") for value in values]


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.take(_GAP)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found and (gap := _GAP.match(self.text, found.end())):
            self.at = gap.end()
        return found

    def takes(self, mark: str) -> bool:
        if not self.text.startswith(mark, self.at):
            return False
        self.at += 1
        self.take(_GAP)
        return True

    def refusal(self, wanted: str) -> ValueError:
        line = self.text.count("\n", 0, self.at) + 1
        rest = self.text[self.at : self.at + 30].splitlines()
        found = f"has `{rest[0]}`" if rest else "ends"
        return ValueError(f"line {line} {found} where Stan needs {wanted}")

    def value(self) -> _Value:
        if found := self.take(_RANGE):
            first, last = int(found[1]), int(found[2])
            step = 1 if first <= last else -1
            return _Value(range(first, last + step, step))
        if found := self.take(_NUMBER):
            return _Value([found[1]], is_scalar=True)
        if found := self.take(_EMPTY):
            return _Value(["0"] * int(found[1] or 0))
        if not (found := self.take(_OPENING)):
            raise self.refusal("a number, vector, matrix or array, with no NA")
        value = self._vector() if found[1] == "c" else self._structure()
        if not self.takes(")"):
            raise self.refusal("a comma or `)`")
        return value

    def _vector(self) -> _Value:
        numbers: list[str] = []
        more = not self.text.startswith(")", self.at)
        while more:
            if run := self.take(_RUN):
                numbers += run[0].replace("L", "").replace(",", " ").split()
            self.take(_LABEL)
            numbers += map(str, self.value().numbers)
            more = self.takes(",")
        return _Value(numbers)

    def _structure(self) -> _Value:
        value = self.value()
        while self.takes(","):
            label = self.take(_LABEL)
            if label and label[1] in ("dim", ".Dim"):
                value = _Value(value.numbers, dimensions=self.value())
            else:
                self._skip_attribute()
        return value

    def _skip_attribute(self) -> None:
        depth = 0
        while depth or not self.text.startswith((",", ")"), self.at):
            if not (part := self.take(_ATTRIBUTE_PART)):
                raise self.refusal("`)`")
            depth += (part[0] == "(") - (part[0] == ")")


def is_dump(text: str) -> bool:
    return _Reader(text).take(_ASSIGNMENT) is not None


def for_cmdstan(text: str) -> str:
    """Raises ValueError, with the line, for what Stan has no form of."""
    reader, statements = _Reader(text), []
    while reader.at < len(text):
        if not (found := reader.take(_ASSIGNMENT)):
            raise reader.refusal("`name <- value`")
        name, value = found[1].strip("\"'`"), reader.value()
        if re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII):  # no model can ask for another
            statements.append(f"{name} <- {value}")
    return "\n".join(statements)
