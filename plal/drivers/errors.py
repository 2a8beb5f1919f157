"""What goes wrong at the rig."""

from plal.campaign.errors import PlalError


class DeviceError(PlalError):
    """A device cannot be reached, answers wrongly, or reports a fault."""


class BeamMayBeOnError(PlalError):
    """Nothing has confirmed that the beam is off."""

    def __str__(self) -> str:
        return (
            "THE BEAM MAY BE ON. plal could not confirm that it is off. Keep the enclosure closed "
            f"and turn the laser off with its key or emergency stop.\a\n{super().__str__()}"
        )


def describe(error: BaseException) -> str:
    if isinstance(error, PlalError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
