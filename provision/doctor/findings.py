"""What a diagnosis is made of. docs/troubleshooting.md explains each code."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

# From the bottom layer up, because a fault lower down causes those above it.
Code = Literal[
    # the machine and its driver
    "not-linux",
    "wsl1",
    "wsl-no-dxg",
    "wsl-no-driver",
    "no-gpu-hardware",
    "container-no-gpu",
    "no-nvidia-driver",
    "driver-mismatch",
    "libcuda-shadowed",
    "gpu-hidden",
    # the loader and its ICD files
    "driver-crash",
    "bad-vendors-variable",
    "conda-loader",
    "wsl-no-opencl",
    "no-loader",
    "broken-icd",
    "no-nvidia-icd",
    "compiler-shadowed",
    # the devices
    "no-platform",
    "no-fp64",
    "opencl-too-old",
    "device-unavailable",
    "empty-first-platform",
    "cpu-only",
    "no-device",
    "empty-platform",
    "paste-incomplete",
    "several-listings",
    "query-failed",
    "gpu-not-first",
    "several-gpus",
    "same-chip-twice",
    "pocl-unknown-cpu",
    # between the devices and Stan
    "shell-only-variable",
    "no-link-library",
    "several-loaders",
    "make-local-false",
    "make-local-threads",
    "make-local-ids",
    "make-local-stancflags",
    "make-local-misplaced",
    "make-local-opencl",
    "cmdstan-read-only",
    # what stanforge would build with
    "no-engine",
    "engine-no-gpu",
    "environment-built",
    # only in error messages
    "different-driver-list",
    "wrong-ids",
    "ids-not-passed",
    "not-built-for-opencl",
    "rstan-backend",
    "old-cmdstanr",
    "old-cmdstan",
    "compiler-mismatch",
    "header-mismatch",
    "other-tbb",
    "link-error",
    "out-of-resources",
    "pocl-unknown-gpu",
    "pocl-cache",
    "pocl-erf",
    "pocl-libdevice",
    "pocl-self-test",
    "llvm-clash",
    "kernel-build",
    "crash",
    "driver-too-old",
    "cuda-no-device",
    "gpu-reset",
    "no-amd-driver",
    "gpu-permission",
    "rocm-unsupported-gpu",
    "other-cmdstan",
    "rows-not-fused",
    "mostly-on-cpu",
    "rows-no-room",
    "row-compiler-fault",
    "untrusted-run",
    "card-failed",
    "card-no-room",
    "unknown-version",
    "saved-model-changed",
    "ids-malformed",
    "threads-mismatch",
    "no-cmdstan",
    "not-compiled",
    "no-compiler",
    "library-mismatch",
    "disk-full",
    "model-refused",
    "data-refused",
    "no-starting-point",
    "host-memory",
    "launch-refused",
    "kernel-timeout",
    "kernel-fault",
    "opencl-error",
    "cuda-error",
    "rocm-error",
    "cause-not-shown",
    "harmless-warning",
    "unknown-error",
]
CODES: tuple[Code, ...] = get_args(Code)


@dataclass(frozen=True)
class Finding:
    code: Code
    detail: str
    """The evidence, and what it means."""
    remedy: str
    problem: bool = True
    """False for a note, which does not keep Stan from the GPU."""


def cause_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (not each.problem, CODES.index(each.code)))
