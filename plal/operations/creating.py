"""New campaign folders, from the examples that ship with plal."""

import csv
from importlib.resources import files
from pathlib import Path

from plal.campaign.errors import PlalError, suggest_from
from plal.campaign.quantities import Recipe
from plal.operations.campaign import peek_at_real_samples
from plal.operations.editing import editing_spec
from plal.operations.folder import RIG_FILE, SPEC_FILE, Side, load_spec
from plal.operations.simulation import TwinSource, discard_dry_run, save_twin

DEMO_EXAMPLE = "magnesium"
DEMO_TWIN_SEED = 1
_DEMO_NAME = "mg-demo"
# Far from what the middle of the ranges gives, and wide enough to confirm at magnesium's noise.
_DEMO_TARGETS = {"size": 140, "absorbance": 0.75}
_DEMO_TOLERANCE = "20%"
_DEMO_BUDGET = 60


def examples() -> list[str]:
    folders = files("plal.configs").iterdir()
    return sorted(folder.name for folder in folders if (folder / SPEC_FILE).is_file())


def create_campaign(folder: Path, example: str, name: str | None = None) -> None:
    if example not in examples():
        raise PlalError(f"There is no example '{example}': {suggest_from(example, examples())}")
    for file_name in (SPEC_FILE, RIG_FILE):
        if (folder / file_name).exists():
            raise PlalError(f"{folder} already has a {file_name}. Choose another folder.")
    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    for file_name in (SPEC_FILE, RIG_FILE):
        (folder / file_name).write_bytes((files("plal.configs") / example / file_name).read_bytes())
    with editing_spec(folder) as document:
        document["name"] = name or folder.resolve().name


def prepare_demo(folder: Path, seed: int) -> None:
    """A campaign whose dry run is to start afresh, on a twin of the synthetic magnesium table."""
    if not (folder / SPEC_FILE).exists():
        create_campaign(folder, DEMO_EXAMPLE, _DEMO_NAME)
    if load_spec(folder).name != _DEMO_NAME or peek_at_real_samples(folder)[1]:
        raise PlalError(
            f"{folder} is a campaign of its own. Give the demo another folder, or rehearse this "
            f"campaign with `{Side(folder, simulated=True).command('run')}`."
        )
    discard_dry_run(folder)
    with editing_spec(folder) as document:
        document.update(seed=seed, max_samples=_DEMO_BUDGET)
        for name, target in _DEMO_TARGETS.items():
            document["outputs"][name].update(target=target, tolerance=_DEMO_TOLERANCE)
    spec = load_spec(folder)
    source = TwinSource(
        spec=spec,
        model="gp",
        seed=DEMO_TWIN_SEED,
        origin="a synthetic table, drawn from a magnesium study's summary statistics",
        rows=_synthetic_rows({*spec.parameters, *spec.outputs}),
    )
    save_twin(folder, source)


def _synthetic_rows(names: set[str]) -> list[Recipe]:
    table = files("plal.configs") / DEMO_EXAMPLE / "synthetic_runs.csv"
    rows = csv.DictReader(table.read_text(encoding="utf-8").splitlines())
    return [{name: float(cell) for name, cell in row.items() if name in names} for row in rows]
