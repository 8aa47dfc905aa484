"""Put right what a stack says of a device, so that all stacks describe it alike."""

import re

from devcheck.model.device import Device
from devcheck.model.machine import APPLE, VENDOR_NAMES

# Some of these call themselves a GPU, such as rusticl over llvmpipe or Dozen over WARP.
_SOFTWARE = re.compile(r"llvmpipe|lavapipe|softpipe|swiftshader|Basic Render|Oclgrind", re.I)


def tidy_device(device: Device) -> Device:
    """Give a device the same vendor whichever stack described it."""
    device.software = device.software or _SOFTWARE.search(device.name) is not None
    if device.kind == "mps" or device.name.startswith("Apple "):
        device.vendor_id = APPLE
    if device.software:
        device.integrated = False
    else:
        device.vendor = VENDOR_NAMES.get(device.vendor_id or 0, device.vendor)
    return device
