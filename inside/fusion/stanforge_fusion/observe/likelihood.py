"""Gives each term of the target to its observation, leaves out the priors, or refuses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from ..front import editing, tree
from ..front.tree import REAL, Expr, Model, Stmt, Type
from . import selections
from .elements import Elements, has_elements
from .flattening import Term, flattened, terms_of
from .printing import UnclearError, is_density, name_of, quoted
from .reading import Place, Reading, is_size

TOTALS = "by_observation__"


def _varying(body: Sequence[Stmt]) -> set[str]:
    """The parameters, and what is computed from them."""
    every, found = [each for each in tree.statements(body) if each.value], set[str]()
    while (
        more := {
            it.name
            for it in every
            if it.name and (it.reads_parameters or _values(it.given) & found)
        }
        - found
    ):
        found |= more
    return found


def _values(expr: Expr) -> set[str]:
    """The variables that give it its value, and not only an index or a size."""
    args = () if is_size(expr) else expr.args[:1] if expr.kind == "indexed" else expr.args
    return {expr.name} if expr.kind == "variable" else {it for a in args for it in _values(a)}


def _outcomes_of(expr: Expr, model: Model, varying: set[str]) -> Iterator[str]:
    for each in expr.walk():
        if is_density(each) and not each.name.endswith("cdf") and _values(each) & varying:
            own = _values(selections.plain(each.args[0]))
            yield from () if own & varying else sorted(own & model.data.keys())


def _completed(body: Sequence[Stmt], model: Model) -> Iterator[str]:
    """Data that are copied into a density's outcome, as they are beside missing values."""
    scored = {it for e in tree.expressions(body) if is_density(e) for it in _values(e.args[0])}
    for each in (it for it in tree.statements(body) if it.value and it.name in scored):
        whole, _ = editing.indices_of(selections.unwrapped(each.given))
        if whole.kind == "variable" and whole.type.rank and whole.name in model.data:
            yield whole.name


def outcomes(model: Model) -> list[str]:
    """The data that stand on the left of a density."""
    found = dict[str, None]()
    for body in (model.body, flattened(model, lambda call: not _is_of_one(call))):
        varying = _varying(body)
        for each in (it for it in tree.statements(body) if it.value):
            found |= dict.fromkeys(_outcomes_of(each.given, model, varying))
        found |= dict.fromkeys(_completed(body, model))
    return list(found)


def _is_of_one(call: Expr) -> bool:
    return is_density(call) and not call.args[0].type.rank


@dataclass(frozen=True)
class _Where:
    counters: tuple[str, ...] = ()
    observation: Place = ()
    """The one that this pass of a loop is about."""
    is_conditional: bool = False
    """Whether the outcome decides if this is reached."""


def _is_truncation(statement: Stmt) -> bool:
    """As stanc writes `T[a, b]`, after its density."""
    return statement.kind == "if" and any(
        it.kind == "target" and it.given.calls("FnNegInf") for it in statement.body
    )


