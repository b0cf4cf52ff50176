"""Usage: python -m stanforge_fusion COMMAND MIR FILE

fuse     edits the C++ in place, for OpenCL
unfused  does so without fusing anything, and does not read the MIR
plan     prints the plan as JSON
print    prints the array program after each pass, and does not read the C++
draws    does so for the statements that make a draw
observe  prints as JSON the program that is derived for `loo`, or a refusal. FILE is the Stan
         program, and a further argument may name what is observed
"""

import gc
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from . import compiler
from .front import mir
from .ir.printer import printed
from .observe.printing import UnclearError
from .observe.program import derive


def _read(file: str) -> str:
    return Path(file).read_bytes().decode("latin-1")


def _fused(mir_file: str, code: str) -> str:
    try:
        return compiler.fused(_read(mir_file), code)
    except Exception as error:  # the program is right without us, so the build goes on
        print(
            f"stanforge: the row compiler failed on this model ({error!r}), so no part of it is "
            "fused. Please report that, with the model.",
            file=sys.stderr,
        )
        return compiler.unfused(code, "the row compiler failed on this model")


def _run(command: str, mir_file: str, cpp_file: str = "", observed: str = "") -> None:
    if command in ("print", "draws"):
        stages = compiler.stages if command == "print" else compiler.stages_of_draws
        for name, program in stages(mir.parse(_read(mir_file))):
            print(f"== {name}\n{printed(program)}")
    elif command == "observe":
        try:
            found = asdict(derive(mir.parse(_read(mir_file)), _read(cpp_file), observed))
        except UnclearError as error:
            found = {"refusal": str(error)}
        print(json.dumps(found))
    elif command == "plan":
        print(json.dumps(compiler.planned(_read(mir_file), _read(cpp_file))))
    elif command == "fuse":
        Path(cpp_file).write_bytes(_fused(mir_file, _read(cpp_file)).encode("latin-1"))
    else:
        code = compiler.unfused(_read(cpp_file), "it was built with STANFORGE_ROW_COMPILER=false")
        Path(cpp_file).write_bytes(code.encode("latin-1"))


if __name__ == "__main__":
    # A predictor of hundreds of terms is a tree of that depth.
    sys.setrecursionlimit(100_000)
    threading.stack_size(512 << 20)
    gc.disable()  # nearly all that the compiler makes is kept to the end
    ThreadPoolExecutor(1).submit(_run, *sys.argv[1:]).result()
