"""The plan in terms of places in the user's program: for its notice, and for `explain`."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ..front import tree
from ..front.cpp import Location
from ..front.tree import Expr, Model, Stmt
from ..ir import ops, polynomial
from ..ir.declines import Reason
from ..ir.program import Program, Step
from ..library import lists
from ..passes.dense import small_regions
from ..passes.guesses import guessed_sizes

Places = Mapping[Stmt, Location]
_NOWHERE = Location("", 0, 0)
# With no data, an array is taken to be stored if rows would repeat its work this often.
_MOST_REPEATS = 2


def _place(statement: Stmt, places: Places) -> Location:
    return next((places[it] for it in tree.statements([statement]) if it in places), _NOWHERE)


def described(step: Step, places: Places) -> dict[str, object]:
    own, decline = _place(step.statement, places), step.decline or step.partly
    cause = next((places[it] for it in decline.place if it in places), own) if decline else own
    cause = _NOWHERE if cause[:2] == own[:2] else cause
    reason = str(decline) if decline else ""
    return own._asdict() | {"reason": reason, "cause_file": cause.file, "cause_line": cause.line}


def _outcome(value: Expr) -> Expr | None:
    calls = (it for it in value.walk() if it.args and it.name.endswith(("pdf", "pmf", "cdf")))
    return next((each.args[0] for each in calls), None)


def _terms(model: Model, statement: Stmt, places: Places) -> Iterator[dict[str, object]]:
    """A prior's outcome is a parameter. One in a function is judged by its caller."""
    is_likelihood = any(
        it.name in model.data and it.type.rank for it in tree.expressions([statement])
    )
    functions = model.called(tree.expressions([statement]))
    for name, block in [(None, (statement,)), *((it.name, it.body or ()) for it in functions)]:
        for each in tree.statements(block):
            outcome = _outcome(each.value) if each.value else None
            if each in places and (outcome or each.kind == "target"):
                is_prior = outcome.autodiff if outcome and not name else not is_likelihood
                yield places[each]._asdict() | {"function": name, "prior": is_prior}


def _in_turn(program: Program) -> set[int]:
    """The regions of what is plainly one series, and those that must run in the same place."""
    found = {
        region
        for _, region, op in program.sweeps
        if any(lists.is_call(each, "series") for each in ops.operands(*op.args))
        or op.args == (ops.ONE,)
    }
    needs = [pair for pair in program.needs if pair[1] not in program.parameters]
    while more := {it for pair in needs if found & set(pair) for it in pair} - found:
        found |= more
    return found


def plan(program: Program, places: Places) -> dict[str, object]:
    """Its shares rest on guessed sizes."""
    sizes, sweeps, stand_ins = guessed_sizes(program.model), program.sweeps, program.stand_ins
    stans, kept, in_kernels, of_region = (Counter[int]() for _ in range(4))
    for each in program.counts:
        if each.kind == "stan":
            stans[each.owner] = round(each.amount.at(sizes))
            of_region[program.steps[each.owner].region] += stans[each.owner]
        elif each.kind == "kept" and each.off >= 0:
            of_region[each.off] += round(each.amount.at(sizes))
        elif each.kind == "row" and sweeps[each.owner][2] not in stand_ins:
            rows = polynomial.product(program.rows[each.owner]).at(sizes)
            in_kernels[each.on] += round(each.amount.at(sizes) * rows)
    gathered = {b for _, b in program.needs} - {region for _, region, op in sweeps if not op.attr}
    stored = {it for it in gathered if in_kernels[it] > _MOST_REPEATS * of_region[it]}
    for each in program.counts:
        if each.kind == "kept" and each.on not in stored and each.off in (-1, *stored):
            kept[each.owner] += round(each.amount.at(sizes))
    whole, statements, in_turn = max(1, stans.total()), [], _in_turn(program)
    moved_to, small = Counter[bool](), small_regions(program, sizes)
    for number, step in enumerate(program.steps):
        is_fused = not step.decline and step.region not in stored | small
        own = [n for n, (its, _, op) in enumerate(sweeps) if its is step and not op.attr]
        own = [each for each in own if sweeps[each][2] not in stand_ins]
        moved = max(0, stans[number] - kept[number]) * is_fused
        moved_to[is_on_host := step.region in in_turn] += moved
        found = described(step, places) | {
            "fused": is_fused,
            "share": stans[number] / whole,
            "device": 0 if is_on_host else moved / whole,
            "rows": [" by ".join(map(str, program.rows[each])) for each in own],
            "terms": list(_terms(program.model, step.statement, places)),
        }
        if is_on_host and is_fused:
            found["reason"] = str(Reason.IN_TURN.of(step.statement))
        if step.region in stored:
            found["reason"] = str(Reason.STORED.of(step.statement, "it"))
        if step.region in small:
            found["reason"] = str(Reason.SMALL_MATRIX.of(step.statement))
        statements += [found] * (step.statement.kind != "if")
    shares = {"device_share": moved_to[False] / whole, "host_share": moved_to[True] / whole}
    return {**shares, "statements": statements}
