"""What plal needs from a scanner: a galvo that moves the beam, or a stage that moves the target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from plal.drivers.clock import Clock
from plal.drivers.wire import LineSettings, Wire
from plal.spec.devices import ScannerSpec
from plal.spec.paths import Pattern, ScanPath
from plal.spec.settings import SPEED, DeviceSetting

CENTRE_UNKNOWN = (
    "The scanner's position is not known, so nothing is fired. Confirm that it points at the "
    "centre, or set `home = true` in the rig file."
)


class Motion(NamedTuple):
    at: float
    """When the device reported this, on the driver's clock."""
    moving: bool
    position: tuple[float, ...]
    travelled_mm: float
    """Since `start`. It may run a few moves ahead of the drives, but never behind."""
    counted_at: float = -math.inf
    """When that was last counted, if it was since the report."""

    @property
    def travelled_by(self) -> float:
        """The moment that `travelled_mm` is true of."""
        return max(self.at, self.counted_at)


class Scanner(ABC):
    """Each method raises `DeviceError` if the device fails it; none waits for ever."""

    line: ClassVar[LineSettings]
    settings: ClassVar[tuple[DeviceSetting, ...]] = (SPEED,)
    """What it can be told to set. `SPEED.within(low, high)` narrows the range."""
    patterns: ClassVar[tuple[Pattern, ...]] = ("spiral",)
    """The paths that it can run. One that follows `paths.moves` can run them all."""
    unconfirmed: ClassVar[str] = ""
    """What has not been tried on real hardware. A check of the rig shows it."""

    def __init__(self, wire: Wire, clock: Clock, spec: ScannerSpec, path: ScanPath) -> None:
        self.wire = wire
        self.clock = clock
        self.spec = spec
        self.path = path
        self.centre_confirmed = False
        """A driver clears this whenever it may have lost its position."""

    @property
    def knows_centre(self) -> bool:
        return self.spec.home or self.centre_confirmed

    def take_as_centre(self) -> None:
        """A person has confirmed that it now points at the centre."""
        self.centre_confirmed = True

    def configure(self, settings: Mapping[str, float]) -> dict[str, float]:
        """Take the next sample's settings, and return them as read back. This takes the hatch."""
        if "hatch" in settings:
            self.path = self.path.model_copy(update={"hatch_um": settings["hatch"]})
        return {name: settings[name] for name in ("speed", "hatch") if name in settings}

    def prove_speed(self, speed_mm_s: float) -> None:  # noqa: B027
        """Time a short scan with the gate shut, and raise if it is too slow. This is optional."""

    @abstractmethod
    def inspect(self) -> list[str]:
        """Read the controller's settings, changing nothing, and list those that are unfit."""

    @abstractmethod
    def speed_refusal(self, speed_mm_s: float) -> str | None:
        """Why the path cannot be scanned so fast, going by the last `inspect`."""

    @abstractmethod
    def prepare(self, speed_mm_s: float) -> None:
        """From any state, go to the path's start with the gate shut, and read the speed back."""

    @abstractmethod
    def start(self) -> None:
        """Begin the path, opening the gate if there is one. Returns at once."""

    @abstractmethod
    def scan(self, until: float) -> Motion:
        """Keep the path going until that time, and return the latest report."""

    @abstractmethod
    def halt(self) -> None:
        """From any state, stop at once, shut the gate, and confirm it."""

    def finish(self) -> None:
        """Stop a sound scanner, with the beam off. A driver may keep its position, and recentre."""
        self.halt()
