"""What lives where in a campaign's folder."""

from dataclasses import dataclass
from pathlib import Path

from plal.campaign.errors import PlalError
from plal.campaign.rig import DRY_RUN, RigSpec
from plal.campaign.spec import CampaignSpec
from plal.campaign.toml_files import load_toml
from plal.drivers.measuring import check_methods

SPEC_FILE = "campaign.toml"
RIG_FILE = "rig.toml"


@dataclass(frozen=True)
class Side:
    """The real or the simulated side of a campaign. They share only the two TOML files."""

    folder: Path
    simulated: bool

    @property
    def root(self) -> Path:
        return self.folder / DRY_RUN if self.simulated else self.folder

    @property
    def archive(self) -> Path:
        return self.root / "archive"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def worksheet(self) -> Path:
        return self.root / "worksheet.html"

    def inboxes(self, rig: RigSpec) -> list[Path]:
        return [self.root / "inbox"] if self.simulated else rig.inboxes(self.folder)

    def command(self, name: str, *arguments: str) -> str:
        """A command for this side, as the user would type it."""
        place = f'"{self.folder}"' if " " in str(self.folder) else str(self.folder)
        return " ".join(["plal", name, place, *arguments, *["--dry-run"] * self.simulated])


def load_spec(folder: Path) -> CampaignSpec:
    path = folder / SPEC_FILE
    spec = load_toml(path, CampaignSpec)
    try:
        check_methods(spec)
    except PlalError as error:
        raise PlalError(f"{path} needs fixing:\n  {error}") from None
    return spec


def load_rig(folder: Path, rig_file: Path | None = None) -> RigSpec:
    """A campaign with no rig file has a manual rig."""
    if rig_file is None and not (folder / RIG_FILE).exists():
        return RigSpec()
    return load_toml(rig_file or folder / RIG_FILE, RigSpec)
