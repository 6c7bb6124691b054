"""Deep zoom by perturbation, for views beyond the precision of float64.

A reference orbit is computed in big integers, and each pixel iterates only its delta: its small difference from that
orbit. In this package a "place" is a position in the picture, measured from the view's centre in "pictures", which are
units of the picture's shorter side. The "pixel" is the point of the complex plane at a place. A "fold" is an absolute
value of the real part, the imaginary part or both, as in the Burning Ship.
"""
