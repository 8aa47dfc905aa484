"""What a failure means: a clean refusal, a missing tool, no memory, a busy device, or a fault."""

import os
import re

from devcheck.model.failure import Failure

REFUSAL = re.compile(
    r"not (?:currently |current |yet )?(?:implemented|supported)|unimplemented"
    # Not Python's complaint about operand types, nor torch's about overlapping memory.
    r"|unsupported(?! operand type| operation: (?:more than one|some) element)"
    r"|(?:does ?n[o']t|do not) (?:currently |yet )?(?:support|have support)|only support(?:s|ed)?\b"
    r"|Could not run '[\w:.]+' with arguments from|No (?:available kernel|viable backend)"
    # An op or an argument that came after this torch.
    r"|^aten::\w+\(\) expected at most \d+ argument|^Unknown keyword argument|has no overload name"
    r"|^'_OpNamespace' 'aten' object has no attribute"
    r"|^(?:module 'torch[\w.]*'|'Tensor' object) has no attribute|^No module named 'torch\."
    r"|^(?:any|all)\(\) received an invalid combination of arguments - got \(Tensor, (?:list|tuple)"
    r"|got an unexpected keyword argument|`fused=True` requires"
    # oneDNN has no kernel for this dtype on this processor.
    r"|could not create a primitive descriptor"
    # A kernel for some dtypes or arguments.
    r"|(?:supported|implemented|available|works|handles|supports?(?: [^.]{1,60})?) only"
    r"|only (?:implemented|available|works|defined for)|\bonly [^.]{1,60} supported"
    # MPS: an op that needs a newer system, and the limits of its kernels.
    r"|(?:requires|needs|supported|starting|added|support)\b[^.]{0,40}\bmacOS ?\d"
    r"|MPS (?:supports|doesn't (?:allow|know how))|currently requires|there is no mapping for it"
    r"|requires contiguous self|be contiguous on MPS|Expected non int64 dtype"
    r"|Input height and width must both be greater than|Adaptive pool MPS: \w+ sizes must be"
    r"|Current limit allows|Only up to 16-dim|exceeds metal max|32-bit iterator|exceeds int32"
    r"|Undefined type Float8"
    r"|larger than (?:currently supported|INT32_MAX|4Gb)|must be less than 2\^32"
    # A build without some library, as ROCm's and Windows' often are.
    r"|requires compiling PyTorch with|library not found in compilation|was not enabled for build"
    r"|(?:ATen not|Torch was not) compiled with|not available (?:on|for|with) (?:ROCm|HIP|Windows)"
    r"|miopenStatusNotImplemented|is not available for build|_cuda not compiled for"
    # An old NVIDIA card.
    r"|too old to be supported by the triton|requires (?:Ampere|SM_?\d\d)",
    re.IGNORECASE,
)
# A driver's or a compiler's own errors use those words too, of things that are faults.
DRIVER_ERROR = re.compile(
    r"(?:CUDA|HIP) (?:driver )?error|INTERNAL ASSERT|BUILD_PROGRAM_FAILURE"
    r"|C\+\+ compile error|ptxas fatal|Failed to created? (?:metal library|pipeline state)"
    # torch chose a library that has no code for the card, though it has another that does.
    r"|hipBLASLt on an? unsupported architecture"
)
_REFUSAL_IN_THOSE_WORDS = re.compile(
    # The card has no product of bfloat16 or of int8, which is type 3.
    r"(?s)CUBLAS_STATUS_(?:NOT_SUPPORTED|ARCH_MISMATCH).*(?:CUDA_R_16BF|abType 3 )"
    # A stated limit that torch checks with an assertion.
    r"|INTERNAL ASSERT.* only supports [^.]+ for \w+ backend"
)
_MISSING_TOOLS = {
    "C++ compiler": re.compile(r"No working C\+\+ compiler|Compiler: \S+ is not found"),
    "C compiler": re.compile(r"Failed to find C compiler"),
    "Python headers": re.compile(r"Python\.h'?:? (?:No such file|file not found)"),
    "triton": re.compile(r"Cannot find a working triton|No module named 'triton'"),
    "setuptools": re.compile(r"No module named '(?:setuptools|distutils|pkg_resources)"),
}
_ABSENT_PACKAGE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")
# A build could not start a program, or could not make a folder. The words are the same.
_BAD_PATH = re.compile(r"Error: \[Errno (?:2|13|30)\] [\w -]+: '([^']+)'")
_NO_MEMORY = re.compile(
    r"out.?of.?(?:host.)?memory|allocate memory|not enough memory|ALLOC(?:ATION)?_FAIL|bad_alloc"
    r"|failed to allocate|\bMemoryError",
    re.IGNORECASE,
)
_BUSY = re.compile(
    r"busy or unavailable|OUT_OF_RESOURCES|DEVICE_NOT_AVAILABLE"
    r"|Too many open files|Resource temporarily unavailable",
    re.IGNORECASE,
)
# Not a library's word that it found no GPU, which it also says when it is asked to use the CPU.
CPU_FALLBACK_WARNING = re.compile(
    r"will fall back to run on the CPU|fallback from XPU to CPU"
    r"|(?s:^(?!.*(?:CUDA|GPU)).*[Ff]alling back (?:to|on) CPU(?! profiling))"
)


def is_refusal(failure: Failure) -> bool:
    if failure.kind != "error":
        return False
    if DRIVER_ERROR.search(failure.message):
        return _REFUSAL_IN_THOSE_WORDS.search(failure.message) is not None
    by_type = failure.exception in ("NotImplementedError", "UnsupportedError")
    return by_type or REFUSAL.search(failure.message) is not None


def missing_tool(failure: Failure) -> str | None:
    """A package that a probe imports, or what a compiler would have called, if it is absent."""
    text = f"{failure.exception}: {failure.message}"
    if failure.kind != "error":
        return None
    named = next((tool for tool, words in _MISSING_TOOLS.items() if words.search(text)), None)
    bad_path = _BAD_PATH.search(text) if failure.phase == "build" else None
    package = _ABSENT_PACKAGE.match(text)
    return named or (package and package[1]) or (bad_path and _tool_at(bad_path[1]))


def _tool_at(path: str) -> str | None:
    folder, name = os.path.split(path)
    if path == os.environ.get("CC"):
        return "C compiler"
    if not folder or folder.endswith("bin"):
        return f"{name} program"
    return None if os.path.splitext(name)[1] else "writable cache folder"


def is_out_of_memory(text: str) -> bool:
    return _NO_MEMORY.search(text) is not None


def may_be_transient(failure: Failure) -> bool:
    """Whether other work on the machine, our own included, may have caused it."""
    text = f"{failure.exception} {failure.message}"
    if failure.kind == "timeout" or failure.from_outside:
        return True
    return is_out_of_memory(text) or _BUSY.search(text) is not None


def lacks_room(failure: Failure) -> bool:
    """Memory, or the device itself, was taken."""
    return failure.kind == "error" and may_be_transient(failure)
