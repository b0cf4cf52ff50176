"""Binds erf, erfc and fmod in PoCL's CUDA kernel library to NVIDIA's libdevice.

PoCL maps C's maths functions to libdevice by a table (mapLibDeviceCalls in pocl-ptx-gen.cc). The
erf family is not in it, so it stays unresolved and the driver rejects the kernel. fmod is LLVM's
instruction frem, which becomes x - trunc(x / y) * y: that is about 0 for fmod(1, 0.1).
Usage: bind_to_libdevice.py BITCODE...
"""

import ctypes
import sys
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

UNMAPPED = (b"erf", b"erff", b"erfc", b"erfcf")
FREM = 19  # of LLVMOpcode
GIVING_POINTERS = (
    "GetNamedFunction GetFirstFunction GetNextFunction GetFirstBasicBlock GetNextBasicBlock "
    "GetFirstInstruction GetNextInstruction GetOperand TypeOf DoubleType FunctionType AddFunction "
    "CreateBuilder BuildCall2"
)


class Pointer(c_void_p):
    """ctypes would make a plain c_void_p an int, and pass that on as 32 bits."""


def children(llvm: ctypes.CDLL, kind: str, parent: c_void_p) -> Iterator[Pointer]:
    child = getattr(llvm, f"LLVMGetFirst{kind}")(parent)
    while child:
        yield child
        child = getattr(llvm, f"LLVMGetNext{kind}")(child)


def call_fmod(llvm: ctypes.CDLL, module: c_void_p) -> None:
    """Puts a call in the place of each frem of two doubles."""
    double, builder = llvm.LLVMDoubleType(), llvm.LLVMCreateBuilder()
    signature = llvm.LLVMFunctionType(double, (Pointer * 2)(double, double), 2, False)
    fmod = llvm.LLVMAddFunction(module, b"__nv_fmod", signature)
    remainders = [
        instruction
        for function in children(llvm, "Function", module)
        for block in children(llvm, "BasicBlock", function)
        for instruction in children(llvm, "Instruction", block)
        if llvm.LLVMGetInstructionOpcode(instruction) == FREM
        and llvm.LLVMTypeOf(instruction).value == double.value
    ]
    if not remainders:
        sys.exit("error: PoCL's fmod is no longer an frem")
    for each in remainders:
        llvm.LLVMPositionBuilderBefore(builder, each)
        operands = (Pointer * 2)(llvm.LLVMGetOperand(each, 0), llvm.LLVMGetOperand(each, 1))
        call = llvm.LLVMBuildCall2(builder, signature, fmod, operands, 2, b"")
        llvm.LLVMReplaceAllUsesWith(each, call)
        llvm.LLVMInstructionEraseFromParent(each)


def bind(llvm: ctypes.CDLL, path: Path) -> None:
    buffer, module, message = c_void_p(), c_void_p(), c_char_p()
    if llvm.LLVMCreateMemoryBufferWithContentsOfFile(
        bytes(path), byref(buffer), byref(message)
    ) or llvm.LLVMParseBitcode2(buffer, byref(module)):
        sys.exit(f"error: cannot read {path}")
    for name in UNMAPPED:
        function = llvm.LLVMGetNamedFunction(module, name)
        if not function:
            sys.exit(f"error: {path} does not declare {name.decode()}")
        bound = b"__nv_" + name
        llvm.LLVMSetValueName2(function, bound, c_size_t(len(bound)))
    call_fmod(llvm, module)
    path.unlink()  # it may be a hard link into the installer's cache
    if llvm.LLVMWriteBitcodeToFile(module, bytes(path)):
        sys.exit(f"error: cannot write {path}")


def main() -> None:
    llvm = ctypes.CDLL(str(next(Path(sys.prefix, "lib").glob("libLLVM.so.*"))))
    for name in GIVING_POINTERS.split():
        getattr(llvm, f"LLVM{name}").restype = Pointer
    for name in sys.argv[1:]:
        bind(llvm, Path(name))


if __name__ == "__main__":
    main()
