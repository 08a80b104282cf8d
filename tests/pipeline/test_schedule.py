from itertools import islice

from hypothesis import given
from hypothesis import strategies as st

from crowdview.pipeline.scheduling import CHUNK, FrameSchedule

frames = st.integers(1, 100)


@given(st.sets(frames), frames, st.dictionaries(st.integers(0, 99), frames))
def test_every_waiting_frame_comes_once_and_the_one_in_view_next(done, start, seeks):
    schedule, given_out, in_view = FrameSchedule(100, done, start), [], start
    for count, frame in enumerate(schedule):
        if in_view and in_view not in {*done, *given_out}:
            assert frame == in_view
        given_out.append(frame)
        if in_view := seeks.get(count):
            schedule.look_at(in_view)
    assert sorted([*given_out, *done]) == list(range(1, 101))


def test_a_chunk_is_finished_before_the_next_is_begun():
    first = list(islice(FrameSchedule(100, (), CHUNK + 5), CHUNK + 1))
    assert sorted(first) == list(range(CHUNK + 1, 2 * CHUNK + 2))


def test_long_footage_gets_a_coarse_pass_that_spreads_out_first():
    schedule = FrameSchedule(90_000, done=[76], in_view=500)
    frames = list(schedule.coarse(25, final=False))
    assert frames[:4] == [500, 1, 1201, 2401]
    assert sorted(frames) == sorted({500, *range(1, 90_000, 75)} - {76})
    assert next(iter(schedule)) == 500


def test_short_footage_gets_no_coarse_pass():
    assert not list(FrameSchedule(2000, done=[], in_view=1).coarse(25, final=False))
