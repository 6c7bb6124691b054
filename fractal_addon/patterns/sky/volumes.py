"""The base class of patterns that can fill a volume. A renderer samples their medium, and a picture ray-marches it."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ...graph import Real, Vector, iterate
from ...graph.maths import dot, exp, look_up, maximum, norm, normalized, select, sqrt
from ...parameters.kinds import Angle, Number, Pair, Switch, Whole
from ...surface.projections import turned
from ..base import FLAT, SPHERE, TILE, VOLUME, Field, Pattern, Sample
from ..controls import MUSICAL

_MARCHED = (("volume", True),)
_FOCAL_LENGTH = 1.4  # in units of the picture's shorter side
_OPAQUE = 0.002  # the transmittance at which a ray stops


class _VolumeRay(NamedTuple):
    """The loop state of a ray: its transmittance (`clear`), how far it has gone, and the light it has gathered."""

    clear: Real
    distance: Real
    red: Real
    green: Real
    blue: Real


class Volumetric(Pattern):
    """A pattern that has both a 2D form for the sky and a 3D medium for volumes."""

    spaces: ClassVar = (FLAT, TILE, SPHERE, VOLUME)
    half_height: ClassVar[float] = 1  # the half height of the bounding ellipsoid, whose radius is 1
    has_a_front: ClassVar[bool] = False  # whether the medium is best seen from -Y
    medium_parameters: ClassVar[tuple[str, ...]]  # the names of the parameters that affect the medium

    volume = Switch(False, "Draw the pattern as a 3D volume seen from the eye, as Add Volume does", section="")
    eye = Pair(
        (0, -2.6), "Where the eye is, in radii. A flat picture looks at the middle", section="Eye", only_with=_MARCHED
    )
    eye_height = Number(0.9, "How high the eye is, in radii", section="Eye", only_with=_MARCHED)
    eye_turn = Angle(0, "Turns a panorama about the volume's Z", section="Eye", only_with=_MARCHED)
    ray_steps = Whole(96, "The number of samples along each ray", section="Eye", limits=(8, 2000), only_with=_MARCHED)

    def medium(self, place: Vector, time: Real) -> Field:
        """Returns the medium at a position, as a `Field`.

        The field's colour is the emission and its mask is the extinction, both per unit length.
        """
        raise NotImplementedError

    def far_field(self, at: Sample) -> Field:
        """Evaluates the pattern's 2D form, in which it is a distant part of the sky."""
        raise NotImplementedError

    def background(self, at: Sample) -> Vector:
        """Returns the light that comes from behind the volume."""
        return Vector.of(0)

    @property
    def is_marched(self) -> bool:
        return self.volume and self.space != VOLUME

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Asks for one sample when marching, as the faintest background stars are not worth more rays per pixel."""
        return 1 if self.is_marched else super().prefiltered_samples(values, pixel)

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. In a volume, only those of the medium do."""
        return name in (*self.medium_parameters, *MUSICAL) if self.space == VOLUME else super().has_effect(name)

    def plain_field(self, at: Sample) -> Field:
        if self.space == VOLUME:
            return self.medium(at.direction, at.time)
        if not self.volume:
            return self.far_field(at)
        light, clear = self._march(self._heading(at), at.time)
        return Field(light + self.background(at) * clear, mask=1 - clear, height=1 - clear)

    @property
    def _eye(self) -> Vector:
        return Vector.join(self.eye.x, self.eye.y, self.eye_height)

    def _heading(self, at: Sample) -> Vector:
        """Returns the direction of a sample's ray. In a flat picture the camera looks at the origin."""
        if self.space == SPHERE:
            return turned(at.direction, self.eye_turn, Real.of(0))
        forward = normalized(Vector.of((0, 1e-4, 0)) - self._eye)
        right = normalized(Vector.join(forward.y, -forward.x, 0))
        up = Vector.join(right.y * forward.z, -(right.x * forward.z), right.x * forward.y - right.y * forward.x)
        return normalized(forward * _FOCAL_LENGTH + right * at.point.x + up * at.point.y)

    def _ray_interval(self, heading: Vector) -> tuple[Real, Real]:
        """Returns the distances along a ray at which it enters and leaves the bounding ellipsoid."""
        to_ball = Vector.of((1, 1, 1 / self.half_height))
        eye, along = self._eye * to_ball, heading * to_ball
        middle = -dot(eye, along) / norm(along)
        half = sqrt(middle * middle - (norm(eye) - 1) / norm(along))
        return maximum(middle - half, 0), maximum(middle + half, 0)

    def _march(self, heading: Vector, time: Real) -> tuple[Vector, Real]:
        """Marches a ray through the medium, and returns the light that it gathers and its transmittance."""
        near, far = self._ray_interval(heading)
        stride, palette = (far - near) / self.ray_steps, self.own_palette

        def step(ray: _VolumeRay) -> _VolumeRay:
            here = self.medium(self._eye + heading * ray.distance, time)
            emitted = look_up(palette, here.position) * here.weight + here.color if palette else here.color
            depth = here.mask * stride
            passed = exp(-depth)
            light = emitted * (select(depth < 0.01, 1 - depth * 0.5, (1 - passed) / depth) * stride * ray.clear)
            return _VolumeRay(
                ray.clear * passed, ray.distance + stride, ray.red + light.x, ray.green + light.y, ray.blue + light.z
            )

        start = _VolumeRay(Real.of(1), near + stride * 0.5, Real.of(0), Real.of(0), Real.of(0))
        last = iterate(start, step, lambda ray: (ray.distance < far) & (ray.clear > _OPAQUE), self.ray_steps).last
        return Vector.join(last.red, last.green, last.blue), last.clear
