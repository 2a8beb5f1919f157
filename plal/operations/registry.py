"""The champion of each output: challenging it, refitting it, and going back to an earlier one."""

import hashlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from plal.campaign.errors import PlalError
from plal.campaign.models import Frozen
from plal.campaign.samples import AUTOMATIC, Signature
from plal.campaign.wording import count, figure, with_unit
from plal.operations.campaign import Campaign, open_campaign
from plal.operations.datasets import campaign_datasets
from plal.operations.learning import Model, library_versions, retrain
from plal.recommender.zoo.dataset import Blueprint, Dataset
from plal.recommender.zoo.leaderboard import GAUSSIAN_PROCESS, TITLES, Leaderboard, Method
from plal.store import registry
from plal.store.ledger import Ledger
from plal.store.models import add_version

if TYPE_CHECKING:
    from plal.recommender.zoo.comparison import Progress

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "xgboost", "xgboost-cpu", "catboost")


class Record(Frozen):
    """What is stored with a version."""

    hyperparameters: dict[str, Any]
    rows: int
    leaderboard: Leaderboard
    """The comparison that chose it. A refit carries it over."""
    compared: str
    """The fingerprint of the data of that comparison."""


class Version(Record):
    version: int
    output: str
    family: str
    fingerprint: str
    seed: int
    libraries: dict[str, str]
    at: datetime
    who: str
    why: str

    @classmethod
    def of(cls, promotion: registry.Promotion) -> Self:
        return cls.model_validate(vars(promotion) | promotion.findings)


class Outcome(Frozen):
    output: str
    result: Literal["promoted", "kept", "unchanged", "too few"]
    reason: str
    version: int | None = None
    leaderboard: Leaderboard | None = None


class Challenge(Frozen):
    outcomes: list[Outcome]

    @property
    def skipped(self) -> bool:
        return all(outcome.version is None for outcome in self.outcomes)

    @property
    def summary(self) -> list[str]:
        return [outcome.reason for outcome in self.outcomes]

    @property
    def leaderboard(self) -> list[dict[str, object]]:
        """A row for each output and family."""
        return [
            {"output": outcome.output, "model": entry.name}
            | {
                name: None if (value := getattr(entry, name)) is None else float(f"{value:.4g}")
                for name in ("rmse", "mae", "r2", "mape", "mpe")
            }
            for outcome in self.outcomes
            for entry in (outcome.leaderboard.models if outcome.leaderboard else [])
        ]


def challenge(
    campaign: Campaign, *, force: bool = False, progress: "Progress | None" = None
) -> Challenge:
    """Compares every family on each output whose data have changed since they were last compared.

    Nothing is written until all are done, so a failure leaves every champion in place.
    """
    model = retrain(campaign)
    datasets, method = campaign_datasets(model), Method(seed=model.spec.seed)
    with campaign.read() as ledger:
        outcomes = {name: _excuse(ledger, one, force) for name, one in datasets.items()}
    if due := [name for name, outcome in outcomes.items() if outcome is None]:
        from plal.recommender.zoo.comparison import compare

        boards = {name: compare(datasets[name], method, progress=progress) for name in due}
        with campaign.write() as ledger:
            for name, board in boards.items():
                # Another process may have retrained, or rolled back, in the meantime.
                excuse = _excuse(ledger, datasets[name], force)
                outcomes[name] = excuse or _decide(ledger, datasets[name], board)
    return Challenge(outcomes=[outcome for outcome in outcomes.values() if outcome])


def refit_champions(campaign: Campaign, model: Model) -> None:
    """Moves each champion, with its hyperparameters, on to the data as they are now."""
    with campaign.read() as ledger:
        newest = registry.newest(ledger.connection)
    datasets = campaign_datasets(model) if newest else {}
    changed = {
        name: dataset
        for name, dataset in datasets.items()
        if name in newest
        and not dataset.shortcoming
        and newest[name].fingerprint != _fingerprint(dataset)
    }
    if not changed:
        return
    with campaign.write() as ledger:
        newest, serving = registry.newest(ledger.connection), registry.serving(ledger.connection)
        for name, dataset in changed.items():
            if newest[name].fingerprint != _fingerprint(dataset):
                old, rows = Version.of(serving[name]), len(dataset.values)
                record = Record.model_validate(serving[name].findings | {"rows": rows})
                why = f"Version {old.version}, refitted to {count(rows, 'sample')}."
                _register(ledger, dataset, old.family, record, why)


def champions(campaign: Campaign, model: Model) -> dict[str, tuple[Blueprint, Version | None]]:
    """For each output with enough data. Until it has had a retrain, the planner stands in."""
    refit_champions(campaign, model)
    found: dict[str, tuple[Blueprint, Version | None]] = {}
    with campaign.read() as ledger:
        serving = registry.serving(ledger.connection)
        for name, dataset in campaign_datasets(model).items():
            if dataset.shortcoming:
                continue
            if name in serving:
                version = Version.of(serving[name])
                found[name] = _blueprint(ledger, version), version
            else:
                stand_in = Blueprint(dataset=dataset, family=GAUSSIAN_PROCESS, seed=model.spec.seed)
                found[name] = stand_in, None
    return found


