"""The unlit form of a finish: its base colour plus its emission, and its alpha."""

from typing import ClassVar, NamedTuple

from ..graph import Real, Value, Vector, input_names
from ..graph.maths import clamp, greatest_part, maximum
from .finishes import EMISSION, IN_FRONT, PRINCIPLED, Finish, FinishInputs, Overlay, Shading, SurfaceOverlay


class Unlit(NamedTuple):
    """The colour and the alpha that a finish shows before any lighting."""

    color: Vector  # straight colour, not premultiplied by the alpha
    alpha: Real | None  # None if the finish is opaque everywhere

    @property
    def reads(self) -> set[str]:
        """Returns the names of the inputs that the colour and the alpha depend on."""
        return input_names(*(value for value in self if value is not None))


def unlit(finish: Finish, given: FinishInputs) -> Unlit:
    """Reads the colour and the alpha from the sockets of the finish's own shader."""
    if not isinstance(finish, Overlay):
        return _of_shader(finish, given)
    if finish.style == IN_FRONT:  # The glow round its shape needs an alpha too, or a file would lose it.
        light = _of_shader(finish, given).color * finish.share(given)
        cover = clamp(maximum(greatest_part(light), finish.share(given)))
        return Unlit(light * (1 / cover), cover)
    if not finish.glows:
        color, alpha = _of_shader(finish, given)
        return Unlit(color, finish.share(given) * (1 if alpha is None else alpha))
    # A glow's shader has its mask multiplied in. Here the mask becomes the alpha, which adds the same light.
    unmasked = given._replace(surface=Vector.join(given.tilt.x, given.tilt.y, 1))
    alpha = finish.share(given) / finish.share(unmasked) if finish.masked else None
    return Unlit(_of_shader(finish, unmasked).color, alpha)


def _of_shader(finish: Finish, given: FinishInputs) -> Unlit:
    """Returns the unlit colour and alpha of a finish's shader node, ignoring how an overlay is mixed in."""
    _, sockets = finish.shader(given)
    colors = {name: value for name, value in sockets.items() if isinstance(value, Vector)}
    numbers = {name: value for name, value in sockets.items() if isinstance(value, Real)}
    if "Strength" in numbers:  # an Emission or a Background node
        return Unlit(colors["Color"] * numbers["Strength"], None)
    black = Vector.of(0)
    emission = colors.get("Emission Color", black) * numbers.get("Emission Strength", 0)
    return Unlit(colors.get("Base Color", black) + emission, numbers.get("Alpha"))


class _UnlitFinish(Finish):
    """A finish that emits the unlit colour of another finish, `model`, for a card in a scene that has no light."""

    model: ClassVar[type[Finish]]

    @property
    def wants_slope(self) -> bool:
        return False

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. An input must reach the unlit colour or alpha."""
        if name in self.inputs:
            return name in unlit(self.model.of(self.options), FinishInputs.inputs()).reads
        return name != "displace"

    def shader(self, given: FinishInputs) -> tuple[str, dict[str, Value]]:
        """Returns the type of the shader node that emits the unlit colour, and the values for its sockets by name."""
        color, alpha = unlit(self.model.of(self.options), given)
        if alpha is None:
            return EMISSION, {"Color": color, "Strength": Real.of(1)}
        black: dict[str, Value] = {"Base Color": Vector.of(0), "Specular IOR Level": Real.of(0)}
        return PRINCIPLED, black | {"Alpha": alpha, "Emission Color": color, "Emission Strength": Real.of(1)}


class UnlitShading(_UnlitFinish, Shading):
    """The unlit version of `Shading`."""

    title, model = "Unlit Shading", Shading


class UnlitOverlay(_UnlitFinish, SurfaceOverlay):
    """The unlit version of `SurfaceOverlay`."""

    title, model = "Unlit Overlay", SurfaceOverlay
