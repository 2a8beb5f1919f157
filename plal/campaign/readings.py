"""What instruments report, whichever file it came in."""

from datetime import datetime
from typing import Literal

from plal.campaign.models import Frozen


class DlsRecord(Frozen):
    """One DLS or zeta reading. Every size is a diameter."""

    kind: Literal["dls"] = "dls"
    sample: str | None
    """The name as written in the file."""
    measured_at: datetime | None = None
    z_average_nm: float | None = None
    pdi: float | None = None
    number_mean_nm: float | None = None
    area_mean_nm: float | None = None
    volume_mean_nm: float | None = None
    intensity_mean_nm: float | None = None
    fwhm_nm: float | None = None
    zeta_mv: float | None = None


class Spectrum(Frozen):
    """One UV-Vis scan, as absorbance."""

    kind: Literal["uvvis"] = "uvvis"
    sample: str | None
    measured_at: datetime | None = None
    wavelength_nm: tuple[float, ...]
    absorbance: tuple[float | None, ...]
    """None where the detector saturated."""


Reading = DlsRecord | Spectrum
