"""Why some code is left to Stan."""

from dataclasses import dataclass
from enum import Enum

from ..front.names import as_written
from ..front.tree import Stmt


class Reason(Enum):
    """Each completes "It stays on the CPU, because"."""

    # What loses nothing.
    PARAMETERS = "it reads and constrains parameters"
    TAPED = "Stan's own code reads these parameters"
    NO_SUM = "it has no sum over rows"
    NO_DATA = "it reads no rows of data"
    UNREAD = "no sum over rows reads it"
    STORED = "storing {} is less work than computing it again wherever it is read"
    IN_TURN = "its passes must run in turn, so it is compiled for the CPU"
    SMALL_MATRIX = "it has a matrix that only pays on the device if it is large"
    # What the compiler lacks.
    NO_KERNEL = "{} has no kernel"
    NO_KERNEL_FOR = "{} has no kernel for {}"
    JOINS_ROWS = "{} joins the rows"
    NOT_NUMBERS = "{} is not made of real numbers or integers"
    UNKNOWN = "the compiler does not know stanc's {}"
    EXTERNAL = "{} is defined in C++"
    RECURSIVE = "{} calls itself"
    CHANGES_TARGET = "{} changes the target"
    PRINTS = "it prints"
    PROFILE = "a profile block is inside the loop"
    OUTSIDE_ROWS = "{} is outside any loop over rows"
    WHOLE_CHOICE = "a parameter chooses between whole containers or sums"
    NEEDED_WHOLE = "the CPU needs all of {} at once"
    TOO_MANY_COPIES = "its kernel would compute the same value in too many places"
    # Passes that depend on each other.
    ENDS_EARLY = "{} ends the loop early"
    MOVES_END = "a loop changes its own end"
    CARRIES = "the loop carries {} from one pass to the next, or beyond"
    OTHER_ROW = "a pass of the loop {} {} outside its own row"
    # What the data must decide.
    UNKNOWN_ROWS = "the number of its rows does not follow from the data"
    UNKNOWN_SIZE = "the size of {} does not follow from the data"
    CHOSEN_CHANGE = "a parameter decides whether {} changes"
    CHOSEN_PLACES = "a list of indices that is not data chooses where {} is written"
    CHOSEN_INDEX = "a parameter, or a local integer, chooses an index"
    CHOSEN_LENGTH = "a parameter, or a local integer, decides the length of a loop"

    def __call__(self, *subjects: str) -> "DeclinedError":
        return DeclinedError(Decline(self, subjects))

    def of(self, statement: Stmt, *subjects: str) -> "Decline":
        return Decline(self, subjects, (statement,))


@dataclass(frozen=True)
class Decline:
    reason: Reason
    subjects: tuple[str, ...] = ()
    place: tuple[Stmt, ...] = ()
    """The statement that it is about, and then those around that one, or that call it."""

    def holding(self, name: str) -> "Decline":
        """Why the host holds a container that the declined statement mentions."""
        is_obscure = self.reason in (Reason.NO_SUM, Reason.NO_DATA, Reason.SMALL_MATRIX)
        return Decline(Reason.NEEDED_WHOLE, (name,), self.place) if is_obscure else self

    def __str__(self) -> str:
        return as_written(self.reason.value.format(*self.subjects))


class DeclinedError(Exception):
    def __init__(self, decline: Decline) -> None:
        super().__init__(str(decline))
        self.decline = decline
