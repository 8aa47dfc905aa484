"""`--project` on whole folders: which files count, and which torch they come to."""

import json

import pytest

from devcheck.facts.native.collect import read_native
from devcheck.facts.native.locks.platforms import this_platform
from devcheck.gate import GateOptions
from devcheck.gate import judge as judge_report
from devcheck.model.report import Report
from devcheck.model.vendors import Nvcc
from devcheck.rules.engine import diagnose
from tests.native.builders import advice, cargo_lock, findings, graded, synthetic_nvidia, write
from tests.support.in_process import quick_scan
from tests.support.platforms import WINDOWS
from tests.support.reports import cuda, report

INDEX = "https://download.pytorch.org/whl"
NO_CODE = [("locked-torch-arch-unsupported", "warning")]
OLD_DRIVER = [("locked-torch-driver-too-old", "warning")]
CPU_ONLY = [("locked-torch-cpu-only", "warning")]
MISMATCH = [("locked-companion-mismatch", "warning")]
OVERWRITE = [("packages-overwrite", "warning")]
MALFORMED = [("project-file-malformed", "warning")]
MACHINES = {
    "T4": ("T4", "7.5", "13.0"),
    "H100": ("H100", "9.0", "13.0"),
    "5090": ("RTX 5090", "12.0", "13.0"),
    "old driver": ("T4", "7.5", "11.4"),
}


@pytest.fixture
def judge(tmp_path):
    def judged(files, machine="T4"):
        return findings(synthetic_nvidia(*MACHINES[machine]), project=write(tmp_path, files))

    return judged


@pytest.fixture
def account(tmp_path):
    def of(files):
        facts = synthetic_nvidia()
        facts.native = read_native(None, None, write(tmp_path, files))
        [it] = [f for f in diagnose(Report(facts=facts)) if f.code == "project-files-read"]
        return (" ".join([it.message, *it.evidence])).replace("\\", "/")

    return of


@pytest.mark.parametrize(
    ("lines", "machine", "expected"),
    [
        ("torch==1.12.1", "H100", NO_CODE),
        ("torch==1.13.1+cu117", "T4", []),
        ("torch==1.13.1+cu117", "H100", NO_CODE),
        ("torch==1.9.0+cu111|torchvision==0.12.0+cu111", "T4", MISMATCH),
        ("torch==1.10.2|torchvision==0.11.3|torchaudio==0.10.2", "T4", []),
        ("torch==1.12|torchvision==0.14", "T4", MISMATCH),
        ("torch==1.13|torchvision==0.14", "T4", []),
        ("torch==1.8.2|torchvision==0.9.2|torchaudio==0.8.2", "T4", []),
        (f"-i {INDEX}/cu121|torch", "5090", NO_CODE),
        (f"--index-url '{INDEX}/cu121'|torch>=2", "old driver", OLD_DRIVER),
        (f"-i {INDEX}/cu128|torch", "5090", []),
        ("torch>=1.10,<2", "H100", NO_CODE),
        ("torch~=2.4.0", "5090", NO_CODE),
        ("torch|torchvision==0.14.1", "H100", NO_CODE),
        ("torchvision==0.14.1", "H100", NO_CODE),
        ("torch>=1.8|torchaudio<2.1", "H100", NO_CODE),
        ("torch|torchaudio<2.12|torchvision>=0.9", "5090", []),
        ("torch", "5090", []),
        ("torch", "old driver", [("locked-torch-driver-too-old", "info")]),
        # Beside PyPI, an index is used only for the releases that it has.
        (f"--extra-index-url {INDEX}/cu118|torch==2.4.1", "old driver", []),
        (f"--extra-index-url {INDEX}/cu118|torch==2.8.0", "5090", []),
        (f"--extra-index-url {INDEX}/cu118|torch", "5090", []),
        (f"-f {INDEX}/cpu|-f {INDEX}/cu121|torch==2.4.1", "T4", []),
        ("--extra-index-url https://wheels.example.org/whl/cpu|torch==2.4.1", "T4", []),
        ("-f https://example.org/whl/cu118/torch2.7|torch==2.7.1", "old driver", OLD_DRIVER),
        (f"{INDEX}/cpu/torch-2.4.1%2Bcpu-cp311-cp311-win_amd64.whl", "T4", CPU_ONLY * WINDOWS),
        ("torch @ git+https://example.org/pytorch@v1.4.0", "H100", []),
        ("torch==2.1.2|numpy", "T4", [("locked-numpy-unbounded", "info")]),
        ("torch==2.1.2|numpy>=2", "T4", [("locked-numpy-unbounded", "warning")]),
        ("torch==2.1.2|numpy|numpy<2", "T4", []),
        ("onnxruntime|onnxruntime-gpu>=1.17", "T4", OVERWRITE),
        ("onnxruntime; os_name == 'java'|onnxruntime-gpu", "T4", []),
    ],
)
def test_requirements(judge, lines, machine, expected):
    assert graded(judge({"requirements.txt": lines.replace("|", "\n")}, machine)) == expected