class Likelihood:
    """Its body adds each observation's terms to an element of TOTALS."""

    def __init__(self, model: Model, outcome: str, is_named: bool) -> None:
        self._model, self._outcome, self._is_named = model, outcome, is_named
        whole, self._numbers = Reading(model, model.body, outcome), count(1)

        def is_opened(call: Expr) -> bool:
            return call.kind != "user" or any(() in whole.read(it) for it in call.args)

        body = flattened(model, is_opened)
        self._reading, self._varying = Reading(model, body, outcome), _varying(body)
        self.depth = model.data[outcome].type.rank
        """How many of the outcome's indices name an observation. The widest term decides that."""
        self.left_out: dict[str, None] = {}
        """The terms that are neither priors nor plainly another outcome's."""
        self.body: tuple[Stmt, ...] = ()
        deepest = 0
        while deepest != self.depth:
            deepest = self.depth
            self.body = tuple(self._block(body, _Where()))
        if TOTALS not in tree.assigned_in(self.body):
            raise UnclearError(f"no term reads {name_of(outcome)}")

    def _block(self, block: Sequence[Stmt], where: _Where) -> Iterator[Stmt]:
        for at, each in enumerate(block):
            inner, after = where, block[at + 1 : at + 2]
            calls = (it for it in tree.own_expressions(each) if it.name.endswith("_lp"))
            if hidden := next((it for it in calls if self._reading.read(it)), None):
                raise UnclearError(f"{hidden.name} adds to the target inside an expression")
            if each.kind == "target":
                truncation = next((it for it in after if _is_truncation(it)), None)
                yield from self._target(list(terms_of(each.given)), truncation, where)
                continue
            if _is_truncation(each):
                if not at or block[at - 1].kind != "target":
                    raise UnclearError("a truncation stands apart from its density")
                continue
            if each.kind in ("for", "while"):
                counters = (*where.counters, each.name)
                inner = _Where(counters, self._about(each.body, counters) or where.observation)
            if each.kind == "if" and self._reading.read(each.given):
                inner = replace(inner, is_conditional=True)
            sides = (tuple(self._block(it, inner)) for it in (each.body, each.otherwise))
            yield replace(each, body=next(sides), otherwise=next(sides))

    def _place(self, places: set[Place], counters: Sequence[str]) -> Place:
        """A term that sums over the later indices is about all that the earlier ones name."""
        gone = self._reading.counters.difference(counters)
        found = set[Place]()
        for place in places:
            kept = next((at for at, it in enumerate(place) if it.names & gone), len(place))
            is_plain = kept == len(place) or all(it.kind == "variable" for it in place[:kept])
            found.add(place[:kept] * is_plain)
        return found.pop() if len(found) == 1 else ()

    def _about(self, body: Sequence[Stmt], counters: Sequence[str]) -> Place:
        def values(block: Sequence[Stmt]) -> Iterator[Expr]:
            for each in (it for it in block if it.kind in ("target", "if")):
                yield each.given
                yield from values((*each.body, *each.otherwise))

        scored, read = (
            {it for each in values(body) for it in find(each)}
            for find in (self._reading.scored, self._reading.read)
        )
        found = self._place(scored or read, counters)
        return found if self._reading.is_steady(found) else ()

    def _is_anothers(self, term: Expr) -> bool:
        """A prior, or the likelihood of other data."""
        variates = [it.args[0] for it in term.walk() if is_density(it)]
        return any(_values(it) & self._varying for it in variates) or any(
            _outcomes_of(term, self._model, self._varying)
        )

    def _target(self, terms: list[Term], truncation: Stmt | None, where: _Where) -> Iterator[Stmt]:
        reading, wholes = self._reading, [selections.product(*it, core) for it, core in terms]
        others = [not reading.scored(it) and self._is_anothers(it) for it in wholes]
        has_own = any(
            reading.read(it) and not other for it, other in zip(wholes, others, strict=True)
        )
        for (factors, core), whole, is_anothers in zip(terms, wholes, others, strict=True):
            if is_anothers or (any(others) and not has_own):
                continue
            if set(_outcomes_of(whole, self._model, self._varying)) - {self._outcome}:
                raise UnclearError(f"the term {quoted(whole)} joins two outcomes")
            if reading.read(core) and has_elements(core):
                yield self._by_elements(factors, core, truncation, where)
                continue
            term = _with_truncation(whole, truncation)
            if places := reading.scored(whole) or reading.read(whole):
                yield self._added(term, self._place(places, where.counters))
            else:
                yield from self._of_no_observation(term, has_own, where)

    def _of_no_observation(self, term: Expr, is_beside_one: bool, where: _Where) -> Iterator[Stmt]:
        is_constant = not _values(term) & self._varying
        is_tied = is_beside_one or where.is_conditional or any(map(is_density, term.walk()))
        if where.observation and (is_constant or is_tied):
            yield self._added(term, where.observation)
        elif is_beside_one or where.observation or not (is_constant or self._is_named):
            if term.kind != "literal":
                raise UnclearError(f"the term {quoted(term)} may or may not be a part of one")
        elif not is_constant:
            self.left_out[quoted(term)] = None

    def _by_elements(
        self, factors: Sequence[Expr], core: Expr, truncation: Stmt | None, where: _Where
    ) -> Stmt:
        reading, name = self._reading, f"term{next(self._numbers)}"
        elements = Elements(self._model, core, lambda it: bool(reading.read(it)), name)
        own = elements.term()
        places = reading.scored(own) or (set() if is_density(own) else reading.read(own))
        term = _with_truncation(selections.product(*factors, own), truncation, elements)
        place = self._place(places, (*where.counters, *elements.counters))
        return elements.around([self._added(term, place, core)])

    def _added(self, term: Expr, place: Place, shown: Expr | None = None) -> Stmt:
        if not place:
            which = f"is not about one element or row of {name_of(self._outcome)}"
            raise UnclearError(f"the term {quoted(shown or term)} {which}")
        self.depth = len(place := place[: self.depth])
        whole = editing.variable(TOTALS, Type("real", len(place)))
        term = Expr("builtin", "sum", (term,), REAL) if term.type.rank else term
        before = Expr("indexed", args=(whole, *place), type=REAL)
        return Stmt("assign", TOTALS, Expr("builtin", "Plus__", (before, term), REAL), place)


def _with_truncation(term: Expr, truncation: Stmt | None, elements: Elements | None = None) -> Expr:
    def value(block: Sequence[Stmt]) -> Expr:
        match block:
            case [Stmt("if") as it]:
                test = elements.of_truncation(it.given) if elements else it.given
                return Expr("ternary", args=(test, value(it.body), value(it.otherwise)), type=REAL)
            case [Stmt("target") as it]:
                return elements.of_truncation(it.given) if elements else it.given
            case [Stmt("for", body=[Stmt("target") as it]) as loop] if elements:
                return elements.in_pass(it.given, loop.name)
        raise UnclearError(f"the truncation of {quoted(term)} is not by elements")

    return Expr("builtin", "Plus__", (term, value([truncation])), REAL) if truncation else term
