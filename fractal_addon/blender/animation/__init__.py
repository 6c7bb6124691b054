"""The work of the Animate operators (Loop, Morph and Zoom), and the export of animation to recipes."""
