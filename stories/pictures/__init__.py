"""Covers, portraits and the pictures of passages. A row names its file by a digest.

- `cleaning.clean` turns any picture into the bytes that are stored. It is slow, so call it outside
  a transaction. `fields.PictureField` does it for a form.
- `scenes`, `cast` and `covers` store those bytes for a passage, a cast member, or a story or
  scenario, and tell open views. `memory.cast.in_scene` says who is in a passage's scene.
- `files.read` and `files.fitted` give the bytes back. `{% picture %}` shows them on a page.
"""
