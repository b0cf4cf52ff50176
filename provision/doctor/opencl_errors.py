"""OpenCL's errors, by name and by number."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from provision.backports import tomllib
from provision.doctor.findings import Finding

# As Stan, stanforge, clinfo and other programs print one; or a number with nothing else.
_NUMBER = re.compile(
    r"(?:Unknown error|OpenCL\b[^-]{0,30}|\bcl[A-Z]\w+[^-]{0,30}|: error|^(?:error:? ?)?)"
    r"(?<!\w)(-\d{1,4})\b(?!\.\d)"
)
# Stan gives this number to its own refusals, whatever they are about.
_MEANINGLESS = "Unknown error -1"


@dataclass(frozen=True)
class OpenCLError:
    name: str
    number: int
    cause: str
    remedy: str


@cache
def all_errors() -> list[OpenCLError]:
    with (Path(__file__).with_name("known") / "opencl_errors.toml").open("rb") as file:
        groups = tomllib.load(file)["group"]
    return [
        OpenCLError(name, number, group["cause"], group["remedy"])
        for group in groups
        for name, number in group["numbers"].items()
    ]


def with_names(text: str) -> str:
    """Writes its name after each error's number."""
    names = {error.number: error.name for error in all_errors()}

    def named(found: re.Match[str]) -> str:
        name = None if found[0].endswith(_MEANINGLESS) else names.get(int(found[1]))
        return f"{found[0]} ({name})" if name else found[0]

    return _NUMBER.sub(named, text)


def recognise(text: str) -> Finding | None:
    """The first error that the text names. pyopencl leaves out the CL_."""
    by_name = {error.name: error for error in all_errors()}
    for name in re.findall(r"\b(?:CL_(?=[A-Z])|failed: (?!CL_))([A-Z\d_]+)\b", text):
        if error := by_name.get(f"CL_{name}"):
            detail = f"'{error.name}' ({error.number}): {error.cause}"
            return Finding("opencl-error", detail, error.remedy)
    return None
