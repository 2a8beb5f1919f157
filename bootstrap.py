"""Set plal up in .venv and run something there. It needs nothing but Python 3.11 or later.

python bootstrap.py demo     (or any other plal command)
python bootstrap.py test     (further arguments go to pytest)
python bootstrap.py lint
python bootstrap.py bundle   (fills wheels/, from which a computer with no network installs)
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
WHEELS = ROOT / "wheels"
PIP_OPTIONS = ["--quiet", "--disable-pip-version-check", "--constraint", "constraints.txt"]

LINTERS = (
    [PYTHON, "-m", "ruff", "check", "."],
    [PYTHON, "-m", "ruff", "format", "--check", "."],
    [PYTHON, "-m", "mypy"],
    [PYTHON, "-m", "mypy", "--platform", "win32"],
    [str(PROGRAMS / "lint-imports")],
)


def install(extras: str) -> None:
    """Install the pinned libraries, unless these very pins are installed already."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    receipt = ENVIRONMENT / f"installed-{hashlib.sha256(wanted + extras.encode()).hexdigest()[:12]}"
    if receipt.exists():
        return
    print("Installing into .venv, which takes a minute or two the first time.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    offline = ["--no-index", "--find-links", str(WHEELS), "plal"]
    source = offline if WHEELS.is_dir() and not extras else ["--editable", f".{extras}"]
    run([PYTHON, "-m", "pip", "install", *PIP_OPTIONS, *source], ROOT)
    compileall.compile_dir(ROOT / "plal", quiet=1)
    receipt.touch()


def run(command: list[str], folder: Path) -> None:
    with subprocess.Popen(command, cwd=folder) as process:
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:
                # The program got the same Ctrl-C, and must be left to turn the beam off.
                continue
    if process.returncode:
        sys.exit(process.returncode)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("plal needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        install("[test]")
        run([PYTHON, "-m", "pytest", "-n", "2", *arguments[1:]], ROOT)
    elif arguments == ["lint"]:
        install("[test,lint]")
        for linter in LINTERS:
            run(linter, ROOT)
    elif arguments == ["bundle"]:
        run([sys.executable, "-m", "pip", "wheel", *PIP_OPTIONS, "-w", str(WHEELS), "."], ROOT)
    else:
        install("")
        run([PYTHON, "-P", "-m", "plal", *arguments], Path.cwd())


if __name__ == "__main__":
    main(sys.argv[1:])
