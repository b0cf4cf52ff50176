"""What to say when memory runs out."""

import resource

from provision.errors import UnavailableError

_LIMITS = {"-v": resource.RLIMIT_AS, "-d": resource.RLIMIT_DATA}


def shortage() -> UnavailableError:
    problem = "There is not enough memory for this command and its data."
    for option, kind in _LIMITS.items():
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            return UnavailableError(
                f"{problem} `ulimit {option}` allows each process {limit >> 20} MiB.",
                f"Run `ulimit {option} unlimited`, ask for a job with more, or give less data.",
            )
    return UnavailableError(problem, "Close other programs, or give less data.")
