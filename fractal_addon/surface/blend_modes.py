"""The blend modes and the compositing of layers. Colours are blended as linear light, as in Blender's Mix node."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from ..color.srgb import LUMINANCE
from ..graph import Complex, Real, Vector
from ..graph.maths import clamp, dot, maximum, minimum, mix, select, smoothstep, sqrt
from ..parameters.configurable import Configurable
from ..parameters.kinds import Choice, Number, Switch, Toggle
from .regions import Region

SECTION = "Layers"
_REVEAL_EDGE = 0.14  # the range of levels over which a point fades in


class Composite(NamedTuple):
    """The colour and surface values of one layer, or of a stack of layers. The default is an empty stack."""

    color: Vector = Vector.of(0)  # premultiplied by the coverage
    mask: Real = Real.of(0)
    height: Real = Real.of(0)
    tilt: Complex = Complex.of(0)
    coverage: Real = Real.of(0)


def _brightness(layer: Composite) -> Real:
    return clamp(sqrt(dot(layer.color, Vector.of(LUMINANCE))))


def _screen(below: Real, own: Real) -> Real:
    """Applies the screen blend to one channel. Light above 1 is added, since the usual formula would darken it."""
    return below + own - minimum(below, 1) * minimum(own, 1)


def _overlay(below: Real, own: Real) -> Real:
    return select(below < 0.5, below * own * 2, _screen(below * 2 - 1, own))


def _soft_light(below: Real, own: Real) -> Real:
    return mix(below * minimum(below, 1), _screen(below, below), minimum(own, 1))


class Mode(NamedTuple):
    """A blend mode, with its tooltip and its formula."""

    help: str
    blend: Callable[[Real, Real], Real]  # a function of one channel of the stack below and of the layer
    hides: bool = False  # whether the layer hides what is below it, within its mask


MODES = {
    "normal": Mode("Cover what is below", lambda _, own: own),
    "screen": Mode("Brighten, as two slides on one screen do. Black changes nothing", _screen),
    "add": Mode("Add the layer's light", lambda below, own: below + own),
    "in_front": Mode(
        "Add the layer's light, and hide what is behind its shape", lambda below, own: below + own, hides=True
    ),
    "lighten": Mode("Keep the brighter of the two colors", maximum),
    "multiply": Mode("Darken, as a sheet of colored glass does. White changes nothing", lambda below, own: below * own),
    "darken": Mode("Keep the darker of the two colors", minimum),
    "overlay": Mode("Multiply the darks below, and screen the lights", _overlay),
    "soft_light": Mode("A gentler overlay", _soft_light),
    "difference": Mode("Subtract the darker color from the brighter one", lambda below, own: abs(below - own)),
}
MASK_OFFSETS = {"own": 0, "below": -1, "above": 1}  # the masking layer's index, relative to the masked layer's
_MASKED = tuple(("layer_mask", name) for name in MASK_OFFSETS)


class Blending(Configurable):
    """The settings that composite one layer over the layers below: its blend mode, opacity and mask."""

    title = "Layer"
    parts = (Region,)
    context: ClassVar = {
        "has_mask": True,  # whether the layer's pattern has a shape, and a height
        "has_masking": True,  # whether there is a layer where `layer_mask` points
        "is_alone": False,  # whether it is its stack's only layer, whose finish then applies its Where
    }

    visible = Switch(True, "Show the layer. A hidden one can still mask another", section="")
    blend = Choice(
        "normal",
        "How the layer's color blends with the layers below",
        section=SECTION,
        among={name: mode.help for name, mode in MODES.items()},
    )
    opacity = Number(1, "How strongly the layer shows", section=SECTION, limits=(0, 1))
    layer_mask = Choice(
        "none",
        "Which layer masks this one",
        section=SECTION,
        label="Mask",
        among={
            "none": "The layer shows everywhere",
            "own": "This layer itself",
            "below": "The next layer down",
            "above": "The next layer up",
        },
    )
    layer_mask_by = Choice(
        "shape",
        "Which property of the masking layer is used as the mask",
        section=SECTION,
        label="By",
        among={"shape": "The layer's shape, such as the set or the gas", "brightness": "How bright the layer looks"},
        only_with=_MASKED,
    )
    invert_layer_mask = Toggle(
        False, "Show the layer outside the mask", section=SECTION, label="Invert", only_with=_MASKED
    )
    is_revealed = Switch(False, "Let Reveal uncover the layer, as a transition does", section="")
    reveal = Number(
        1,
        "How much of the layer shows, starting from its highest and brightest parts",
        section=SECTION,
        limits=(0, 1),
        only_with=(("is_revealed", True),),
    )

    def over(self, below: Composite, own: Composite, masking: Composite, where: Real | float = 1) -> Composite:
        """Composites the layer `own` over the stack `below`.

        `masking` is the layer that `layer_mask` names, and `where` is the share that its `Region` gives.
        """
        if not self.visible:
            return below
        is_masked = self.layer_mask != "none" and self.options["has_masking"]
        share = self.opacity * self._mask(masking) if is_masked else self.opacity
        share *= self._revealed(own) * where if self.is_revealed else where
        color, mask, relief_share = own.color, own.mask, share
        if self.blend != "normal" and below.coverage.node != Real.of(0).node:
            beneath = below.color * (1 / below.coverage)
            beneath *= 1 - own.mask if MODES[self.blend].hides else 1
            channels = ((beneath.x, color.x), (beneath.y, color.y), (beneath.z, color.z))
            blended = Vector.join(*(MODES[self.blend].blend(*pair) for pair in channels))
            # Where nothing is below, every mode acts as the normal mode.
            color = mix(color, blended, below.coverage)
            # What shows through keeps its relief, except where this layer's own set lies.
            relief_share = share * mix(Real.of(1), own.mask if self.options["has_mask"] else Real.of(0), below.coverage)
            mask = mix(mask, Real.of(1), below.coverage)
        return Composite(
            mix(below.color, color, share),
            mix(below.mask, mask, relief_share),
            mix(below.height, own.height, relief_share),
            mix(below.tilt, own.tilt, relief_share),
            mix(below.coverage, Real.of(1), share),
        )

    def _revealed(self, layer: Composite) -> Real:
        """Returns the share of a point that Reveal has uncovered."""
        brightness = _brightness(layer)
        level = mix(sqrt(clamp(layer.height)), brightness, Real.of(0.2)) if self.options["has_mask"] else brightness
        return smoothstep((level - 1 + self.reveal * (1 + _REVEAL_EDGE)) * (1 / _REVEAL_EDGE))

    def _mask(self, layer: Composite) -> Real:
        """Returns the mask that a layer gives, from its shape or its brightness, inverted if that is asked for."""
        mask = layer.mask if self.layer_mask_by == "shape" else _brightness(layer)
        return select(self.invert_layer_mask, 1 - mask, mask)
