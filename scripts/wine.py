"""Run plal on Windows Python, under Wine: the tests, the demo, the shut-off times and the launcher.

    .venv/bin/python scripts/wine.py                      all four
    .venv/bin/python scripts/wine.py tests tests/store    one, which is given the other arguments
    .venv/bin/python scripts/wine.py python -m plal --help

It needs micromamba, and Debian's wine, wine64 and binutils-mingw-w64-x86-64. The set-up is kept
in the folder that PLAL_WINE names, or else in `wine` among the temporary files.
"""

import argparse
import getpass
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
HOME = Path(os.environ.get("PLAL_WINE", Path(tempfile.gettempdir()) / "wine")).resolve()
DRIVE_C = HOME / "prefix" / "drive_c"
BASE, WHEELS, VENV = HOME / "python", HOME / "wheels", HOME / "venv"
# A virtual environment's python.exe, as users have: a launcher whose child is the interpreter.
PYTHON = VENV / "Scripts" / "python.exe"

VERSION = "3.12"
MARKERS = {
    "os_name": "nt",
    "sys_platform": "win32",
    "platform_system": "Windows",
    "python_version": VERSION,
    "python_full_version": f"{VERSION}.0",
}
PIP = [sys.executable, "-m", "pip", "--quiet", "--quiet"]
FOR_WINDOWS = ["--platform", "win_amd64", "--python-version", VERSION, "--only-binary", ":all:"]

# With a forced core type, OpenBLAS 0.3.34 overruns its stack on some AMD processors.
NOT_PASSED_ON = ("PIP_", "PYTHON", "OPENBLAS_CORETYPE")
NOISE = re.compile(r"wine: Read access denied for device .*\n")

# On Windows, Dask waits for the clock to give one reading five times, which Wine's never does.
NEEDS_A_COARSE_CLOCK = "tests/flows/test_sweep.py::test_local_processes_and_a_dask_cluster"

# Wine 8 lacks this function. pyserial looks it up as it is imported, but calls it only for a USB
# device that has gone.
SITE_CUSTOMIZE = """\
import ctypes
ctypes.WinDLL.CM_MapCrToWin32Err = staticmethod(lambda code, default: default)
"""
# Libraries written in Rust draw random numbers from a DLL that Wine 8 lacks.
RANDOM_DLL = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# python.org's installer brings `py`, which the launcher calls, and conda-forge's does not.
MAKE_PY = """\
import sys
from pip._vendor.distlib.scripts import ScriptMaker
maker = ScriptMaker(None, sys.prefix)
maker.variants = {""}
maker.script_template = "import subprocess as s, sys; sys.exit(s.call([sys.executable, *sys.argv[2:]]))"
maker.make("py = unused:unused")
"""  # noqa: E501


def windows_path(path: Path) -> str:
    drive, root = ("C:", DRIVE_C) if path.is_relative_to(DRIVE_C) else ("Z:", Path("/"))
    return "\\".join([drive, *path.relative_to(root).parts])


