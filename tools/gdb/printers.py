"""Makes gdb show Ascend C's tensors, registers, masks and 16-bit floats as numbers.

`aicsim debug` loads this file. In any other session of gdb, load it with `source`.
"""
import struct
from collections.abc import Iterator
from typing import Any

import gdb  # type: ignore[import]

VECTOR_BYTES = 256
UNWRITTEN = 1  # isa::kUnwritten.
UNSET = 1 << 31  # isa::UbRef::kUnset.


def name_of(value_type: Any) -> str:
    return str(value_type.unqualified().strip_typedefs())


def raw_bytes(value: Any) -> bytes:
    return bytes(int(value[i]) & 0xFF for i in range(value.type.sizeof))


def number(element: Any, raw: bytes) -> Any:
    """As gdb should print it: 16-bit floats are widened, and bytes are not characters."""
    name = name_of(element)
    if name.endswith("ShortFloat<7>"):
        return gdb.Value(b"\0\0" + raw, gdb.lookup_type("float"))
    if name.endswith("ShortFloat<10>") or name == "_Float16":
        return gdb.Value(struct.pack("f", *struct.unpack("e", raw)), gdb.lookup_type("float"))
    value = gdb.Value(raw, element)
    return value.cast(gdb.lookup_type("int")) if name.endswith("char") else value


class Summary:
    def __init__(self, text: Any) -> None:
        self._text = text

    def to_string(self) -> Any:
        return self._text


class Elements(Summary):
    def __init__(self, title: str, element: Any, raw: bytes) -> None:
        super().__init__(f"{title} of {len(raw) // element.sizeof} {short_name(element)}")
        self._element, self._raw = element, raw

    def children(self) -> Iterator[tuple[str, Any]]:
        size = self._element.sizeof
        for index in range(len(self._raw) // size):
            yield f"[{index}]", number(self._element, self._raw[index * size:(index + 1) * size])

    def display_hint(self) -> str:
        return "array"


def short_name(element: Any) -> str:
    name = name_of(element).split("::")[-1]
    return {"ShortFloat<7>": "bfloat16_t", "ShortFloat<10>": "half", "_Float16": "half"}.get(name, name)


def read(address: Any, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def local_tensor(tensor: Any) -> Summary:
    address, size = (int(tensor["address_"][field]) for field in ("bufferAddr", "dataLen"))
    if address >= UNSET:
        return Summary("LocalTensor with no buffer")
    running = gdb.parse_and_eval("*(char**)&'aicsim::isa::running'")
    core = running.cast(gdb.lookup_type("aicsim::isa::CoreState").pointer())
    raw = read(core["ub"] + address, max(min(size, int(core["ub_bytes"]) - address), 0))
    return Elements(f"LocalTensor at UB {address}", tensor.type.strip_typedefs().template_argument(0), raw)


def register(tensor: Any) -> Summary:
    element = tensor.type.strip_typedefs().template_argument(0)
    parts = [tensor["reg"][i] for i in range(tensor["reg"].type.range()[1] + 1)]
    if int(parts[0]["id"]) == UNWRITTEN:
        return Summary("RegTensor that nothing has written")
    halves = [raw_bytes(part["bytes"]) for part in parts]
    step = element.sizeof // len(parts)  # A pair holds the low and the high halves.
    return Elements("RegTensor", element,
                    b"".join(half[at:at + step] for at in range(0, VECTOR_BYTES, step) for half in halves))


def mask(value: Any) -> Summary:
    """It has a bit for each byte, and a lane obeys the bit of its first. The lanes shown are the widest that fit."""
    words = value["bits_"]["words"]
    bits = [int(words[bit // 64]) >> bit % 64 & 1 for bit in range(VECTOR_BYTES)]
    pitch = next(p for p in (4, 2, 1) if not any(bit for at, bit in enumerate(bits) if at % p))
    lanes = "".join(map(str, bits[::pitch]))
    groups = " ".join(lanes[at:at + 8] for at in range(0, len(lanes), 8))
    return Summary(f"MaskReg with {lanes.count('1')} of {len(lanes)} lanes on, from lane 0: {groups}")


def find_printer(value: Any) -> Summary | None:
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    name = name_of(value.type)
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
        if name.startswith("AscendC::LocalTensor<"):
            return local_tensor(value)
        if name.startswith("AscendC::Reg::RegTensor<"):
            return register(value)
        if name == "aicsim::isa::Mask":
            return mask(value)
        if name.startswith("aicsim::isa::ShortFloat<"):
            return Summary(number(value.type, struct.pack("H", int(value["storage"]))))
    return None


gdb.pretty_printers.append(find_printer)
