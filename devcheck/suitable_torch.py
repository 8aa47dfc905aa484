"""`python -m devcheck.suitable_torch` prints pip's arguments for the torch that suits this machine.

It is for installers: it needs no torch, and chooses for the Python that runs it.
"""

from devcheck.facts.collect import collect_facts
from devcheck.files.streams import claim_stdout
from devcheck.rules.fixes.wheels import pip_arguments, suitable_build
from devcheck.runner.launcher import Launcher

_TIMEOUT_SECONDS = 30


@claim_stdout()
def main() -> None:
    with Launcher() as launcher:
        build = suitable_build(collect_facts(launcher, None, _TIMEOUT_SECONDS))
    print(*pip_arguments(build), flush=True)


if __name__ == "__main__":
    main()
