# torch itself and its companion packages.
runtimes: [torch, libtorch, rtorch]
families:
  - code: log-torch-cpu-build
    cause: cpu-only-build
    weight: 86
    match: |
      torch not compiled with (cuda|xpu|rocm|hip) (enabled|support)
      (pytorch|torch) (was |is |)not (compiled|built) with (cuda|gpu|rocm|mps) (enabled|support)
      pytorch install was not built with mps enabled
      pytorch was compiled without cuda support
      type torch cuda*tensor not available
      tried to instantiate dummy base class (cuda|event|stream)*
      cannot access accelerator device when none is available
      you have #[+]cpu
      pytorch binaries were compiled with cuda none
      torch c has no attribute (cuda|xpu)[_]*
      (pytorch|torch) (version |)#[+]cpu ... (cuda available false|cuda is not available|cuda false|torch cuda is available false)
      (pytorch|torch) (is |was |)(compiled|built|installed) without (cuda|gpu|rocm)
      (cuda|gpu) (is |)not (enabled|supported) in this (pytorch|torch|libtorch) build
      (installed|using) (the |a |)cpu (only |)(version|build) of (torch|pytorch)
      torch cuda* requires cuda support
      is only supported on cuda runtimes
    may_be: [wrong-vendor-build]
    message: The installed torch has no code for this kind of GPU. The driver and the toolkit cannot add it; PyPI's Windows and macOS wheels have no CUDA.
    fixes: [gpu-build, mapped-device]
    source: pytorch torch/cuda/__init__.py
  - code: log-torch-other-vendor
    cause: wrong-vendor-build
    weight: 88
    match: |
      (torch|pytorch) (version |)#[+]cu# ... (torch not compiled with xpu|no hip gpus|no xpu devices)
      (torch|pytorch) (version |)#[+]xpu ... torch not compiled with cuda
      (torch|pytorch) (version |)#[+]rocm# ... (libcudart|libnvidia ml)* cannot open shared
      (torch|pytorch) (was |is |)(built|compiled) (for|with) (cuda|rocm) but (an |a |the |your |this |)(amd|nvidia|rocm|cuda) (gpu|device|system)
    message: The installed torch was built for another maker's GPUs than the code or the machine uses.
    fixes: [{summary: Install the build for this machine's GPU. A scan names it., commands: [devcheck scan --quick]}]
    source: pytorch torch/version.py
  - code: log-torch-sees-no-gpu
    cause: cpu-only-build
    weight: 44
    favoured_by: [cpu-torch]
    match: &sees-no-gpu |
      torch is not able to use gpu
      torch cuda is available (is|should be true but is|returns|returned|) false
      user provided device type of cuda but cuda is not available
      no supported gpu backend found
      is cuda available false
      (error|exception) cuda (is |)(not available|unavailable)
      cuda is not available on your system
      (cuda|gpu) is (required|needed) but (is |)not available
      cuda (is |)(not available|unavailable) (falling back|using cpu|switching to cpu|disabling|running on cpu)
      (cuda|gpu) (requested|was requested|specified) but (not available|cuda is not available|no gpu)
      cuda is available (returned|returns) false
      no cuda runtime is found
      (torch|pytorch) (cannot|can t|could not|does not) (find|see|detect|access|use) (any |a |the |your |)(gpu|cuda|torch accelerator)
      (error|exception) no (gpu|gpus|accelerator) (was |were |is |are |)(found|available|detected)
      cudaaccelerator can not run on your system
      found 0 (gpus|cuda devices)
      can only be used on cuda (devices|or npu)
      runtimeerror 0 active drivers
      (error|exception) (a |an |)(cuda|gpu|nvidia gpu|cuda gpu|cuda device) is (required|needed)
      (error|exception) (mps|xpu|rocm) (device |backend |)(is |)not available
      (error|exception) ... (requires|needs) (a|an|at least one) (cuda |nvidia |)gpu
      (error|exception) ... only works on (nvidia|cuda)
      fp16 is not supported on cpu using fp32
      torch version cuda split ... nonetype object has no attribute split
      (torch|tch) cuda is available (return|returns|returned) (0|zero|false)
      no gpu or (intel |)xpu found
      gpus requested but none are available
      warning cuda is not available
      no available gpu device found
      (error|exception) ... (is only supported on|only supported on|requires a cuda capable) (gpu|cuda gpus|nvidia gpu|a gpu)
      flashattention* is not available on cpu
      with no gpu available
    may_be: [driver-missing, driver-too-old, driver-mismatch, wrong-vendor-build, device-not-accessible, library-conflict]
    unless: [gpu-torch]
    match_unless:
      program-died: |
        gpu available false used false
        neither cuda nor mps (are|is) available
    message: torch sees no GPU, and this line does not say why. A CPU-only build is the commonest reason; a missing driver and a hidden device are the others.
    fixes: [which-build, scan, {summary: "To load a GPU checkpoint on a machine with no GPU, pass map_location=\"cpu\" to torch.load."}]
    source: pytorch torch/serialization.py and launchers' own checks
  - code: log-collect-env-cpu-build
    cause: cpu-only-build
    weight: 24
    unless: [mac, program-died]
    match: |
      pytorch version #[+]cpu
      cuda used to build pytorch (none|could not collect) rocm used to build pytorch n a
    message: This torch is a CPU-only build, so it cannot use a GPU.
    fixes: [gpu-build]
    source: pytorch torch/utils/collect_env.py
  - code: log-gpu-torch-sees-no-gpu
    cause: device-not-accessible
    weight: 44
    needs: [gpu-torch]
    match: *sees-no-gpu
    may_be: [driver-missing, driver-too-old, driver-mismatch, wrong-vendor-build, library-conflict]
    message: This torch is a GPU build and sees no GPU, so reinstalling it will not help. The driver is not running, or the GPU is withheld from this process.
    fixes: [scan, visibility, container-gpu]
    source: pytorch torch/utils/collect_env.py
  - code: log-collect-env-no-driver
    cause: driver-missing
    weight: 50
    needs: [gpu-torch]
    unless: [amd]
    match: is cuda available false ... nvidia driver version could not collect
    may_be: [device-not-accessible, driver-mismatch]
    message: This torch is a CUDA build, and nvidia-smi does not answer. NVIDIA's driver is not running, or was not passed into the container.
    fixes: [nvidia-driver, container-gpu]
    source: pytorch torch/utils/collect_env.py
  - code: log-torch-op-unsupported
    cause: op-unsupported
    weight: 64
    match: |
      could not run * with arguments from the (cuda|hip|mps|xpu|vulkan|metal|privateuse1|ocl|xla|sparsemps|quantizedcuda|quantizedmps|sparsecsrcuda|sparsexpu|autogradprivateuse1|unknown tensor type id|dml)*
      could not run aten* with arguments from the cpu backend
      could not run quantized* with arguments from the (cuda|mps)*
      is not currently (supported|implemented) (on|for) the (dml|ocl|xpu|npu) (backend|device)
      dispatchstub (missing kernel for|unsupported device type)
      didn t find engine for operation quantized*
      requires compiling pytorch with (magma|lapack|cusolver|mkl)
      (lapack|magma|mkl) library not found in compilation
      pytorch (is |was |)(compiled|built) without (lapack|magma|mkl)
      aten not compiled with mkl support
      no available kernel aborting execution
      (windows|python #) (is |)not (yet |)supported for torch compile
      dynamo is not supported on python
      unsupported (autocast |)device type (mps|xpu|privateuseone)
      (runtimeerror|notimplementederror) ... (not supported|not implemented|unsupported|not available|not yet supported|not yet implemented) (on|for|by|in|with) (the |)(cuda|rocm|hip|xpu|gpu|cpu|windows|directml|dml|vulkan|amd gpus|this device|this platform|this backend)
      not (current|currently) implemented for the (xpu|dml|npu|privateuse|ocl)*
      (cuda|rocm|hip|xpu|directml|vulkan) (backend |)(does not|doesn t) (currently |)support (the |this |)(op|operator|operation)
      (only|is only) (supported|implemented|available) (on|for) (cuda|cpu|nvidia gpus|linux) (devices|tensors|device|backend|only)
      unknown qengine
      quantized engine * is not supported
      torch compile is not supported
      (derivative|backward) for * is not implemented
      (batching|vmap) rule not implemented for
      use (flash|mem eff|memory efficient) attention was not enabled for build
      aten not compiled with (miopen|cudnn|mkldnn) support
      ggml* ... (unsupported op|op not supported|missing op)
      (processgroupnccl|processgroupgloo|cudamallocasync|cudapluggableallocator) (does not|doesn t) (yet |)support
      expected key in dispatchkeyset
      don t know how to restore data location ... tagged with (mps|xpu|privateuse)*
      invalid type torch (mps|xpu)*
      assertionerror device (mps|xpu) not supported
      failed to legalize operation (mhlo|stablehlo)*
      metal (contiguous|strided) * ... not implemented
      error[:] * is not supported on (cuda|metal)
    ignore: |
      could not run aten (empty strided|empty memory format|empty|as strided|copy|to copy|zeros|ones|normal|uniform|fill scalar|arange start out) with arguments from the (cuda|hip)*
      is only supported on cuda runtimes
      on cpu using fp32 instead
    message: This build of torch has no kernel for that op on that device or platform.
    fixes: [on-cpu, newer-torch]
    source: pytorch aten/src/ATen/core/dispatch/OperatorEntry.cpp
  - code: log-call-unsupported
    cause: op-unsupported
    weight: 41
    needs: [accelerator, tensors]
    match: |
      (runtimeerror|notimplementederror)[:] ... (not supported|does not support|doesn t support|not implemented|not yet implemented|not yet supported|unsupported)
    message: The library refused this form of the call as unsupported.
    fixes: [on-cpu, newer-torch]
    source: input checks in pytorch and its extensions
  - code: log-torch-dtype-unsupported
    cause: dtype-unsupported
    weight: 80
    match: |
      not implemented for (half|bfloat16|complexhalf|complexfloat|complexdouble|float8|float4|uint16|uint32|uint64|double)*
      (addmm|baddbmm|bmm|addmv|dot|mm) (cuda|mps|xpu) not implemented for
      bfloat16 is only supported on
      (device|gpu|setup) (does not|doesn t) support (bfloat16|bf16|fp16|float16|fp8|float64|fp64)
      (bf16|bfloat16) (mixed precision |)(requires|is not supported|not supported)
      feature (bf16|cvt bf16|cvt with e4m3x2|cvt with f32 bf16)* requires target sm*
      (fp8e4nv|fp8e4b8|fp8e5)* (data type is |)not supported
      scaled mm is only supported on
      fp8 ... (requires|only supported on|is not supported on) ... (capability|hopper|sm#|ada)
      compute capability # or higher required for fp8
      unsupported scalartype (bfloat16|float8|complexhalf)*
      requested (float16|int8|bfloat16|int8 float16) compute type but the target device
      does not support bfloat16 compilation natively
      unsupported dtype (half|bfloat16|f16|bf16|f64|float64)
      data type not supported for nccl process group
      (bfloat16|bf16|float16|fp16|half|float64|fp64|double|float8|fp8|int8|int64) (precision |dtype |type |data type |)(is |are |)(not supported|unsupported|not available) (on|by|for|in) (this |the |your |current |the current |)(device|gpu|gpus|cpu|cuda|rocm|xpu|hardware|platform|backend|architecture|directml)
      (does not|doesn t|do not) support (the |)(bfloat16|bf16|float16|fp16|float64|fp64|float8|fp8|half precision|double precision)
      (bfloat16|bf16|fp8|float8)* (requires|needs|is only supported on|only supported on|is only available on) (an |a |)(nvidia |gpus with |)(ampere|hopper|ada|sm|compute|cuda|gpu|device)*
      (unsupported|invalid) (data type|datatype|dtype|scalar type|scalartype) (torch |)(bfloat16|float16|half|float8|float64|double|complex|int64|uint)*
      type (fp8e4nv|fp8e4b8|fp8e5|bf16)* not supported in this architecture
      conversion from to f8e4m3nv is only supported
      (promotion|arithmetic) for (float8|uint16)* ... not supported
      device (does not|doesn t) support the double (float64 |)data type
      (cudnn|miopen|mkldnn|onednn)* ... (bf16|bfloat16|fp16) path needs the cpu
      no kernel (for|found for) (dtype|data type)
      (does not|doesn t) support (complex|integer|integral|bool|int64|long) (dtype|dtypes|types|inputs|tensors) (on|for|in) (cuda|rocm|xpu|the gpu)
      unsupported (dtype|data type|datatype|scalar type) for (cusparse|cublas|cudnn|cufft|nccl|miopen|triton|flash)*
      only (support|supports) (fp16|fp32|float16|float32|half|float) (and|or) (bf16|bfloat16|fp32|fp16|float|double)
      multiplication of two float8* matrices is not supported
      data type is not supported for nccl
      only (bf16|fp16|fp32|half|bfloat16|float16|float32) ... supported (at the moment|for)
      (cuda|cudnn|gpu) kernels only support (fp32|fp16|bf16|float)*
      at cuda blas* not implemented for
      (bfloat16|bf16) gemm ... requires ampere
      only (float32|fp32|float) is supported (on|by|for) (this|the) (backend|device|gpu)
      float64 is not supported on the gpu
      gpu scatter does not yet support
      requested (int8 float32|int8 bfloat16|int16|float32) compute type but the target device
      (bfloat16|bf16) ... only supported on gpus with compute capability
      value (bf16|float16) for attr ... is not in the list of allowed values
      unsupported conversion from (bf16|f16|f8e4m3fn) to
      unsupported dtype float8* for (cuda|metal)
      missing 0th output from node
      please use int4 quantization for
    ignore: |
      on cpu using fp32 instead
    message: That op has no kernel for this dtype on this device.
    fixes:
      - narrower-type
      - as-float32
      - summary: On an NVIDIA GPU before Ampere, use float16 instead of bfloat16.
      - summary: If the model fell back to the CPU by accident, see why the GPU is not used.
        commands: [devcheck scan --quick]
    source: pytorch aten/src/ATen/Dispatch.h; vLLM; Triton
  - code: log-torch-integer-dtype-unsupported
    cause: dtype-unsupported
    weight: 68
    match: not implemented for (long|int|short|char|byte|bool|float|qint8|quint8)
    message: That op has no kernel for this dtype on this device. Many ops take only floating-point tensors, and some take integers only on the CPU.
    fixes: [as-float32]
    source: pytorch aten/src/ATen/Dispatch.h
  - code: log-torch-view-strides
    cause: layout-unsupported
    weight: 70
    favoured_by: [mps]
    match: view size is not compatible with input tensor*
    message: A view was asked of a non-contiguous tensor. When your code calls no `view` there, as in layer_norm or a backward pass on MPS, the back end's kernel assumed contiguous input.
    fixes: [contiguous, {summary: "In your own code, write reshape instead of view."}, newer-torch]
    source: https://github.com/pytorch/pytorch/issues/140902
  - code: log-view-of-strided-tensor
    cause: not-portability
    weight: 74
    needs: [view-call]
    unless: [mps, mac]
    match: view size is not compatible with input tensor*
    message: The program called `view` on a tensor that is not contiguous. It would fail the same way on any device.
    fixes: [{summary: Write reshape instead of view in that line.}]
    source: pytorch aten/src/ATen/native/TensorShape.cpp
  - code: log-torch-layout-unsupported
    cause: layout-unsupported
    weight: 73
    match: |
      must have contiguous last dimension
      (input|tensor|rnn hx|weight) (is|was) not contiguous
      expected (a |)contiguous tensor
      expected * is contiguous to be true
      is contiguous ... internal assert failed
      (doesn t|does not|do not) support (non contiguous|strided|channels last|channelslast3d)
      non contiguous (input|inputs|tensor|tensors|output) (is |are |)not supported
      only supported for contiguous tensors
      unsupported memory format
      tensor must have a last dimension with stride 1
      (query|key|value|attn bias|lse) is not correctly aligned
      strides (should|must) be (a |)multiple of
      only multiplication of row major and column major matrices is supported
      (matmulunexpectedstriding|requirescontiguous)
      only (support|supports) contiguous
      non contiguous stride can t
      channel last layout requires strides
      expected size # # stride # # at dim
      (sparse|sparsecsr) tensors do not have strides
      unsupported tensor layout
      expected (sparse|strided|sparse coordinate|sparse compressed) tensor layout but got
      (ndarray|array) is not (c |)contiguous
      tensors must be (cuda and dense|non overlapping and dense)
      required rank 4 tensor to use channels last format
      (only|not) supports channels last
      leading dimension ... must be
      (must|should|needs to|need to|has to|have to) be (a |c |fortran |)contiguous
      expected * stride ... to be true
      stride * (must be|should be) (1|divisible by|a multiple of|multiple of)
      (requires|require|expects|expected) (a |)(contiguous|channels last|row major|column major) (input|inputs|tensor|tensors|memory|layout|format)
      (mat1|mat2|matrix|tensor|input) must be (row major|col major|column major|channels last)
      (non contiguous|noncontiguous|strided|transposed) (input|inputs|tensor|tensors|views) ... (not supported|unsupported|not implemented)
      (not supported|not implemented|unsupported) for (non contiguous|noncontiguous|channels last|strided)
      memory format option is only supported by strided tensors
      (is not|must be|should be) (16|8|32|128) byte* aligned
      stride mismatch expected
      (invalid|unsupported|incompatible) (tensor |input |)(stride|strides)
      only (supported|implemented) for (contiguous|dense) tensors
      must have a stride divisible by 2
      (mps|metal|cudnn|miopen)* ... (does not|doesn t) support ... (strided|non contiguous|channels last)
      unsupported (storage |)layout (sparse|mkldnn|jagged)*
      (expect|expects|expected) ... to be contiguous
      contiguous (tensor|tensors|input|inputs) (required|only)
      detected non contiguous tensor
      byte aligned storage
      ggml assert* ... (is contiguous|incontiguous|is permuted|is transposed)*
      rnn (cx|weight) is not contiguous
      can only * contiguous tensors
      (runtimeerror|valueerror)[:] * (is|are) not contiguous
      channels last (3d |)(format |)is not supported
    ignore: |
      strided convolutions
    message: That kernel accepts only some memory layouts, and this tensor is a strided view.
    fixes: [contiguous]
    source: input checks in pytorch and its extensions
  - code: log-torch-size-limit
    cause: limit-exceeded
    weight: 76
    match: |
      quantile input tensor is too large
      number of categories cannot exceed
      tensor has too many # dims
      only tensors with up to # dims are supported
      (flashattention|flash attention) ... head dimension* at most
      tensor too large or too many ... dimensions
      (head dim|head size|headdim|head dimension)* ... (not supported|unsupported|must be at most|must be less than)
      tensor (is |)too (large|big) (for|to)
      (input|sequence length|batch size|tensor) (size |)(is |)too (large|big) for (cuda|cudnn|the kernel|this kernel|cufft|cusolver)
      supports (at most|up to|a maximum of) # (dimensions|dims|elements|tensors)
      storage size calculation overflowed
      (maximum|max) (supported |)(tensor |)(rank|number of dimensions) (is|of) #
      (input|output) tensor is too large
      tensor has too many dimensions
      too large to fit into a (int|long|magma int)
      cuda implementation supports ... up to #
    message: The op has a fixed limit on its input's size or rank.
    fixes: [split-work]
    source: input checks in pytorch and flash-attention
  - code: log-torch-companion-mismatch
    cause: package-mismatch
    weight: 88
    match: |
      operator (torchvision|torchaudio|torchao|xformers)* does not exist
      no such operator (torchvision|torchaudio|torch sparse|torch scatter|xformers|fbgemm)*
      couldn t load custom c ops
      partially initialized module torchvision has no attribute extension
      could not run (torchvision|torchaudio)* with arguments from the (cuda|hip)
      torch* # requires torch* but you (have|ll have) torch
      torch* depends on torch ==*
      (libtorchaudio|libtorchtext)* (undefined symbol|symbol not found)
      could not load this library ... (libtorchaudio|torchaudio|torchvision|libtorchtext)*
      could not find module ... (libtorchaudio|libtorchtext|torch sparse|torch scatter|torch cluster)*
      no module named torchvision transforms functional tensor
      torchaudio has no attribute (list audio backends|set audio backend|audiometadata)
      intel extension for pytorch needs to work with pytorch
      (torchvision|torchaudio|torchtext|xformers|torchcodec|torchao|vllm)* (is incompatible with|was built for) (torch|pytorch)*
      (pytorch|torch) version ... is not compatible with (this version of |)(torchcodec|torchvision|torchaudio|ipex|deepspeed)
      pytorch and * (were|was) compiled with different
      (pytorch|torch) and (torchvision|torchaudio) versions are (incompatible|not compatible)
      skipping import of cpp extensions due to incompatible torch version
      mmcv* is used but incompatible
      module torchvision* has no attribute (ops|extension|disable beta transforms warning)
      opnamespace torchvision object has no attribute
    ignore: |
      failed to load image python extension
      running on cpu mode only
    message: torch and a companion package, such as torchvision or torchaudio, come from different releases or builds.
    fixes: [matching-set]
    source: torchvision/extension.py; torchaudio/_extension
  - code: log-torch-api-mismatch
    cause: package-mismatch
    weight: 70
    match: |
      module (torch|triton)* has no attribute (float8|float4|uint16|uint32|uint64|int1|int4|xpu|mps|compiler|compile|library|custom op|register fake|register pytree node|get default device|rmsnorm|scaled dot product attention|gradscaler|accelerator|add safe globals|safe globals|is compiling|lrscheduler|amp)*
      cannot import name * from (torch|triton|torchvision|torchaudio|torchao|xformers|flash attn)
      disabling pytorch because pytorch ... is required
      require users to upgrade torch to at least v#
      (error|importerror|runtimeerror|valueerror|assertionerror|exception|warning) ... requires (pytorch|torch) (version |)#
      attempted to read a pytorch file with version ... maximum supported version
      version <= kmaxsupportedfileformatversion
      unknown builtin op (aten|torchvision)*
      torch has no attribute version
      no module named (torch|triton|torchvision|torchaudio)[.]*
      (scaled dot product attention|load|autocast|checkpoint|init process group)* got an unexpected keyword argument (enable gqa|scale|weights only|mmap|device type|use reentrant|device id)
      load state dict got an unexpected keyword argument assign
      (pytorch|torch) (version |)# (or|and) (higher|newer|later|above) is required
      (requires|needs) (triton|numpy|torchvision|torchaudio) (version |)# ... but
      can t get attribute rebuild* on module torch*
      (aten|prim)[::]* ... (this op may not exist|schema not found)
      compiledkernel object has no attribute
      target must be of gputarget type
      (triton|astsource|jitfunction|attrsdescriptor)* ... got an unexpected keyword argument
      module triton language* has no attribute
      unknown type name ... serialized file
      infer schema func ... has unsupported type
      requires (flash attention|flash attn|xformers|bitsandbytes|torchao|deepspeed) version ... but (got|found)
      requires the latest version of bitsandbytes
      not compatible with this version of tensorrt
      python version mismatch module was compiled for python
      no module named (flash attn|xformers)[.]*
      cannot set attribute src directly use unsafe update src
      version of bitsandbytes (that |)is not compatible with
      requires (triton|pytorch|a pytorch|bitsandbytes|accelerate|torchao) [>=]
      flashattention* requires at least version
      check that (a build matches|the hub kernel has a build matching) the current
      (compiledkernel|jitfunction|cudadriver|cudabackend) has no attribute
    ignore: |
      but you (have|ll have)
      unknown location
    message: This code or model file was made for another release of torch, or of a package built on it.
    fixes: [matching-triton, {summary: "Install the versions that the project asks for. These show what is installed, and what conflicts.", commands: [python -m pip check, python -m pip show torch]}]
    source: pytorch's release notes; caffe2/serialize/inline_container.cc
  - code: log-torch-name-missing
    cause: package-mismatch
    weight: 45
    match: |
      module (torch|torchvision|torchaudio|triton) has no attribute
      module (torch|torchvision|torchaudio|triton)[.]* has no attribute
      opnamespace * object has no attribute
    ignore: (did you mean|partially initialized)
    message: The code uses a name that this torch, or its extension, does not have. Unless the name is misspelt, the code was written for another release.
    fixes: [{summary: "vLLM's compiled part did not load, or is of another release. Install it again, with its own torch.", commands: [python -m pip install --force-reinstall vllm], when: [vllm]}, {summary: "Check the spelling, then install the versions that the project asks for.", commands: [python -m pip show torch]}]
    source: pytorch's release notes
  - code: log-torch-predates-device
    cause: package-mismatch
    weight: 90
    match: at start of device string (mps|xpu|mtia)
    message: This torch is older than that kind of device. MPS came in 1.12, and XPU builds in 2.5.
    fixes: [{summary: Upgrade torch. A Mac also needs a native arm64 Python., commands: [python -m pip install --upgrade torch]}]
    source: pytorch c10/core/Device.cpp
  - code: log-requirement-conflict
    cause: package-mismatch
    weight: 58
    match: |
      (requires|has requirement) (torch|triton|nvidia|xformers|pytorch)* ... but you (have|ll have) (torch|triton|nvidia|xformers|pytorch)*
      (torch|triton|xformers)* # (requires|has requirement) ... but you (have|ll have)
      conflict is caused by ... depends on (torch|triton|nvidia)*
      (torch|torchvision|torchaudio|triton|xformers|vllm|flash attn|jax|jaxlib|tensorflow|keras|onnxruntime|cupy|bitsandbytes|ctranslate2|mlx|nvidia)* # (requires|has requirement) ... but you (have|ll have)
      cannot install ... (torch|torchvision|torchaudio|triton|xformers|vllm|flash attn|jax|jaxlib|tensorflow|keras|onnxruntime|cupy|bitsandbytes|ctranslate2|mlx|nvidia)* ... have conflicting dependencies
      no solution found when resolving dependencies ... (torch|torchvision|torchaudio|triton|xformers|vllm|flash attn|jax|jaxlib|tensorflow|keras|onnxruntime|cupy|bitsandbytes|ctranslate2|mlx|nvidia)*
    message: One package asks for another version of torch, or of a package that torch needs, than the one chosen. Compiled packages then fail to load.
    fixes: [{summary: "Install them with one command, so that the resolver finds a matching set. This lists what conflicts.", commands: [python -m pip check]}]
    source: pip's resolver
  - code: log-torch-no-wheel
    cause: package-mismatch
    weight: 70
    match: |
      (no matching distribution found for|could not find a version that satisfies the requirement) (torch|torchvision|torchaudio|triton|xformers|pytorch|intel extension for pytorch|nvidia|onnxruntime gpu|bitsandbytes)
      (torch|triton)* is not a supported wheel on this platform
      distribution (torch|triton)* ... doesn t have a source distribution or wheel for the current platform
      (libtorch|torch|lantern)* ... incompatible architecture have
      pre built version of libtorch for ... not available
      (no matching distribution found for|could not find a version that satisfies the requirement) (jaxlib|jax cuda12 plugin|tensorflow|cupy|mlx|ctranslate2|onnxruntime|vllm)
      (flash attn|xformers|sageattention|vllm|jaxlib|tensorflow|onnxruntime|bitsandbytes|llama cpp python|nunchaku|tensorrt)* is not a supported wheel on this platform
      (mlx|jaxlib|tensorflow|libllama|onnxruntime)* ... incompatible architecture have
    message: No build of that version exists for this Python, system and processor. Tags such as +cu126 exist only on PyTorch's own index.
    fixes:
      - summary: MLX's wheels are for Apple chips, macOS 14 or later and a native Python. This must print `arm`.
        commands: [python -c 'import platform; print(platform.processor())']
        when: [mlx]
      - summary: Use a 64-bit Python that the release supports, which is often not the newest, and the index that has the build. A scan names the build.
        commands: [python --version, devcheck scan --quick]
    source: pip; uv; dyld
  - code: log-torch-not-installed
    cause: library-missing
    weight: 60
    match: |
      no module named (torch|torchvision|torchaudio)[']
      there is no package called torch
    message: torch, or that companion, is not installed where this program looks. pip's isolated builds cannot see it either.
    fixes:
      - summary: Check which Python runs, and install it there. Build an extension with --no-build-isolation.
        commands: [python -m pip show torch]
        unless: [r]
      - summary: Install the package and its libraries.
        code: "install.packages(\"torch\")\ntorch::install_torch()"
        when: [r]
    source: Python's and R's own errors
  - code: log-numpy-abi
    cause: package-mismatch
    weight: 84
    match: |
      compiled using numpy 1 x cannot be run in
      failed to initialize numpy (array api|module compiled against)
      runtimeerror numpy is not available
      array api not found
      numpy (dtype|ndarray|ufunc) size changed
      module compiled against (api|abi) version
      could not infer dtype of numpy (float32|float64|int64|uint8)
      expected np ndarray got numpy ndarray
      no module named numpy core
      numpy core* failed to import
      numba needs numpy #
    message: A compiled package was built for another major version of NumPy.
    fixes: [{summary: "Go back to NumPy 1, or upgrade the compiled packages.", commands: ["python -m pip install 'numpy<2'"]}, {summary: torch works with NumPy 2 from 2.3.}]
    source: numpy/core/__init__.py; pytorch torch/csrc/utils/tensor_numpy.cpp
  - code: log-host-out-of-memory
    cause: out-of-memory
    weight: 80
    match: |
      defaultcpuallocator (can t allocate|not enough) memory
      paging file is too small
      winerror 1455
      dataloader worker ... killed by signal killed
      out of memory kill* process
      (oomkilled|oom kill event)*
      unable to mmap # bytes from file ... cannot allocate memory
      fatal error killed signal terminated program cc1plus
      cannot allocate vector of size
      unable to allocate # (gib|mib|tib) for an array
      os error 1455
      task was killed due to the node running low on memory
      session crashed after using all available ram
      model requires more system memory
      model (is |request |)too large for system
      cpu buffer type alloc buffer failed to allocate
      ggml aligned malloc insufficient memory
      runner process has terminated signal killed
    ignore: oomkilled false
    message: The machine ran out of main memory, not GPU memory.
    fixes: [{summary: "Use a smaller model or quantization, or a shorter context. Docker Desktop and WSL give only part of the machine's memory.", when: [ollama, llama-cpp]}, {summary: "Use fewer workers or build jobs and a smaller batch, or add memory, swap or a larger paging file."}]
    source: pytorch c10/core/impl/alloc_cpu.cpp; the kernel's OOM killer
  - code: log-host-allocation-failed
    cause: out-of-memory
    weight: 50
    needs: [torch]
    match: |
      std bad alloc
      exitcode [-9]
      signal 9 sigkill
      memory allocation of # bytes failed
      oserror errno 12 cannot allocate memory
      (exit code|exit status|exited with code|exitcode) 137
      (zsh killed|killed python)*
      return code [-9]
      ^killed$
      line #[:] # killed
    message: The process was refused memory or killed, which usually means that main memory ran out.
    fixes: [{summary: "Look for the kernel's OOM killer, and use less memory.", commands: [sudo dmesg | grep -i 'out of memory']}]
    source: the C++ runtime; torchrun
  - code: log-torch-internal-assert
    cause: backend-bug
    weight: 44
    match: |
      internal assert failed
      please report a bug to pytorch
      (loweringexception|inductorerror|internaltorchdynamoerror)
      passmanager run failed
      backendcompilerfailed
      triton compiler errors compilationerror
      internal triton ptx codegen error
      llvm error ... (triton|nvptx|amdgpu)*
    message: torch or its compiler failed one of its own checks, which valid or invalid input should never cause.
    fixes: [{summary: "Triton's compiler failed. On a GPU before Ampere, use float16 and not bfloat16, or the Triton of an earlier torch.", when: [triton-pass]}, newer-torch]
    source: pytorch c10/util/Exception.h
  - code: log-gpu-nan-output
    cause: backend-bug
    weight: 44
    match: |
      a tensor with (all |)nans was produced in (unet|vae)
      anomalies were detected with amp
      invalid value encountered in cast ... image fromarray
    message: The model gave NaN in half precision. Some GPUs' float16 kernels do this (GTX 16 cards are known for it), and so do models that overflow float16.
    fixes: [{summary: "Run in float32, and check the GPU's half-precision kernels.", commands: [devcheck scan --full]}]
    source: https://github.com/pytorch/pytorch/issues/58123
  - code: log-half-overflow
    cause: numeric-overflow
    weight: 84
    match: |
      value cannot be converted to type (at half|c10 half|at bfloat16|c10 bfloat16) without overflow
      current loss scale already at minimum
      minimum loss scale reached
    message: A number is too large for the half-precision dtype. float16 ends at 65,504, on any device.
    fixes:
      - summary: For a mask, use torch.finfo(dtype).min in place of -1e9. For a loss, use bfloat16.
      - {summary: Find the op that overflows., commands: [devcheck run --check -- python app.py]}
    source: c10's checked_convert; the loss scalers of DeepSpeed and fairseq
  - code: log-values-differ
    cause: backend-bug
    weight: 36
    needs: [accelerator]
    match: |
      tensor likes are not (close|equal)
      tensors are not approx eq
    message: Two results that should agree do not. If one came from the CPU and the gap is far beyond rounding, the GPU's kernel is wrong.
    fixes: [{summary: Check the device's ops against independent references., commands: [devcheck scan --full]}]
    source: pytorch torch/testing; burn-tensor's assert_approx_eq
  - code: log-out-of-memory
    cause: out-of-memory
    weight: 47
    needs: [accelerator]
    runtimes: [torch, libtorch, rtorch, wgpu, opencl]
    match: |
      (error|exception|failed|failure|panicked|fatal)* ... out of memory
      failed to allocate ... (bytes|memory|buffer)
    ignore: (cudagetdevicecount|java|javascript|heap)
    message: An allocation failed. The line does not say whether it was the GPU's memory or the machine's.
    fixes: [less-memory]
    source: the allocators of each stack
  - code: log-cpu-instruction
    cause: arch-unsupported
    weight: 46
    needs: [gpu-program]
    match: |
      illegal instruction (core dumped|4)
      fatal python error illegal instruction
      signal 4 sigill
      (was built using|was compiled to use) avx* instructions ... (do not support|aren t available)
      cpu does not have minimum vector extensions
      (winerror |)(1073741795|0xc000001d)
      sigill illegal instruction
      signal illegal instruction
    message: The build uses an instruction that this processor lacks, such as AVX2 or ARMv8.1 atomics.
    fixes: [{summary: "Use a build for this processor, and let a virtual machine pass the host's CPU type through."}]
    source: the kernel's SIGILL
  - code: log-torchvision-image-mismatch
    cause: package-mismatch
    weight: 55
    match: failed to load image python extension ... (undefined symbol|symbol not found|libtorch cuda|libc10 cuda|libcudart|winerror 127)*
    message: torchvision was built for another torch. This is only a warning, but its other compiled ops will fail too.
    fixes: [matching-set]
    source: torchvision/io/image.py
  - code: log-executable-stack
    cause: library-conflict
    weight: 80
    match: cannot enable executable stack as shared object requires
    message: glibc 2.41 and later refuse a library that asks for an executable stack, as some older builds do.
    fixes: [{summary: "Upgrade the package, or clear the flag on that file.", commands: [patchelf --clear-execstack path/to/library.so]}]
    source: glibc 2.41's release notes
  - code: log-library-damaged
    cause: library-missing
    weight: 74
    match: |
      lib(torch|c10|cublas|cudnn|cudart|cufft|cusparse|cusolver|nccl|nvrtc|lantern|amdhip|rocblas|miopen)* (invalid elf header|file too short|elf load command)
    message: The library's file is damaged or cut short, as after a full disk, a broken download or a copy that lost its links.
    fixes: [{summary: "Check the free space, and install the package that holds it again without the download cache."}]
    source: the dynamic loader
