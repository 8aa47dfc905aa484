"""Speed, neighbours, a burn and NCCL on an NVIDIA card that nothing else is using."""

import pytest

from tests.health.support import ended, free_port, links_of_a_doubled, measured, start_node
from tests.support.cli import scan
from tests.support.neighbour import neighbour
from tests.support.scans import findings

pytestmark = pytest.mark.hardware

NEW_CAUSES = ("device-busy", "device-degraded", "interconnect-fault", "hardware-fault")
ONE_CARD = ("--device", "cuda:0", "--require", "torch:gpu")


@pytest.fixture(scope="module")
def healthy():
    _, listed = scan("--device", "gpu", "--probe", "transfer")
    if not any(device["id"] == "cuda:0" for device in listed["devices"]):
        pytest.skip("no CUDA device")
    return scan("--burn", 10)[1]


def loud(report):
    said = (f for f in report["findings"] if f["severity"] != "info" and f["cause"] in NEW_CAUSES)
    return [finding["code"] for finding in said]


def test_a_healthy_card_is_quiet_and_measured(healthy):
    assert loud(healthy) == []
    names = {name.partition(".")[0] for name in measured(healthy, "cuda:0")}
    assert names >= {"matmul", "memory_bandwidth", "host_to_device", "launch_latency"}
    assert healthy["health"]["under_load"][0]["celsius"] > 0
    assert any(check.get("backend") == "nccl" for check in healthy["health"]["checks"])


def test_the_burn_covers_most_of_its_memory(healthy):
    burn = healthy["health"]["burns"][0]
    assert burn["finished"]
    assert burn["checked_bytes"] > 0.8 * burn["free_bytes"]


def test_a_busy_neighbour_is_named_and_fails_no_gate(healthy):
    with neighbour(0.95, busy=True):
        code, report = scan(*ONE_CARD)
    assert (code, loud(report)) == (0, ["device-busy"])
    assert "keeps cuda:0 busy" in findings(report, code="device-busy")[0]["message"]


def test_a_neighbour_that_only_holds_memory_is_named(healthy):
    with neighbour(0.5, busy=False):
        code, report = scan("--quick", *ONE_CARD)
    assert (code, loud(report)) == (0, ["device-busy"])
    assert "holds memory" in findings(report, code="device-busy")[0]["message"]


def test_a_neighbour_that_leaves_little_room_takes_the_blame_for_slow_figures(healthy):
    with neighbour(1 - (3 << 30) / healthy["facts"]["counters"][0]["free_bytes"], busy=False):
        code, report = scan(*ONE_CARD)
    assert (code, loud(report)) == (0, ["device-busy"])
    assert "holds memory" in findings(report, code="device-busy")[0]["message"]
    assert measured(report, "cuda:0")["memory_bandwidth"]["contended"]


def test_a_wrong_interface_is_named_with_a_fix_that_ran(healthy):
    _, report = scan(*ONE_CARD, env={"NCCL_SOCKET_IFNAME": "nothing0"})
    (finding,) = findings(report, cause="interconnect-fault")
    assert "NCCL_SOCKET_IFNAME" in finding["message"]
    assert finding["fixes"][0]["verified"]


def test_two_nccl_ranks_on_one_machine(healthy):
    checks = links_of_a_doubled("cuda:0").health.checks
    assert [(each.name, each.passed) for each in checks] == [
        ("all_reduce", True),
        *[("peer_copy", True)] * 2,
    ]
    assert checks[0].backend == "nccl"


def test_two_nccl_ranks_as_nodes(healthy):
    port = free_port()
    nodes = [
        start_node(
            rank,
            2,
            port,
            "--quick",
            *ONE_CARD,
            env={"NCCL_HOSTID": f"h{rank}", "NCCL_SOCKET_IFNAME": "lo"},
        )
        for rank in range(2)
    ]
    for code, report in ended(nodes):
        (check,) = report["health"]["checks"]
        assert (code, check["backend"], check["nodes"]) == (0, "nccl", [0, 1])
        assert check["speed"] > 0
