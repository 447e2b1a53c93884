from memory.scene import Choice, Cost, Start
from stories.history.line import Line


def story_so_far(line: Line, start: Start, budget: int, cost: Cost) -> Choice:
    """Summaries of what lies before the window. A gap in them is named in `left_out`."""
    return Choice()
