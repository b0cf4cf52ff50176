"""A sweep as OpenCL, and what the host must know in order to run it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

from ..ir import ops
from ..ir.ops import Op, Read
from ..library import lists
from . import scalars
from .scalars import braced

_TYPES = {"real": "double"}
# A work-item has registers for about this many derivatives by one parameter. Where the row
# chooses the element, every register is touched, so fewer pay.
_MOST_HELD, _MOST_HELD_BY_ROW = 32, 8


def template(file: str) -> str:
    """Without its comments, which are for the reader of that file."""
    return re.sub(r"(?m)^//.*\n", "", (Path(__file__).parent / file).read_text())


def _type(op: Op) -> str:
    return _TYPES.get(op.type, op.type)


def _size(counts: Sequence[int]) -> str:
    return " * ".join(f"MOST_{each}" for each in counts) or "1"


class _Writer:
    """What the two kernels share: the numbers of inputs and reads, and the text of values."""

    def __init__(self, sweep: Op, name: str = "") -> None:
        """With a name, it writes a function of C++."""
        self._sweep, self._name = sweep, name
        self.inputs = {it: at for at, it in enumerate(ops.inputs([sweep]))}
        gives = [each for each in ops.walk(sweep.body) if each.kind == "give"][::-1]
        self.gives = {each.attr: each for each in gives}
        self._reads = {mark: at for at, mark in enumerate(self.gives)}
        measures = (each.attr for each in ops.walk(sweep.otherwise) if each.kind == "measure")
        self.counts = max(measures, default=-1) + 1
        self.arrays: dict[Op, int] = {}
        self._names: dict[Op, str] = {}

    def name(self, op: Op) -> str:
        if op.kind == "constant":
            return scalars.constant(op)
        if op.kind == "constants":
            return "constants"
        if op.kind == "host":
            return f"in{self.inputs[op]}"
        if op.kind == "extent":
            return f"{self.name(op.args[0])}_{op.attr}"
        if op.floats:
            return f"({self._value(op)})"
        return self._names.setdefault(op, f"v{len(self._names)}")

    def _element(self, array: Op, address: Sequence[Op]) -> str:
        if array in self.arrays:
            return f"AT({self.arrays[array]}, {self.name(array)}, {self.name(address[0])})"
        return self.name(array) + "".join(f"[{self.name(each)}]" for each in address)

    def _value(self, op: Op) -> str:
        args = list(map(self.name, op.args))
        if op.kind in ("read", "load"):
            return self._element(op.args[0], op.args[1:])
        if op.kind == "field":
            return f"{args[0]}.{op.attr}"
        if op.kind != "pass":
            return scalars.expression(op, args)
        found = "0"
        for count, counter in zip(op.attr, args, strict=True):
            found = (
                f"{counter} - 1" if found == "0" else f"({found}) * MOST_{count} + {counter} - 1"
            )
        return found

    def _cell(self, op: Op) -> Iterator[str]:
        name, fill = self.name(op), op.attr.fill and scalars.constant(op.attr.fill)
        if not op.rank:
            yield f"{_type(op)} {name} = {fill or 0};"
            return
        number = self.arrays.setdefault(op, len(self.arrays))
        yield self._array(op, number)
        if fill:
            yield f"for (int j = 0; j < {self._length(op)}; j++) AT({number}, {name}, j) = {fill};"

    def _array(self, op: Op, number: int) -> str:
        return f"ARRAY({number}, {_type(op)}, {self.name(op)}, {_size(op.attr.counts)});"

    def _length(self, op: Op) -> str:
        return f"PASSES({op.attr.counts[0]}, {self.name(op.args[0])})"

    def _loop_head(self, op: Op) -> str:
        at, passes = self.name(op.params[0]), f"PASSES({op.attr.count}, {self.name(op.args[0])})"
        if op.attr.is_backward:
            return f"for (int {at} = {passes}; {at} >= 1; {at}--)"
        return f"for (int {at} = 1; {at} <= {passes}; {at}++)"

    def _own(self, op: Op) -> Iterator[str]:
        """The operations that the two kernels write differently."""
        raise NotImplementedError

    def block(self, block: Sequence[Op]) -> Iterator[str]:
        for op in block:
            if op.kind == "if":
                sides = list(self.block(op.body)), list(self.block(op.otherwise))
                yield from braced(f"if ({self.name(op.args[0])})", *sides)
            elif op.kind == "loop":
                yield from braced(self._loop_head(op), list(self.block(op.body)))
            elif op.kind == "cell":
                yield from self._cell(op)
            elif op.kind == "store":
                place = self._element(op.args[0], op.args[2:])
                yield f"{place} {'+=' if op.attr else '='} {self.name(op.args[1])};"
            elif op.kind in ("check", "guard"):
                yield f"CHECK({self.name(op.args[0])});"
            elif op.kind in ("product", "measure", "place", "give"):
                yield from self._own(op)
            else:
                value = self._value(op)
                if op.kind == "load" and op.args[1:] and op.args[1].kind == "pass":
                    array, address = map(self.name, op.args)
                    yield f"FETCH_EARLIER({self.arrays[op.args[0]]}, {array}, {address});"
                yield f"const {_type(op)} {self.name(op)} = {value};"

    def _product(self, op: Op) -> str:
        """The arguments of PRODUCT, after its result."""
        matrix, weights, row, terms, *column = op.args
        rest = self.name(row), self.name(terms), *(map(self.name, column) if column else "1")
        return f"{self.name(matrix)}, {self.inputs[weights]}, {', '.join(rest)}"

    def axes(self) -> Iterator[str]:
        """The first changes fastest."""
        extents = list(map(self.name, self._sweep.args))
        for at, index in enumerate(self._sweep.params):
            row = "(int)row" + "".join(f" / {each}" for each in extents[:at])
            rest = f" % {extents[at]}" * (at + 1 < len(extents))
            yield f"const int {self.name(index)} = {row}{rest} + 1;"

    def declare_inputs(self, has_values: bool) -> Iterator[str]:
        """`known` has each input's value or its place among `values`, and then its sizes."""
        at = 0
        for sent, number in self.inputs.items():
            if sent.is_fixed and not sent.rank:
                is_defined = has_values and not self._name and sent.is_host("switch", "reached")
                value = f"SWITCH_{number}" if is_defined else f"known[{at}]"
                yield f"const {_type(sent)} in{number} = {value};"
            elif not (sent.is_fixed or has_values):
                yield f"const int at{number} = known[{at}];"
            elif not sent.is_fixed and sent.rank:
                yield f"VALUES({number}, {at})"
            elif not sent.is_fixed:
                yield f"VALUE({_type(sent)}, {number}, {at})"
            for each in range(sent.rank):
                yield f"const int in{number}_{each} = known[{at + 1 + each}];"
            at += 1 + sent.rank
        for at, (kind, name) in enumerate(self._data()) if self._name else ():
            yield f"const {kind}* __restrict {name} = (const {kind}*)call.data[{at}];"

    def _data(self) -> list[tuple[str, str]]:
        return [(_type(it), self.name(it)) for it in self.inputs if it.is_fixed and it.rank]

    def filled(self, file: str, **parts: Sequence[str]) -> str:
        data = (f",\n    global const {kind}* restrict {name}" for kind, name in self._data())
        texts = {
            name: ("\n    " if name == "row" else "\n  ").join(it) for name, it in parts.items()
        }
        source = template(f"cpp/{file}.hpp" if self._name else f"opencl/{file}.cl")
        return Template(re.sub(r"(?m)(\$\w+);$", r"\1", source)).substitute(
            texts, data="".join(data), counts=self.counts, reads=len(self.gives), name=self._name
        )


