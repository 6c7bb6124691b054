"""Plans a still: a pattern's group with images in place of its loop, for a view that a shader cannot compute.

The images hold the field before the palette, so the ramp, its cycling and the group's other outputs all stay live.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...graph import Complex, Real, Type, Value, Vector
from ...graph.maths import fract, stretch, white_noise
from ...patterns import Field, Pattern, Sample
from ...patterns.base import SPHERE
from ...recipes.picture import FIELD_IMAGES
from .groups import Matrix, as_outputs, input_feeds, lower_outputs, relays, with_lone_outputs
from .plan import Link, TreeBuilder, TreePlan, group_inputs
from .sockets import outputs_of

_SAME_MOMENT = 1e-3  # in seconds


class Still(NamedTuple):
    """The baked images of a pattern's field, and where and when they apply."""

    images: Mapping[str, Any]  # keyed by the names in FIELD_IMAGES
    size: tuple[int, int]
    area: tuple[complex, complex] | None  # the centre and size of the UV area covered, or None if the image repeats
    only_at: float | None  # the time shown, if the pattern moves. At any other time the live loop runs.


def plan_still(pattern: Pattern, live: TreePlan, still: Still, working: Matrix | None) -> TreePlan:
    """Plans a group that has the sockets of `live`, but reads the field from the still's images."""
    wiring = TreeBuilder()
    feeds = input_feeds(wiring, pattern)
    place = lower_outputs(wiring, {"place": _jittered_coordinates(pattern, still)}, feeds)["place"]
    is_round = pattern.space == SPHERE
    for layer in FIELD_IMAGES:
        settings = {"image": still.images[layer], "interpolation": "Closest"}
        feeds[f"{layer} layer"] = Link(
            wiring.node("ShaderNodeTexEnvironment", {0: place}, **settings)
            if is_round
            else wiring.node("ShaderNodeTexImage", {0: place}, extension="EXTEND", **settings)
        )
    found = with_lone_outputs(
        wiring, pattern, lower_outputs(wiring, _field_from_images(pattern), feeds), feeds, working
    )
    found |= relays(pattern)
    results = [found[name] for name in outputs_of(pattern)]
    if still.only_at is not None:
        is_now = wiring.math("COMPARE", feeds["time"], still.only_at, _SAME_MOMENT)
        computed = wiring.group(live, group_inputs(len(live.inputs)))
        results = [
            wiring.mix(Type.REAL if socket.kind == "Float" else Type.VECTOR, is_now, *pair)
            for socket, *pair in zip(live.outputs, computed, results, strict=True)
        ]
    return wiring.finish(f"{live.name} still", live.inputs, live.outputs, results)


def _varied(pattern: Pattern) -> tuple[Sample, Complex]:
    """Returns the point of the images that Vary shows on this object, and the turn that it gives them."""
    return pattern.moved_whole(Sample.inputs()) if pattern.uses("vary") else (Sample.inputs(), Complex.of(1))


def _jittered_coordinates(pattern: Pattern, still: Still) -> Value:
    """Returns the coordinates at which to read the images, with a random jitter of about a texel.

    Palette positions cannot be interpolated. So each sample takes one nearby texel, and the renderer averages the
    resulting colours.
    """
    at, (width, height) = _varied(pattern)[0], still.size
    if pattern.space == SPHERE:
        return at.direction + (white_noise(at.direction) - 0.5) * (2.5 / height)
    jitter = white_noise(Vector.join(at.uv.x, at.uv.y, 0.5)) - 0.5
    uv = fract(at.uv)
    if still.area:
        middle, span = still.area
        uv = stretch(at.uv - middle, complex(1 / span.real, 1 / span.imag)) + (0.5 + 0.5j)
    return uv + stretch(Complex.join(jitter.x, jitter.y), complex(1 / width, 1 / height))


def _field_from_images(pattern: Pattern) -> dict[str, Value]:
    """Rebuilds the field from the images' values, and adds the live phase to the palette position."""
    color, palette, surface = (Vector.input(f"{layer} layer") for layer in FIELD_IMAGES)
    position: Real = fract(palette.x + pattern.phase(pattern.paced(Sample.inputs()), palette.z))
    tilt = Complex.join(surface.x, surface.y) * _varied(pattern)[1]
    return as_outputs(Field(color, position, weight=palette.y, mask=surface.z, height=palette.z, tilt=tilt))
