"""A log means the same however it was pasted."""

import html
import io
import json
import textwrap
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devcheck.explain import reader, skimming
from devcheck.explain.families import all_families
from devcheck.explain.phrase import Phrase
from devcheck.model.errors import BadInputError
from tests.support.logs import LOGS, codes, findings

NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
CAUSES = {family.code: family.cause for family in all_families()}
FILLER = "step 17 of 90000, loss 0.31\n"
EXAMPLES = [(code, logs[0]) for code, logs in LOGS.items() if code != "unknown"]
# Wrapping a listing of source code would change which lines are source and which are output.
MESSAGES = [(code, log) for code, log in EXAMPLES if "\n" not in log]


def each_line(form):
    return lambda log: "\n".join(form.format(line) for line in log.splitlines())


def wrapped(log, width):
    return "\n".join(textwrap.wrap(log, width, break_long_words=False, break_on_hyphens=False))


def chopped(log, width):
    return "\n".join(log[at : at + width] for at in range(0, len(log), width))


MARGINS = {
    "github": each_line("2026-03-01T10:11:12.1234567Z {}"),
    "gh-run-view": each_line("test (3.12)\tRun pytest\t2026-03-01T10:11:12.1234567Z {}"),
    "jenkins": each_line("[2026-03-01T10:11:12.123Z] {}"),
    "journal": each_line("Mar  3 09:12:44 node7 python[4242]: {}"),
    "torchrun": each_line("[rank3]: {}"),
    "compose": each_line("trainer-1  | {}"),
    "buildkit": each_line("#12 3.141 {}"),
    "quoted": each_line("> > {}"),
    "pytest": each_line("E       {}"),
    "reprex": each_line("#> {}"),
    "colour": each_line("\x1b[1;31m{}\x1b[0m"),
    "spelled-colour": each_line("^[[31m{}^[[0m"),
}
ENVELOPES = {
    "plain": str,
    "fence": "It fails:\n```text\n{}\n```\nAny idea?".format,
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "json": lambda log: json.dumps({"level": "error", "message": log}),
    "repr": repr,
    "html": lambda log: html.escape(log).replace("\n", "<br>"),
    "progress-bar": "10%|#  |\r20%|## |\r{}".format,
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("margin", MARGINS.values(), ids=MARGINS)
@pytest.mark.parametrize("envelope", ["plain", "crlf", "json"])
def test_a_wrapped_message_is_rejoined_and_shown_without_its_margin(margin, envelope):
    (found,) = findings(ENVELOPES[envelope](margin(wrapped(NO_KERNEL, 30))))
    assert found.cause == "arch-unsupported"
    assert "no kernel image is available" in found.evidence[0]


@given(
    st.sampled_from(EXAMPLES),
    st.sampled_from(list(MARGINS.values())),
    st.sampled_from(list(ENVELOPES.values())),
    st.sampled_from(ENCODINGS),
)
def test_margins_envelopes_and_encodings_keep_the_cause(example, margin, envelope, encoding):
    code, log = example
    assert codes(envelope("\n" + margin(log)).encode(encoding))[:1] == [code]


@given(st.sampled_from(MESSAGES), st.sampled_from([wrapped, chopped]), st.integers(30, 120))
def test_wrapping_at_any_column_keeps_the_cause(example, wrap, width):
    code, log = example
    assert [found.cause for found in findings(wrap(log, width))][:1] == [CAUSES[code]]


def test_words_that_change_a_lines_meaning_count_when_wrapped_onto_the_next():
    log = "rocBLAS error: Could not initialize Tensile host:\nNo devices found"
    assert codes(log) == ["log-rocm-no-device"]


def test_a_line_may_be_wrapped_beside_exact_punctuation():
    for log in (
        "NVRM: Xid (PCI:0000:01:00): 79\n, pid=1",
        "NVRM: Xid (PCI:0000:01:00): \n79, pid=1",
    ):
        assert codes(log) == ["log-nvidia-gpu-lost"]


@pytest.mark.parametrize("before", [b"caf\xe9\n", bytes(40)], ids=["latin-1", "rotated"])
def test_stray_bytes_before_a_message_do_not_hide_it(before):
    assert codes(before + NO_KERNEL.encode()) == ["log-cuda-no-kernel-image"]


def test_a_windows_path_keeps_its_backslashes():
    line = r'Error loading "C:\new\torch\nn\cudnn64_9.dll" or one of its dependencies.'
    assert findings(line)[0].evidence == [line]


@given(st.binary(max_size=300) | st.text(max_size=300).map(str.encode))
def test_any_bytes_are_read_or_refused(data):
    try:
        read = list(reader.passages(io.BytesIO(data), "the log"))
    except BadInputError as error:
        assert "not a text log" in str(error)
    else:
        for passage in read:
            assert len(passage.text) == len(passage.folded)
            assert not set(passage.text) & set("\x1b\r\0")
            assert passage.text.encode()


@given(st.integers(0, len(NO_KERNEL)), st.sampled_from(["\n", " "]), st.sampled_from(ENCODINGS))
def test_a_message_is_found_across_the_end_of_a_block(shift, line_end, encoding):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "BLOCK_BYTES", 8192)
        before = (FILLER * 300)[: 8191 - shift] + "\n"
        log = (before + wrapped(NO_KERNEL, 30) + "\n" + FILLER * 300).replace("\n", line_end)
        assert codes(log.encode(encoding)) == ["log-cuda-no-kernel-image"]


