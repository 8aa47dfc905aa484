# torch on Apple's GPUs, and Metal.
runtimes: [torch, libtorch, rtorch]
families:
  - code: log-mps-op-missing
    cause: op-unsupported
    weight: 86
    match: |
      not (current|currently) implemented for the mps device
      not (current|currently) supported on the mps backend
      could not run aten* with arguments from the (mps|sparsemps) backend
    ignore: |
      could not run aten (empty strided|empty memory format) with arguments from the mps
      mps backend and will fall back
    message: This torch has no MPS kernel for that op.
    fixes:
      - summary: Let missing ops run on the CPU. Set this before torch is imported.
        commands: [export PYTORCH_ENABLE_MPS_FALLBACK=1]
        snippets:
          r: Sys.setenv(PYTORCH_ENABLE_MPS_FALLBACK = "1")
      - with-fallbacks
      - summary: Upgrade torch, since each release adds ops (index.Tensor came in 1.13). To find all of the program's failures in one run, trace it on the CPU.
        commands: [devcheck trace -o workload.json -- python your_program.py, devcheck scan --workload workload.json]
        unless: [rust, r, cpp]
    source: pytorch aten/src/ATen/mps/MPSFallback.mm
  - code: log-mps-cpu-fallback
    cause: op-unsupported
    weight: 50
    match: |
      mps backend and will fall back to run on the cpu
      mps ... falling back (on|to) cpu
    message: This torch has no MPS kernel for that op, and ran it on the CPU. The result is right but slower, and torch warns of only the first such op.
    fixes:
      - summary: Upgrade torch, since each release adds ops. A trace lists every op that falls back.
        commands: [devcheck trace -o workload.json -- python your_program.py, devcheck scan --workload workload.json]
    source: pytorch aten/src/ATen/mps/MPSFallback.mm
  - code: log-mps-variant-missing
    cause: op-unsupported
    weight: 66
    match: |
      not (yet |currently |)(supported|implemented) (on|for|by|in|at) (the |)mps
      adaptive pool mps input sizes must be divisible
      mps unsupported (border|interpolation|padding|bicubic|nearest)*
      mps (backend |device |)(does not|doesn t) (currently |)support
      metal (backend |)(does not support|not implemented)
      (not|isn t) (yet |currently |)(supported|implemented|available) (on|for|by|in) (apple silicon|metal|device type mps|device mps)
      mps[:] ... (only supports|is only supported|not supported|not implemented|unsupported)
      unsupported (device|device type|backend) mps
      (mps|metal) (backend |)(currently |)only supports
      sourcetensor rank must be 4
      non divisible input sizes are not implemented on mps
      no kernel (registered |)for mps
      on mps (works only|only works|only supports|is only)
      mps[:] only ... (is|are) supported
    ignore: |
      (will fall back|dynamic parallelism|pin memory|failed assertion unsupported mps)
      uses view ops default implementation
    message: The MPS back end does not support this op or this form of it.
    fixes: [on-cpu, with-fallbacks, newer-torch]
    source: https://github.com/Comfy-Org/ComfyUI/issues/2044
  - code: log-mps-float64
    cause: dtype-unsupported
    weight: 92
    match: |
      mps framework doesn t support float64
      cannot convert a (mps tensor to float64|float64 tensor to mps)
      (float64|double) ... not supported (on|by|in) (mps|metal)
      (mps|metal|apple gpus) (backend |device |)(does not|doesn t|do not) support (float64|double|f64|fp64)
      float64 is not supported on the gpu
    message: Apple's GPUs have no float64. PYTORCH_ENABLE_MPS_FALLBACK does not help.
    fixes:
      - summary: Convert to float32 before moving to the GPU. NumPy arrays and R's numbers are float64 unless told otherwise.
        snippets:
          python: x = x.to(torch.float32).to("mps")
          rust: let x = x.to_kind(tch::Kind::Float).to_device(tch::Device::Mps);
          r: x <- x$to(dtype = torch_float32())$to(device = "mps")
      - with-fallbacks
    source: pytorch aten/src/ATen/mps/EmptyTensor.cpp
  - code: log-mps-dtype
    cause: dtype-unsupported
    weight: 87
    match: |
      to the mps backend but it does not have support for that dtype
      (bfloat16|complex|complex types|complex dtypes|int64|float16|half) (is |are |)(not supported|unsupported) (on|by|for) mps
      mps ... (does not|doesn t) support ... (int64|bfloat16|complex|non float|long|integer|uint8|bool) (input|inputs|types|type|dtype|tensors)
      mps (device |backend |)(does not|doesn t) support (complex|bfloat16|int64|float16)
      mps* supports tensors (with|of) (float|dtype)*
      yet not supported for complex
      only float is supported ... mps
      unsupported type byte size (complexfloat|complexdouble|bfloat16)
      unsupported (input |)(data type|datatype|dtype) ... mps*
      failed assertion ... (unsupported|invalid) (mps|)(data type|datatype)
      only mpsdatatypefloat32 is supported
      invalid type ... mps*type
      undefined type (complexdouble|complexfloat|bfloat16|double|float8)*
      iscomplextype ... internal assert failed ... mps
      to the mps backend but there is no mapping for it
      support input type * in mps backend
      mps no support for (int64|bfloat16|complex|float16|bool)
      mps (device |backend |)(does not|doesn t) support * for (non float|integer|complex|int64|half|bool)
      (float8|uint16|uint32|uint64|complex64|complex128|complexfloat|complexdouble|bfloat16|int64|long)* ... (not supported|unsupported) (on|by|for|in) (the |)mps
      mps* op operand ... must be tensor of ... but got tensor*(complex|bf16|f64|i64|si64)*
      (input|tensor|weight|weights) must be (float32|float) ... mps
      failed to create function state object for *(long|bfloat|half2|float2)
      mpsndarrayconvolution* ... only (fp32|float32) convolution supported
      mps ... only supports (float32|float|int32|half|float16)
    may_be: [os-too-old]
    ignore: |
      (casting|downcasting) (it |)to
    message: The MPS back end does not support this dtype here. bfloat16 and complex types need torch 2.3 and macOS 14; float8 is not supported.
    fixes: [as-float32, on-cpu, newer-torch]
    source: https://github.com/pytorch/pytorch/issues/96610
  - code: log-mps-narrowed-integers
    cause: dtype-unsupported
    weight: 45
    match: |
      mps no support for int64 ... (casting|downcasting)
    message: MPS ran an int64 op in int32. The result is right unless values pass 2^31.
    fixes: [{summary: Newer releases of macOS and torch run it in int64.}]
    source: pytorch aten/src/ATen/native/mps
  - code: log-macos-too-old
    cause: os-too-old
    weight: 89
    runtimes: [torch, libtorch, rtorch, wgpu]
    match: |
      mps ... (supported|available) (natively |only |)(on|in|for|from|starting from|starting with) macos #
      (only supported|only available|supported only|supported natively|supported on mps|supported by mps) (on|in|for|from|starting from|starting with|on mps for|on mps from) macos #
      (requires|needs|require) macos (version |)#
      current macos version is not #
      support has been added in macos #
      built for (mac os x|macos|macosx) # which is newer than running os
      which was built for (mac os x|macos) #
      built for newer (macos|osx) version ... than being linked
      symbol not found ... expected in ... (libc 1 dylib|libsystem|metalperformanceshaders|accelerate|metal framework)*
      language version # which is not supported on this os
      (mpsgraph|mtldevice)* unrecognized selector
      mpsgraph * unrecognized selector
      invalid value metal# in std metal*
      mps ... (not supported|unsupported) (on|before|prior to|for) macos (before |earlier than |versions |)#
      mps ... macos # (or|and) (newer|later|above|higher)
      macos # (or|and) (newer|later|above|higher) (is |)required
      symbol not found objc class * (mps|mtl)*
      library not loaded system library frameworks (metal|mlcompute|coreml)*
      macos (version |)is too old
      metal # (or later |)is required
      (mpsgraph|mpsndarray|mtl|agx)* ... unrecognized selector sent
      building for macos # but linking with dylib ... built for newer
      symbol not found *newlapack
    ignore: |
      ld warning
      will fall back
    message: This build or feature needs a newer macOS. torch's MPS needs 12.3 up to torch 2.5, 13 in 2.8, and 14 from 2.9.
    fixes: [{summary: "Update macOS, or install a release made for this one.", commands: [sw_vers]}]
    source: pytorch aten/src/ATen/mps; dyld
  - code: log-mps-size-limit
    cause: limit-exceeded
    weight: 90
    match: |
      channels 65536 not supported
      total bytes of ndarray 2 32
      product of dimension sizes 2 31
      ndarray dimension length int max
      this class only supports axis 0
      mps supports tensors with dimensions 16
      (mps|mpsgraph) ... (dims larger than int max|rank greater than|more than 2 32 elements|more than # dimensions)
      tiling of batch matmul outputs
      (mps|metal)* ... (too large|too big) for (mps|metal|32 bit)
      (mps|metal)* ... (exceeds|larger than|more than) (int max|uint32 max|2 32|2 31)
      mpsndarray* ... (dimension|axis|rank) ... (exceeds|must be less than|too large)
      (threadgroup|threadsperthreadgroup)* ... must be (less than or equal to |)# ... (limit|device)
      mps* (does not|doesn t) support (tensors|tensor dims|inputs) (with |)(more than|larger than|rank)
      mtlbuffer* ... must not exceed
    message: The tensor is beyond a fixed limit of Apple's kernels, whatever memory is free.
    fixes: [split-work, {summary: Newer releases of macOS and torch lift several of these limits.}]
    source: https://github.com/pytorch/pytorch/issues/84039
  - code: log-mps-buffer-too-large
    cause: out-of-memory
    weight: 76
    match: |
      invalid buffer size # (gb|gib|mb|mib)
      greater than the maximum allowed buffer size
      (metal malloc|metal allocator)* ... (resource limit|unable to allocate|attempting to allocate)
      failed to allocate private mtlbuffer*
    message: One tensor is larger than the largest buffer that Metal allows with this Mac's memory.
    fixes: [{summary: "Use a smaller input or batch, or compute attention in slices."}]
    source: https://github.com/kijai/ComfyUI-SUPIR/issues/151
  - code: log-mps-out-of-memory
    cause: out-of-memory
    weight: 88
    match: |
      mps backend out of memory
      commandbuffercallbackerroroutofmemory
      insufficient memory 00000008
      command buffer execution failed insufficient memory
    message: The Mac's GPU ran out of memory. On a virtual Mac, such as a CI runner, MPS fails like this with nothing allocated.
    fixes: [less-memory]
    source: pytorch aten/src/ATen/mps/MPSAllocator.mm
  - code: log-metal-no-device
    cause: device-not-accessible
    weight: 72
    runtimes: [torch, libtorch, rtorch, wgpu]
    match: |
      no metal (capable |)(device|devices|gpu) (is |was |)(available|found)
      mtlcreatesystemdefaultdevice (returned|returns) (nil|null)
      metal is not supported on this (device|system|machine)
    message: Metal offers this process no GPU, as in a container, a sandbox and many virtual Macs.
    fixes: [{summary: "Run on the Mac itself, outside the container or sandbox.", commands: [devcheck devices]}]
    source: Apple's MTLCreateSystemDefaultDevice
  - code: log-mps-scatter-abort
    cause: backend-bug
    weight: 88
    match: |
      indices shape and updates shape must be equal
      mps scatter* ... error
    message: A scatter that torch built for MPS was rejected, and Apple's compiler aborted the process. affine_grid and RandomAffine do this in older releases.
    fixes: [on-cpu, newer-torch]
    source: https://github.com/pytorch/vision/issues/7096
  - code: log-mps-abort
    cause: backend-bug
    weight: 70
    match: |
      (mps|metalperformanceshaders|mtl|iogpu|agx)* failed assertion
      failed assertion ... (mps|mlir pass manager|command encoder|command buffer|commit an already)*
      llvm error failed to infer result type*
      are not broadcast compatible ... (mps|llvm error)*
      error input types tensor* and tensor* are not broadcast compatible
      buffer is not large enough must be # bytes
      placeholder buffer size ... is not large enough
      command buffer exited with error status
      failed to (create|created) (indexing library|metal library|pipeline state object|function state object)
      placeholder tensor is empty
      internal assert failed at * mps*
      nsrangeexception ... mps*
      (nsinvalidargumentexception|nsrangeexception) ... (nsplaceholder|nsarray|nsdictionary)* ... (libtorch|mps)*
      mpsgraph* ... (original module failed verification|error)
      error mps[.]* op
      kiogpucommandbuffercallbackerror(hang|pagefault|innocentvictim|submissionsignored)
      assertion failed ... (mps|gpureductionops|gpumatmulop|mpsgraph)*
      command buffer # failed with status
      metal command buffer execution failed
      (mtllibraryerrordomain|mtlcommandbuffererrordomain|compilererror) code #
      unable to build metal library
    message: torch's MPS back end gave Apple's framework something that it rejects. That is a bug in the back end, not in the installation; mixed float16 and float32 operands and strided views often set it off.
    fixes: [{summary: "Give the op contiguous inputs of one dtype, or run it on the CPU."}, newer-torch]
    source: https://github.com/pytorch/pytorch/issues/77851
