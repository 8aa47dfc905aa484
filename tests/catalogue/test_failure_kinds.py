"""Real error texts: MPS's from the strings of torch's macOS wheels, the others from the source."""

import pytest

from devcheck.model.failure import Failure
from devcheck.model.failure_kinds import CPU_FALLBACK_WARNING, is_refusal, missing_tool

REFUSALS = """
Adaptive pool MPS: Input height and width must both be greater than, or equal to, or lesser than
Adaptive pool MPS: input sizes must be divisible by output sizes.
Adaptive pool MPS: output sizes must be divisible by input sizes.
scatter_reduce(amin/amax) on int64 requires contiguous self
histogramdd(): weight should be contiguous on MPS
linalg.svd: the MPS backend supports only float32 and complex64. Got Half
linalg.cholesky: MPS supports float32 and complex64, but got Half
linalg.lu_factor(): MPS doesn't allow pivot == False.
geqrf: MPS currently supports float32 only
MPS backend is only supported on devices with unified memory
view_as_complex is only supported for half, float and double tensors
as_strided_scatter is currently only supported for contiguous inputs
only p == 1 and p == 2 supported
MPS doesn't know how to do exponent_i64
Convolution is supported only for Floating types
Only float, bfloat and half are supported
random_mps handles only integral, floating-point and boolean types
Currently topk on mps works only for k<=16
index_add(): Expected non int64 dtype for source.
MPS bfloat16 type is supported on MacOS 14.0 or newer.
Complex types are supported starting from MacOS 14.0+
MPS complex tensors conjugation needs MacOS14+
MPS support binary op with uint8 natively starting from macOS 13.0
torch.topk support for k>16 by MPS on MacOS 13+, please upgrade
Multi-layer LSTM support in MPS available only on MacOS 13 onwards
Tiling of batch matmul for larger than 2**32 entries only available from MacOS15 onwards
isin_Tensor_Tensor_out only works on floating types on MPS for pre MacOS_14_0.
MPS supports tensors with dimensions <= 16
Current limit allows up to 16 indices to be used in MPS indexing kernels
unfold_backward_mps :Only up to 16-dim tensors supported
Can't be indexed using 32-bit iterator
embedding_dense_backward_mps: tensor is larger than INT32_MAX
Output size of the matrix multiplication is larger than currently supported by the MPS backend
Calling torch.linalg.cholesky on a CUDA tensor requires compiling PyTorch with MAGMA.
[AOTriton] Accelerated SDPA only supports MI200/MI300X/Navi31 GPUs
grouped gemm is not supported on ROCM
miopenStatusNotImplemented
_weight_int4pack_mm_cuda is not available for build.
_int_mm_out_cuda not compiled for this platform.
CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling cublasLtMatmul with m 48 abType 3 cType 10
torch._grouped_mm is only supported on CUDA devices with compute capability = 9.0
Undefined type Float8_e4m3fn
INTERNAL ASSERT FAILED [...] Now _scaled_mm only supports per-tensor scaling for CPU backend.
USE_FLASH_ATTENTION was not enabled for build.
BFloat16 gemm in CUDA requires Ampere or later GPU
CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling `cublasGemmStridedBatchedEx(a, CUDA_R_16BF)`
"""
FAULTS = """
Attempting to use hipBLASLt on a unsupported architecture!
CUDA error: HIPBLAS_STATUS_NOT_SUPPORTED when calling `HIPBLAS_STATUS_NOT_SUPPORTED`
Failed to create metal library, error: 'double' is not supported in Metal
Placeholder storage has not been allocated on MPS device!
Passed CPU tensor to MPS op
linalg_qr: MPS kernel failed with error code 1
index_copy_(): the only valid index for a 0-dim tensor is 0, but got 3
miopenStatusInternalError
"""
FALLBACKS = """
The operator 'aten::col2im' is not currently supported on the MPS backend and will fall back to run on the CPU.
MPS: nonzero op is supported natively starting from macOS 14.0. Falling back on CPU.
torch.sort is supported by MPS on MacOS 13+, please upgrade. Falling back to CPU
linalg.svd: matrix too large to stage in MPS threadgroup memory (65536 > 32768 bytes); falling back to CPU.
Falling back on CPU. This may have performance implications.
Aten Op fallback from XPU to CPU happends.
"""  # noqa: E501


def raised(message):
    return Failure("error", "run", message, "RuntimeError")


def test_clean_refusals():
    assert [each for each in REFUSALS.strip().splitlines() if not is_refusal(raised(each))] == []


def test_faults_that_may_sound_like_refusals():
    assert [each for each in FAULTS.strip().splitlines() if is_refusal(raised(each))] == []


def test_windows_without_its_compiler_lacks_a_tool():
    assert missing_tool(raised("Compiler: cl is not found.")) == "C++ compiler"


@pytest.mark.parametrize("warning", FALLBACKS.strip().splitlines())
def test_each_wording_of_a_fall_back_to_the_cpu(warning):
    assert CPU_FALLBACK_WARNING.search(warning)


def test_a_library_that_finds_no_gpu_is_no_fallback():
    assert not CPU_FALLBACK_WARNING.search("CUDA is not available, falling back to CPU.")
