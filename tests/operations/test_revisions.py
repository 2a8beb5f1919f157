import pytest


@pytest.fixture
def sample(bench):
    bench("record", bench.ids[0], "size=120", "absorbance=1.4", "time=5")
    return bench.ids[0]


def test_a_new_parameter_waits_for_what_the_old_samples_had(bench, sample, edit_spec):
    edit_spec("[outputs.size]", '[parameters.liquid]\nchoices = ["IPA", "water"]\n[outputs.size]')
    assert "earlier = { value" in bench("status", fails=True).err
    edit_spec('"water"]', '"water"]\nearlier = { value = "IPA" }')
    assert bench.row(sample)["liquid"] == "IPA"
    edit_spec('\nearlier = { value = "IPA" }', "")
    assert bench.row(sample)["liquid"] == "IPA"


def test_a_renaming_and_a_new_unit_carry_the_old_values_over(bench, sample, edit_spec):
    edit_spec("[parameters.time]", "[parameters.duration]")
    assert "renamed" in bench("status", fails=True).err
    edit_spec("[parameters.duration]", '[parameters.duration]\nearlier = { name = "time" }')
    assert bench.value(sample, "duration") == 5
    edit_spec('unit = "min"', 'unit = "s"')
    assert "factor = 60" in bench("status", fails=True).err
    edit_spec('name = "time"', "factor = 60")
    assert bench.value(sample, "duration") == 300
    edit_spec('unit = "s"', 'unit = "h"')
    assert "had the unit 's'" in bench("status", fails=True).err


def test_typed_results_follow_their_output(bench, sample, edit_spec):
    edit_spec("[outputs.size]", "[outputs.diameter]")
    assert "'size', which has results, is gone" in bench("status", fails=True).err
    edit_spec("[outputs.diameter]", '[outputs.diameter]\nearlier = { name = "size" }')
    assert bench.value(sample, "diameter") == 120


def test_a_changed_source_is_recomputed_from_the_records(bench, edit_spec):
    sample = bench.ids[0]
    bench.measure(sample, 100, 1.0)
    assert bench.value(sample, "absorbance") == 1.0
    edit_spec('source = "uvvis.absorbance"', 'source = "uvvis.concentration"')
    assert bench.value(sample, "absorbance") == 2.0
    edit_spec("reference_dilution = 1000", "reference_dilution = 500")
    assert bench.value(sample, "absorbance") == 4.0