@pytest.mark.parametrize(
    ("specs", "machine", "expected"),
    [
        ("pytorch=2.2.1|pytorch-cuda=12.1", "5090", NO_CODE),
        ("pytorch=2.2.1|pytorch-cuda=12.1", "H100", []),
        ("pytorch|pytorch::pytorch-cuda==12.1", "old driver", OLD_DRIVER),
        ("pytorch >= 1.10, <2|conda-forge::cudatoolkit=11.3.1", "H100", NO_CODE),
        ("pytorch=1.6.0=py3.7_cuda10.1.243_cudnn7.6.3_0", "H100", NO_CODE),
        ("pytorch 2.4.* *cuda120*", "5090", NO_CODE),
        ("pytorch=*=*cuda*|cuda-version=12.6", "5090", NO_CODE),
        ("pytorch[version='>=2.1,<3', build=cuda118*]", "5090", NO_CODE),
        ("pytorch-gpu=2.7.1|cuda-version=12.9", "5090", []),
        ("pytorch|nvidia/label/cuda-11.7.1::cuda", "H100", NO_CODE),
        ("pytorch=1.12", "H100", NO_CODE),
        ("pytorch=2.4", "old driver", []),
        ("pytorch-cpu=2.4", "T4", [("locked-torch-cpu-only", "warning")]),
        ("pytorch=2.4|pytorch::cpuonly=2.0", "T4", [("locked-torch-cpu-only", "warning")]),
        ("pytorch=2.4|cpuonly|pip: [torch==2.4.1]", "T4", []),
        ("python=3.8|pip: [torch]", "5090", NO_CODE),
        ("pytorch=1.12.1|cudatoolkit=11.3|vs2015_runtime=14.27", "H100", NO_CODE * WINDOWS),
    ],
)
def test_conda(judge, specs, machine, expected):
    text = "channels: [pytorch]\ndependencies:\n- " + specs.replace("|", "\n- ")
    assert graded(judge({"envs/train.yaml": text}, machine)) == expected


PEP_621 = '[project]\nname = "demo"\ndependencies = '
UV_INDEXES = "".join(
    f'[[tool.uv.index]]\nname = "{tag}"\nurl = "{INDEX}/{tag}"\nexplicit = true\n'
    for tag in ("cpu", "cu121", "cu128")
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('["torch==2.1.0", "torchvision==0.17.0"]', MISMATCH + NO_CODE),
        ('["torch"]\n[tool.uv.sources]\ntorch = { index = "cu121" }', NO_CODE),
        ('["torch"]\n[tool.uv.sources]\ntorchvision = { index = "cpu" }', []),
        (
            '["torch"]\n[tool.uv.sources]\ntorch = [{ index = "cpu", marker = "os_name==\'x\'" }]',
            [],
        ),
        (
            '[]\noptional-dependencies = { old = ["torch"], new = ["torch"] }\n[tool.uv.sources]\n'
            'torch = [{ index = "cu121", extra = "old" }, { index = "cu128", extra = "new" }]',
            [],
        ),
        ('[]\noptional-dependencies = { a = ["onnxruntime"], b = ["onnxruntime-gpu"] }', []),
        ('["onnxruntime"]\noptional-dependencies = { gpu = ["onnxruntime-gpu"] }', OVERWRITE),
        ('[]\n[dependency-groups]\na = ["torch<2.5", { include-group = "a" }]', NO_CODE),
        ('[]\n[tool.poetry.dependencies]\npython = "^3.10"\ntorch = "~2.3"', NO_CODE),
        ('[]\n[tool.poetry.dependencies]\ntorch = "^2.3"', []),
        (
            '[]\n[tool.poetry.dependencies]\ntorch = [{ version = "^2.3", source = "t" }]\n'
            f'[[tool.poetry.source]]\nname = "t"\nurl = "{INDEX}/cu121"\npriority = "explicit"',
            NO_CODE,
        ),
    ],
)
def test_pyproject_on_a_5090(judge, text, expected):
    assert graded(judge({"pyproject.toml": f"{PEP_621}{text}\n{UV_INDEXES}"}, "5090")) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.py", 'setup(install_requires=["torch==2.1.0"])'),
        ("setup.py", 'GPU = ["torch<2.2"]\nsetuptools.setup(extras_require={"gpu": GPU})'),
        ("setup.cfg", "[options]\ninstall_requires =\n  rich\n  torch==2.1.0  # 100%"),
        ("setup.cfg", "[options.extras_require]\ngpu = torch==2.1.0"),
        ("requirments_gpu.txt", "torch==2.1.0"),
    ],
)
def test_other_places_for_a_pin(judge, name, text):
    assert graded(judge({name: text}, "5090")) == NO_CODE


