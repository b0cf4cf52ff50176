"""The row compiler, with no C++ compile.

plans/ needs no environment: it reads the MIR that is saved beside each program. kernels/ runs
generated kernels on an environment's device. To write the saved MIR, plans and kernels again:

    STANFORGE_SAVE=1 .venv/bin/pytest tests/fusion -k saved
"""
