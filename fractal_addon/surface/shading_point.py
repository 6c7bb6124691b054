"""What a renderer knows of a point on an object, and the same point before a pose or Apply Scale moved it."""

from typing import NamedTuple

from ..graph import Complex, Real, Vector, traced_inputs
from ..graph.maths import dot, norm, normalized, select

# The add-on keeps these two up to date, and shaders read them by name. Each reads as zero where it is missing.
APPLIED_SCALE = "fractal_applied_scale"  # a custom property of the object
REST_NORMAL = "fractal_rest_normal"  # an attribute of the mesh
PROJECTOR_AXES = ("projector_x", "projector_y", "projector_z")


class Surface(NamedTuple):
    uv: Complex
    generated: Vector  # from 0 to 1 across the undeformed object's bounds; for the world, the direction
    local: Vector  # in the object's space
    normal: Vector  # in the object's space
    window: Complex
    view: Complex  # across and up in the camera's space, which Cycles can differentiate as it cannot the window
    screen_aspect: Real
    location: Vector  # of the object, in the world
    scale: Vector  # of the object
    center: Vector  # of the bounds that `generated` spans, before that scale
    size: Vector  # half of each side of those bounds
    projected: Vector  # in the projector's space
    projector_x: Vector  # the projector's three axes, in the world
    projector_y: Vector
    projector_z: Vector
    rest_normal: Vector  # the normal before the mesh was deformed; zero on a mesh that nothing deforms
    rest_offset: Vector  # from the point to its place before the mesh was deformed, in the world
    applied_scale: Vector  # the scale that Apply Scale has moved into the mesh; zero if there is none

    @classmethod
    def inputs(cls) -> "Surface":
        return cls(**traced_inputs(cls))

    @property
    def from_center(self) -> Vector:
        """The point's place before the mesh was deformed, measured from the centre of its bounds."""
        return (self.generated - 0.5) * self.size * 2

    @property
    def applied(self) -> Vector:
        """The factor by which Apply Scale has stretched the mesh along each axis."""
        return select(norm(self.applied_scale) > 0, self.applied_scale, 1)

    def at_rest(self) -> "Surface":
        """The point as it was before a rig, a shape key or a modifier deformed the mesh."""
        is_deformed = norm(self.rest_normal) > 0
        return self._replace(
            local=select(is_deformed, self.from_center + self.center, self.local),
            normal=select(is_deformed, normalized(self.rest_normal), self.normal),
        )

    def before_apply(self) -> "Surface":
        """The point as it was before Apply Scale, when that scale was still the object's."""
        applied = self.applied
        inverse = Vector.join(1 / applied.x, 1 / applied.y, 1 / applied.z)
        return self._replace(
            generated=(self.generated - 0.5) * abs(applied) * inverse + 0.5,  # a negative scale mirrors it
            local=self.local * inverse,
            normal=normalized(self.normal * applied),
            scale=self.scale * abs(applied),
            center=self.center * inverse,
            size=self.size * abs(inverse),
        )

    @property
    def projected_at_rest(self) -> Vector:
        """The point's place in the projector's space before the mesh was deformed, by Cramer's rule."""
        x, y, z = self.projector_x, self.projector_y, self.projector_z
        parts = Vector.join(*(dot(self.rest_offset, _cross(*pair)) for pair in ((y, z), (z, x), (x, y))))
        return self.projected + parts * (1 / dot(x, _cross(y, z)))


def _cross(a: Vector, b: Vector) -> Vector:
    return Vector.join(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
