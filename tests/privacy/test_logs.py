"""`explain` quotes a few lines of a log, which may lack what marks a detail as private."""

from devcheck.privacy import redact
from tests.support.logs import findings

ERROR = "CUDA error: no kernel image is available for execution on the device"


def evidence(log):
    return redact(findings(log)[0]).evidence


def test_a_name_whose_home_is_on_another_line():
    log = f'  File "/home/users/ganon/a.py", line 3\njob ganon-7 in /scratch/ganon: {ERROR}'
    assert evidence(log) == [
        f"job [user]-7 in /scratch/[user]: {ERROR}",
        "elsewhere in the log: /home/users/[user]/a.py",
    ]


def test_a_home_that_the_evidence_does_not_need_is_left_out():
    assert evidence(f'  File "/home/users/ganon/a.py", line 3\n{ERROR}') == [ERROR]


def test_no_cut_parts_a_secret_from_its_flag():
    for length in range(120, 160):
        log = f"Command ['a.py', '--hf_token', 'xq9xq9', '{'n' * length}'] failed: {ERROR}"
        assert "xq9" not in evidence(log)[0]
