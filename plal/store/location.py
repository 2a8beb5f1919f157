"""Where a database may live. SQLite's locks fail on network shares, and sync tools tear it."""

import re
from pathlib import Path

import psutil

from plal.campaign.errors import PlalError

_SYNCED_FOLDER = re.compile(
    r"onedrive( ?- ?.+)?|dropbox( \(.+\))?|google ?drive|my drive|icloud ?drive|cloudstorage"
    r"|mobile documents|nextcloud|owncloud|box sync",
    re.IGNORECASE,
)
_NETWORK_FILE_SYSTEM = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|webdav|fuse\.(sshfs|rclone|gvfsd-fuse)"
)


def refuse_unsafe_location(database: Path) -> None:
    resolved = database.resolve()
    synced = [part for part in resolved.parent.parts if _SYNCED_FOLDER.fullmatch(part)]
    if synced:
        place = f"in a synced folder ({synced[0]})"
    elif _is_on_network(resolved):
        place = "on a network share"
    else:
        return
    raise PlalError(
        f"The database {database} would be {place}, where it can be corrupted. Keep it on a local "
        "disk with a line such as database = 'C:\\plal\\my-campaign.db' at the top of "
        "campaign.toml. The rest of the campaign can stay where it is."
    )


def _is_on_network(path: Path) -> bool:
    # Windows resolves a mapped drive to its \\server\share name.
    if path.drive.startswith("\\\\"):
        return True
    mounts = [
        mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)
    ]
    deepest = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    return deepest is not None and bool(_NETWORK_FILE_SYSTEM.fullmatch(deepest.fstype))
