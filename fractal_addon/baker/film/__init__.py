"""Baking of animations: numbered frames, videos, and zooms that are drawn from an exponential map.

In this package a "picture", as a unit of length, is the frame's shorter side. A "depth" is minus the natural logarithm
of a length in the plane.
"""
