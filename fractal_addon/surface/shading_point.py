"""The shading point, and the ways to take it back to before its mesh was deformed or its transform was applied."""

from typing import NamedTuple

from ..graph import Complex, Real, Vector, traced_inputs
from ..graph.maths import dot, length, norm, normalized, select

# The add-on keeps these up to date, and shaders read them by name. Each reads as zero where it is missing.
UNAPPLY_ROWS = ("fractal_unapply_x", "fractal_unapply_y", "fractal_unapply_z")  # custom properties of the object
REST_NORMAL = "fractal_rest_normal"  # an attribute of the mesh
OWN_FIT, OWN_UP = "fractal_fit", "fractal_up"  # custom properties of the object
PROJECTOR_AXES = ("projector_x", "projector_y", "projector_z")

_Rows = tuple[Vector, Vector, Vector]


class ShadingPoint(NamedTuple):
    """The geometry that a renderer supplies for one point on an object."""

    uv: Complex
    generated: Vector  # from 0 to 1 across the undeformed object's bounds; for the world, the direction
    local: Vector  # in the object's space
    normal: Vector  # in the object's space
    window: Complex
    view: Complex  # the X and Y in camera space, which Cycles can differentiate, unlike `window`
    screen_aspect: Real
    location: Vector  # the object's location in the world
    scale: Vector  # the object's scale
    center: Vector  # the centre of the bounding box that `generated` spans, before the object's scale
    size: Vector  # half of each side of that bounding box
    projected: Vector  # in the projector's space
    projector_x: Vector  # the projector's three axes, in the world
    projector_y: Vector
    projector_z: Vector
    rest_normal: Vector  # the normal before the mesh was deformed; zero on a mesh that nothing deforms
    rest_offset: Vector  # from the point to its place before the mesh was deformed, in the world
    # These are the rows of the matrix that undoes the transforms applied to the mesh, minus the identity matrix.
    unapply_x: Vector
    unapply_y: Vector
    unapply_z: Vector
    unapply_offset: Vector
    world: Vector  # the position in the world
    world_normal: Vector
    # X and Y are the lengths in the object's units of one tile and of one whole picture that suit it. Z is a number
    # that objects share if one mapping suits them all. It is negative if the object insists on its own fit.
    own_fit: Vector
    own_up: Vector  # the object's axis that stood upright when it first got a Where

    @classmethod
    def inputs(cls) -> "ShadingPoint":
        """Returns an instance whose fields are all inputs of the graph."""
        return cls(**traced_inputs(cls))

    @property
    def from_center(self) -> Vector:
        """Returns the point's position before the mesh was deformed, relative to the centre of its bounding box."""
        return (self.generated - 0.5) * self.size * 2

    def at_rest(self) -> "ShadingPoint":
        """Returns the point as it was before a rig, a shape key or a modifier deformed the mesh."""
        is_deformed = norm(self.rest_normal) > 0
        return self._replace(
            local=select(is_deformed, self.from_center + self.center, self.local),
            normal=select(is_deformed, normalized(self.rest_normal), self.normal),
        )

    def before_apply(self) -> "ShadingPoint":
        """Returns the point as it was before the object's transform was applied to the mesh (Ctrl+A).

        The earlier bounding box is exact only if the applied rotation is a multiple of a right angle.
        """
        rows, columns = self._unapply_rows, _inverse_columns(self._unapply_rows)
        size = Vector.join(*(length(row * self.size) for row in rows))
        generated = _times(rows, self.from_center) * Vector.join(0.5 / size.x, 0.5 / size.y, 0.5 / size.z) + 0.5
        is_applied = norm(self.unapply_x) + norm(self.unapply_y) + norm(self.unapply_z) > 0
        return self._replace(
            generated=select(is_applied, generated, self.generated),
            local=_times(rows, self.local) + self.unapply_offset,
            normal=normalized(_times(columns, self.normal)),
            scale=Vector.join(*(length(column * self.scale) for column in columns)),
            center=_times(rows, self.center) + self.unapply_offset,
            size=size,
        )

    def applied(self, vector: Vector) -> Vector:
        """Takes a vector from the space that `before_apply` gives to the object's present space."""
        x, y, z = _inverse_columns(self._unapply_rows)
        return x * vector.x + y * vector.y + z * vector.z

    @property
    def _unapply_rows(self) -> _Rows:
        x, y, z = map(Vector.of, ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
        return self.unapply_x + x, self.unapply_y + y, self.unapply_z + z

    @property
    def projected_at_rest(self) -> Vector:
        """Returns the point's position in the projector's space before the mesh was deformed."""
        to_projector = _inverse_columns((self.projector_x, self.projector_y, self.projector_z))
        return self.projected + _times(to_projector, self.rest_offset)


def _times(rows: _Rows, vector: Vector) -> Vector:
    """Multiplies a vector by the matrix that has these rows."""
    return Vector.join(*(dot(row, vector) for row in rows))


def _inverse_columns(rows: _Rows) -> _Rows:
    """Returns the columns of a matrix's inverse. Given a matrix's columns, it returns the rows of the inverse."""
    x, y, z = rows
    scale = 1 / dot(x, _cross(y, z))
    return _cross(y, z) * scale, _cross(z, x) * scale, _cross(x, y) * scale


def _cross(a: Vector, b: Vector) -> Vector:
    return Vector.join(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
