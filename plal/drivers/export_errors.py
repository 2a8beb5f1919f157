"""The three ways in which a file can fail to give readings."""

from plal.campaign.errors import PlalError


class NotAnExportError(PlalError):
    """No instrument that plal knows wrote this. It may be a table, or someone else's."""


class IncompleteExportError(PlalError):
    """The file is empty, cut short or locked, so it may be readable later."""


class UnusableExportError(PlalError):
    """The format is known, but the file holds no result that can be trusted."""


def cut_short(where: str) -> IncompleteExportError:
    return IncompleteExportError(
        f"it stops {where}, so it is still being written or was cut short. "
        "Wait for the instrument to finish, or export it again."
    )


def cut_in_last_line() -> IncompleteExportError:
    return IncompleteExportError(
        f"{cut_short('in the middle of a line')} If its last line is whole, add a line break."
    )
