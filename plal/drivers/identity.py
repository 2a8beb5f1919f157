"""Keys by which a reading is recognised when it is seen again."""

from hashlib import blake2b


def key_of(sample: str | None, *parts: object) -> str:
    name = " ".join((sample or "").casefold().split())
    return blake2b(repr((name, *parts)).encode(), digest_size=10).hexdigest()
