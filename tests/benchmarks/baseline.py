"""What the product is compared with: notes in the system message, and a window that slides."""

from dataclasses import replace

from stories.models import Passage
from storyteller.narration import wording
from storyteller.narration.meter import Meter
from storyteller.narration.parts import Section, messages
from storyteller.narration.records import recorded


def sliding(record, reply_length):
    """The parts of the baseline's prompt for a turn that was played, filled to the same context.

    It has the same set-up and summary, and only that turn's notes: the fewer, the more story it
    carries, and the harder it is to match.
    """
    parts, _ = recorded(record)
    meter = Meter(record.per_letter, record.per_other_byte)
    last_reply = max(i for i, part in enumerate(parts) if part.role == "assistant")
    system = [part for part in parts if part.role == "system"] + [
        replace(part, role="system") for part in parts[last_reply:] if part.section == Section.NOTES
    ]
    window, passage = [], record.passage.parent
    while passage.depth and meter.total(messages(system + _told([passage, *window]))) <= (
        record.context - reply_length
    ):
        window.insert(0, passage)
        passage = Passage.objects.get(pk=passage.parent_id)
    return system + _told(window)


def story_carried(parts):
    return sum(len(part.text) for part in parts if part.section == Section.STORY)


def share_carried(records, reply_length):
    ours = sum(story_carried(recorded(record)[0]) for record in records)
    return ours / sum(story_carried(sliding(record, reply_length)) for record in records)


def _told(passages):
    return list(wording.story_parts(passages, None, {}, opening=False))