class _Rows(_Writer):
    """What is the same in every row is computed before the loop over them."""

    def source(self, is_summed: bool = True) -> str:
        sweep = self._sweep
        self._start: list[str] = []
        self._columns: list[str] = []
        self._slices: list[str] = []
        self.sliced: set[Read] = set()
        """The products that a kernel of their own may compute ahead, in slices of the columns."""
        self._before = [
            f"SHAPE({self.name(op)}, {self._value(op)})" if op.type == "Shape" else line
            for op in sweep.body
            if op.is_uniform
            for line in self.block([op])
        ]
        row = [*self.axes(), *self.block([each for each in sweep.body if not each.is_uniform])]
        counts = (
            f"const int MOST_{n} = max(1, call.most[{n}]), TERMS_{n} = call.most[{n}];"
            for n in range(self.counts)
        )
        term = f"{'sums[0] +=' if is_summed else 'term ='} {self.name(sweep.yields[0])};"
        return template("opencl/macros.cl") * (not self._name) + self.filled(
            "rows" if is_summed else "terms",
            inputs=[*self.declare_inputs(has_values=True), *(counts if self._name else ())],
            before=self._before,
            row=[*self._start, *row, term],
            columns=self._columns,
            slices=self._slices,
        )

    def _array(self, op: Op, number: int) -> str:
        is_long = op.type == "real" and any(not it.floats for it in op.args)
        if self._name and is_long and lists.is_over_chains(self._sweep):
            return f"CARRIED({number}, {self.name(op)});"
        return super()._array(op, number)

    def _own(self, op: Op) -> Iterator[str]:
        if op.kind == "product":
            count = f"TERMS_{op.attr.width}" if op.attr else "0"
            is_own = op.args[2:3] == self._sweep.params and op.args[1].rank == 1
            self._before += [f"PREPARE_PRODUCT({self.name(op)});"] * is_own
            product = f"{self.name(op)}, {count}, {self._product(op)}"
            if is_own and op.attr in self._reads and not op.attr.loops:
                number, matrix, weights = self._reads[op.attr], self.name(op.args[0]), op.args[1]
                self._slices.append(f"SLICE({number}, {matrix}, {self.inputs[weights]}, {count})")
                self.sliced.add(op.attr)
                yield f"SLICED_PRODUCT({number}, {product})"
            elif op.args[4:] and op.attr in self._reads:
                self._before.append(f"PREPARE_LINE({self._reads[op.attr]}, {count});")
                yield f"LINED_PRODUCT({self._reads[op.attr]}, {product})"
            else:
                yield f"{'OWN_' * is_own}PRODUCT({product})"
            return
        mark: Read = op.attr
        number, passes = self._reads[mark], _size(mark.loops)
        which, slope, *rest = map(self.name, op.args[1:])
        common = f"{number}, {self.inputs[op.args[0]]}, {which}, {slope}"
        if mark.may_be_skipped:
            self._start.append(f"CLEAR({number}, {passes}, {1 + (mark.width >= 0)});")
        if mark.width < 0:
            yield f"GIVE({common}, {rest[0] if rest else 0})"
            return
        (matrix, row, _, *column), terms = rest, f"TERMS_{mark.width}"
        own = int(op.args[4:5] == self._sweep.params)
        self._columns.append(
            f"SUM_COLUMNS({number}, {matrix}, {terms}, {len(column)}, {passes}, {own})"
        )
        macro, which = ("GIVE_LINED_PRODUCT", column[0]) if column else ("GIVE_PRODUCT", "1")
        yield f"{macro}({common}, {matrix}, {terms}, {row}, {which}, {own})"


