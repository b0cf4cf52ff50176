"""Times the gradient of a CmdStan program, from a given point, and takes its peak memory.

The sampler's settings are those of `stanforge bench`. The program keeps our stderr.
"""

import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from stanforge_inside.probes.timing import _ENDLESS, _GRADIENTS, _MARK, command

from .report import Result, summary
from .stan_json import Inputs

BATCHES = 5
BATCH_SECONDS = 0.1


def _batches(lines: Iterable[bytes], other_lines: deque[bytes]) -> list[float]:
    """Microseconds a gradient. The first batch is dropped: it writes a draw, and warms up."""
    batches: list[float] = []
    started, iterations = None, 0
    for line in lines:
        now = time.perf_counter()
        if _MARK not in line:
            other_lines.append(line)
        elif started is None:
            started = now
        else:
            iterations += 1
            if now - started >= BATCH_SECONDS:
                batches.append(1e6 * (now - started) / iterations / _GRADIENTS)
                started, iterations = now, 0
                if len(batches) > BATCHES:
                    break
    return batches[1:]


def time_program(program: Path, inputs: Inputs, threads: int = 1) -> Result:
    argv = [*command(program, inputs.data, _ENDLESS, f"file={os.devnull}"), f"init={inputs.start}"]
    argv = [f"num_threads={threads}" if it.startswith("num_threads=") else it for it in argv]
    other_lines: deque[bytes] = deque(maxlen=4)
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            batches = _batches(process.stdout, other_lines)
        finally:
            # Popen.kill would reap a program that has ended, and lose its usage.
            os.kill(process.pid, signal.SIGKILL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
    if len(batches) < BATCHES:
        printed = b"".join(other_lines).decode(errors="replace").strip()
        return {"failure": f"exit status {process.returncode}", "stdout": printed}
    return summary(batches, usage.ru_maxrss)
