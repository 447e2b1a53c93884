"""Having pictures painted: of passages and of the cast."""
