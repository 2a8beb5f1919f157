"""Whoever holds the laser's switch on the polling loop's behalf."""

from abc import ABC, abstractmethod
from typing import NamedTuple

POLL_S = 0.1
LEASE_S = 2.0
# A delivered setting this close to the recipe still counts as that recipe.
SAME_SETTING = 0.02


class Beam(NamedTuple):
    may_be_on: bool
    seconds: float = 0.0
    fault: str | None = None
    cue: str | None = None
    """What a person who works the laser must do now."""


class Keeper(ABC):
    @abstractmethod
    def configure(self, level_percent: float, rate_hz: int) -> float:
        """Set the laser up without emitting, and return the level as read back."""

    @abstractmethod
    def arm(self) -> None:
        """Raise `DeviceError` unless the laser is ready to fire."""

    @abstractmethod
    def switch_on(self, seconds: float) -> None:
        """Emit for that long, while the lease is renewed. `renew` tells how it goes."""

    @abstractmethod
    def renew(self) -> Beam:
        """Extend the lease, unless it has lapsed. Only the polling loop calls this."""

    @abstractmethod
    def switch_off(self) -> Beam:
        """Never raises: a failure leaves `may_be_on` set, with the reason in `fault`."""

    @abstractmethod
    def take_traffic(self) -> list[str]: ...

    @abstractmethod
    def close(self) -> None: ...
