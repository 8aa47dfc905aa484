"""Ways to set up a scan, and to look into its JSON."""

import textwrap

CORE = {
    "empty_strided", "index.Tensor", "float64", "repeat", "layer_norm", "scatter", "matmul",
    "grid_sample", "float16", "bfloat16", "transfer",
}  # fmt: skip
LIBRARIES = {"core.conv2d", "core.attention", "core.softmax", "core.backward"}


def results(report, **wanted):
    return [r for r in report["results"] if all(r[key] == value for key, value in wanted.items())]


def statuses(report, **wanted):
    return {result["status"] for result in results(report, **wanted)}


def findings(report, **wanted):
    return [f for f in report["findings"] if all(f[key] == value for key, value in wanted.items())]


def probe_folder(folder, cases=1, **bodies):
    """A folder of probes that should each return `x`, and first run the given statements."""
    lines = ["from devcheck.authoring import Probe, Tensor, Variant"]
    for name, body in bodies.items():
        source = f"import os, sys, time\n{textwrap.dedent(body).strip()}\nx"
        lines.append(
            f"{name} = Probe({name!r}, {{'x': Tensor((3,), layouts=())}}, {source!r}, lambda x: x,"
            f" arguments={{'n': 0}}, dtypes=('float32',),"
            f" variants=[Variant(f'n={{n}}', {{'n': n}}) for n in range(1, {cases})])"
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "own.py").write_text("\n".join(lines))
    return folder
