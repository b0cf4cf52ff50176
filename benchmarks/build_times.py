"""Times building and verifying from cold, with empty caches, and prints a Markdown table.

Usage: .venv/bin/python benchmarks/build_times.py docker|prefix
"""

import os
import subprocess
import sys
import tempfile
import time


def main(backend: str) -> None:
    build = ["build", "--backend", backend, "--target"]
    steps = {
        "cold build of pocl-cpu": [*build, "pocl-cpu"],
        "verify": ["verify"],
        "verify again": ["verify"],
        "second target, wsl-cuda": [*build, "wsl-cuda"],
        "nothing changed": [*build, "wsl-cuda"],
    }
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        variables = os.environ | {"STANFORGE_IMAGE_PREFIX": "stanforge-benchmark"}
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            variables[f"XDG_{kind}_HOME"] = f"{home}/{kind.lower()}"

        def seconds(arguments: list[str]) -> float:
            started = time.monotonic()
            command = [sys.executable, "-m", "provision", *arguments]
            subprocess.run(command, env=variables, stdout=sys.stderr, check=True)
            return time.monotonic() - started

        try:
            rows = [f"| {title} | {seconds(arguments):.1f} |" for title, arguments in steps.items()]
        finally:
            seconds(["clean", "--all"])
    cores = len(os.sched_getaffinity(0))
    print(f"| {backend}, {cores} cores | seconds |", "|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
