"""The emulated counterpart of a campaign's rig."""

import datetime
from collections.abc import Callable

from plal.campaign.calibration import Calibration
from plal.campaign.devices import ChangerSpec, LaserSpec, ScannerSpec, Spiral
from plal.campaign.rig import DRY_RUN, KEYS, Control, Fixed, RigSpec
from plal.campaign.spec import CampaignSpec

# For settings that the campaign neither varies nor fixes.
_STAND_INS: dict[Control, float] = {"fluence": 1.0, "time": 1.0, "speed": 100.0}


def spans(rig: RigSpec, spec: CampaignSpec) -> dict[Control, tuple[float, float]]:
    return {control: (value, value) for control, value in _STAND_INS.items()} | rig.spans(spec)


def emulated_rig(
    rig: RigSpec, spec: CampaignSpec, url_of: Callable[[str], str], speedup: float
) -> RigSpec:
    """The same bindings, limits and calibration, with every port replaced."""
    rig.check_against(spec)
    bound = {name: control for control, (name, _) in rig.bound(spec).items()}
    fixed = _STAND_INS | rig.fixed.values
    ranges = spans(rig, spec)
    calibration = rig.calibration
    if calibration is None or "fluence" not in (*bound.values(), *rig.fixed.values):
        calibration = _synthetic_calibration(*ranges["fluence"])
    return RigSpec(
        inbox=(f"{DRY_RUN}/inbox",),
        speedup=speedup,
        bindings={name: bound.get(name, "operator") for name in spec.parameters},
        fixed=Fixed(**{KEYS[key]: fixed[key] for key in fixed if key not in bound.values()}),
        limits=rig.limits,
        laser=LaserSpec(port=url_of("laser")),
        scanner=ScannerSpec(port=url_of("scanner"), gates_beam=rig.scanner.gates_beam),
        changer=ChangerSpec(port=url_of("changer")),
        spiral=rig.spiral if speedup == 1 else _magnified(ranges["speed"][1] * speedup),
        calibration=calibration,
    )


def _synthetic_calibration(low: float, high: float) -> Calibration:
    return Calibration(
        date=datetime.date(2000, 1, 1),
        rate_hz=10_000,
        level_percent=(35, 100),
        fluence_j_cm2=(max(0.0, low / 2), max(high, 1e-6) * 1.25),
        synthetic=True,
    )


def _magnified(mm_per_real_second: float) -> Spiral:
    """A sped-up scanner would need more arcs a second than any host can send, so they grow."""
    radius = max(10, round(mm_per_real_second / 50))
    return Spiral(diameter_mm=2 * radius, hatch_um=100 * radius, inner_radius_mm=radius / 2)
