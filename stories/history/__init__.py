"""The rules of Undo, Redo, takes and edits. Nothing else writes the tree, the line or the head."""
