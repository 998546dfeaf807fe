"""A launch's arguments: checked against the kernel's parameters, and laid out where its process can reach them."""
import ctypes
import math
import numbers
import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import SharedMemory, View, copy_bytes, is_array

# As aclrtMalloc aligns its memory.
ALIGNMENT = 512
LARGEST = {"float16": 65504.0, "bfloat16": 3.3895313892515355e38, "float32": 3.4028235677973362e38}


@dataclass(frozen=True)
class Parameter:
    """As sim/host/kernel_server.h describes it."""
    name: str
    kind: str
    dtype: str
    size: int  # In bytes.

    def pack(self, value: Any) -> View | bytes:
        """Raises TypeError or ValueError, naming the parameter."""
        if self.kind.endswith("pointer"):
            return self._pack_pointer(value)
        if self.kind == "struct":
            return self._pack_struct(value)
        if isinstance(value, np.generic) or (is_array(value) and value.ndim == 0):
            value = value.item()
        return self._pack_real(value) if self.kind == "real" else self._pack_integer(value)

    def _refuse(self, wanted: str, value: object) -> TypeError:
        return TypeError(f"{self.name} must be {wanted}, not {type(value).__name__}")

    def _pack_pointer(self, value: Any) -> View | bytes:
        if value is None:
            return bytes(ctypes.sizeof(ctypes.c_void_p))
        if isinstance(value, (bytes, bytearray, ctypes.Structure)):
            value = np.frombuffer(bytes(value) if isinstance(value, ctypes.Structure) else value, np.uint8)
        if not is_array(value):
            raise self._refuse("an array or None", value)
        view = View.of(value, self.name)
        if self.dtype in ("", "uint8") or view.dtype == self.dtype:  # GM_ADDR points to bytes of any type.
            return view
        is_numpys = self.dtype in np.sctypeDict and np.dtype(self.dtype).kind != "V"
        if not is_numpys and view.dtype in (f"uint{8 * self.size}", f"int{8 * self.size}"):
            return view  # Integers stand in for a type that numpy lacks.
        raise TypeError(f"{self.name} must be an array of {self.dtype}, not of {view.dtype}")

    def _pack_struct(self, value: Any) -> bytes:
        if not isinstance(value, (bytes, bytearray, ctypes.Structure, np.ndarray, np.generic)):
            raise self._refuse("a ctypes.Structure, a numpy record or bytes", value)
        packed = value.tobytes() if isinstance(value, (np.ndarray, np.generic)) else bytes(value)
        if len(packed) != self.size:
            raise TypeError(f"{self.name} is a struct of {self.size} bytes, and its value has {len(packed)}")
        return packed

    def _pack_real(self, value: object) -> bytes:
        if not isinstance(value, numbers.Real):
            raise self._refuse("a number", value)
        if LARGEST.get(self.dtype, math.inf) < abs(float(value)) < math.inf:
            raise ValueError(f"{self.name} is a {self.dtype}, which cannot hold {value}")
        return struct.pack("d", value)

    def _pack_integer(self, value: object) -> bytes:
        if not isinstance(value, int):
            raise self._refuse("a bool" if self.dtype == "bool" else "an integer", value)
        bits = 1 if self.dtype == "bool" else 8 * self.size
        least = -(1 << bits - 1) if self.dtype == "int" else 0
        if not least <= value < least + (1 << bits):
            raise ValueError(f"{self.name} must be from {least} to {least + (1 << bits) - 1}, not {value}")
        return value.to_bytes(self.size, sys.byteorder, signed=least < 0)


@dataclass
class Region:
    """Arrays that overlap share one, so that the kernel sees them overlap too."""
    start: int
    end: int
    names: list[str] = field(default_factory=list)
    copy: int = 0  # Where the kernel's bytes lie in this process.


class Staging:
    """Takes one kernel's arrays to its process and back. Its memory serves launch after launch."""

    def __init__(self) -> None:
        self._memory = SharedMemory.make(0)
        self._copied: list[tuple[Parameter, View, int]] = []

    def send(self, parameters: Sequence[Parameter], values: Sequence[View | bytes]) -> dict[str, Any]:
        """Gives the regions and the arguments of a request."""
        views = {i: value for i, value in enumerate(values) if isinstance(value, View)}
        region_of = self._group(views)
        regions: list[Region] = []
        for i in views:  # In the parameters' order, so that device addresses never depend on the host's.
            if not region_of[i].names:
                regions.append(region_of[i])
            region_of[i].names.append(parameters[i].name)
        homes = self._place(regions)
        places = {i: region_of[i].copy + view.address - region_of[i].start for i, view in views.items()}
        self._copied = [(parameters[i], view, places[i]) for i, view in views.items() if places[i] != view.address]
        return {
            "regions": [{"name": " and ".join(region.names), "file": home.path, "id": home.id,
                         "offset": region.copy - home.address, "bytes": region.end - region.start}
                        for region, home in zip(regions, homes)],
            "arguments": [{"region": regions.index(region_of[i]), "offset": value.address - region_of[i].start}
                          if isinstance(value, View) else {"hex": value.hex()} for i, value in enumerate(values)],
        }

    def receive(self) -> None:
        copied, self._copied = self._copied, []
        for parameter, view, place in copied:
            if view.writable and parameter.kind != "const pointer":
                copy_bytes(view.address, place, view.size)
        for parameter, view, place in copied:
            if not view.writable:
                theirs = np.frombuffer(self._memory, np.uint8, view.size, place - self._memory.address)
                if not np.array_equal(theirs, np.frombuffer(view.bytes(), np.uint8)):
                    raise ValueError(f"{parameter.name} is read-only, but the kernel writes to it")

    @staticmethod
    def _group(views: dict[int, View]) -> dict[int, Region]:
        region_of: dict[int, Region] = {}
        last = Region(0, 0)
        for i, view in sorted(views.items(), key=lambda item: (item[1].address, -item[1].size)):
            if view.address >= last.end:
                last = Region(view.address, view.address)
            last.end = max(last.end, view.address + view.size)
            region_of[i] = last
        return region_of

    def _place(self, regions: list[Region]) -> list[SharedMemory]:
        homes = [SharedMemory.holding(region.start) for region in regions]
        offsets = [0]
        for region, home in zip(regions, homes):
            blocks = 0 if home is not None else (region.end - region.start) // ALIGNMENT + 2  # A gap follows each.
            offsets.append(offsets[-1] + blocks * ALIGNMENT)
        if offsets[-1] > len(self._memory):
            self._memory = SharedMemory.make(offsets[-1])
        for region, home, offset in zip(regions, homes, offsets):
            region.copy = region.start if home is not None else self._memory.address + offset
            if home is None:
                copy_bytes(region.copy, region.start, region.end - region.start)
        return [self._memory if home is None else home for home in homes]
