"""A model of RDNA 3's matrix instructions, planted in torch's CPU. It is not the hardware.

They are inexact in the half types even on whole numbers, by a few steps of the float32 accumulator,
and flush subnormal operands (github.com/ROCm/rocm-systems/issues/12056).
"""

from tests.support.in_process import quick_scan
from tests.support.plants import planted
from tests.support.scans import results

INEXACT = """
def inexact(real, *args):
    dtype = args[0].dtype
    if dtype not in (torch.float16, torch.bfloat16):
        return real(*args)
    least = torch.finfo(dtype).tiny
    wide = [(a * (a.abs() >= least)).float() if torch.is_tensor(a) else a for a in args]
    sizes = real(*(a.abs() if torch.is_tensor(a) else a for a in wide))
    return (real(*wide) + 2**-22 * sizes).to(dtype)

for op in ("mm", "bmm", "addmm", "baddbmm", "mv", "dot", "_slow_conv2d_forward"):
    plant(op)(lambda real, *args, **named: inexact(lambda *a: real(*a, **named), *args))
torch.backends.mkldnn.enabled = False
"""
# One term of one element, of 128.
LOSES_A_TERM = """
@plant("mm")
def _(real, a, b):
    product = real(a, b)
    terms = a[-1] * b[:, -1]
    product[-1, -1] -= terms[terms.abs().argmax()]
    return product
"""
PRODUCTS = ("matmul", "mm", "bmm", "addmm", "baddbmm", "linear", "einsum", "mv", "dot", "conv2d")


def scanned(folder, plant, *probes):
    return quick_scan("cpu", probe=probes, env=planted(folder, plant))


def test_inexact_products_pass(tmp_path):
    code, report = scanned(tmp_path, INEXACT, *(f"{each}:*float16*" for each in PRODUCTS))
    assert [each["case"] for each in report["results"] if each["status"] != "pass"] == []
    assert code == 0 and results(report, case="matmul:dtype=bfloat16,shape=tiled,values=whole")


def test_a_lost_term_still_fails(tmp_path):
    code, report = scanned(tmp_path, LOSES_A_TERM, "matmul:*values=whole*")
    assert code == 1
    assert {each["dtype"] for each in results(report, status="wrong")} == {"float16", "bfloat16"}
