from stories.models.head import Head, LineStep, Narration
from stories.models.pictures import CastMember, Picture, Portrait, WaitingPicture
from stories.models.scenario import HiddenScenario, Scenario
from stories.models.sharing import Character, ScenarioShare, StoryShare
from stories.models.story import Story
from stories.models.tree import Branch, Kind, Passage, SavePoint, Wording

__all__ = [
    "Branch",
    "CastMember",
    "Character",
    "Head",
    "HiddenScenario",
    "Kind",
    "LineStep",
    "Narration",
    "Passage",
    "Picture",
    "Portrait",
    "SavePoint",
    "Scenario",
    "ScenarioShare",
    "Story",
    "StoryShare",
    "WaitingPicture",
    "Wording",
]
