"""Waits for Ctrl-C, which a child has to get too."""

import subprocess
import sys
import time

with subprocess.Popen(["sleep", "600"]) as child:
    try:
        print("ready", flush=True)
        while True:
            time.sleep(0.1)
    except KeyboardInterrupt:
        print("child ended with", child.wait(), flush=True)
        sys.exit(42)
