from typing import Literal

from msgspec import Struct

HardwareKind = Literal["gpu", "integrated-gpu", "display-only", "cpu"]


class Hardware(Struct):
    """A GPU, a display adapter or the processor, whether or not any stack lists it."""

    # What `Device.hardware` holds: "gpu0", "display0", "cpu".
    id: str
    name: str
    kind: HardwareKind
    vendor: str = ""
    pci_address: str | None = None
    # A compute capability or a gfx target.
    capability: str | None = None
    devices: list[str] = []

    @property
    def is_gpu(self) -> bool:
        return self.kind in ("gpu", "integrated-gpu")