def uv_lock(dependencies, extras=""):
    root = f'name = "demo"\nsource = {{ editable = "." }}\ndependencies = {dependencies}\n{extras}'
    others = [f'name = "{name}"\nversion = "1.20.1"' for name in ("onnxruntime", "onnxruntime-gpu")]
    others.append('name = "ocr"\nversion = "1"\ndependencies = [{ name = "onnxruntime" }]')
    return "".join(f"[[package]]\n{each}\n" for each in (root, *others))


def test_a_uv_lock_is_followed_from_its_root(judge):
    gpu = '{ name = "onnxruntime-gpu" }'
    assert graded(judge({"uv.lock": uv_lock(f'[{gpu}, {{ name = "ocr" }}]')})) == OVERWRITE
    elsewhere = """{ name = "ocr", marker = "os_name == 'java'" }"""
    assert judge({"uv.lock": uv_lock(f"[{gpu}, {elsewhere}]")}) == []
    extras = f'optional-dependencies = {{ gpu = [{gpu}], cpu = [{{ name = "onnxruntime" }}] }}'
    assert judge({"uv.lock": uv_lock("[]", extras)}) == []


def test_a_lock_file_outranks_its_pyproject(judge):
    lock = '[[package]]\nname = "torch"\nversion = "2.8.0"'
    assert (
        judge({"pyproject.toml": f'{PEP_621}["torch==2.1.0"]', "poetry.lock": lock}, "5090") == []
    )


def test_each_environment_of_pixi_stands_alone(judge):
    def environment(name):
        wheel = f"https://example.org/{name}-1.20.1-py3-none-any.whl"
        return {"packages": {this_platform(): [{"pypi": wheel}]}}

    environments = {name: environment(name) for name in ("onnxruntime", "onnxruntime_gpu")}
    assert judge({"pixi.lock": json.dumps({"environments": environments})}) == []


def test_pipfile_lock(judge):
    meta = {"sources": [{"name": "t", "url": f"{INDEX}/cu118"}]}
    lock = {"_meta": meta, "default": {"torch": {"version": "==2.7.1", "index": "t"}}}
    [found] = judge({"Pipfile.lock": json.dumps(lock)}, "5090")
    assert "cu118" in found.evidence[0]


def test_includes_quoted_nested_and_from_conda(judge, account):
    files = {
        "environment.yml": "dependencies:\n- pip:\n  - -r file:pins/all.txt",
        "pins/all.txt": '-r "deep er/gpu.txt"\n--constraint=limits.txt',
        "pins/deep er/gpu.txt": "torch\ntorchvision==0.18.0\nonnxruntime-gpu",
        "pins/limits.txt": "torch==2.2.0\nonnxruntime==1.18.0",
    }
    assert graded(judge(files)) == MISMATCH
    assert "environment.yml, pins/all.txt, pins/deep er/gpu.txt, pins/limits.txt." in account(files)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (f"requirements-{'linux' if WINDOWS else 'win'}.txt", "torch==2.8.0+cu128", []),
        ("requirements/macos/base.txt", "torch==2.8.0", []),
        ("conda-list.txt", "# platform: osx-arm64\npytorch=2.8.0=cpu_0", []),
        ("system_requirements.txt", "libstdc++6=12.2\nffmpeg (optional)", []),
        ("environment.yml", "debug: true", []),
        ("requirements-dev.txt", "torch", []),
        ("pyproject.toml", f'{PEP_621}["torch>=2,<2.10"]', []),
        ("setup.py", "setup(install_requires=read())", []),
        ("Dockerfile", "", []),
        ("web/requirements.txt", "torch==2.8.0", []),
        ("requirements-dev.txt", "torch==2.8.0", []),
        ("requirements/docs.txt", "torch==2.8.0", []),
        ("requirements-extra.txt", "pip install -U rich", MALFORMED),
        ("requirements-extra.txt", "-r gone.txt\nrich", MALFORMED),
        ("requirements-extra.txt", b"\0\1", MALFORMED),
        ("uv.lock", "<<<<<<< HEAD", MALFORMED),
        ("renv.lock", "{", MALFORMED),
    ],
)
def test_another_file_neither_stops_the_scan_nor_hides_a_fault(
    judge, account, name, text, expected
):
    files = {"requirements.txt": "torch==2.4.1", name: text}
    assert sorted(graded(judge(files, "5090"))) == NO_CODE + expected
    assert name in account(files)


def test_an_odd_line_costs_only_that_line(judge):
    fault, odd = judge({"requirements.txt": "python 3.8\ntorch==1.8.1\ncuda = 10.2"}, "H100")
    assert graded([fault]) == NO_CODE
    assert "'python 3.8' is not a requirement, with 1 more line" in odd.message


