"""Generated Stan programs, whose OpenCL build is compared with their CPU build.

It runs in an environment: `./stanforge run -- python -m tests.generated --minutes 60`.
"""