@contextmanager
def started(*command: str | Path, folder: Path = ROOT, **settings: str) -> Iterator[Iterator[str]]:
    """Gives the program's lines, and shows them. Wine needs pipes for the standard streams."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(NOT_PASSED_ON)
    } | {
        "WINEPREFIX": str(DRIVE_C.parent),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "winedbg.exe,mscoree,mshtml,winemenubuilder.exe=d;ucrtbase=n,b",
        "WINEPATH": ";".join(map(windows_path, [BASE, BASE / "Library" / "bin"])),
        "PYTHONPATH": windows_path(ROOT),
        "PYTHONUNBUFFERED": "1",
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    }
    with subprocess.Popen(
        ["wine", *command],
        cwd=folder,
        env=environment | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:

        def lines() -> Iterator[str]:
            for line in process.stdout:
                print(NOISE.sub("", line), end="", flush=True)
                yield line

        process.stdin.close()
        yield lines()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def wine(*command: str | Path, folder: Path = ROOT, **settings: str) -> None:
    with started(*command, folder=folder, **settings) as lines:
        list(lines)


def once(step: Callable[[], None], depends_on: str = "") -> None:
    receipt = HOME / f"{step.__name__}.done"
    wanted = hashlib.sha256(depends_on.encode()).hexdigest()
    if not receipt.exists() or receipt.read_text() != wanted:
        print(step.__doc__, flush=True)
        receipt.unlink(missing_ok=True)
        step()
        receipt.write_text(wanted)


def set_up_wine() -> None:
    """Setting Wine up as Windows 10."""
    wine("winecfg", "-v", "win10")
    with tempfile.TemporaryDirectory() as scratch:
        (exports := Path(scratch) / "exports.def").write_text(RANDOM_DLL)
        dll = DRIVE_C / "windows" / "system32" / "bcryptprimitives.dll"
        link = ["x86_64-w64-mingw32-ld", "--shared", "--entry", "0", "-o", dll, exports]
        subprocess.run(link, check=True)


def install_python() -> None:
    """Installing Windows Python."""
    shutil.rmtree(BASE, ignore_errors=True)
    create = ["micromamba", "create", "--yes", "--quiet", "--platform", "win-64", "--prefix", BASE]
    subprocess.run(
        [*create, "--channel", "conda-forge", f"python={VERSION}"],
        env=os.environ | {"CONDA_OVERRIDE_WIN": "10"},
        check=True,
    )
    # It calls a function that Wine 8 lacks, and `platform` manages without it.
    (BASE / "DLLs" / "_wmi.pyd").unlink()
    # So does shutil without this one. pip's builds would not see a change made in sitecustomize.
    copying = BASE / "Lib" / "shutil.py"
    copying.write_bytes(copying.read_bytes().replace(b'hasattr(_winapi, "CopyFile2")', b"False"))
    (BASE / "Lib" / "sitecustomize.py").write_text(SITE_CUSTOMIZE)
    wine(BASE / "python.exe", "-m", "ensurepip")
    wine(BASE / "python.exe", "-c", MAKE_PY)


def pins() -> list[str]:
    """pip would judge the markers in constraints.txt by this system, and not by Windows."""
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    wanted = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return [
        f"{one.name}{one.specifier}"
        for one in wanted
        if one.marker is None or one.marker.evaluate(MARKERS)
    ]


def install_libraries() -> None:
    """Installing the pinned libraries."""
    download = [*PIP, "download", *FOR_WINDOWS, "--dest", WHEELS]
    subprocess.run([*download, "--no-deps", *pins()], check=True)
    subprocess.run([*download, "hatchling"], check=True)
    wine(BASE / "python.exe", "-m", "venv", "--clear", "--without-pip", windows_path(VENV))
    site = VENV / "Lib" / "site-packages"
    install = [*PIP, "install", *FOR_WINDOWS, "--no-deps", "--no-compile", "--target", site]
    install.append("--ignore-requires-python")
    subprocess.run([*install, "--no-index", "--find-links", WHEELS, *pins()], check=True)
    # Only for its metadata: the code is the checkout's.
    subprocess.run([*install, ROOT], check=True)
    shutil.rmtree(site / "plal")
    # Without its bytecode, Prefect's first start outlasts the tests' patience.
    wine(PYTHON, "-c", "import prefect.server.api.server")


def python(*arguments: str) -> None:
    wine(PYTHON, *arguments)


def tests(*arguments: str) -> None:
    cache = f"cache_dir={windows_path(HOME / 'pytest')}"
    python("-m", "pytest", "-o", cache, "--deselect", NEEDS_A_COARSE_CLOCK, *arguments)


def demo(*arguments: str) -> None:
    with tempfile.TemporaryDirectory(dir=DRIVE_C) as scratch:
        wine(PYTHON, "-m", "plal", "demo", *arguments, folder=Path(scratch))


def shutoff(*arguments: str) -> None:
    python("-m", "benchmarks.safety.shutoff", *arguments)


def launcher() -> None:
    """As docs/windows.md has it: bundle, install with no network, open a campaign and the home."""
    usual_folder = DRIVE_C / "users" / getpass.getuser() / "plal"
    usual_folder.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=DRIVE_C) as scratch,
        tempfile.TemporaryDirectory(prefix="my campaign ", dir=usual_folder) as campaign,
    ):
        copy = Path(scratch) / "plal"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "wheels"))
        offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": windows_path(WHEELS), "PYTHONPATH": ""}
        wine(BASE / "py.exe", "-3", "bootstrap.py", "bundle", folder=copy, **offline)
        subprocess.run([sys.executable, "-m", "plal", "init", campaign], check=True)
        with launched(copy, windows_path(Path(campaign))) as link:
            wait_for_text(link, "models", "is scheduled for")
        with launched(copy) as link:
            wait_for_text(link, "", Path(campaign).name)


@contextmanager
def launched(folder: Path, *arguments: str) -> Iterator[str]:
    """Gives the console's link. No browser is opened."""
    alone = {"DISPLAY": "", "BROWSER": "py -3 -c pass %s", "PYTHONPATH": ""}
    command = ["cmd", "/c", "call", "Open console.bat", *arguments]
    with started(*command, folder=folder, PLAL_LAUNCHED=str(folder), **alone) as lines:
        links = (line.split()[1] for line in lines if line.startswith("Console: "))
        if (link := next(links, None)) is None:
            raise ChildProcessError("The launcher ended without opening the console.")
        try:
            yield link
        finally:
            end_launched(str(folder))
        list(lines)


def end_launched(mark: str) -> None:
    """Wine's processes are not our children, so they are known by a mark in their environment."""
    for process in psutil.process_iter(["environ", "cmdline"]):
        is_marked = (process.info["environ"] or {}).get("PLAL_LAUNCHED") == mark
        if is_marked and "serve" in process.info["cmdline"]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def wait_for_text(link: str, page: str, text: str) -> None:
    deadline = time.monotonic() + 900
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=300) as browser:
        browser.get(link).raise_for_status()
        while text not in browser.get(link.partition("?")[0] + page).text:
            if time.monotonic() > deadline:
                raise TimeoutError(f"The console never showed '{text}'.")
            time.sleep(2)


PARTS = {part.__name__: part for part in (tests, demo, shutoff, launcher)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=[*PARTS, "python"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    for program in ("wine", "micromamba", "x86_64-w64-mingw32-ld"):
        if not shutil.which(program):
            parser.error(f"{program} is not installed. --help lists what is needed.")
    HOME.mkdir(parents=True, exist_ok=True)
    once(set_up_wine)
    once(install_python, VERSION + SITE_CUSTOMIZE + MAKE_PY)
    once(install_libraries, " ".join([VERSION, *pins()]))
    failed = []
    for name in [options.part] if options.part else PARTS:
        try:
            (PARTS | {"python": python})[name](*options.arguments)
        except (subprocess.CalledProcessError, OSError, httpx.HTTPError) as error:
            print(error)
            failed.append(name)
    print(f"Failed under Wine: {', '.join(failed)}." if failed else "Passed under Wine.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
