"""`devcheck run --check` on a real GPU: its fused kernels, TF32, its queue and its own thread."""

import pytest

from tests.run.test_check import LATE, assert_narrow, assert_quiet, by_op, check, in_turn
from tests.support import plants

pytestmark = [pytest.mark.hardware, pytest.mark.usefixtures("torch_on_nvidia")]

BACKWARD = """
@plant("gelu_backward")
def _(real, *args, **options):
    return real(*args, **options) * 1.001
"""


def test_masks_a_loss_scaler_fused_kernels_and_tf32_raise_no_alarm(tmp_path):
    done, report = check(tmp_path, in_turn(tmp_path, "healthy_numbers.py", "fused.py"), "cuda")
    assert_quiet(done, report)
    fused = {"scaled_dot_product_attention", "batch_norm", "conv2d", "group_norm"}
    assert fused | {f"{name}_backward" for name in fused} <= set(report["checked"]["ops"])


def test_an_overflow_and_wrong_kernels_are_found_after_the_queue_has_moved_on(tmp_path):
    on_cuda = (LATE + BACKWARD).replace("plant(", "plant(key='CUDA', op=")
    env = plants.planted(tmp_path / "plants", on_cuda)
    done, report = check(tmp_path, in_turn(tmp_path, "narrow.py", "layers.py"), "cuda", env=env)
    assert_narrow(done, report)
    findings = by_op(report)
    assert sorted(findings) == ["addmm", "atan", "gelu_backward", "log", "tanh"]
    assert findings["gelu_backward"]["modules"] == ["12"]
    assert findings["tanh"]["fixes"][0]["verified"]
