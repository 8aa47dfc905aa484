# Upstream bugs that healthy machines have. A failure is known only if it fits every key of a row;
# KnownBug in __init__.py describes the keys. Rows with `confirmed: false` rest on a public report,
# and their versions end with the last release that the report can speak for.
sources: [each row has its own]
bugs:
  # torch, on the CPU
  - id: torch-cpu-gelu-out
    summary: gelu leaves a strided out= unwritten
    stack: torch
    kinds: [cpu]
    cases: ["gelu:*form=out,layout.out=*", "gelu:*layout=strided,call=*"]
    detail: 'got 113\.0\b'
    source: https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/native/Activation.cpp
    fallback: Use the form that returns a new tensor.
    ops: gelu
    when: strided-destination
  - id: torch-cpu-pixel-unshuffle-empty
    summary: pixel_unshuffle gives an empty input the wrong shape
    stack: torch
    kinds: [cpu]
    cases: ["pixel_unshuffle:*size=empty*"]
    detail: '^gave shape \[0, 3, 4, 6\]'
    source: https://github.com/pytorch/pytorch/pull/192816
    fallback: Reshape the empty result yourself.
    ops: pixel_unshuffle
    when: empty
  - id: torch-cpu-float16-norm
    summary: vector norms add up in float16
    stack: torch
    versions: <2.1
    kinds: [cpu]
    cases: ["linalg.vector_norm:dtype=float16,*", "_foreach_norm:dtype=float16,*"]
    most_error: 300
    source: Seen with torch 2.0, where torch.ones(9000).half().norm() is 10% or more too small.
    fixed_in: "2.1"
    fallback: Compute it in float32.
  - id: torch-cpu-float16-weight-norm
    summary: weight_norm overflows in float16
    stack: torch
    versions: <2.1
    kinds: [cpu]
    cases: ["weight_norm:dtype=float16,values=wide*"]
    detail: &zero 'got -?0\.0\b'
    source: Seen with torch 2.0, where weights of 300 give zeros.
    fixed_in: "2.1"
    fallback: Compute it in float32.
  - id: torch-cpu-masked-scatter-order
    summary: masked_scatter_ fills a transposed tensor in memory order
    stack: torch
    versions: <2.1
    kinds: [cpu]
    cases: ["masked_scatter:*form=inplace,layout=transposed", "masked_select:*form=backward,layout=transposed"]
    most_differing: 0.5
    source: Seen with torch 2.0. The gradient of masked_select calls it too.
    fixed_in: "2.1"
    fallback: Make the destination contiguous first.
    ops: masked_scatter
    when: strided-destination
  - id: torch-cpu-bfloat16-bicubic-gradient
    summary: the bfloat16 gradient of bicubic resizing is far off
    stack: torch
    versions: <2.1
    kinds: [cpu]
    cases: ["upsample_bicubic2d:dtype=bfloat16,form=backward"]
    most_error: 8
    source: Seen with torch 2.0.
    fixed_in: "2.1"
    fallback: Compute it in float32.
  - id: torch-cpu-complex-dot
    summary: the complex dot product is zero
    stack: torch
    versions: ">=2.1,<2.3"
    kinds: [cpu]
    cases: ["dot:dtype=complex*"]
    detail: 'got 0j\b'
    source: Seen with conda-forge's torch 2.1.2 on OpenBLAS.
    fixed_in: "2.3"
    fallback: Use (x * y).sum().
  - id: torch-cpu-float16-batch-norm
    summary: batch and instance norms overflow in float16
    stack: torch
    versions: ">=2.2,<2.6"
    kinds: [cpu]
    cases:
      - "batch_norm.training:dtype=float16,size=medium*"
      - "batch_norm.training:dtype=float16,values=wide*"
      - "instance_norm:dtype=float16,size=medium*"
      - "instance_norm:dtype=float16,values=wide*"
    most_error: 400
    source: Seen with torch 2.3 to 2.5, where a batch of -300 and 300 is normalised to zeros.
    fixed_in: "2.6"
    fallback: Compute it in float32.
  - id: torch-cpu-fft-expanded
    summary: FFTs raise an MKL error on an expanded input
    stack: torch
    versions: ">=2.4,<2.9"
    kinds: [cpu]
    cases: ["fft.*layout=expanded"]
    statuses: [error]
    detail: "DFTI ERROR: Inconsistent configuration parameters"
    source: Seen with torch 2.4 to 2.8.
    fixed_in: "2.9"
    fallback: Make the input contiguous first.
  - id: torch-cpu-half-fused-sgd
    summary: fused SGD leaves most of a float16 or bfloat16 parameter as it was
    stack: torch
    versions: <2.14.1
    kinds: [cpu]
    cases: ["_fused_sgd*:dtype=*float16*"]
    non_finite: true
    source: https://github.com/pytorch/pytorch/issues/191763
    fixed_in: "2.14.1"
    fallback: Pass fused=False.
  - id: torch-cpu-int8-weights-misaligned
    summary: _weight_int8pack_mm crashes on a bfloat16 input that starts at a misaligned address
    stack: torch
    kinds: [cpu]
    cases: ["_weight_int8pack_mm:alignment=any,layout=offset"]
    statuses: [crash]
    source: Seen with torch 2.13 and 2.14 on AVX-512, for a view that starts five elements in.
    fallback: Call .clone() on the input.

  # torch, on any device
  - id: torch-float16-rms-norm
    summary: rms_norm overflows in float16
    stack: torch
    versions: ">=2.4,<2.6"
    cases: ["rms_norm:dtype=float16,values=wide*"]
    detail: *zero
    source: Seen on the CPU with torch 2.4 and 2.5, where every device squares in float16.
    fixed_in: "2.6"
    fallback: Compute it in float32.
  - id: torch-group-norm-bias-gradient
    summary: group_norm's backward pass raises an error where it has a bias and no weight
    stack: torch
    versions: <2.14
    cases: ["group_norm:*weight=none*form=backward"]
    statuses: [error]
    detail: tensor does not have a device
    source: Seen on the CPU with torch 2.0 and 2.13, and on CUDA with 2.11.
    fixed_in: "2.14"
    fallback: Give it a weight of ones.
  - id: torch-half-matrix-exp
    summary: matrix_exp gives garbage in float16 and bfloat16
    stack: torch
    cases: ["linalg_matrix_exp:dtype=*float16,*call=*", "matrix_exp.*float16"]
    non_finite: true
    source: Seen on the CPU with torch 2.0, 2.13 and 2.14, and on CUDA with 2.11. torch.eye(2).bfloat16().matrix_exp() is not e.
    fallback: Compute it in float32.
  - id: torch-nll-loss2d-strided-gradient
    summary: the gradient of nll_loss raises an error on an image that is not contiguous
    stack: torch
    cases: ["nll_loss2d:*form=backward,layout=*"]
    statuses: [error]
    detail: grad_input must be contiguous
    source: Seen on the CPU with torch 2.0, 2.13 and 2.14, and on CUDA with 2.11.
    fallback: Make the input contiguous first.
  - id: conda-torch-compile-inactive
    summary: conda's torch.compile needs its environment activated
    stack: torch
    versions: ">=2.5,<2.8"
    cases: [compile]
    statuses: [error]
    detail: "for \\+: 'NoneType' and 'str'"
    source: Seen with conda-forge's torch 2.5 to 2.7, whose cpp_builder.py reads CONDA_PREFIX.
    fixed_in: "2.8"
    fallback: Run conda activate first.

  # torch, on CUDA. ROCm builds the same kernels.
  - id: torch-cuda-float64-weight-norm
    summary: float64 weight_norm has only float32's precision
    stack: torch
    kinds: [cuda, rocm]
    cases: ["weight_norm:dtype=float64*", "_weight_norm_interface:dtype=float64,*"]
    # Two roundings of float32.
    most_error: 2.0e+7
    source: https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/native/cuda/WeightNorm.cu
    fallback: Write it out, as gain * x / norm.
    ops: _weight_norm_interface
    when: float64
  - id: torch-cuda-avg-pool-gradient
    summary: the gradient of padded channels-last avg_pool is wrong
    stack: torch
    versions: <2.14
    kinds: [cuda, rocm]
    cases:
      - "avg_pool1d:*form=backward,layout=transposed"
      - "avg_pool2d:*form=backward,layout=channels_last"
      - "avg_pool2d_backward:*layout=strided,call=*"
    most_error: 6.0e+5
    most_differing: 0.95
    source: https://github.com/pytorch/pytorch/issues/188344
    fixed_in: "2.14"
    fallback: Make the input contiguous first.
    ops: avg_pool2d_backward
    when: padded-channels-last
  # These four were seen with torch 2.11. Their code is the same in its older sources and in 2.14.1.
  - id: torch-cuda-aminmax-keepdim
    summary: aminmax over all dimensions ignores keepdim
    stack: torch
    kinds: [cuda, rocm]
    cases: ["aminmax:*dim=none,keepdim=true*", "aminmax:*call=*"]
    detail: '^gave shape \[\], not \[1\b'
    source: https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/native/cuda/ReduceOps.cpp
    fallback: Use amin and amax.
  - id: torch-cuda-batch-norm-bias-gradient
    summary: the backward pass of batch and instance norms raises an error where they have a bias and no weight
    stack: torch
    kinds: [cuda, rocm]
    cases: ["batch_norm*weight=none*form=backward", "instance_norm:*weight=none*form=backward"]
    statuses: [error]
    detail: tensor does not have a device
    source: https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/native/cuda/Normalization.cuh
    fallback: Give it a weight of ones.
  - id: torch-cuda-channel-shuffle-view
    summary: channel_shuffle raises an error on an input that is not contiguous
    stack: torch
    # 2.0 refuses the op.
    versions: ">=2.1"
    kinds: [cuda, rocm]
    cases: ["channel_shuffle:*layout=*"]
    statuses: [error]
    detail: view size is not compatible
    source: https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/native/ChanelShuffle.cpp
    fallback: Make the input contiguous first.
  - id: torch-cuda-embedding-renorm-strided
    summary: an embedding's max_norm is wrong for weights that are not contiguous
    stack: torch
    kinds: [cuda, rocm]
    cases:
      - "embedding_renorm_:*layout=transposed*"
      - "embedding_renorm_:*layout=sliced*"
      - "embedding_renorm*layout=strided,call=*"
    # The kernel takes a row's stride for its length, which can also carry it past the row.
    detail: elements differ|^wrote outside
    source: https://github.com/pytorch/pytorch/pull/195208
    fallback: Make the weights contiguous first.
    ops: embedding_renorm
    when: strided-destination
  - id: torch-rocm-grouped-mm-crash
    summary: on Windows, _grouped_mm crashes on Radeon cards
    confirmed: false
    stack: torch
    versions: <2.12
    kinds: [rocm]
    cases: ["_grouped_mm*"]
    statuses: [crash]
    source: https://github.com/ROCm/TheRock/issues/5284
    fallback: Multiply one group at a time, or install a wheel for ROCm 7.13.

  # torch, on Apple's GPUs
  - id: torch-mps-layer-norm-view
    summary: layer_norm raises an error on an input that is not contiguous
    confirmed: false
    stack: torch
    versions: <1.13
    kinds: [mps]
    cases: ["layer_norm:*layout=*"]
    statuses: [error]
    detail: view size is not compatible
    source: https://github.com/pytorch/pytorch/issues/80800
    fallback: Call .contiguous() on the input.
    ops: native_layer_norm
    when: strided-input
  - id: torch-mps-layer-norm-offset
    summary: layer_norm reads a slice from the start of the whole tensor
    confirmed: false
    stack: torch
    versions: <2.5
    kinds: [mps]
    cases: ["layer_norm:*layout=offset*"]
    source: https://github.com/pytorch/pytorch/issues/131750
    fallback: Call .clone() on the input.
    ops: native_layer_norm
    when: offset-input
  - id: torch-mps-layer-norm-variance
    summary: layer_norm loses precision where a row's mean dwarfs its spread
    confirmed: false
    stack: torch
    # The kernel came in 2.8.
    versions: ">=2.8,<2.14"
    kinds: [mps]
    cases: ["layer_norm:*size=tall*", "layer_norm:*values=shifted*"]
    # A model of the kernel errs by up to 5 bounds, in up to an eighth of the elements.
    most_error: 40
    most_differing: 0.6
    source: https://github.com/pytorch/pytorch/issues/190491
    fixed_in: "2.14"
    fallback: Subtract the mean before the call.
  - id: torch-mps-addcdiv-strided
    summary: addcdiv_ is wrong when its destination is not contiguous
    confirmed: false
    stack: torch
    versions: <2.3
    kinds: [mps]
    cases: ["addcdiv:*form=inplace,layout=*"]
    source: https://github.com/pytorch/pytorch/issues/118115
    fallback: Make the parameters contiguous before building the optimiser.
    ops: addcdiv
    when: strided-destination
  - id: torch-mps-strided-destination
    summary: masked_fill and clamp write as if their destination were contiguous
    confirmed: false
    stack: torch
    versions: <2.2
    kinds: [mps]
    cases: ["masked_fill:*form=*,layout*", "clamp:*form=*,layout*"]
    detail: elements differ|^wrote outside
    source: https://github.com/pytorch/pytorch/pull/110120
    fallback: Use the form that returns a new tensor.
    ops: masked_fill clamp
    when: strided-destination
  - id: torch-mps-silu-strided
    summary: before macOS 15, silu is wrong for an input that is not contiguous
    confirmed: false
    stack: torch
    versions: <2.6
    kinds: [mps]
    cases: ["silu:*layout=*"]
    non_finite: true
    source: https://github.com/pytorch/pytorch/pull/139006
    fallback: Call .contiguous() on the input.
    ops: silu
    when: strided-input
  - id: torch-mps-exponential-strided
    summary: on macOS 14, exponential_ leaves a strided tensor unfilled
    confirmed: false
    stack: torch
    versions: <2.6
    kinds: [mps]
    cases: ["exponential_:*layout=*"]
    detail: 'got -77\.0\b'
    source: https://github.com/pytorch/pytorch/pull/141515
    fallback: Fill a contiguous tensor.
    ops: exponential
    when: strided-destination
  - id: torch-mps-pool-gradient
    summary: the backward pass of channels-last pooling aborts or is wrong
    confirmed: false
    stack: torch
    versions: <2.15
    kinds: [mps]
    # A transposed signal is pooled as a channels-last image.
    cases:
      - "*avg_pool2d:form=backward,layout=channels_last"
      - "*avg_pool1d:form=backward,layout=transposed"
      - "max_pool2d:form=backward,layout=channels_last"
      - "max_pool1d:form=backward,layout=transposed"
    statuses: [wrong, crash]
    non_finite: true
    source: https://github.com/pytorch/pytorch/issues/175190
    fallback: Make the input contiguous first.
  - id: torch-mps-batch-norm-gradient
    summary: the gradient of batch_norm is wrong, or raises an error, for a strided input
    confirmed: false
    stack: torch
    versions: <2.14
    kinds: [mps]
    cases: ["batch_norm*form=backward,layout=*"]
    statuses: [wrong, error]
    detail: elements differ|view size is not compatible
    source: https://github.com/pytorch/pytorch/issues/175189
    fallback: Make the input contiguous first.
  - id: torch-mps-avg-pool-ceil
    summary: avg_pool is wrong with ceil_mode
    confirmed: false
    stack: torch
    versions: <2.9
    kinds: [mps]
    cases: ["avg_pool[12]d:*ceil_mode=true*"]
    source: https://github.com/pytorch/pytorch/pull/161011
    fallback: Pool on the CPU.
  - id: torch-mps-max-pool-ceil
    summary: max_pool aborts where ceil_mode would start a window outside the input
    confirmed: false
    stack: torch
    versions: <2.8
    kinds: [mps]
    cases: ["max_pool[12]d:*ceil_mode=true*"]
    statuses: [crash]
    source: https://github.com/pytorch/pytorch/issues/154882
    fallback: Pool on the CPU.
  - id: torch-mps-adaptive-max-pool
    summary: adaptive_max_pool is wrong where the output's size does not divide the input's
    confirmed: false
    stack: torch
    versions: <2.15
    kinds: [mps]
    cases: ["adaptive_max_pool[12]d:*output=*", "adaptive_max_pool[12]d:*size=*"]
    detail: elements differ|^gave shape
    source: https://github.com/pytorch/pytorch/issues/190064
    fallback: Pool on the CPU.
  - id: torch-mps-wide-product
    summary: matrix products of more than 32,768 columns are wrong
    confirmed: false
    stack: torch
    versions: <2.3
    kinds: [mps]
    cases: ["mm:*size=wide*", "matmul:*size=wide*"]
    source: https://github.com/pytorch/pytorch/issues/116769
    fallback: Multiply in chunks of columns.
    ops: mm
    when: wide-product
  - &deep-product
    id: torch-mps-deep-product
    summary: products with an inner size of 32,767 or more sum stray memory
    confirmed: false
    stack: torch
    versions: ==2.13.*
    kinds: [mps]
    driver: Apple (M[12]\b|GPU)
    cases: ["mm:*size=deep*", "matmul:*size=deep*"]
    non_finite: true
    source: https://github.com/pytorch/pytorch/issues/195163
    fallback: Split the inner dimension, and add the products.
    ops: mm
    when: deep-product
  - <<: *deep-product
    id: torch-mps-deep-batched-product
    versions: ">=2.13,<2.15"
    cases: ["bmm:*size=deep*", "baddbmm:*size=deep*"]
    ops: bmm baddbmm

  # WGSL, through wgpu
  - id: nvidia-vulkan-remainder
    summary: WGSL's % takes negative integers for unsigned ones
    stack: wgpu
    kinds: [vulkan]
    driver: NVIDIA
    cases: ["fmod:dtype=int*", "remainder:dtype=int*"]
    most_differing: 0.9
    source: https://github.com/gfx-rs/wgpu/issues/9578
    fallback: Write x - y * (x / y).
  # SPIR-V has these functions for 16 and 32 bits only, so no driver is bound to anything.
  - id: vulkan-float64-functions
    summary: f64 exp, sin, tanh and their kin are wrong in WGSL
    stack: wgpu
    kinds: [vulkan]
    cases:
      - "exp:dtype=float64*"
      - "log:dtype=float64*"
      - "log2:dtype=float64*"
      - "pow:dtype=float64*"
      - "sin:dtype=float64*"
      - "cos:dtype=float64*"
      - "tanh:dtype=float64*"
      - "atan:dtype=float64*"
      - "atan2:dtype=float64*"
      - "gelu:dtype=float64*"
      - "sigmoid:dtype=float64*"
      - "silu:dtype=float64*"
      - "softmax:dtype=float64*"
      - "scaled_dot_product_attention:dtype=float64*"
    statuses: [wrong, error, crash]
    non_finite: true
    source: https://registry.khronos.org/SPIR-V/specs/unified1/GLSL.std.450.html
    fallback: Compute them in f32, or by a series.
  - id: llvmpipe-float64-rounding
    summary: f64 trunc and round leave large values as they are
    stack: wgpu
    driver: llvmpipe
    cases: ["trunc:dtype=float64,values=wide*", "round:dtype=float64,values=wide*"]
    most_error: 1
    source: Seen with Mesa 22.3 and 26.2.
    fallback: Use floor.
  - id: llvmpipe-long-loop
    summary: a loop stops after 65,535 turns
    stack: wgpu
    driver: llvmpipe
    cases: ["long_loop", "long_loop:layout*"]
    source: LP_MAX_TGSI_LOOP_ITERATIONS in Mesa's lp_bld_limits.h. Seen with Mesa 22.3.
    fallback: Share the turns among a workgroup.
  - id: metal-tanh-overflow
    summary: tanh gives 0 or NaN from about 44
    confirmed: false
    stack: wgpu
    kinds: [metal]
    cases: ["tanh:values=sweep*", "tanh:values=wide*", "gelu:approximate=tanh*"]
    most_differing: 0.6
    non_finite: true
    source: https://github.com/tracel-ai/burn/pull/520
    fallback: Clamp the argument of tanh to 20.
  - id: mali-gelu-nan
    summary: the tanh form of GELU gives NaN below -13
    confirmed: false
    stack: wgpu
    driver: Mali
    cases: ["gelu:approximate=tanh*"]
    most_differing: 0.6
    non_finite: true
    source: https://github.com/pytorch/executorch/issues/22323
    fallback: Clamp the argument of tanh to 20.
  - id: swiftshader-gelu-nan
    summary: the tanh form of GELU gives NaN beyond 13 or so
    stack: wgpu
    driver: SwiftShader
    cases: ["gelu:approximate=tanh*"]
    most_differing: 0.25
    detail: got nan
    non_finite: true
    source: Seen with the SwiftShader of Chromium 156, where tanh(100.0) is NaN.
    fallback: Clamp the argument of tanh to 20.
  - id: metal-large-workgroup-skipped
    summary: a dispatch of large workgroups silently does nothing
    confirmed: false
    stack: wgpu
    kinds: [metal]
    cases: ["workgroup_size:*size=*"]
    detail: 'got 113\.0\b'
    source: https://github.com/gfx-rs/wgpu/issues/9176
    fallback: Use workgroups of at most 256 invocations.
  - id: metal-smallest-integer
    summary: the smallest i32 as a literal does not build
    confirmed: false
    stack: wgpu
    kinds: [metal]
    cases: ["m??imum:dtype=int32,other=smallest*"]
    statuses: [error]
    source: https://github.com/gfx-rs/naga/issues/2149
    fallback: Write bitcast<i32>(0x80000000u).

  # OpenCL
  - id: intel-cpu-fma-butterfly
    summary: half of an fma butterfly is wrong
    stack: opencl
    driver: Intel\(R\) Corporation
    cases: ["butterfly*"]
    most_differing: 0.5
    source: https://github.com/intel/llvm/issues/23220
    fallback: Multiply and add in separate statements, or build with -cl-opt-disable.

  # MLX
  - id: mlx-cpu-float64-convolution
    summary: a float64 convolution is computed in float32
    stack: mlx
    kinds: [cpu]
    cases: ["conv?d:dtype=float64*"]
    source: https://github.com/ml-explore/mlx/blob/main/mlx/backend/cpu/conv.cpp
    fallback: Where float64's precision is needed, write the convolution as a matmul.
