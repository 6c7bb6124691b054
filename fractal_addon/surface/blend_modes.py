"""How a layer lies on the layers below it. Colours are blended as linear light, as Blender's Mix node does."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from ..color.srgb import LUMINANCE
from ..graph import Complex, Real, Vector
from ..graph.maths import clamp, dot, maximum, minimum, mix, select, sqrt
from ..parameters.configurable import Configurable
from ..parameters.kinds import Choice, Number, Switch, Toggle

SECTION = "Layers"


class Composite(NamedTuple):
    """A layer, or a stack of them. The default is nothing at all."""

    color: Vector = Vector.of(0)  # times the coverage
    mask: Real = Real.of(0)
    height: Real = Real.of(0)
    tilt: Complex = Complex.of(0)
    coverage: Real = Real.of(0)


def _screen(below: Real, own: Real) -> Real:
    """Light past white adds. The usual formula would darken it."""
    return below + own - minimum(below, 1) * minimum(own, 1)


def _overlay(below: Real, own: Real) -> Real:
    return select(below < 0.5, below * own * 2, _screen(below * 2 - 1, own))


def _soft_light(below: Real, own: Real) -> Real:
    return mix(below * minimum(below, 1), _screen(below, below), minimum(own, 1))


class Mode(NamedTuple):
    help: str
    blend: Callable[[Real, Real], Real]  # of one channel below, and the layer's own
    hides: bool = False  # what is below, within its mask


MODES = {
    "normal": Mode("Cover what is below", lambda _, own: own),
    "screen": Mode("Brighten, as two slides on one screen do. Black changes nothing", _screen),
    "add": Mode("Add its light", lambda below, own: below + own),
    "in_front": Mode("Add its light, and hide what is behind its shape", lambda below, own: below + own, hides=True),
    "lighten": Mode("Take the brighter", maximum),
    "multiply": Mode("Darken, as a sheet of colored glass does. White changes nothing", lambda below, own: below * own),
    "darken": Mode("Take the darker", minimum),
    "overlay": Mode("Multiply the darks below, and screen the lights", _overlay),
    "soft_light": Mode("A gentler overlay", _soft_light),
    "difference": Mode("Take the lesser from the greater", lambda below, own: abs(below - own)),
}
MASK_OFFSETS = {"own": 0, "below": -1, "above": 1}  # in the stack, from the layer that is masked
_MASKED = tuple(("layer_mask", name) for name in MASK_OFFSETS)


class Blending(Configurable):
    title = "Layer"
    context: ClassVar = {
        "has_mask": True,  # whether the layer's pattern has a shape, and a height
        "has_masking": True,  # whether there is a layer where `layer_mask` points
    }

    visible = Switch(True, "Show the layer. A hidden one can still mask another", section="")
    blend = Choice(
        "normal",
        "How the layer's color meets the layers below",
        section=SECTION,
        among={name: mode.help for name, mode in MODES.items()},
    )
    opacity = Number(1, "How strongly the layer shows", section=SECTION, limits=(0, 1))
    layer_mask = Choice(
        "none",
        "Which layer says where this one shows",
        section=SECTION,
        label="Mask",
        among={
            "none": "It shows everywhere",
            "own": "This layer itself",
            "below": "The next layer down",
            "above": "The next layer up",
        },
    )
    layer_mask_by = Choice(
        "shape",
        "What of that layer is the mask",
        section=SECTION,
        label="By",
        among={"shape": "The set, or the gas", "brightness": "How bright it looks"},
        only_with=_MASKED,
    )
    invert_layer_mask = Toggle(
        False, "Show the layer outside the mask", section=SECTION, label="Invert", only_with=_MASKED
    )

    def over(self, below: Composite, own: Composite, masking: Composite) -> Composite:
        """`masking` is the layer that `layer_mask` names."""
        if not self.visible:
            return below
        is_masked = self.layer_mask != "none" and self.options["has_masking"]
        share = self.opacity * self._mask(masking) if is_masked else self.opacity
        color, mask, shaping = own.color, own.mask, share
        if self.blend != "normal" and below.coverage.node != Real.of(0).node:
            beneath = below.color * (1 / below.coverage)
            beneath *= 1 - own.mask if MODES[self.blend].hides else 1
            channels = ((beneath.x, color.x), (beneath.y, color.y), (beneath.z, color.z))
            blended = Vector.join(*(MODES[self.blend].blend(*pair) for pair in channels))
            color = mix(color, blended, below.coverage)  # over nothing, every mode is normal
            # What shows through keeps its relief, except where this layer's own set lies.
            shaping = share * mix(Real.of(1), own.mask if self.options["has_mask"] else Real.of(0), below.coverage)
            mask = mix(mask, Real.of(1), below.coverage)
        return Composite(
            mix(below.color, color, share),
            mix(below.mask, mask, shaping),
            mix(below.height, own.height, shaping),
            mix(below.tilt, own.tilt, shaping),
            mix(below.coverage, Real.of(1), share),
        )

    def _mask(self, layer: Composite) -> Real:
        mask = layer.mask if self.layer_mask_by == "shape" else clamp(sqrt(dot(layer.color, Vector.of(LUMINANCE))))
        return select(self.invert_layer_mask, 1 - mask, mask)
