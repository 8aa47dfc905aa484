import pytest

from devcheck.model import gpu_models
from devcheck.model.errors import BadInputError
from devcheck.model.target import Target, parse_target


@pytest.mark.parametrize(
    ("text", "capability", "gibibytes"),
    [
        ("T4", "7.5", [15]),
        ("Tesla T4 16GB", "7.5", [15]),
        ("rtx 4090", "8.9", [24]),
        ("RTX4090", "8.9", [24]),
        ("4070ti", "8.9", [12]),
        ("NVIDIA GeForce RTX 4090 Laptop GPU", "8.9", [16]),
        ("NVIDIA GeForce RTX 3050 Ti Laptop GPU", "8.6", []),
        ("A100", "8.0", [40, 80]),
        ("NVIDIA A100-SXM4-80GB", "8.0", [80]),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", "8.0", [5]),
        ("A10", "8.6", [22.5]),
        ("A10G", "8.6", [22.5]),
        ("NVIDIA H100 80GB HBM3", "9.0", [80]),
        ("NVIDIA GH200 480GB", "9.0", [96, 144]),
        ("Tesla V100-SXM2-32GB", "7.0", [32]),
        ("Quadro RTX 6000", "7.5", [24]),
        ("NVIDIA RTX 6000 Ada Generation", "8.9", [48]),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "12.0", [96]),
        ("MI300X", "gfx942", [192]),
        ("AMD Instinct MI300X VF", "gfx942", [192]),
        ("RX 7900 XTX", "gfx1100", [24]),
        ("AMD Radeon RX 7900 XT", "gfx1100", [20]),
        ("V520", "gfx1011", [8]),
        ("cuda@8.6", "8.6", []),
        ("cuda@sm_86", "8.6", []),
        ("CUDA@86", "8.6", []),
        ("cuda@120", "12.0", []),
        ("cuda@sm_130", "13.0", []),
        ("sm_90a", "9.0", []),
        ("cuda@T4", "7.5", [15]),
        ("rocm@gfx90a:sramecc+:xnack-", "gfx90a", []),
        ("rocm@1100", "gfx1100", []),
    ],
)
def test_a_card_is_read_as_people_type_it(text, capability, gibibytes):
    target = parse_target(text)
    assert target.kind == ("rocm" if capability.startswith("gfx") else "cuda")
    assert (target.capability, [size / 2**30 for size in target.memory]) == (capability, gibibytes)


@pytest.mark.parametrize("text", ["M2 Pro", "Apple M1", "mac", "MacBook Air M3", "apple silicon"])
def test_a_mac_is_read_as_people_type_it(text):
    assert parse_target(text) == Target("mps")
    assert parse_target(f"{text} 16GB@2.5") == Target("mps", "2.5", memory=(16 * 2**30,))


def test_any_target_takes_a_release():
    assert parse_target("mps") == Target("mps")
    assert parse_target("mps@v2.5.1+cpu") == Target("mps", "2.5.1")
    assert parse_target("cuda@8.6@2.4") == Target("cuda", "2.4", "8.6")
    assert parse_target("T4@2.4").release == "2.4"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("RX 7900 XTZ", "did you mean 'RX 7900 XT"),
        ("MI300", "did you mean 'Instinct MI300"),
        ("cdua", "did you mean 'cuda'"),
        ("Arc A770", "the tables cover NVIDIA, AMD and Apple"),
        ("T4 and more", "is unknown"),
        ("", "is unknown"),
        ("nvidia", "is unknown"),
        ("RTX 6000", "did you mean"),
        ("cuda@", "needs a compute capability"),
        ("cuda@8", "needs a compute capability"),
        ("cuda@MI300X", "needs a compute capability"),
        ("rtx 6090", "did you mean 'RTX "),
        ("cuda@12.4", "names a version of CUDA"),
        ("cuda@13.0", "names a version of CUDA"),
        ("rocm@6.4", "needs a gfx target"),
        ("mps@", "needs a torch version"),
        ("T4@new", "needs a torch version"),
    ],
)
def test_what_is_no_target_is_refused_with_a_hint(text, said):
    with pytest.raises(BadInputError, match=said):
        parse_target(text)


def test_no_two_cards_share_a_spelling_and_each_pci_name_is_a_card():
    assert len(gpu_models.models()) == sum(row.count(",") + 1 for row in gpu_models._CARDS.values())
    assert all(map(gpu_models.capability_by_name, gpu_models.AMD_NAMES.values()))
    for model_id, name in gpu_models.NVIDIA_NAMES.items():
        assert gpu_models.capability_by_name(name) == gpu_models.nvidia_capability(model_id)
