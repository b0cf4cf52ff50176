"""Grouping a paste's fields into runs of clinfo, their platforms and their devices."""

import re
from dataclasses import dataclass, field

from provision.devices.clinfo.fields import Field
from provision.devices.inventory import shown


@dataclass
class Block:
    """One device."""

    colon: bool
    follows_gap: bool
    answers: dict[str, str] = field(default_factory=dict)
    after_gap: dict[str, str] | None = None
    """Answers that follow a cut, and so may be another device's."""
    all_extensions: bool = False


@dataclass
class Section:
    """One platform's devices. With no count, these are devices whose heading is not shown."""

    name: str | None
    count: int | None
    follows_gap: bool
    blocks: list[Block] = field(default_factory=list)
    has_gap: bool = False


@dataclass
class Run:
    count: int | None = None
    names: list[str | None] = field(default_factory=list)
    """The platforms in the opening summary, as far as it is unbroken."""
    sections: list[Section] = field(default_factory=list)
    has_gap: bool = False
    ended: bool = False


class _Grouper:
    def __init__(self) -> None:
        self.runs = [Run()]
        self.section: Section | None = None
        self.block: Block | None = None
        self.skipping = False
        """Within offline devices or the closing tests, which repeat the devices' names."""

    def take(self, this: Field, before: Field, after: Field) -> None:
        run = self.runs[-1]
        count = re.match(r"\d{1,4}\b", this.value)
        if this.key == "no-platforms" or (this.key == "platforms" and count):
            self.runs.append(Run(int(count[0]) if count else 0))
            self.section, self.block, self.skipping = None, None, False
        elif this.key == "no-devices" or (this.key == "devices" and count):
            name = shown(before.value) if before.key == "platform" else None
            self.section = Section(name, int(count[0]) if count else 0, run.has_gap)
            run.sections.append(self.section)
            self.block, self.skipping = None, False
        elif this.key in ("end", "offline"):
            self.skipping = True
            run.ended |= this.key == "end"
        elif self.skipping:
            return
        elif this.key == "platform":
            self.section = self.block = None
            if not (run.sections or run.has_gap or after.key in ("devices", "no-devices")):
                run.names.append(shown(this.value))
        elif this.key == "gap":
            self._gap(run)
        elif this.key.isupper() or this.key == "more":
            self._answer(run, this, after)

    def _gap(self, run: Run) -> None:
        run.has_gap = True
        if self.section:
            self.section.has_gap = True
        if self.block and self.block.after_gap is None:
            self.block.after_gap = {}

    def _answer(self, run: Run, this: Field, after: Field) -> None:
        if this.key == ":TYPE" and not this.value.startswith("CL_DEVICE_TYPE_"):
            return  # rocminfo, often pasted alongside, has the same label
        if this.key in ("NAME", ":TYPE") or (this.key == ":ID" and not self.block):
            self._start_block(run, colon=this.key != "NAME")
        block = self.block
        if block is None or (this.key.startswith(":") and not block.colon):
            return
        answers = block.answers if block.after_gap is None else block.after_gap
        key = "EXTENSIONS" if this.key == "more" else this.key.lstrip(":")
        if this.key == "more" and key in answers:
            answers[key] += f" {this.value}"
        elif this.key == ":MAX_WORK_ITEM_SIZES":
            answers[key] = f"{answers.get(key, '')} {this.value}"
        else:
            answers.setdefault(key, this.value)
        if key == "EXTENSIONS" and after.key != "more":
            no_doubles = answers.get("PREFERRED_VECTOR_WIDTH_DOUBLE", "").startswith("0")
            block.all_extensions = after.key != "gap" and (after.key != "" or no_doubles)
            self.block = None if block.colon else block

    def _start_block(self, run: Run, colon: bool) -> None:
        if self.section is None or len(self.section.blocks) == self.section.count:
            self.section = Section(None, None, run.has_gap)
            run.sections.append(self.section)
        self.block = Block(colon, self.section.has_gap)
        self.section.blocks.append(self.block)


def runs(fields: list[Field]) -> list[Run]:
    grouper = _Grouper()
    padded = [Field(""), *fields, Field("")]
    for before, this, after in zip(padded, padded[1:], padded[2:], strict=False):
        grouper.take(this, before, after)
    return [run for run in grouper.runs if run.count is not None or run.sections or run.names]
