"""The units that ablation and colloid labs write, and conversion between them."""

import unicodedata

# Each family lists spellings (after `_plain`) with their size in the family's first unit.
_FAMILIES: tuple[dict[str, float], ...] = (
    dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0)
    | dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0)
    | dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0)
    | {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, "ps": 1e-12, "fs": 1e-15},
    {"nm": 1.0, "d.nm": 1.0, "r.nm": 2.0, "um": 1e3, "mm": 1e6, "cm": 1e7, "m": 1e9},
    {"mm/s": 1.0, "mm/sec": 1.0, "cm/s": 10.0, "m/s": 1e3, "mm/min": 1 / 60, "m/min": 1e3 / 60},
    {"j/cm2": 1.0, "mj/cm2": 1e-3, "j/mm2": 100.0, "mj/mm2": 0.1, "j/m2": 1e-4},
    {"mg/ml": 1.0, "g/l": 1.0, "ug/ml": 1e-3, "mg/l": 1e-3},
    {"hz": 1.0, "khz": 1e3},
    {"w": 1.0, "mw": 1e-3},
    {"j": 1.0, "mj": 1e-3, "uj": 1e-6},
    {"g": 1.0, "mg": 1e-3, "ug": 1e-6},
    {"ml": 1.0, "l": 1e3, "ul": 1e-3},
    {"mv": 1.0, "v": 1e3},
    dict.fromkeys(("au", "a.u.", "a.u", "abs"), 1.0),
)


def _plain(unit: str) -> str:
    folded = (
        unicodedata.normalize("NFKC", unit).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    )
    return "".join(folded.split()).replace("^", "")


def conversion_factor(source: str, target: str) -> float | None:
    """What a value in `source` is multiplied by to give `target`; None if they are unrelated."""
    source, target = _plain(source), _plain(target)
    if source == target:
        return 1.0
    for family in _FAMILIES:
        if source in family and target in family:
            return family[source] / family[target]
    return None
