# What native_functions.yaml does not say about Apple's GPUs. Ranges of releases include both ends.

# The releases whose binaries were read for kernels that are registered by hand. Between two of
# them that differ, the answer is unknown.
read: [1.12.1, 1.13.0, 2.2.2, 2.3.1, 2.4.1, 2.5.1, 2.8.0, 2.9.1, 2.11.0, 2.14.1]
by_hand:
  - {status: cpu-fallback, releases: [1.12.1, 2.14.1], ops: embedding_renorm}
  - {status: cpu-fallback, releases: [1.12.1, 2.13.0], ops: _linalg_svd}
  - {status: cpu-fallback, releases: [2.2.2, 2.5.1], ops: im2col col2im upsample_nearest3d}
  - {status: cpu-fallback, releases: [1.12.1, 2.4.1], ops: bitwise_left_shift bitwise_right_shift}
  - status: cpu-fallback
    releases: [1.12.1, 1.13.0]
    ops: repeat_interleave _fft_c2c _fft_r2c linalg_vector_norm sgn nonzero
  - status: cpu-fallback
    releases: [1.12.1, 1.12.1]
    ops: masked_select bitwise_and bitwise_or bitwise_xor bitwise_not
  - {status: likely, releases: [1.13.0, 1.13.0], ops: bitwise_and bitwise_or bitwise_xor bitwise_not}
  # torch/backends/mps/__init__.py registers these from Python.
  - {status: likely, releases: [2.0.0, 2.12.1], ops: native_group_norm_backward}
  - {status: likely, releases: [2.0.0, 2.2.2], ops: var_mean}
  # And torch/_refs/linalg/__init__.py this.
  - {status: likely, releases: [2.10.0, 2.13.0], ops: linalg_lu_solve}
  # Its forward pass was a composite, whose parts autograd followed.
  - {status: likely, releases: [1.12.1, 1.12.1], ops: native_group_norm_backward}
  # Composites whose parts only torch's own list of failures shows.
  - {status: unsupported, releases: [2.8.0, 2.14.1], ops: frexp logspace put}
  - {status: unsupported, releases: [2.8.0, 2.13.0], ops: linalg_lstsq}
  - {status: likely, releases: [2.8.0, 2.14.1], ops: narrow_copy}

# Kernels that hand an input of fewer than `under` elements to the CPU, with no warning.
small_on_cpu:
  - {ops: _linalg_svd linalg_pinv linalg_lstsq, under: 8192, releases: [2.14.0, 2.14.1]}
  - {ops: _linalg_eigh, under: 12288, releases: [2.14.0, 2.14.1]}

# The first row that fits decides. A dtype that no row names is unknown.
dtypes:
  - {status: likely, dtypes: float32 float16 int64 int32 int16 int8 uint8 bool}
  - status: unsupported
    dtypes: float64 complex128
    detail: Apple's GPUs have no float64, and PYTORCH_ENABLE_MPS_FALLBACK does not help
    fix: Convert to float32 before moving to the GPU, or keep these tensors on the CPU.
  - status: unsupported
    dtypes: bfloat16
    releases: [2.0.0, 2.2.2]
    detail: this release refuses bfloat16 on MPS
    fix: Use float16 or float32, or torch 2.3 or newer on macOS 14.
  - {status: likely, dtypes: bfloat16, releases: [2.3.0, 2.8.0], detail: bfloat16 needs macOS 14}
  - {status: likely, dtypes: bfloat16, releases: [2.9.0, 2.14.1]}
  # pytorch/pytorch#132624 and #148420.
  - status: unsupported
    dtypes: &float8 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz
    releases: [1.12.1, 2.11.0]
    detail: this release can neither convert nor multiply float8 on MPS
    fix: Convert such weights to float16 or bfloat16 on the CPU, before moving them to the GPU.
  - {status: unknown, dtypes: *float8, detail: "releases up to 2.11 refuse float8 on MPS, and this one may"}
  - {status: unknown, dtypes: complex64, detail: only some ops take complex values on MPS}

