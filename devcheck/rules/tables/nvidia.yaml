sources:
  - https://docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html
  - https://docs.nvidia.com/datacenter/tesla/drivers/cuda-toolkit-driver-and-architecture-matrix.html
  - https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html
  - torch/cuda/__init__.py in torch 2.14.1 (Jetson)

# The oldest driver branch that runs each major version of CUDA.
driver_floors: {11: 450, 12: 525, 13: 580}

# The last driver branch for GPUs below each compute capability.
last_branches: {"3.0": 390, "5.0": 470, "7.5": 580}

# Cubins for desktop GPUs do not serve these.
jetson: ["5.3", "6.2", "7.2", "8.7", "10.1"]

# The Xids that point at the GPU itself. Others, such as 13, 31 and 43, follow a program's bug.
hardware_xids:
  48: a double-bit ECC error
  64: bad memory could not be taken out of use
  74: an NVLink error
  79: the GPU fell off the bus
  92: a high rate of single-bit ECC errors
  94: a contained memory error
  95: an uncontained memory error
  119: the GPU's firmware timed out
  120: the GPU's firmware failed
  140: an unrecovered ECC error
