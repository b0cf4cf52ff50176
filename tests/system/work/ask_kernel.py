"""Usage: ask_kernel.py NAME CODE. Starts a registered kernel as Jupyter does, and runs the code."""

import sys

from jupyter_client.manager import run_kernel

with run_kernel(kernel_name=sys.argv[1], startup_timeout=120) as kernel:
    reply = kernel.execute_interactive(sys.argv[2], timeout=120)
sys.exit(reply["content"]["status"] != "ok")