class _Survey(_Writer):
    def source(self) -> str:
        names = [f"MOST_{n}" for n in range(self.counts)] + [
            f"FIRST_{n}" for n in self._reads.values()
        ]
        before = [*self.declare_inputs(has_values=False)]
        for at, name in enumerate(names):
            before.append(f"const int {name} = {1 if self._name else f'table[{at}]'};")
        return template("opencl/surveying.cl") + self.filled(
            "survey", before=before, row=[*self.axes(), *self.block(self._sweep.otherwise)]
        )

    def _array(self, op: Op, number: int) -> str:
        return f"ARRAY({number}, {_type(op)}, {self.name(op)}, {self.name(op.args[0])});"

    def _loop_head(self, op: Op) -> str:
        going = "".join(f" && {self.name(each)}" for each in op.args[1:])
        return super()._loop_head(op).replace("); ", f"){going}; ")

    def _own(self, op: Op) -> Iterator[str]:
        if op.kind == "product":
            yield f"PRODUCT({self.name(op)}, {self._product(op)})"
        elif op.kind == "measure":
            yield f"MEASURE({op.attr}, {self.name(op.args[0])});"
        elif op.attr in self._reads:
            number, (which, *address) = self._reads[op.attr], map(self.name, op.args[1:])
            yield f"REACH({number});"
            yield from (
                f"PLACE({number}, {self.inputs[op.args[0]]}, {which}, {it});" for it in address
            )


@dataclass(frozen=True)
class Kernels:
    """The native library's plan.hpp explains the numbers."""

    survey: str
    rows: str
    inputs: list[Op]
    most_held: list[int]
    counts: int
    reads: list[dict[str, object]]
    arrays: list[tuple[int, ...]]
    surveyed_arrays: int


def write(sweep: Op, is_summed: bool = True) -> Kernels:
    rows, survey = _Rows(sweep), _Survey(sweep)
    sources = survey.source(), rows.source(is_summed)
    most_held = dict.fromkeys(rows.inputs, 0)
    for mark, give in sorted(rows.gives.items(), key=lambda each: each[0].is_by_row):
        most_held[give.args[0]] = _MOST_HELD_BY_ROW if mark.is_by_row else _MOST_HELD
    reads: list[dict[str, object]] = [
        {
            "input": rows.inputs[give.args[0]],
            "loops": mark.loops,
            "width": mark.width,
            "has_columns": mark.width >= 0 and give.args[0].rank == 2,
            "is_own": mark.is_own,
            "may_be_sliced": mark in rows.sliced,
            "may_be_skipped": mark.may_be_skipped,
        }
        for mark, give in rows.gives.items()
    ]
    arrays = [each.attr.counts for each in rows.arrays]
    return Kernels(
        *sources,
        [*rows.inputs],
        [*most_held.values()],
        rows.counts,
        reads,
        arrays,
        len(survey.arrays),
    )


def for_host(sweep: Op, number: int) -> tuple[str, str]:
    return _Survey(sweep, f"survey{number}").source(), _Rows(sweep, f"rows{number}").source()
