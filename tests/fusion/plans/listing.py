"""A plan and its kernels, as text for a person to compare."""

from stanforge_fusion import kernels, tree

_OPERATORS = {"Plus__": "+", "Minus__": "-", "Times__": "*", "Divide__": "/"}
_OPERATORS |= {"EltTimes__": ".*", "Greater__": ">", "Equals__": "=="}


def _expression(expr):
    args = list(map(_expression, expr.args))
    if expr.kind in ("variable", "literal"):
        return expr.name
    if expr.kind == "promotion":
        return args[0]
    if expr.kind == "indexed":
        return f"{args[0]}[{', '.join(args[1:])}]"
    if expr.kind == "range":
        return ":".join(args) or ":"
    if expr.name in _OPERATORS:
        return f"({f' {_OPERATORS[expr.name]} '.join(args)})"
    return f"{expr.name or expr.kind}({', '.join(args)})"


def _statement(statement):
    own = ", ".join(map(_expression, statement.exprs))
    value = statement.value and _expression(statement.value)
    return " ".join(filter(None, [statement.kind, statement.name, own and f"[{own}]", value]))


def of_plan(program, plan):
    """The statements that the compiler considered, in order."""
    sites, lines = {site.statement: site for site in plan.sites}, []
    for statement in tree.statements(program.body):
        if site := sites.get(statement):
            lines += [_statement(statement), f"    fused, in region {site.region}"]
            for sweep in (each for each in plan.sweeps if each.site is site):
                lines.append(f"    a kernel of {' by '.join(map(_expression, sweep.extents))} rows")
                lines += [f"    some rows are left to the host: {it}" for it in sweep.left_out]
        elif statement in plan.declined:
            lines += [_statement(statement), f"    declined: {plan.declined[statement]}"]
    return "".join(f"{line}\n" for line in lines)


def of_kernels(plan):
    """Without the macros that every kernel begins with."""
    parts = []
    for made in map(kernels.write, plan.sweeps):
        parts += [f"// in{at} is {_expression(it.expr)}\n" for at, it in enumerate(made.inputs)]
        parts += [text[text.index("kernel void") :] + "\n" for text in (made.survey, made.rows)]
    return "".join(f"{line.rstrip()}\n" for line in "".join(parts).rstrip().splitlines())
