from unittest.mock import Mock

import httpx
import pytest

from plal.flows.launch import begin_patiently


def refusal(status):
    return httpx.HTTPStatusError("", request=Mock(), response=httpx.Response(status))


def test_a_run_that_a_busy_server_turns_away_begins_when_it_has_room():
    flow = Mock(side_effect=[refusal(503), refusal(503), "met"])
    begin_patiently(flow, has_begun=lambda: False)
    assert flow.call_count == 3


@pytest.mark.parametrize(
    ("status", "has_begun", "tries"), [(503, True, 1), (401, False, 1), (503, False, 5)]
)
def test_no_other_failure_is_tried_again_and_none_for_ever(status, has_begun, tries):
    flow = Mock(side_effect=refusal(status))
    with pytest.raises(httpx.HTTPStatusError):
        begin_patiently(flow, lambda: has_begun)
    assert flow.call_count == tries
