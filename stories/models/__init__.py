from stories.models.head import Head, LineStep, Narration
from stories.models.scenario import Scenario
from stories.models.sharing import Character, ScenarioShare, StoryShare
from stories.models.story import Story
from stories.models.tree import Branch, Kind, Passage, SavePoint, Wording

__all__ = [
    "Branch",
    "Character",
    "Head",
    "Kind",
    "LineStep",
    "Narration",
    "Passage",
    "SavePoint",
    "Scenario",
    "ScenarioShare",
    "Story",
    "StoryShare",
    "Wording",
]
