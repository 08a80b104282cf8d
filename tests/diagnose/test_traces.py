import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowdview.core.parts import PartType
from crowdview.diagnose.traces import trace_to_json, trace_to_text
from crowdview.methods.inputs import Forced
from crowdview.pipeline.settings import Settings
from tests.methods.scenes import person, question

people = st.builds(
    person,
    st.integers(-20, 200),
    st.integers(-20, 120),
    st.floats(-1.5, 3),
    st.sampled_from(list(PartType)),
    st.integers(60, 160),
)
ids = st.frozensets(st.integers(1, 25), max_size=2)


@given(st.lists(people, max_size=25), st.sampled_from(["crowd", "paper", "full-body"]), ids, ids)
def test_every_hypothesis_ends_with_exactly_one_outcome(crowd, method, forced_in, forced_out):
    settings = Settings(method, "dpm")
    asked = question(*crowd, forced=Forced(forced_in, forced_out - forced_in))
    trace = settings.method.decide(asked, settings.constants)
    account = json.loads(json.dumps(trace_to_json(trace), allow_nan=False))

    told = account["hypotheses"]
    assert not len(trace.undecided())
    assert [h["id"] for h in told] == list(range(1, len(crowd) + 1))
    assert all(h["reason"] and 1 <= h["step"] <= len(account["steps"]) for h in told)
    accepted = [h for h in told if h["accepted"]]
    assert [h["id"] for h in accepted] == trace.detections.id.tolist()
    assert np.array_equal(np.reshape([h["box"] for h in accepted], (-1, 4)), trace.detections.box)
    subjects = [(step["subject"], step["number"]) for step in account["steps"] if step["subject"]]
    assert all(told[subject - 1]["step"] == number for subject, number in subjects)
    assert f"Detections: {len(accepted)}" in trace_to_text(trace)
