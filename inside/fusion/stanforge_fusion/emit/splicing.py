"""Edits stanc's C++. Each fused statement stays, as the alternative to its actions."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence

from . import cpp, kernels
from .host_code import HostCode
from .plan import Action, Plan, Site, Sweep
from .tree import Expr, Stmt
from .writer import braced, opencl

_HEADER = "#include <stan/model/model_header.hpp>\n"
_CALL = re.compile(r"return (log_prob_impl<propto__, jacobian__>\(params_r, params_i), pstream\);")
_DECLARATION = re.compile(r"(?s)(.*?(\w+))\s*(?:=\s*(.*))?;")


def _braces(items: Sequence[object]) -> str:
    return "{" + ", ".join(_braces(it) if isinstance(it, list) else str(it) for it in items) + "}"


def _raw(source: str) -> str:
    """Indented, so that no line is taken for a part of stanc's layout."""
    return (
        'R"opencl('
        + "".join(f"\n      {line}" for line in source.splitlines())
        + '\n      )opencl"'
    )


class _Splicer:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._kernels = {sweep: kernels.write(sweep) for sweep in plan.sweeps}
        self._numbers: dict[Hashable, int] = {}
        self._places = {sent: site for site in plan.sites for sent in site.inputs}

    def _number(self, site: Site, expr: Expr) -> int:
        return self._numbers.setdefault(site.key(expr), len(self._numbers))

    def _sweep(self, sweep: Sweep) -> str:
        made = self._kernels[sweep]
        inputs = [
            [
                self._number(self._places[sent], sent.expr),
                sent.rank,
                str(sent.expr.fixed).lower(),
                held,
            ]
            for sent, held in zip(made.inputs, made.most_held, strict=True)
        ]
        reads = [[each.input, each.loops, str(each.is_product).lower()] for each in made.reads]
        parts = [sweep.site.region, inputs, made.counts, reads, made.arrays]
        return _braces([*parts, _raw(made.survey), _raw(made.rows)])

    def member(self) -> str:
        functions = _raw(opencl("functions.cl"))
        sweeps = ",\n    ".join(map(self._sweep, self._plan.sweeps))
        return f"  mutable stanforge::Fusion fused__{{{functions}, {{\n    {sweeps}}}}};\n"

    def actions(self, site: Site) -> list[str]:
        taken: set[Expr] = set()
        code = HostCode(lambda expr: self._number(site, expr))

        def take(expr: Expr) -> Iterator[str]:
            if expr not in taken:
                taken.add(expr)
                yield from sized(expr)
                number, value = self._number(site, expr), code.whole(expr)
                if expr.fixed and expr.kind == "variable" and expr.type.rank:
                    value = f"stanforge::resident({value}, {value}_opencl__)"
                call = f"fused__.{'fix' if expr.fixed else 'take'}({number}, {value});"
                yield f"if (fused__.lacks({number})) {call}" if expr.fixed else call

        def sized(expr: Expr | None) -> Iterator[str]:
            for each in expr.walk() if expr else ():
                yield from take(each.args[0]) if each.kind == "size" else ()

        lines: list[str] = []
        for action in site.actions:
            if action.kind == "launch" and action.sweep:
                own = [sent for place, sent in action.sweep.taken if place is site]
                lines += [line for sent in own for line in take(sent.expr)]
            lines += [*sized(action.value), self._action(action, code)]
            if action.kind == "require" and action.value and action.value.fixed:
                number = self._number(site, action.value)
                lines[-1] = (
                    f"if (fused__.lacks({number})) {{ {lines[-1]} fused__.fix({number}, 1); }}"
                )
        return lines + [line for sent in site.inputs for line in take(sent.expr)]

    def _action(self, action: Action, code: HostCode) -> str:
        if action.sweep:
            return f"fused__.{action.kind}({self._plan.sweeps.index(action.sweep)});"
        assert action.value
        if action.kind == "assign":
            return code.assignment(action.name, action.indices, action.value)
        value = code.whole(action.value)
        return {
            "require": f"fused__.require({value});",
            "bind": f"const auto {action.name} = {value};",
            "target": f"lp_accum__.add({value});",
        }[action.kind]

    def replacement(self, site: Site, original: str, names: Mapping[str, str]) -> list[str]:
        """The leading :: keeps Stan's own statement from being redirected to the device."""
        code, lines = HostCode(lambda expr: self._number(site, expr)), []
        for number, sweep in enumerate(self._plan.sweeps):
            if sweep.site is site:
                width = " + ".join(map(code.whole, sweep.widths)) or "0"
                rows = f"{number}, {_braces([*map(code.whole, sweep.extents)])}, {width}"
                lines.append(f"if (fused__.lacks_rows({number})) fused__.set_rows({rows});")
        actions = [
            cpp.TOKEN.sub(lambda it: names.get(it[0], it[0]), it) for it in self.actions(site)
        ]
        stans = cpp.TOKEN.sub(lambda it: "::" * it[0].startswith("stan::math::") + it[0], original)
        if site.statement.kind == "declare":
            head, name, value = _declared(stans)
            lines.insert(0, f"{head};")
            stans = f"{name} = decltype({name})({value});" if value else ""
        is_on = f"fused__.is_on({site.region})"
        if actions:
            return [*lines, *braced(f"if ({is_on})", actions, [stans] if stans else [])]
        return [*lines, *braced(f"if (!{is_on})", [stans])] if stans else lines


def _declared(text: str) -> tuple[str, ...]:
    """A declaration up to its name, that name, and its value."""
    found = _DECLARATION.fullmatch(text)
    assert found
    return found.groups("")


def _edits(
    plan: Plan, splicer: _Splicer, code: str, spans: Mapping[Stmt, cpp.Span]
) -> Iterator[tuple[int, int, str]]:
    # A name that is declared twice has a suffix in the tree, and stanc's inliner numbers its
    # variables differently in each copy of the log density.
    names = {
        statement.name: _declared(code[span.start : span.end])[1]
        for statement, span in spans.items()
        if statement.kind == "declare"
    }
    for site in plan.sites:
        start, end = spans[site.statement].start, spans[site.statement].end
        is_kept = site.statement.kind == "if"
        lines = splicer.replacement(site, "" if is_kept else code[start:end], names)
        margin = "\n" + " " * (start - code.rindex("\n", 0, start) - 1)
        yield start, start if is_kept else end, margin.join([*lines, ""] if is_kept else lines)


def splice(plan: Plan, code: str, spans: Sequence[Mapping[Stmt, cpp.Span]]) -> str:
    if not plan.sweeps:
        return code
    splicer = _Splicer(plan)
    edits = [edit for copy in spans for edit in _edits(plan, splicer, code, copy)]
    for start, end, text in sorted(edits, reverse=True):
        code = code[:start] + text + code[end:]
    code, calls = _CALL.subn(
        r"return fused__.evaluate<propto__>(params_r, pstream,\n"
        r"      [&](std::ostream* out) { return \1, out); });",
        code,
    )
    if calls != 2:
        raise cpp.MismatchError(f"the log density is called from {calls} places")
    code = code.replace("\n public:\n", f"\n{splicer.member()} public:\n", 1)
    return code.replace(_HEADER, f"{_HEADER}#include <stanforge/fused/fusion.hpp>\n", 1)
