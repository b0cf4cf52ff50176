"""Small programs that mix the language's constructs freely, many of them to one C++ compile.

It runs in an environment: `./stanforge run -- python -m tests.generated.language --programs 2000`.
"""
