"""The longest texts that a player may give, in characters, and the largest cast."""

NAME = 200
ALT = 1000  # What a picture shows.
ART_STYLE = 1000
APPEARANCE = 2000
CAST = 500
MOVE = 20_000
SETUP = 50_000
PASSAGE = 1_000_000  # An opening may be a whole novel.
SHORTEST_GAP, LONGEST_GAP = 2, 200  # Turns between the pictures that the narrator chooses.
