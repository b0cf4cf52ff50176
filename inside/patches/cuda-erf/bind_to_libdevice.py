"""Binds the erf family in PoCL's CUDA kernel library to NVIDIA's libdevice.

PoCL maps C's maths functions to libdevice by a table (mapLibDeviceCalls in pocl-ptx-gen.cc).
These are not in it, so they stay unresolved and the driver rejects the kernel.
Usage: bind_to_libdevice.py BITCODE...
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

UNMAPPED = (b"erf", b"erff", b"erfc", b"erfcf")


def bind(llvm: ctypes.CDLL, path: Path) -> None:
    buffer, module, message = c_void_p(), c_void_p(), c_char_p()
    if llvm.LLVMCreateMemoryBufferWithContentsOfFile(
        bytes(path), byref(buffer), byref(message)
    ) or llvm.LLVMParseBitcode2(buffer, byref(module)):
        sys.exit(f"error: cannot read {path}")
    for name in UNMAPPED:
        function = c_void_p(llvm.LLVMGetNamedFunction(module, name))
        if not function:
            sys.exit(f"error: {path} does not declare {name.decode()}")
        bound = b"__nv_" + name
        llvm.LLVMSetValueName2(function, bound, c_size_t(len(bound)))
    path.unlink()  # it may be a hard link into the installer's cache
    if llvm.LLVMWriteBitcodeToFile(module, bytes(path)):
        sys.exit(f"error: cannot write {path}")


def main() -> None:
    llvm = ctypes.CDLL(str(next(Path(sys.prefix, "lib").glob("libLLVM.so.*"))))
    llvm.LLVMGetNamedFunction.restype = c_void_p
    for name in sys.argv[1:]:
        bind(llvm, Path(name))


if __name__ == "__main__":
    main()
