"""Bytes to text, for every file that users and instruments write."""

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp949"]


def decode(content: bytes) -> str | None:
    """The text of a file, or None if it is binary."""
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    return None if match is None else str(match)
