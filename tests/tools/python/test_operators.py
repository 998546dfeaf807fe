"""The suite's operators, fuse, and operator folders."""
import numpy as np
import pytest

import aicsim

X = np.linspace(1, 9, 600, dtype=np.float32).reshape(20, 30)


def test_a_suite_operator_takes_any_view():
    result = aicsim.div(X.T, X[:, 0], chip="ascend910b", cores=2)
    np.testing.assert_array_equal(result.output, X.T / X[:, 0])
    assert result.profile.data["chip"] == "ascend910b" and result.profile.task_us > 0


def test_refusals_are_errors_with_the_commands_words():
    with pytest.raises(aicsim.Error, match="one dtype"):
        aicsim.div(X, X.astype(np.float16))
    with pytest.raises(aicsim.Error, match="zero divisor"):
        aicsim.aicpu_div(np.int32([4]), np.int32([0]))
    with pytest.raises(aicsim.Error, match="did you mean --cores"):
        aicsim.div(X, X, coers=2)


def test_fuse_gives_each_output_by_name():
    result = aicsim.fuse("d = x - m; -d, d > 0", x=X, m=np.float32(5))
    np.testing.assert_array_equal(result.outputs["out"], 5 - X)
    np.testing.assert_array_equal(result.outputs["out2"], X > 5)


def test_a_folder_takes_inputs_and_attributes_by_name():
    scale = aicsim.operator("examples/operator")
    x = np.arange(512, dtype=np.float32).reshape(8, 64)
    np.testing.assert_array_equal(scale(x=x, factor=0.5).outputs["y"], x / 2)
    with pytest.raises(aicsim.Error, match="multiple of 32 bytes"):
        scale(x=x[:, :3])