def test_a_file_for_the_cpu_is_no_fault_beside_one_for_the_gpu(judge):
    files = {"requirements_cpu.txt": "torch==2.4.1+cpu"}
    assert graded(judge(files)) == [("locked-torch-cpu-only", "warning")]
    assert judge({"requirements_cuda.txt": "onnxruntime-gpu"}) == []


def test_only_the_builds_for_this_vendor_are_blamed(judge):
    files = {
        f"requirements-{tag}.txt": f"torch==2.7.1+{tag}" for tag in ("cpu", "rocm6.3", "cu126")
    }
    assert graded(judge(files, "5090")) == NO_CODE


def test_what_was_not_checked_is_said(account):
    said = account(
        {"requirements.txt": "torch==2.99.0\njax[cuda12]>=0.4\n-r https://me:pw@example.org/r"}
    )
    assert "Not checked against a GPU or driver: torch 2.99.0, jax-cuda12-plugin>=0.4." in said
    assert "'https://example.org/r', which was not followed" in said
    assert "No GPU package is named" in account({"requirements.txt": "flask"})


def test_a_crate_without_a_lock_file(judge):
    [found] = judge({"Cargo.toml": '[dependencies]\ntch = "0.17"\n# burn = "0.13"'})
    assert found.message.startswith("tch was not checked")
    assert "cargo generate-lockfile" in advice(found)


def test_a_broken_cargo_configuration_is_passed_over(judge):
    files = {"Cargo.lock": cargo_lock({"tch": "0.15.0"}), ".cargo/config.toml": "[env"}
    assert graded(judge(files)) == [("libtorch-cpu-only", "warning"), *MALFORMED]


def test_candle(tmp_path, judge, account):
    crates = {"candle-core": "0.9.1"}
    assert graded(judge({"Cargo.lock": cargo_lock(crates)})) == [
        ("locked-candle-cpu-only", "warning")
    ]
    files = {"Cargo.lock": cargo_lock({**crates, "candle-kernels": "0.9.1", "cudarc": "0.16.6"})}
    assert "or driver: candle-core 0.9.1, candle-kernels 0.9.1, cudarc 0.16.6." in account(files)
    for toolkit, expected in (("12.9", []), ("13.0", [("locked-cudarc-toolkit", "warning")])):
        machine = synthetic_nvidia()
        machine.nvidia.nvcc = Nvcc("/usr/bin/nvcc", toolkit)
        assert graded(findings(machine, project=tmp_path)) == expected


def test_renv(judge, account):
    files = {"renv.lock": json.dumps({"Packages": {"torch": {"Version": "0.11.0"}}})}
    assert (graded(judge(files)), graded(judge(files, "H100"))) == ([], NO_CODE)
    assert "Not checked" not in account(files)
    newer = {"renv.lock": files["renv.lock"].replace("0.11.0", "9.0.0")}
    assert "Not checked against a GPU or driver: R's torch 9.0.0." in account(newer)


def test_a_scan_passes_with_an_odd_file_and_names_it(tmp_path):
    files = {"requirements.txt": "torch==2.4.1", "requirements-old.txt": "a b c"}
    code, report = quick_scan("opencl", probe="repeat", project=write(tmp_path, files))
    messages = {finding["code"]: finding["message"] for finding in report["findings"]}
    assert code == 0
    assert "requirements.txt. Passed over: requirements-old.txt." in messages["project-files-read"]


def test_a_token_in_a_url_is_not_quoted(account):
    assert "hunter2" not in account(
        {"requirements.txt": "-r https://a.example/r?key=hunter2\ntorch"}
    )


@pytest.mark.parametrize(
    ("lines", "machine", "headline"),
    [
        ("torch==2.2.2|numpy==2.1.0", "T4", "Locked NumPy 2.1.0 does not fit torch 2.2.2"),
        (
            "torch==2.1.0|torchvision==0.19.0",
            "T4",
            "Locked torchvision 0.19.0 does not fit torch 2.1.0",
        ),
        ("torch==2.5.1", "5090", "The project's torch 2.5.1 has no code for the RTX 5090"),
        ("torch==2.5.1", "old driver", "The project's torch 2.5.1 needs a driver for CUDA 12"),
        (
            "onnxruntime|onnxruntime-gpu",
            "T4",
            "onnxruntime and onnxruntime-gpu overwrite each other",
        ),
    ],
)
def test_the_headline_tells_the_whole_fault(judge, lines, machine, headline):
    scan = report(cuda())
    scan.findings = judge({"requirements.txt": lines.replace("|", "\n")}, machine)[:1]
    assert judge_report(scan, GateOptions()).summary.startswith(headline)
