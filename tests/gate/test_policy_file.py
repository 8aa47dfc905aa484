import contextlib
import datetime
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from devcheck.gate import GateOptions, judge
from devcheck.gate.policy import Memory, Policy, Requirement, Waiver
from devcheck.gate.policy_file import load_policy
from devcheck.model.errors import BadInputError
from devcheck.model.selector import parse_selector
from tests.support.reports import cpu, cuda, failing
from tests.support.saved_again import WAYS

POLICY = """\
# Für die Produktion
schema_version: 1
fail_on: warning
devices:
  - kind: cuda:0
    count: 2
    memory: 1.5 GiB
    capability: 8.0
    driver: ">=550, <600"
    torch: 2.10
probes: [layer_norm]
dtypes:
  - float16
waivers:
  - probe: repeat
    reason: >
      Reported to the vendor's
      café.
    expires: 2030-01-31
"""
PARSED = Policy(
    fail_on="warning",
    devices=(
        Requirement(
            parse_selector("cuda:0"),
            2,
            Memory("1.5 GiB", 3 * 2**29),
            ">=8.0",
            ">=550,<600",
            ">=2.10",
        ),
    ),
    probes=("layer_norm",),
    dtypes=("float16",),
    waivers=(
        Waiver(
            "Reported to the vendor's café.", probe="repeat", expires=datetime.date(2030, 1, 31)
        ),
    ),
)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.yaml"

    def load(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_policy(path)

    return load


@pytest.mark.parametrize("way", WAYS)
def test_it_reads_the_same_however_it_was_saved(way, load):
    assert load(WAYS[way](POLICY.replace(">\n      Rep", "Rep"))) == PARSED


def test_a_windows_code_page_loses_only_the_letters_beyond_ascii(load):
    assert load(POLICY.encode("cp1252")) == load(POLICY.replace("é", "\ufffd"))


def test_no_break_spaces_from_a_web_page_are_spaces(load):
    assert load(POLICY.replace(" ", "\xa0")) == PARSED


def test_a_choice_may_be_in_capitals(load):
    assert load("fail_on: WARNING\ndtypes: [Int8]") == load("fail_on: warning\ndtypes: [int8]")


def test_document_markers_are_allowed(load):
    assert load(f"---\n{POLICY}---\n") == PARSED


def test_anchors_and_merges_share_a_reason(load):
    policy = load("waivers:\n- &known {probe: a, reason: Known}\n- {<<: *known, probe: b}")
    assert policy.waivers == (Waiver("Known", probe="a"), Waiver("Known", probe="b"))


def test_the_documented_policies_are_valid(load):
    page = (Path(__file__).parents[2] / "docs" / "gate.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    assert all(load(example).devices for example in examples)


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 30)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nwavers: []", ":2: unknown key 'wavers' (did you mean 'waivers'?)"),
        (
            "devices:\n- kind: cuda\n  min_memory: 1 GB",
            ":3: unknown key 'min_memory' (did you mean 'memory'?)",
        ),
        ("probes: [a]\n\nprobes: [b]", ":3: duplicate key 'probes', first given on line 1"),
        ("devices:\n- kind: cuda\n  kind: cpu", ":3: duplicate key 'kind'"),
        (
            "devices:\n- kind: cuda\n  count: two",
            ":3: count must be a whole number from 1, not 'two'",
        ),
        ("devices:\n- kind: cuda\n  count: 0", ":3: count must be a whole number from 1"),
        ("devices:\n- kind: cuda\n  memory: 40", ":3: memory must be a size with its unit"),
        (
            "devices:\n- kind: cuda\n  torch: latest",
            ":3: torch must be a lowest version or a range",
        ),
        ("devices:\n- kind: cuda\n  torch: >=2.4", "needs quotes"),
        ("```yaml\nprobes: [a]\n```", ":1: a backtick: leave out the fence"),
        ("devices:\n- kind: cuda\n  torch:", ":3: torch must be a lowest version"),
        (
            "devices:\n- kind: cuda\n  capability: sm_80",
            ":3: capability must be a compute capability",
        ),
        ("devices:\n- kind: cude", ":2: 'cude' is not a device selector (did you mean 'cuda'?)"),
        ("devices:\n- count: 1", ":2: an entry of devices has no kind"),
        ("devices:\n  kind: cuda", ":2: devices must be a list, not a mapping"),
        ("devices: [[cuda]]", ":1: an entry of devices must be a mapping with keys such as kind"),
        ("fail_on: error\ndevices:", ":2: devices must be a list, not empty"),
        ("dtypes: [flaot16]", "cannot be 'flaot16' (did you mean 'float16'?)"),
        ("fail_on: warnings", "(did you mean 'warning'?)"),
        ("waivers:\n- probe: a", ":2: an entry of waivers has no reason"),
        ("waivers:\n- {probe: a, reason: ' '}", ":2: reason must be text, not empty"),
        ("waivers:\n- {device: cuda, reason: All}", ":2: a waiver must say what it waives"),
        ("waivers:\n- {probe: a, reason: b, expires: 01/02/2030}", "YYYY-MM-DD"),
        ("waivers:\n- {probe: a, reason: b, expires: 2030-02-30}", "YYYY-MM-DD"),
        ("future: 1\nschema_version: 2", ":2: schema_version 2 is newer"),
        ("devices:\n\t- kind: cuda", ":2: a tab"),
        ("probes: [a, b", "truncated"),
        ("schema_version: 1\n", "asks for nothing"),
        ("# nothing\n", "is empty"),
        ("- a", ":1: the policy must be a mapping"),
        ("probes: [a]\n---\nprobes: [b]", ":3: a second YAML document"),
        ("probes: [a]\n\x01", ":2: a control character"),
        ("probes: &a [*a]", ":1: an alias refers to something that holds it"),
        (LAUGHS, "20,000 values, with aliases expanded"),
        ("probes: " + "[" * 5000, "limit of 16 levels"),
        ("#" * 300_000, "larger than the limit of 0.25 MiB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_its_file_and_line(content, message, load):
    with pytest.raises(BadInputError) as refusal:
        load(content)
    assert message in str(refusal.value)
    assert "policy.yaml" in str(refusal.value)


def judged_or_refused(load, content):
    with contextlib.suppress(BadInputError):
        policy = load(content)
        verdict = judge(failing(cpu(), cuda(), on="cuda:0"), GateOptions(policy=policy))
        assert verdict.passed == (not verdict.reasons)


WORDS = st.sampled_from(re.findall(r'"[^"]*"|[\w.-]+', POLICY))
VALUES = st.recursive(
    WORDS | st.text(max_size=8) | st.integers() | st.floats() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(st.binary(max_size=200) | st.text(alphabet="[]{}:,-?&*!|>'\"%#\\ \nUxab1", max_size=40))
def test_any_bytes_are_judged_or_refused(load, content):
    judged_or_refused(load, content)


@given(st.sampled_from(["devices", "waivers"]), WORDS, VALUES)
def test_any_value_anywhere_is_judged_or_refused(load, section, key, value):
    document = yaml.safe_load(POLICY)
    (document if key in document else document[section][0])[key] = value
    judged_or_refused(load, yaml.safe_dump(document))


@given(st.integers(0, len(POLICY)), st.integers(0, 12), st.text(max_size=3))
def test_any_damage_is_judged_or_refused(load, start, length, insertion):
    judged_or_refused(load, POLICY[:start] + insertion + POLICY[start + length :])
