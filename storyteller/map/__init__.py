"""The story map: what to show, where it goes, and how it is drawn."""
