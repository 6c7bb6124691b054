"""Makes the keyframes and drivers of the Animate and Music panels, and reads animation into recipes."""
