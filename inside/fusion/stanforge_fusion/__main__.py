"""Usage: `fuse MIR CPP` edits the C++ in place. `plan MIR CPP` prints the plan as JSON."""

import json
import sys
import threading
from pathlib import Path

from . import analysis, cpp, mir, names, report, splicing


def _run(step: str, mir_file: str, cpp_file: str) -> None:
    code = Path(cpp_file).read_bytes().decode("latin-1")
    try:
        program = names.resolved(mir.parse(Path(mir_file).read_text("latin-1")))
        plan = analysis.analyse(program)
        spans = cpp.find(program.body, code) if plan.sweeps or step == "plan" else []
        if step == "plan":
            print(json.dumps(report.verdicts(plan, code, spans), default=vars))
        else:
            Path(cpp_file).write_bytes(splicing.splice(plan, code, spans).encode("latin-1"))
    except Exception as error:  # the program is right without us, so the build goes on
        print(
            f"stanforge: the row compiler failed on this model ({error!r}), so no part of it is "
            "fused. Please report that, with the model.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    # A predictor of hundreds of terms is a tree of that depth.
    sys.setrecursionlimit(100_000)
    threading.stack_size(512 << 20)
    threading.Thread(target=_run, args=sys.argv[1:]).start()
