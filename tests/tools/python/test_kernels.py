"""aicsim.load, and launches."""
import ctypes
import pickle
import signal
import struct
import time

import numpy as np
import pytest
from conftest import KERNELS

import aicsim


def ramp(count, dtype=np.float32):
    return (np.arange(count) % 100).astype(dtype)


def test_changes_arrays_in_place_and_gives_the_same_profile_each_time(scale):
    x, y = ramp(4096), np.zeros(4096, np.float32)
    profile = scale[4](x, y, 1024, 0.5, tile=256)
    np.testing.assert_array_equal(y, x / 2)
    assert profile.task_us > profile.bound_us > 0 and profile.cycles > 0 and profile.findings == []
    assert {scale[4](x.copy(), y, np.int64(1024), 2, 256).task_us for _ in range(20)} == {profile.task_us}
    assert str(profile).startswith("scale: ")


def test_arrays_that_overlap_do_so_for_the_kernel_too(scale):
    x = ramp(512)
    scale[1](x, x, 512, 3, 256)
    np.testing.assert_array_equal(x, ramp(512) * 3)
    scale[1](x[:256], x[256:], 256, -1, 256)
    np.testing.assert_array_equal(x[256:], -x[:256])


def test_arrays_on_the_device_are_not_copied(scale):
    x, y = aicsim.to_device(ramp(1024).reshape(4, 256)), aicsim.to_device(np.zeros(1024, np.float32))
    scale[3](x[1:], y, 256, 2, 256)
    np.testing.assert_array_equal(y, np.append(ramp(1024)[256:] * 2, np.zeros(256)))


@pytest.mark.parametrize("changes, error, words", [
    ({"x": ramp(256, np.float64)}, TypeError, "x must be an array of float32, not of float64"),
    ({"x": [1.0]}, TypeError, "x must be an array or None, not list"),
    ({"y": ramp(512)[::2]}, TypeError, "y must be C-contiguous"),
    ({"y": np.frombuffer(bytes(1024), np.float32)}, ValueError, "y is read-only"),
    ({"count": 2.5}, TypeError, "count must be an integer, not float"),
    ({"count": -1}, ValueError, "count must be from 0 to 4294967295"),
    ({"tile": 40000}, ValueError, "tile must be from -32768 to 32767"),
    ({"factor": 1e40}, ValueError, "factor is a float32"),
    ({"factor": "2"}, TypeError, "factor must be a number"),
    ({"fator": 2}, TypeError, "no parameter fator"),
])
def test_a_wrong_argument_names_its_parameter(scale, changes, error, words):
    with pytest.raises(error, match=words):
        scale[1](**{"x": ramp(256), "y": ramp(256), "count": 256, "factor": 2, "tile": 256, **changes})


def test_a_wrong_launch_says_how_to_launch(scale):
    with pytest.raises(TypeError, match="factor has no value"):
        scale[1](ramp(8), ramp(8), 8)
    with pytest.raises(TypeError, match="number of blocks first"):
        scale(ramp(8))
    with pytest.raises(aicsim.Error, match="70000 blocks"):
        scale[70000](ramp(8), ramp(8), 0, 1, 8)
    with pytest.raises(aicsim.Error, match="scale, misbehave"):
        aicsim.load(KERNELS)


def test_an_array_that_is_too_short_is_a_finding_that_names_it(scale):
    with pytest.raises(aicsim.KernelError, match=r"\by\b") as caught:
        scale[1](ramp(256), ramp(200), 256, 1, 256)
    assert caught.value.findings[0].kind == "gm-out-of-bounds"


def test_a_sanitizer_error_raises_with_its_findings(misbehave):
    with pytest.raises(aicsim.KernelError, match="The race") as caught:
        misbehave[1](ramp(128), struct.pack("ii", 1, 0))
    finding = pickle.loads(pickle.dumps(caught.value)).findings[0]
    assert (finding.kind, finding.file) == ("pipe-race", str(KERNELS))
    assert "The race" in KERNELS.read_text().splitlines()[finding.line - 1]


@pytest.mark.parametrize("trouble, kind", [(2, "crash"), (3, "crash"), (4, "runaway")])
def test_a_kernel_that_dies_or_hangs_can_be_launched_again(misbehave, capsys, trouble, kind):
    class Trouble(ctypes.Structure):
        _fields_ = [("kind", ctypes.c_int32), ("value", ctypes.c_int32)]

    with pytest.raises(aicsim.KernelError) as caught:
        misbehave[1](None, Trouble(trouble, 0))
    assert caught.value.findings[0].kind == kind
    misbehave[1](None, Trouble(0, 7))
    assert "value 7\n" in capsys.readouterr().out


def test_ctrl_c_stops_a_launch(misbehave):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        misbehave[1](None, struct.pack("ii", 4, 0))
        time.sleep(5)
    signal.signal(signal.SIGALRM, previous)
    assert misbehave[1](None, struct.pack("ii", 5, 0)).findings == []


def test_a_notebook_gets_the_page_with_its_timeline():
    kernel = aicsim.load(KERNELS, "scale<float>", defines={"BUFFERS": 2}, explain=True)
    for _ in range(2):
        x, y = ramp(1024), ramp(1024)
        profile = kernel[1](x, y, 1024, 2, 256)
        np.testing.assert_array_equal(y, x * 2)
    assert profile.data["detail"]["timeline"]
    assert profile._repr_html_().startswith("<iframe") and "DataCopy(in, x_gm" in profile.html()


def test_takes_pytorch_tensors(scale):
    torch = pytest.importorskip("torch")
    x, y = torch.arange(256.0), aicsim.to_device(torch.zeros(256))
    scale[1](x, y, 256, torch.tensor(2.0), 256)
    assert torch.equal(y, x * 2)
    quotient = aicsim.div(x.bfloat16(), torch.tensor(4, dtype=torch.bfloat16)).output
    assert quotient.dtype == torch.bfloat16 and torch.equal(quotient, x.bfloat16() / 4)


def test_takes_the_types_of_ml_dtypes():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    x, y = ramp(256, bfloat16), np.zeros(256, bfloat16)
    aicsim.load(KERNELS, "scale<bfloat16_t>")[1](x, y, 256, 2, 256)
    np.testing.assert_array_equal(y, x + x)
    np.testing.assert_array_equal(aicsim.div(y, np.array(2, bfloat16)).output, x)
