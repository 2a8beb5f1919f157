"""How a campaign's samples are measured: the `[dls]` and `[uvvis]` tables, and the sources."""

from pydantic import PositiveFloat, PositiveInt

from plal.campaign.models import Section

# Where an output's value can come from, with the unit that the instrument gives it in.
SOURCE_UNITS = {
    "dls.number_mean": "nm",
    "dls.area_mean": "nm",
    "dls.volume_mean": "nm",
    "dls.intensity_mean": "nm",
    "dls.z_average": "nm",
    "dls.fwhm": "nm",
    "dls.pdi": "",
    "dls.zeta": "mV",
    "uvvis.absorbance": "",
    "uvvis.concentration": "mg/mL",
    "uvvis.peak_height": "",
    "uvvis.peak_position": "nm",
}


class DlsMethod(Section):
    records: PositiveInt = 1
    """Size records that make one complete measurement."""
    dispersant: str | None = None
    viscosity_cp: PositiveFloat | None = None
    temperature_c: float | None = None
    angle_deg: PositiveFloat | None = None


class UvVisMethod(Section):
    wavelength_nm: PositiveFloat | None = None
    window_nm: tuple[PositiveFloat, PositiveFloat] | None = None
    """Where a peak is looked for."""
    reference_dilution: PositiveFloat = 1.0
    reference_path_length_mm: PositiveFloat = 10.0
    dilution: PositiveFloat | None = None
    """What samples are diluted by unless one says otherwise; the reference if not given."""
    path_length_mm: PositiveFloat | None = None
    mg_per_ml_per_absorbance: PositiveFloat | None = None
    """The calibration, at the reference dilution and path length."""