# The ops that take complex64, by the first release in which they do. From torch's own list,
# testing/_internal/common_mps.py, which the wheels have had since 2.8. An op that is not here is
# unknown.
complex_since:
  2.8.0: >-
    abs acos acosh add addcdiv addcmul addmm addmv alias_copy all allclose angle any as_strided
    as_strided_copy as_strided_scatter asin atan atanh bmm cat _chunk_cat clone complex _conj
    _conj_physical constant_pad_nd copy cos cosh count_nonzero diag_embed diagonal diagonal_copy
    diagonal_scatter div dot empty empty_like empty_permuted empty_strided eq equal exp exp2 expand
    expand_copy expm1 eye _fft_c2c _fft_c2r _fft_r2c fill flip full full_like im2col index
    index_copy index_select isinf isnan ldexp lerp linalg_pinv _linalg_svd linspace log log10 log1p
    log2 logical_and logical_not logical_or logical_xor logsumexp masked_fill masked_scatter
    masked_select mean mm mul mv narrow_copy ne neg new_empty new_empty_strided new_full new_ones
    new_zeros nonzero ones ones_like permute permute_copy pixel_shuffle pixel_unshuffle polar
    pow.Tensor_Scalar prod randn reciprocal reflection_pad1d reflection_pad2d reflection_pad3d
    replication_pad1d replication_pad2d replication_pad3d _reshape_alias roll rot90 rsqrt rsub
    scalar_tensor select select_backward sgn sigmoid sin sinc sinh slice slice_backward split
    split_with_sizes split_with_sizes_copy sqrt squeeze squeeze_copy stack sub sum t t_copy tan tanh
    _to_copy trace transpose transpose_copy tril triu unbind unbind_copy unfold unfold_copy
    _unsafe_masked_index unsafe_split _unsafe_view unsqueeze unsqueeze_copy view view_as_complex
    view_as_real view_copy where zero zeros zeros_like
  2.9.0: _index_put_impl _unsafe_masked_index_put_accumulate asinh index_add index_put
  2.10.0: linalg_householder_product logaddexp
  2.11.0: addbmm baddbmm block_diag vdot
  2.12.0: >-
    cumprod cumsum dist gather index_fill linalg_cross linalg_vector_norm logcumsumexp
    nonzero_static norm repeat scatter scatter_add
  2.13.0: normal rand_like randn_like uniform
  2.14.0: _linalg_eigh cholesky linalg_cholesky_ex linalg_lstsq linalg_matrix_exp linalg_polar
  never: >-
    addr cholesky_inverse cholesky_solve geqrf _linalg_det linalg_inv_ex linalg_lu
    linalg_lu_factor_ex linalg_lu_solve linalg_qr _linalg_slogdet _linalg_solve_ex
    linalg_solve_triangular lu_unpack renorm silu std std_mean triangular_solve var var_mean

# Functions that work in float64 on the CPU and in float32 on a Mac: pinv, matrix_rank and
# quantile. Each is known by the ops that it makes at one line.
widen_on_the_cpu: [linalg_pinv, _linalg_svd gt, _linalg_eigh gt, sort gather isnan, topk gather isnan]

# A row holds in the releases whose macOS library contains its `message`: generate_mps_table.py
# looks for it. One with `releases` is from torch's own list of failures.
# `when` names a test in predict/conditions.py, and `dtypes` are those of the first tensor.
refusals:
  - {ops: mm, when: integers, message: MPS device does not support mm for non-float inputs}
  - {ops: bmm, when: integers, message: MPS device does not support bmm for non-float inputs}
  - {ops: addmm, when: integers, message: MPS device does not support addmm for non-float input}
  - {ops: cumsum, when: int64, message: MPS does not support cumsum op with int64 input}
  - {ops: convolution convolution_backward, when: transposed-3d, message: ConvTranspose 3D is not supported on MPS}
  - {ops: grid_sampler_2d, when: bicubic, message: "MPS: Unsupported Bicubic interpolation"}
  - {ops: grid_sampler_2d, when: border, message: "MPS: Unsupported Border padding mode"}
  - {ops: _adaptive_avg_pool2d, when: uneven-windows, message: "Adaptive pool MPS: input sizes must be divisible by output sizes"}
  - {ops: convolution convolution_backward, when: transposed-3d, dtypes: float16 bfloat16, message: ConvTranspose 3D with BF16 or FP16 types is not supported on MPS}
  - {ops: index_reduce, dtypes: int64, message: index_reduce for MPS does not support torch.long dtype}
  - ops: scaled_dot_product_attention
    when: dropout-without-gradient
    message: scaled_dot_product_attention for MPS does not support dropout
    fix: Call .eval() on a model that is frozen or only infers, or set its attention's dropout to 0.
  - {ops: convolution, when: integers, releases: [2.8.0, 2.14.1], detail: MPS has no convolution of integers}
  - {ops: scatter_reduce, when: product, dtypes: int64, releases: [2.13.0, 2.14.1], detail: Metal has no atomic product of int64}
  - {ops: scatter_reduce, when: extreme, dtypes: int64, releases: [2.8.0, 2.12.1], detail: MPS has no amin or amax of int64 here}
  - {ops: upsample_bicubic2d _upsample_bilinear2d_aa _upsample_bicubic2d_aa, dtypes: uint8, releases: [2.8.0, 2.14.1], detail: only the CPU resizes uint8 this way}
  - ops: _linalg_svd
    when: reduced
    releases: [2.8.0, 2.13.0]
    status: unknown
    detail: torch.linalg.svd runs it on the CPU, but svdvals, cond and matrix norms fail, and a trace cannot tell them apart
  - {ops: linalg_pinv, when: hermitian, releases: [2.8.0, 2.13.0], detail: "it needs eigh, which has no MPS kernel"}
  # torch's list has these fail for some samples, and does not say which or how.
  - {ops: convolution, when: transposed-2d, dtypes: bfloat16, releases: [2.8.0, 2.14.1], status: unknown, detail: torch's own tests expect it to fail in bfloat16}
  - {ops: addmm, when: complex-factor, releases: [2.8.0, 2.14.1], status: unknown, detail: torch's own tests expect a complex alpha or beta to fail}
  # The same words also guard a test of the macOS version.
  - {ops: convolution convolution_backward, when: 3d, message: Conv3D is not supported on MPS, status: unknown}
