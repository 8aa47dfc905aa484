# Fixes that several families share. `when` and `unless` name clues.
scan:
  - summary: Let devcheck examine the machine, then read the log again beside what it found.
    commands:
      - devcheck scan -o report.json
      - devcheck explain error.log --report report.json
gpu-build:
  - summary: Install a build of torch or libtorch for this GPU and driver. A scan names it.
    commands: [devcheck scan --quick]
    build: true
    unless: [rust, r, mac]
  - summary: A Mac has no CUDA. Choose the device at run time, and load saved models onto it.
    snippets:
      python: |
        device = "mps" if torch.backends.mps.is_available() else "cpu"
        state = torch.load(path, map_location=device)
      rust: let device = if tch::utils::has_mps() { tch::Device::Mps } else { tch::Device::Cpu };
      r: device <- if (backends_mps_is_available()) "mps" else "cpu"
    when: [mac]
  - summary: tch takes the libtorch in LIBTORCH, else downloads the build in TORCH_CUDA_VERSION, else the CPU's, and keeps it until `cargo clean`. Each tch accepts other builds; a scan of the project names the one to use.
    commands: [devcheck scan --quick --project .]
    build: true
    when: [rust]
    unless: [mac]
  - summary: R torch installs its CPU build unless it finds a CUDA toolkit that its release supports. A scan names that version. Install it, then download torch's libraries again.
    commands: [devcheck scan --quick]
    code: torch::install_torch(reinstall = TRUE)
    build: true
    when: [r]
    unless: [mac]
other-build:
  - summary: Install a build that has code for this GPU. A scan names it; for a Rust project, add --project.
    commands: [devcheck scan --quick]
    build: true
which-libtorch:
  - summary: Tell a CPU-only libtorch from one that the linker dropped, without running the program.
    commands: [devcheck scan --quick --binary path/to/program]
    unless: [python, r]
nvidia-driver:
  - summary: Install or update the NVIDIA driver on the host, then reboot. The first command is Ubuntu's, and acts only where no driver is running. One that is must be updated the way it was installed, which a scan tells. Under WSL, install the Windows driver only.
    commands: ["test -e /proc/driver/nvidia || test -e /dev/dxg || sudo ubuntu-drivers install", devcheck scan --quick]
    unless: [wsl, windows, mac]
  - summary: Install or update the NVIDIA driver in Windows. WSL uses that driver, so never install a Linux one inside it.
    when: [wsl, windows]
  - summary: A Mac has no CUDA. Use the `mps` or `cpu` device.
    when: [mac]
older-cuda-build:
  - summary: Or keep the driver and install a build for an older CUDA. A scan names the build.
    commands: [devcheck scan --quick]
    build: true
container-gpu:
  - summary: In a container, install the NVIDIA Container Toolkit on the host and pass the GPU in.
    commands:
      - sudo nvidia-ctk runtime configure --runtime=docker && sudo systemctl restart docker
      - docker run --rm --gpus all ubuntu nvidia-smi
visibility:
  - summary: See which GPUs exist and whether a variable hides them. Devices are numbered from 0 among the visible ones.
    commands: [env | grep VISIBLE_DEVICES, devcheck devices]
matching-set:
  - summary: Reinstall torch and its companions with one command and from one index, so that they match. Add the --index-url of your build.
    commands: [python -m pip install --force-reinstall torch torchvision torchaudio]
    unless: [rust, r, cpp]
  - summary: Download libtorch and liblantern again as a pair, and take any other libtorch off the library path.
    code: torch::install_torch(reinstall = TRUE)
    when: [r]
  - summary: Run against the libtorch that the program was built with, and build again from clean after changing it. This shows which one loads.
    commands: [devcheck scan --quick --binary path/to/program]
    when: [rust, cpp]
rebuild-extension:
  - summary: Install the extension's wheel for exactly this torch and CUDA, or build it against the installed torch.
    commands: [python -m pip install --force-reinstall --no-deps --no-cache-dir --no-build-isolation --no-binary PACKAGE PACKAGE]
    unless: [rust, r, cpp]
clean-library-path:
  - summary: Run once without the variables that put other copies first. If that works, remove the entry at fault for good.
    commands: [env -u LD_LIBRARY_PATH -u LD_PRELOAD python your_program.py]
    unless: [windows, rust, r, cpp]
  - summary: Take other CUDA, cuDNN, ROCm and libtorch folders off LD_LIBRARY_PATH (PATH on Windows), so that the build's own libraries load.
    when: [windows, rust, r, cpp]
  - summary: See which copies are really loaded.
    commands: [devcheck scan --quick]
less-memory:
  - summary: Lower the batch size or the resolution, use float16 or bfloat16, and turn gradients off for inference. Check that no other process holds the memory.
