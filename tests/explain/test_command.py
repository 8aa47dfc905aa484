import gzip
import json
import traceback
from xml.etree import ElementTree

import pytest

from tests.support import reports
from tests.support.cli import devcheck
from tests.support.in_process import run_in_process
from tests.support.logs import findings

OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "error.log"
    path.write_text(OUT_OF_MEMORY)
    return path


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_it_reads_standard_input(arguments, capfd, log, monkeypatch):
    with log.open() as given:
        monkeypatch.setattr("sys.stdin", given)
        done = run_in_process(capfd, "explain", *arguments, "--format", "json")
    (found,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, found["cause"]) == (0, "out-of-memory")
    assert found["evidence"] == [OUT_OF_MEMORY]


def test_every_format_holds_the_cause_and_its_line(capfd, log):
    files = [log.with_suffix(suffix) for suffix in (".txt", ".json", ".md", ".xml", ".html")]
    done = run_in_process(capfd, "explain", log, *(f"--output={file}" for file in files))
    assert done.returncode == 0
    for text in (done.stdout, *(file.read_text() for file in files)):
        assert "log-cuda-out-of-memory" in text
        assert "Tried to allocate" in text
    assert ElementTree.parse(log.with_suffix(".xml")).find(".//testcase") is not None


@pytest.mark.parametrize(("text", "said"), [("all done\n", "I don't know"), (" \n", "is empty")])
def test_it_says_when_it_does_not_know(capfd, log, text, said):
    log.write_text(text)
    done = run_in_process(capfd, "explain", log, "-o", log.with_suffix(".json"))
    assert (done.returncode, said in done.stdout) == (0, True)
    assert json.loads(log.with_suffix(".json").read_text())["findings"] == []


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (gzip.compress(b"log"), "is a gzip archive"),
        (b"\x7fELF\x02\x01", "is a program"),
        (bytes(range(256)) * 4, "is a binary file"),
        (bytes(4096), "is a binary file"),
    ],
    ids=["gzip", "elf", "bytes", "zeros"],
)
def test_a_binary_file_is_refused(capfd, log, content, said):
    log.write_bytes(content)
    done = run_in_process(capfd, "explain", log)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


@pytest.mark.parametrize(("name", "said"), [(".", "it is a folder"), ("absent", "No such file")])
def test_what_cannot_be_read_is_refused_in_one_line(capfd, tmp_path, name, said):
    done = run_in_process(capfd, "explain", tmp_path / name)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert said in line


def test_a_report_is_not_taken_for_a_log(capfd, tmp_path):
    done = run_in_process(capfd, "explain", reports.save(reports.report(), tmp_path / "r.json"))
    assert (done.returncode, "devcheck show" in done.stderr) == (2, True)


def test_the_log_is_never_overwritten(capfd, log):
    assert run_in_process(capfd, "explain", log, "-o", log).returncode == 2
    assert log.read_text() == OUT_OF_MEMORY


def test_a_saved_report_chooses_the_cause(capfd, log):
    log.write_text("RuntimeError: No CUDA GPUs are available")
    scan = reports.report(findings=[reports.finding(cause="driver-too-old")])
    saved = reports.save(scan, log.with_suffix(".json"))
    done = run_in_process(capfd, "explain", log, "--report", saved, "--format", "json")
    assert json.loads(done.stdout)["findings"][0]["cause"] == "driver-too-old"


def test_names_in_the_log_are_scrubbed_unless_kept(capfd, log):
    log.write_text(f"/home/quillon/train.py:4: {OUT_OF_MEMORY}")
    assert "quillon" not in run_in_process(capfd, "explain", log).stdout
    assert "quillon" in run_in_process(capfd, "explain", log, "--keep-private").stdout


def test_it_loads_nothing_heavy(log):
    done = devcheck("explain", log, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "devcheck.explain.search" in loaded
    assert loaded.isdisjoint({"torch", "numpy", "wgpu", "pyopencl", "jinja2", "devcheck.rules"})


def test_real_torchs_errors_for_mistakes_in_a_program_are_not_portability():
    torch = pytest.importorskip("torch")
    mistakes = [
        lambda: torch.ones(2, 3) @ torch.ones(4, 5),
        lambda: torch.ones(2) + torch.ones(3),
        lambda: torch.ones(2, 2) @ torch.ones(2, 2).double(),
        lambda: torch.ones(6).view(4, 4),
        lambda: torch.ones(2)[5],
        lambda: torch.ones(2).sum().backward(),
        lambda: torch.ones(2).tril(),
        lambda: torch.ones(2, device="meta").cpu(),
        lambda: torch.dot(torch.ones(2, 2), torch.ones(2)),
        lambda: torch.cat([torch.ones(2, 2), torch.ones(3, 3)]),
        lambda: torch.nn.Embedding(2, 2)(torch.tensor([9])),
        lambda: torch.nn.Conv2d(3, 4, 3)(torch.ones(1, 1, 8, 8)),
        lambda: torch.nn.functional.cross_entropy(torch.ones(2, 3), torch.tensor([0, 7])),
        lambda: torch.nn.Linear(2, 2).load_state_dict({}),
        lambda: torch.device("gpu"),
    ]
    for mistake in mistakes:
        with pytest.raises((RuntimeError, IndexError, ValueError)) as raised:
            mistake()
        assert {found.cause for found in findings(raised.exconly())} == {"not-portability"}


def test_a_real_cpu_build_asked_for_cuda():
    torch = pytest.importorskip("torch")
    if torch.cuda._is_compiled():
        pytest.skip("needs a CPU build of torch")
    with pytest.raises(AssertionError) as raised:
        torch.ones(1).cuda()
    assert findings("".join(traceback.format_exception(raised.value)))[0].cause == "cpu-only-build"
