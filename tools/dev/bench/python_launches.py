"""Times launches from Python: a small one, and a large one beside the same launch in a program.

Run it from the repository's root: PYTHONPATH=build/release/python python3 tools/dev/bench/python_launches.py
"""
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import aicsim
from aicsim.command import executable

SOURCE = Path("docs/tutorial/layer_norm.asc").resolve()
ROWS, COLUMNS, REPEATS = 4096, 4096, 7

PROGRAM = f"""#include "{SOURCE}"
int main() {{
  const std::vector<float> host({ROWS} * {COLUMNS}, 1);
  const size_t bytes = host.size() * sizeof(float);
  float* device[2];
  for (float*& buffer : device) {{
    aclrtMalloc(reinterpret_cast<void**>(&buffer), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(buffer, bytes, host.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  }}
  for (int i = 0; i < {REPEATS}; ++i) {{
    const auto start = std::chrono::steady_clock::now();
    layer_norm<<<64, 0, nullptr>>>(device[0], device[1], {ROWS}, {COLUMNS}, 2, 1e-5F);
    aclrtSynchronizeDevice();
    std::printf("%f\\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }}
}}
"""


def least_ms(launch: Callable[[], object], repeats: int) -> float:
    return 1000 * min(timeit.repeat(launch, number=1, repeat=repeats))


def main() -> None:
    kernel = aicsim.load(SOURCE, threads=1)
    x, y = np.ones((2, ROWS, COLUMNS), np.float32)
    for blocks in (8, 64):
        small = least_ms(lambda: kernel[blocks](x[:4], y[:4], 64, 256, 1, 1e-5), 100)
        print(f"small, 64x256 on {blocks} blocks: {small:.2f} ms")

    with tempfile.NamedTemporaryFile("w", suffix=".asc") as file:
        file.write(PROGRAM)
        file.flush()
        times = subprocess.run([executable(), "run", file.name, "--threads=1", "--no-report"], check=True,
                               stdout=subprocess.PIPE).stdout
    in_program = min(map(float, times.split()))
    print(f"large, {ROWS}x{COLUMNS}, in a program: {in_program:.1f} ms")
    for name, arrays in (("numpy's arrays", (x, y)), ("to_device", (aicsim.to_device(x), aicsim.to_device(y)))):
        large = least_ms(lambda: kernel[64](*arrays, ROWS, COLUMNS, 2, 1e-5), REPEATS)
        print(f"large, with {name}: {large:.1f} ms, {large / in_program:.2f} times the program's")


if __name__ == "__main__":
    main()
