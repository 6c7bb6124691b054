"""The Loop, Morph and Zoom buttons, and the export of animation to recipes."""