def real_champions(folder: Path) -> dict[str, Blueprint]:
    with open_campaign(folder) as campaign:
        found = champions(campaign, retrain(campaign))
        if all(version is None for _, version in found.values()):
            raise PlalError(
                "The measured data have no champion yet. Choose one with "
                f"`{campaign.side.command('retrain')}`, or use another twin."
            )
    return {name: blueprint for name, (blueprint, version) in found.items() if version}


def history(campaign: Campaign) -> list[Version]:
    """Every promotion, oldest first. A version that was gone back to appears again."""
    with campaign.read() as ledger:
        return [Version.of(one) for one in registry.all_promotions(ledger.connection)]


def find_version(campaign: Campaign, number: int) -> Version:
    for version in history(campaign):
        if version.version == number:
            return version
    raise PlalError(
        f"There is no version {number}. `{campaign.side.command('models')}` lists them."
    )


def roll_back(campaign: Campaign, number: int, signed: Signature) -> Version:
    """It serves as it was until the data change, and is then refitted like any champion."""
    model, version = retrain(campaign), find_version(campaign, number)
    refit_champions(campaign, model)
    now = campaign_datasets(model).get(version.output)
    with campaign.write() as ledger:
        if now is None or _quantities(now) != _quantities(_blueprint(ledger, version).dataset):
            raise PlalError(
                f"The parameters, or {version.output} itself, have changed since version {number}, "
                "so it cannot serve again. Choose a later one."
            )
        why = f"Rolled back. {signed.why}".strip()
        registry.promote(ledger.connection, version.output, number, Signature(signed.by, why))
    return version


def _quantities(dataset: Dataset) -> object:
    units = {name: one.unit for name, one in dataset.inputs.items() if name not in dataset.context}
    return units, dataset.quantity.unit, dataset.quantity.source


def _fingerprint(dataset: Dataset) -> str:
    return hashlib.sha256(dataset.model_dump_json().encode()).hexdigest()


def _blueprint(ledger: Ledger, version: Version) -> Blueprint:
    return Blueprint(
        dataset=Dataset.model_validate_json(
            registry.load_snapshot(ledger.connection, version.version)
        ),
        family=version.family,
        hyperparameters=version.hyperparameters,
        seed=version.seed,
    )


def _excuse(ledger: Ledger, dataset: Dataset, force: bool) -> Outcome | None:
    name = dataset.output
    if dataset.shortcoming:
        return Outcome(output=name, result="too few", reason=dataset.shortcoming)
    newest = registry.newest(ledger.connection).get(name)
    if newest and not force and Version.of(newest).compared == _fingerprint(dataset):
        reason = f"{name}: the data have not changed since the last comparison."
        return Outcome(output=name, result="unchanged", reason=reason)
    return None


def _decide(ledger: Ledger, dataset: Dataset, board: Leaderboard) -> Outcome:
    holder = registry.serving(ledger.connection).get(dataset.output)
    family, why = choose(board, holder.family if holder else None, ledger.spec.retraining.margin)
    record = Record(
        hyperparameters=board[family].hyperparameters,
        rows=len(dataset.values),
        leaderboard=board,
        compared=_fingerprint(dataset),
    )
    return Outcome(
        output=dataset.output,
        result="kept" if holder and holder.family == family else "promoted",
        reason=f"{dataset.output}: {why}",
        version=_register(ledger, dataset, family, record, why),
        leaderboard=board,
    )


def choose(board: Leaderboard, holder: str | None, margin: float) -> tuple[str, str]:
    """The family that serves from now on, and why."""

    def scored(name: str) -> str:
        return f"{TITLES[name]} (RMSE {with_unit(figure(board[name].rmse), board.unit)})"

    challenger = board.champion
    if holder is None or board.entry(holder) is None:
        return challenger, f"Promoted {scored(challenger)}, the simplest of the best."
    if challenger == holder:
        return holder, f"Kept {scored(holder)}, still the simplest of the best."
    if board[challenger].rmse < (1 - margin) * board[holder].rmse:
        return challenger, f"Promoted {scored(challenger)}, which beat {scored(holder)}."
    return holder, (
        f"Kept {scored(holder)}, since {scored(challenger)} did not beat it by {100 * margin:g}%."
    )


def _register(ledger: Ledger, dataset: Dataset, family: str, record: Record, why: str) -> int:
    libraries: dict[str, str] = {}
    for library in _LIBRARIES:
        with suppress(ModuleNotFoundError):
            libraries |= library_versions(library)
    version = add_version(
        ledger.connection,
        family=family,
        revision=ledger.revision,
        fingerprint=_fingerprint(dataset),
        seed=record.leaderboard.method.seed,
        libraries=libraries,
        snapshot=dataset.model_dump_json(),
        findings=record.model_dump(mode="json"),
    )
    registry.promote(ledger.connection, dataset.output, version, Signature(AUTOMATIC.by, why))
    return version
