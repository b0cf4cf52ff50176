"""Edits stanc's C++. Each fused statement stays, as the alternative to its step's operations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ..front import cpp
from ..front.tree import Stmt
from ..ir.declines import Reason
from ..ir.program import Branch, Program, Step
from . import dense, host_kernels, members
from .for_opencl import namespace_of
from .host_code import HostCode
from .pieces import in_pieces
from .scalars import braced
from .switches import with_fewer_forms

_Edit = tuple[int, int, str]
_OWN_NAMES = re.compile(r"\bfused(?=(_data\d+|_sizes)?__\b)")
_CALL = "return log_prob_impl<propto__, jacobian__>(params_r, params_i, pstream);"
_EVALUATE = """if (fused__.lacks_sizes()) fused_sizes__();
    return fused__.evaluate<propto__>(params_r, pstream, [&](std::ostream* out) {
      return CALL, params_r, params_i, out);
    });"""
# stanc calls it again for a std::vector, and so has it compiled 16 times where 8 will do.
_AS_EIGEN = """Eigen::Matrix<T_, -1, 1> copy = stanforge::as_column(params_r);
    return log_prob<propto__, jacobian__>(copy, pstream);"""


def with_members(code: str, own: Sequence[str]) -> str:
    """Gives the model its Fusion, through which every evaluation then goes."""
    code, call = with_fewer_forms(code)
    if len(parts := code.split(_CALL)) != 3:
        raise cpp.MismatchError(f"the log density is called from {len(parts) - 1} places")
    code = parts[0] + _EVALUATE.replace("CALL", call) + parts[1] + _AS_EIGEN + parts[2]
    return code.replace("\n public:\n", "".join(f"\n  {it}" for it in own) + "\n public:\n", 1)


class _Splicer:
    def __init__(self, program: Program, code: str) -> None:
        self._program, self._code = program, code
        self.host = host = HostCode(program, namespace_of(code))
        self.paths: dict[tuple[Branch, ...], int] = {(): 0}
        self._actions = {step: host.actions(step.ops) for step in program.steps}
        self._told: dict[Step, list[str]] = {}
        for number, step in enumerate(program.steps):
            told = [f'fused__.leave({it}, "{Reason.TAPED.value}");' for it in sorted(step.tapes)]
            told += host.telling(step.ops, step.region)
            head = f"if (fused__.is_new({number}))"
            self._told[step] = [*braced(head, [*told, "fused__.review_attempt();"])] * bool(told)
            self.paths.setdefault(step.path, len(self.paths))

    def _replacement(self, step: Step, stans: str, names: Mapping[str, str]) -> list[str]:
        if step.decline or step.statement in self._program.dense.claimed:
            return [*self._told[step], *[stans] * bool(stans)]
        lines = list(self._told[step])
        actions = [
            cpp.TOKEN.sub(lambda it: names.get(it[0], it[0]), it) for it in self._actions[step]
        ]
        if step.statement.kind == "declare":
            head, name, value = cpp.declared(stans)
            if head.split()[0] == "auto":
                head = f"stan::plain_type_t<decltype({value})> {name}"
            lines.insert(0, f"{head};")
            stans = f"{name} = decltype({name})({value});" if value else ""
        is_on = f"fused__.is_on({step.region})"
        if actions:
            return [*lines, *braced(f"if ({is_on})", actions, [stans] if stans else [])]
        return [*lines, *braced(f"if (!{is_on})", [stans])] if stans else lines

    def edits(self, spans: Mapping[Stmt, cpp.Span]) -> Iterator[_Edit]:
        code, marked = self._code, {0}
        # A name that is declared twice has a suffix in the tree, and stanc's inliner numbers its
        # variables differently in each copy of the log density.
        names = {
            statement.name: cpp.declared(code[span.start : span.end])[1]
            for statement, span in spans.items()
            if statement.kind == "declare"
        }
        for step in self._program.steps:
            if step.decline and step.statement not in spans:
                continue
            start, is_kept = spans[step.statement].start, step.statement.kind == "if"
            end = start if is_kept else spans[step.statement].end
            stans = code[start:end]
            if step.statement in self._program.dense.claimed:
                stans = dense.of_step(self._program, code, spans, step.statement, step.region)
            lines = self._replacement(step, stans, names)
            if (path := self.paths[step.path]) not in marked and not is_kept:
                marked.add(path)
                lines.insert(0, f"fused__.reach({path});")
            margin = "\n" + " " * (start - code.rindex("\n", 0, start) - 1)
            yield start, end, margin.join([*lines, ""] if is_kept else lines)


def _of_draws(program: Program, code: str) -> tuple[list[_Edit], list[str]]:
    """A draw has a Fusion of its own. If --O1 has made its C++ unlike the MIR, it stays Stan's."""
    try:
        spans = cpp.find_in_draw(program.model.body, code)
    except cpp.MismatchError:
        return [], []
    splicer, renamed = _Splicer(program, code), partial(_OWN_NAMES.sub, "fused_draws")
    edits = [(start, end, renamed(text)) for start, end, text in splicer.edits(spans)]
    return edits, list(map(renamed, members.of(program, splicer.host, splicer.paths, {})))


def splice(program: Program, draws: Program | None, code: str) -> str:
    spans, splicer = cpp.find(program.model.body, code), _Splicer(program, code)
    edits, of_draws = _of_draws(draws, code) if draws else ([], [])
    edits += (edit for copy in spans for edit in splicer.edits(copy))
    pieces, done = [], 0
    for start, end, text in sorted([*edits, *dense.elsewhere(program, code)]):
        pieces += [code[done:start], text]
        done = end
    places, on_host = cpp.locations(program.model, code, spans[-1]), host_kernels.wanted(program)
    own = members.of(program, splicer.host, splicer.paths, places, on_host)
    code = with_members("".join(pieces) + code[done:], own + of_draws)
    code = in_pieces(code, has_fused_draws=bool(of_draws))
    sweeps = [op if op in on_host else None for _, _, op in program.sweeps]
    return host_kernels.appended(code, sweeps) if on_host else code
