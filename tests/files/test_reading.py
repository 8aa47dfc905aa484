import gzip
import json
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devcheck.files.reports import load_report
from devcheck.files.text import read_text
from devcheck.model.errors import BadInputError
from devcheck.render import render
from devcheck.rules.reach import survey
from tests.support.in_process import run_in_process
from tests.support.platforms import WINDOWS
from tests.support.reports import cpu, cuda, failing, finding, report, save
from tests.support.saved_again import WAYS
from tests.workload.tracing import VERSION_1

REPORT = failing(cpu(name="Café® CPU"), cuda(), on="cuda:0", scope={"devices": ["torch"]})
TEXT = json.dumps(msgspec.to_builtins(REPORT), indent=1, ensure_ascii=False)
PACKED = gzip.compress(TEXT.encode(), mtime=0)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "report.json"

    def load(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_report(path)

    return load


def edited(**fields):
    return json.dumps(json.loads(TEXT) | fields)


@pytest.mark.parametrize("way", WAYS)
def test_a_report_reads_the_same_however_it_was_saved(way, load):
    assert load(WAYS[way](TEXT)) == REPORT
    assert load(gzip.compress(WAYS[way](TEXT))) == REPORT


def test_a_report_as_it_was_written_survives_a_windows_code_page(load):
    assert load(render(REPORT, "json").encode("cp1252")) == REPORT


def test_a_field_from_a_later_release_is_ignored(load):
    assert load(edited(novelty={"a": [1]})) == REPORT


def test_a_devices_kind_follows_its_id(load):
    stated = {"runtime": "torch", "name": "A GPU", "software": False}
    devices = [{"id": "libtorch-cuda:1", **stated}, {"id": "rocm:0", "kind": "cuda", **stated}]
    assert [d.kind for d in load(edited(devices=devices, results=[])).devices] == ["cuda", "rocm"]


def test_brackets_in_text_are_not_nesting(load):
    scan = report(findings=[finding(message='\\"' + "[{" * 100 + "\\", evidence=["[" * 100])])
    assert load(msgspec.json.encode(scan)) == scan


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "is empty"),
        ("PASSED: 12 cases", "is not a JSON object"),
        ("```json\n{}\n```", "the fence of a Markdown code block"),
        ("[]", "Expected `object`, got `array`"),
        ("{}", "is not a devcheck report: it has no schema_version"),
        ('{"schema_version": 1}', "it has no verdict"),
        (edited(schema_version=2, results="changed"), "schema_version 2, newer than"),
        (edited(schema_version="1"), "schema_version must be a whole number"),
        (edited(results=[{"device": 1}]), "$.results[0].device"),
        (edited(devices=[]), "a result on cpu, which is not among its devices"),
        (TEXT.replace('"cuda:0"', '"cuda:x"'), "'cuda:x' is not a device id"),
        (TEXT.replace('"kind": "scan",', '"kind": scan,'), "is not valid JSON: line 3"),
        (TEXT.replace('"pass"', '"likely"'), "only a prediction"),
        (TEXT + TEXT, "trailing characters"),
        (edited(facts={"limits": {"shm_bytes": 10**400}}), "a number has 300 digits or more"),
        ('{"a":' + "[" * 100_000, "is nested too deeply"),
        (b"PK\x03\x04", "zip archive: unpack it first"),
        (PACKED[:-100], "is truncated: the gzip archive"),
        (PACKED[:-1], "is truncated: the gzip archive"),
        (PACKED[:-8] + bytes(8), "corrupt gzip archive: CRC"),
        (PACKED[:10] + b"\xff" + PACKED[11:], "corrupt gzip archive"),
        (gzip.compress(b"", mtime=0), "is empty"),
        (TEXT.encode("utf-16")[:1001], "truncated"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_refusal_names_the_file_and_the_cause(content, message, load):
    with pytest.raises(BadInputError, match=r"report\.json") as refusal:
        load(content)
    assert message in str(refusal.value)


@pytest.mark.parametrize("levels", [65, 800])
def test_arguments_that_are_nested_past_the_limit_are_refused(levels, load):
    nested = '"arguments": {"deep": ' + "[" * levels + "]" * levels + "}"
    saved = (Path(__file__).parents[1] / "released/v1/report.json").read_text()
    with pytest.raises(BadInputError, match="nested deeper than the limit of 64"):
        load(re.sub(r'"arguments": {[^}]*}', nested, saved))


def test_what_cannot_be_read_is_named(tmp_path):
    (tmp_path / "large").write_bytes(b"x" * 11)
    causes = {
        "absent": "No such file",
        ".": "it is a folder",
        "large": "limit",
        **({} if WINDOWS else {"/dev/zero": "limit"}),
    }
    for name, cause in causes.items():
        with pytest.raises(BadInputError, match=cause):
            read_text(tmp_path / name, limit_bytes=10, what="log")


def test_the_limit_is_on_the_unpacked_size_and_unpacking_stops_there(tmp_path):
    path = tmp_path / "large.gz"
    path.write_bytes(gzip.compress(b"x" * 2**20))
    assert len(read_text(path, limit_bytes=2**20, what="report")) == 2**20
    # Unpacking to the end would find the damage first.
    path.write_bytes(gzip.compress(b"x" * 2**22)[:-8])
    with pytest.raises(BadInputError, match="larger than the limit of 1 MiB"):
        read_text(path, limit_bytes=2**20, what="report")


def test_stray_bytes_do_not_spoil_the_utf8_around_them(tmp_path):
    (tmp_path / "mixed").write_bytes("é ".encode() + b"\xe9 \x81")
    assert read_text(tmp_path / "mixed", limit_bytes=10, what="log") == "é \ufffd \ufffd"


@given(st.integers(1, len(TEXT) - 1), st.sampled_from(["", "\n"]))
def test_a_report_cut_anywhere_is_called_truncated(load, length, ending):
    with pytest.raises(BadInputError, match="truncated"):
        load(TEXT[:length] + ending)


@given(st.binary(max_size=100))
def test_any_bytes_are_refused(load, content):
    with pytest.raises(BadInputError):
        load(content)


def test_one_of_devchecks_files_in_place_of_another_is_named(tmp_path, capfd):
    scan, compared = save(report(), tmp_path / "scan.json"), tmp_path / "compared.json"
    run_in_process(capfd, "compare", scan, scan, "-o", compared)
    mistakes = {
        "it is a workload": ("show", VERSION_1),
        "it is a report": ("predict", scan, "--target", "T4"),
        "`compare` wrote it": ("shim", compared),
        "`devices` wrote it": ("policy", save(survey(report()), tmp_path / "devices.json")),
    }
    for said, arguments in mistakes.items():
        done = run_in_process(capfd, *arguments)
        assert (done.returncode, said in done.stderr) == (2, True), done.stderr
