"""From a paste to an inventory, whichever of clinfo's forms it holds."""

import re

from provision import reading
from provision.devices.clinfo import full_form, json_form, list_form
from provision.devices.inventory import MOST_DEVICES, Inventory
from provision.errors import RequestError

_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff\u00ad]")
# U+FFFD is what a no-break space becomes when the paste was not saved as UTF-8.
_ODD_SPACE = re.compile("[\t\u00a0\u2000-\u200a\u202f\u205f\u3000\ufffd]")
_RETYPED = {"\r": "\n", "\u2026": "...", "\u201c": '"', "\u201d": '"', "\\_": "_", "&nbsp;": " "}


def _tidy(text: str) -> str:
    """Undoes what terminals, forums and word processors do to text."""
    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", _COLOUR.sub("", text)))
    for theirs, ours in _RETYPED.items():
        text = text.replace(theirs, ours)
    return re.sub("  +", " ", text)


def parse(text: str, name: str = "The paste") -> Inventory:
    text = _tidy(text)
    detailed = json_form.parse(text) or full_form.parse(text)
    # People paste `clinfo -l` beside a piece of the full form, which may say less.
    placed = detailed and (detailed.complete or detailed.devices)
    inventory = detailed if placed else list_form.parse(text) or detailed
    if inventory is None:
        raise RequestError(
            f"{name} is not clinfo's output: it names no OpenCL platform or device.",
            "Save all that `clinfo` prints (`clinfo > clinfo.txt`). For an error message, "
            "use `stanforge doctor --error`.",
        )
    if max(len(inventory.devices), len(inventory.platforms)) > MOST_DEVICES:
        raise RequestError(
            f"{name} lists over {MOST_DEVICES} devices or platforms.", "Give one run of clinfo."
        )
    return inventory


def read(source: str) -> Inventory:
    return parse(reading.read_text(source, "clinfo's output"), reading.name_of(source))
