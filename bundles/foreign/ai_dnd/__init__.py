"""The files of AI-DnD, and of its fork Adventure Storyteller."""