@pytest.mark.parametrize("piece", [FILLER, "no line end ", "x"], ids=["lines", "words", "letters"])
def test_memory_does_not_grow_with_the_log(piece, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 16384)
    # Its tables are of a fixed size.
    skimmer = skimming.Skimmer()
    monkeypatch.setattr(skimming, "Skimmer", lambda: skimmer)
    log = io.BytesIO((piece * (2_000_000 // len(piece)) + "\n" + NO_KERNEL).encode())
    phrase = Phrase("no kernel image is available")
    tracemalloc.start()
    found = [phrase.is_in(passage) for passage in reader.passages(log, "the log")]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found[-1]
    assert peak < 1_500_000


def test_wildcards_are_bounded_and_never_tried_twice():
    # With ordinary wildcards, this would try about 40**12 ways to fail.
    phrase = Phrase(" ... ".join(["ab*"] * 12) + " ... zz")
    log = io.BytesIO(b"zz " + b"ab " * 500)
    assert not any(map(phrase.is_in, reader.passages(log, "the log")))


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("Could not run 'torchvision::nms' with arguments from CUDA backend", "package-mismatch"),
        ("Error: NVIDIA driver on my system too old", "driver-too-old"),
        ("Expected all the tensors to be on same device", "not-portability"),
        ("nvidia-smi can't communicate with NVIDIA driver", "driver-missing"),
        ("RuntimeError: CUDA error: no kernel image is avai", "arch-unsupported"),
        ("RuntimeError: Expected all tensors to be on the ...", "not-portability"),
        ("AssertionError: Torch not compiled with CUDA", "cpu-only-build"),
        ("Error: the NVIDIA driver on your system is fine", None),
        ("Nvidia driver version:", None),
    ],
)
def test_a_message_may_be_retyped_or_cut_short(log, cause):
    assert next((found.cause for found in findings(log)), None) == cause


def test_every_message_is_kept_from_the_middle_of_a_long_log(monkeypatch):
    # No real log holds so many kinds of RuntimeError.
    monkeypatch.setattr(skimming, "_MOST_KEPT", len(MESSAGES))
    # That one differs from an earlier message only in its numbers.
    messages = [wrapped(log, 60) for code, log in MESSAGES if code != "log-ranks-diverged"]
    log = (FILLER * 200).join(f"{message}\n" for message in messages)
    kept = skimming.Skimmer().skim(log)
    assert [message for message in messages if message not in kept] == []
    assert len(kept) < len(log) / 3


def test_a_long_log_is_explained_by_a_line_in_its_middle(monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 8192)
    faults = "".join(f"NVRM: Xid (PCI:0000:01:00): 31, pid={pid}\n{FILLER}" for pid in range(1000))
    log = FILLER * 2000 + faults + "NVRM: Xid (PCI:0000:01:00): 48, DBE\n" + FILLER * 3000
    assert codes(log)[0] == "log-gpu-memory-errors"
