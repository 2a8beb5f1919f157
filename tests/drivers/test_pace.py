from plal.drivers.clock import SimulatedClock
from plal.drivers.scanner.base import Motion
from plal.drivers.scanner.pace import Pace
from tests.drivers.support import RIG


def test_progress_that_is_heard_of_late_is_no_speed_above_the_one_asked():
    pace = Pace(1000, RIG.path, SimulatedClock())
    for at, travelled_mm in [(0.1, 100), (0.4, 150), (0.5, 500), (1.5, 1500)]:
        pace.check(Motion(at, True, (at,), travelled_mm))
    assert pace.mean_speed(since=0.3, seconds=1) == 1000
