"""Names and secrets, planted in a real scan's variables, paths, errors and drivers' output."""

import json
import subprocess

import pytest

from devcheck.files.reports import load_report
from tests.privacy.test_redact import HUB_TOKEN, UUID
from tests.support import drivers, plants
from tests.support.cli import devcheck
from tests.support.in_process import run_in_process

DETAILS = [
    "zelda",
    "hyrule-07",
    "192.168.7.20",
    "opensesame42",
    HUB_TOKEN,
    UUID,
    "i-0abc123def4567890",
]
WORDS = " ".join(DETAILS)
EXTENSIONS = ["txt", "json", "md", "xml", "html"]
PLANTS = f"""
@plant("repeat")
def _(real, x, times):
    if x.dtype == torch.float16:
        os.write(2, b"{WORDS}\\n")
        os.abort()
    raise RuntimeError(f"no kernel in {{os.environ['HOME']}}/cache for {WORDS}")
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("people") / "zelda"


@pytest.fixture(scope="module")
def variables(home):
    return {
        **plants.planted(home / "plants", PLANTS),
        **drivers.beside_the_good_drivers(home / "my drivers", ["abort"], WORDS),
        "HOME": home,
        "USER": "zelda",
        "HOSTNAME": "hyrule-07",
        "DEPLOY_PASSWORD": "opensesame42",
        "UNLISTED": "nobody's business",
        "LD_LIBRARY_PATH": f"{home}/lib:/scratch/zelda/{HUB_TOKEN}",
        "NVIDIA_VISIBLE_DEVICES": f"GPU-{UUID}",
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": home / "summary.md",
    }


@pytest.fixture(scope="module")
def documents(home, variables):
    files = [home / f"report.{extension}" for extension in EXTENSIONS]
    cases = ["--probe", "repeat:layout=sliced", "--probe", "repeat:dtype=float16"]
    outputs = [word for file in files for word in ("-o", file)]
    done = devcheck("scan", "--device=torch", "--device=opencl", *cases, *outputs, env=variables)
    assert done.returncode == 1, done.stderr
    written = {file.name: file.read_text() for file in [*files, home / "summary.md"]}
    return {"stdout": done.stdout, "annotations": done.stderr, **written}


def leaks(text):
    return [detail for detail in [*DETAILS, "nobody's business"] if detail in text]


def test_no_format_holds_any_of_them(documents):
    assert {name: leaks(text) for name, text in documents.items() if leaks(text)} == {}
    # The lines that held them did reach each format.
    assert all("[instance]" in text.replace("\\", "") for text in documents.values())


def test_nor_does_an_issue(documents, home, capfd):
    arguments = [home / "report.json", "repeat:dtype=float16", "--format", "markdown"]
    issue = run_in_process(capfd, "repro", *arguments).stdout
    assert "[instance]" in issue and leaks(issue) == []


def test_versions_and_case_ids_are_whole(documents):
    report = json.loads(documents["report.json"])
    cases = {result["case"] for result in report["results"]}
    assert cases == {"repeat:layout=sliced", "repeat:dtype=float16"}
    described = [
        report["devices"],
        report["facts"]["python"]["packages"],
        report["facts"]["system"],
    ]
    assert not any(
        mark in json.dumps(described) for mark in ("[address]", "[host]", "[user]", "[id]")
    )


def test_a_fix_under_the_home_can_still_be_pasted(documents, home):
    fixes = [fix for each in load_report(home / "report.json").findings for fix in each.fixes]
    fix = next(fix for fix in fixes if "OCL_ICD_VENDORS" in fix.variables)
    script = "\n".join([*fix.shell_lines, 'printf %s "$OCL_ICD_VENDORS"'])
    value = subprocess.check_output(["sh", "-c", script], env={"HOME": str(home)}, text=True)
    assert value.startswith(str(home / "my drivers" / "vendors"))


def test_keep_private_keeps_them_and_says_so(variables):
    done = devcheck(
        "scan", "--device", "vulkan", "--probe", "empty_strided", "--keep-private", env=variables
    )
    assert "PRIVATE report" in done.stdout
    assert leaks(done.stdout) == DETAILS
