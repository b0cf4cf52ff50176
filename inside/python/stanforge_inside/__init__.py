"""stanforge's Python that runs inside an environment.

Imports within it are relative: the host runs its own probes from a copy with another name.
"""
