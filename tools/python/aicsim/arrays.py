"""The bytes of numpy arrays and PyTorch tensors, and memory that a kernel's process can map."""
import ctypes
import importlib
import mmap
import os
import sys
import uuid
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from .command import Error

# A numpy array or a PyTorch tensor. PyTorch is never imported here unless the caller has done so.
Array = Any

# Where ml_dtypes or PyTorch has another name than the command line.
OWN_NAMES = {"float8_e8m0fnu": "float8_e8m0"}


def is_torch(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or is_torch(value)


@dataclass(frozen=True)
class View:
    """Where an array's elements lie. It keeps the array alive."""
    owner: Array
    address: int
    size: int  # In bytes.
    dtype: str
    shape: tuple[int, ...]
    writable: bool

    @staticmethod
    def of(array: Array, name: str, *, may_copy: bool = False) -> "View":
        if is_torch(array):
            if array.device.type != "cpu":
                raise TypeError(f"{name} is on the device {array.device}; pass a CPU tensor")
            if may_copy:
                array = array.detach().resolve_conj().resolve_neg().contiguous()
            is_plain = array.is_contiguous() and not array.is_conj() and not array.is_neg()
            dtype = str(array.dtype).removeprefix("torch.")
            address, size, writable = array.data_ptr(), array.numel() * array.element_size(), True
        else:
            if array.dtype.hasobject or array.dtype.kind in "SUMm":
                raise TypeError(f"{name} must hold numbers, not {array.dtype}")
            if may_copy:
                array = np.asarray(array, array.dtype.newbyteorder("=") if not array.dtype.isnative else None, "C")
            is_plain = array.flags.c_contiguous and array.dtype.isnative
            dtype = array.dtype.name
            address, size, writable = array.__array_interface__["data"][0], array.nbytes, array.flags.writeable
        if not is_plain:
            raise TypeError(f"{name} must be C-contiguous and in the host's byte order, since the kernel gets only a "
                            "pointer to it; pass a contiguous copy")
        return View(array, address, size, OWN_NAMES.get(dtype, dtype), tuple(array.shape), writable)

    def bytes(self) -> memoryview:
        return memoryview((ctypes.c_char * self.size).from_address(self.address))


class SharedMemory(mmap.mmap):
    """A file in memory. It lives as long as this object, or an array over it."""
    living: "weakref.WeakValueDictionary[str, SharedMemory]" = weakref.WeakValueDictionary()
    id: str
    address: int
    descriptor: int

    @classmethod
    def make(cls, size: int) -> "SharedMemory":
        descriptor = os.memfd_create("aicsim")
        os.ftruncate(descriptor, size + 1)  # An empty file cannot be mapped.
        memory = cls(descriptor, size + 1)
        weakref.finalize(memory, os.close, descriptor)
        memory.id, memory.descriptor = uuid.uuid4().hex, descriptor
        memory.address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        cls.living[memory.id] = memory
        return memory

    @classmethod
    def holding(cls, address: int) -> "SharedMemory | None":
        for reference in cls.living.valuerefs():
            if (memory := reference()) is not None and 0 <= address - memory.address < len(memory):
                return memory
        return None

    @property
    def path(self) -> str:
        return f"/proc/{os.getpid()}/fd/{self.descriptor}"


def copy_bytes(to: int, source: int, size: int) -> None:
    """Shares a large copy among the host's cores, as the simulation itself is shared."""
    parts = min(len(os.sched_getaffinity(0)), 8, size >> 22)
    if parts < 2:
        ctypes.memmove(to, source, size)
        return
    ends = [size * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(lambda start, end: ctypes.memmove(to + start, source + start, end - start), ends, ends[1:]))


def to_device(array: Array) -> Array:
    """Gives a copy that kernels work on directly. Any other array is copied to the kernel and back on each launch."""
    view = View.of(array if is_torch(array) else np.asarray(array), "the array", may_copy=True)
    memory = SharedMemory.make(view.size)
    copy_bytes(memory.address, view.address, view.size)
    raw = np.frombuffer(memory, np.uint8, view.size)
    if is_torch(array):
        return sys.modules["torch"].from_numpy(raw).view(array.dtype).reshape(view.shape)
    return raw.view(view.owner.dtype).reshape(view.shape)


def save_tensor(array: Array, name: str, path: Path) -> str:
    """Writes it as a raw file, and gives the command line's spelling of that."""
    view = View.of(array if is_torch(array) else np.asarray(array), name, may_copy=True)
    path.write_bytes(view.bytes())
    return f"{path}:{view.dtype}:{'x'.join(map(str, view.shape)) or 'scalar'}"


def load_tensor(path: Path, dtype: str, as_torch: bool) -> Array:
    array: npt.NDArray[Any] = np.load(path)
    is_raw = array.dtype.kind == "V"  # numpy has no name for it.
    name = {own: theirs for theirs, own in OWN_NAMES.items()}.get(dtype, dtype)
    if as_torch:
        torch = sys.modules["torch"]
        if not is_raw:
            return torch.from_numpy(array)
        return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, name))
    try:
        return array.view(getattr(importlib.import_module("ml_dtypes"), name)) if is_raw else array
    except (ImportError, AttributeError):
        raise Error(f"an output is {dtype}, for which numpy needs that type from the package ml_dtypes") from None
