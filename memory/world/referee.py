"""The rules that the story's own changes to a tracker must keep. The player's need not."""

from memory.world import events as e
from memory.world.folding import State
from memory.world.trackers import Tracker, Value


def allowed(tracker: Tracker, proposed: Value, state: State) -> e.Changed | e.Set | None:
    """As much of a change as may happen. For a number, what is proposed is the difference."""
    was, last = state.value(tracker), state.readings.get(tracker.key)
    changed_at = last.narrated_at if last else None
    if changed_at is not None and state.narrations - changed_at < tracker.cooldown:
        return None
    if isinstance(was, bool | str):
        value = tracker.fitted(proposed)
        if value is None or value == was or (tracker.kind == "milestone" and was):
            return None
        return e.Set(tracker.key, value)
    if isinstance(proposed, bool | str) or (tracker.kind == "counter" and proposed < 0):
        return None
    if tracker.cap is not None:
        proposed = max(-tracker.cap, min(proposed, tracker.cap))
    value = tracker.fitted(was + proposed)
    if value is None or isinstance(value, str) or value == was:
        return None
    return e.Changed(tracker.key, round(value - was, 6))
