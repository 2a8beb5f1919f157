import pytest

from plal.spec.outputs import Output
from plal.spec.plausible import doubt_of_result

TARGET = {"unit": "nm", "target": 35, "tolerance": 5}


@pytest.mark.parametrize(
    ("keys", "value", "is_doubted"),
    [
        (TARGET, 35_000, True),
        (TARGET, 0.035, True),
        (TARGET, 3000, False),
        ({"unit": "nm", "source": "dls.z_average", "max": 20}, 15_000, True),
        ({"unit": "nm", "max": 1000}, 1.5, False),
        ({"unit": "nm", "min": 1}, 800, False),
        ({"unit": "mg", "max": 0.01}, 50, False),
    ],
)
def test_a_size_that_looks_like_another_unit_is_questioned(keys, value, is_doubted):
    doubt = doubt_of_result("width", Output.model_validate(keys), value)
    assert ("may not be in nm" in str(doubt)) == is_doubted