newer-torch:
  - summary: Try the newest torch. If it still fails, a scan of that op gives a fallback and a reproducer to file.
    commands: [python -m pip install --upgrade torch, devcheck scan --full]
    unless: [rust, r, cpp]
  - summary: Try the newest release of the library that holds libtorch, and keep this op on the CPU meanwhile.
    when: [rust, r, cpp]
on-cpu:
  - summary: Run that one call on the CPU and move its result back.
    snippets:
      python: result = op(x.cpu()).to(x.device)
      rust: let result = op(&x.to_device(tch::Device::Cpu)).to_device(x.device());
      r: result <- op(x$cpu())$to(device = x$device)
with-fallbacks:
  - summary: Or run the unchanged program with a fallback for each call that the device refuses.
    commands: [devcheck run -- python your_program.py]
    unless: [rust, r, cpp]
mapped-device:
  - summary: Or leave the program as it is, and send what it asks of CUDA to the Mac's GPU.
    commands: [devcheck run --map cuda=mps -- python your_program.py]
    when: [mac]
    unless: [rust, r, cpp]
  - summary: Or, on a machine with no such GPU, send what the program asks of CUDA to the CPU, or to mps on a Mac.
    commands: [devcheck run --map cuda=cpu -- python your_program.py]
    unless: [mac, rust, r, cpp]
as-float32:
  - summary: Use float32 for that op or model.
    snippets:
      python: result = op(x.float())
      rust: let result = op(&x.to_kind(tch::Kind::Float));
      r: result <- op(x$to(dtype = torch_float32()))
    unless: [wants-half]
contiguous:
  - summary: Make the input of the failing call contiguous.
    snippets:
      python: result = op(x.contiguous())
      rust: let result = op(&x.contiguous());
      r: result <- op(x$contiguous())
split-work:
  - summary: Split the batch or the tensor into smaller pieces, and join the results.
find-the-kernel:
  - summary: GPU errors surface late. Run synchronously, or on the CPU, to see the call at fault.
    commands: [export CUDA_LAUNCH_BLOCKING=1]
vulkan-driver:
  - summary: Install the GPU's Vulkan driver and the loader. On Debian and Ubuntu these packages serve AMD and Intel; NVIDIA's comes with its driver. On Arch they are vulkan-radeon, vulkan-intel and nvidia-utils.
    commands: [sudo apt install --no-remove libvulkan1 mesa-vulkan-drivers]
    unless: [windows, mac, mesa-vulkan]
  - summary: The loader and Mesa's Vulkan drivers are installed. Update Mesa if an AMD or Intel GPU is newer than it is; on Arch each has a package of its own, vulkan-radeon or vulkan-intel. NVIDIA's Vulkan driver comes with its GPU driver.
    when: [mesa-vulkan]
    unless: [windows, mac]
  - summary: Install the GPU maker's own current driver. On macOS, use the Metal back end.
    when: [windows, mac]
  - summary: See which drivers are installed and why each finds no device.
    commands: [devcheck devices]
container-graphics:
  - summary: A container gets NVIDIA's Vulkan driver only with the `graphics` capability. AMD and Intel need --device /dev/dri.
    commands: [docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=all IMAGE]
# Burn reads none of wgpu's variables.
burn-gpu:
  - summary: Send Burn to the GPU. If none is listed then its driver is missing.
    commands: ["export CUBECL_WGPU_DEFAULT_DEVICE='DiscreteGpu(0)'", devcheck devices]
    when: [burn]
other-backend:
  - summary: Update the GPU driver, and try another back end (vulkan, dx12, metal or gl) to see whether the fault follows it.
    commands: [export WGPU_BACKEND=gl]
    unless: [burn]
  - summary: Update the GPU driver, and Burn.
    when: [burn]
  - summary: Check each driver in a process of its own.
    commands: [devcheck scan]
hardware:
  - summary: Read the kernel's log, power the machine off and on, and check the card's power, cooling and seating. If it recurs, replace the card or the cloud instance.
    commands: ["sudo dmesg | grep -iE 'xid|nvrm|amdgpu|pcie'"]
toolkit:
  - summary: Point CUDA_HOME at a toolkit of the same version as torch's CUDA. These print the two versions.
    commands: ["python -c 'import torch; print(torch.version.cuda)'", nvcc --version]
tch-version:
  - summary: Each tch release needs one exact libtorch. A scan reads Cargo.lock and names the pair; run `cargo clean` after changing either.
    commands: [devcheck scan --quick --project .]
leave-alone:
  - summary: Nothing needs reinstalling. If the program fails, its cause is elsewhere in the output.
which-build:
  - summary: Print torch's build. If it shows +cpu or None, uninstall it and install the GPU build that the scan names; pip's default on Windows is for the CPU.
    commands: ["python -c 'import torch; print(torch.__version__, torch.version.cuda)'", devcheck scan --quick]
    unless: [rust, r, cpp, mac, amd, intel]
