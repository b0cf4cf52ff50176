"""Typical values for the data's integers, by what they are the sizes of."""

from ..front import tree
from ..front.tree import Model

_ROWS, _SUBJECTS, _LEVELS, _OTHER = 10_000, 1000, 100, 10
# The counts' names for the number of a loop's chains, and before a number, for a measured length.
CHAINS, LENGTH = "chained", "length"
STEP = "stanforge::mean_step"


class _Guesses(dict[str, float]):
    def __missing__(self, name: str) -> float:
        """Any other name is that of a flag."""
        return _SUBJECTS if name == CHAINS else _OTHER if name.startswith((LENGTH, STEP)) else 0.5


def guessed_sizes(model: Model) -> dict[str, float]:
    """For every variable of integers. Rows are a first size of the data, and of no parameter."""
    data = model.data.values()
    first = {name for each in data for size in each.exprs[:1] for name in size.names}
    later = {name for each in data for size in each.exprs[1:] for name in size.names}
    read = {it.name for it in tree.statements(model.body) if it.reads_parameters}
    parameters = [it for it in model.body if it.kind == "declare" and it.name in read]
    alone, together = (
        {
            name
            for it in parameters
            if (len(it.exprs) > 1) == several
            for size in it.exprs
            for name in size.names
        }
        for several in (False, True)
    )
    of_parameters = alone | together

    def guess(name: str) -> float:
        if name in first and name not in of_parameters:
            return _ROWS
        if name in later or name in alone & together:  # such as the count of a level's effects
            return _OTHER
        return _SUBJECTS if name in first else _LEVELS if name in of_parameters else _OTHER

    return _Guesses((it.name, guess(it.name)) for it in data if it.type.base == "int")
