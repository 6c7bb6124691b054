"""Recipes, each of which describes a whole picture as a stack of layers."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..color.palette import Palette
from ..errors import InputError, known_name, plain_name
from ..parameters.kinds import Choice
from ..patterns import Pattern
from ..patterns.escape.rules import FormulaText
from ..surface.blend_modes import MASK_OFFSETS, Blending
from ..surface.finishes import GLOWING, IN_FRONT, Shading, SurfaceOverlay
from .keys import Keys, parse_keys, value_at
from .layer import LayerRecipe
from .parts import PARTS, World

_BRINGS_SLIDERS = (Choice, FormulaText)

MOST_LAYERS = 8


@dataclass(frozen=True)
class Recipe:
    """An immutable description of a picture: a stack of layers, and the parts that say how it is shown.

    Most recipes have one layer. `pattern`, `parameters`, `animation`, `definition`, `palette` and `graph_inputs` refer
    to the top layer.
    """

    layers: tuple[LayerRecipe, ...]  # bottom to top
    title: str = field(default="", compare=False)
    description: str = field(default="", compare=False)
    # These three apply to a material. They hold only the values that were given, and the rest of a mapping is
    # fitted to the object.
    mapping: Mapping[str, Any] = field(default_factory=dict)
    finish: Mapping[str, Any] = field(default_factory=dict)
    projector: Mapping[str, Any] = field(default_factory=dict)
    # Each of these three is empty unless the recipe is an overlay, a world or a volume, respectively.
    overlay: Mapping[str, Any] = field(default_factory=dict)
    world: Mapping[str, Any] = field(default_factory=dict)
    volume: Mapping[str, Any] = field(default_factory=dict)
    part_keys: Mapping[str, Keys] = field(default_factory=dict)  # the parts' keys, by names such as "world.spin"

    def __post_init__(self) -> None:
        if not 1 <= len(self.layers) <= MOST_LAYERS:
            raise InputError(f"A recipe has from 1 to {MOST_LAYERS} layers, not {len(self.layers)}.")

    @classmethod
    def of(cls, pattern: object, title: str = "") -> Recipe:
        """Builds a one-layer recipe of the named pattern, with default values."""
        layer = LayerRecipe.of(pattern)
        return cls((layer,), title or layer.definition.title)

    @classmethod
    def alone(cls, layer: LayerRecipe) -> Recipe:
        """Builds a recipe that shows one layer by itself, with its blending reset to the defaults."""
        return cls((layer.replace(**Blending.of({}).default_values),), layer.name or layer.definition.title)

    def replace(self, /, **changes: Any) -> Recipe:
        """Returns a copy with these parameters changed and their keys removed.

        Values may be text, as on the command line. A plain name applies to every layer that has that parameter. A name
        such as "2.zoom" applies to that layer alone, counted from the bottom. Names such as "finish.coat" and
        "world.spin" apply to those parts.
        """
        held, part_keys, own = {part: dict(getattr(self, part)) for part in PARTS}, dict(self.part_keys), {}
        for given, value in changes.items():
            part, _, name = plain_name(given).partition(".")
            if part in held and name:
                declared = PARTS[part].declared()
                name = known_name(f"parameter of the {part}", name, declared)
                held[part][name] = declared[name].parse(value)
                part_keys.pop(f"{part}.{name}", None)
            else:
                own[given] = value
        return dataclasses.replace(self._apply_to_layers(LayerRecipe.replace, own), part_keys=part_keys, **held)  # type: ignore[arg-type]

    def animate(self, /, **tracks: Any) -> Recipe:
        """Returns a copy in which parameters follow keys of (seconds, value), with linear interpolation.

        Names work as they do in `replace`.
        """
        part_keys, unset, own = dict(self.part_keys), {}, {}
        for given, rows in tracks.items():
            part, _, name = plain_name(given).partition(".")
            if part in PARTS and name:
                inputs = PARTS[part].of({}).inputs
                name = known_name(f"parameter of the {part} that can be animated", name, inputs)
                keys = part_keys[f"{part}.{name}"] = parse_keys(name, inputs[name], rows)
                if name not in getattr(self, part):
                    unset[f"{part}.{name}"] = keys[0][1]
            else:
                own[given] = rows
        return dataclasses.replace(
            self.replace(**unset)._apply_to_layers(LayerRecipe.animate, own), part_keys=part_keys
        )

    def with_layer(self, other: Recipe, /, **changes: Any) -> Recipe:
        """Returns a copy with the other recipe's layers on top, after applying `changes` to those layers."""
        added = other.replace(**changes)
        layers = added.named_layers if "blend" in changes else added.laid_on_top()
        return dataclasses.replace(self, layers=self.named_layers + layers, description="")

    def laid_on_top(self) -> tuple[LayerRecipe, ...]:
        """Returns the layers, ready to go on top of another stack.

        The lowest gets the Screen blend mode if it would otherwise hide everything below it.
        """
        first, *others = self.named_layers
        return first if first.is_blended else first.replace(blend="screen"), *others

    @property
    def named_layers(self) -> tuple[LayerRecipe, ...]:
        """Returns the layers, ready to join a stack: a lone layer without a name takes the recipe's title."""
        title = self.title if len(self.layers) == 1 else ""
        return tuple(dataclasses.replace(layer, name=layer.name or title) for layer in self.layers)

    def _apply_to_layers(self, change: Callable[..., LayerRecipe], values: Mapping[str, Any]) -> Recipe:
        """Passes each value to the layers that its name addresses, by calling `change` on every layer."""
        own: list[dict[str, Any]] = [{} for _ in self.layers]
        shared = {}
        for given, value in values.items():
            if not (numbered := re.fullmatch(r"\s*(\d{1,9})\.(.*)", given)):
                shared[given] = value
            elif 1 <= int(numbered[1]) <= len(own):
                own[int(numbered[1]) - 1][numbered[2]] = value
            else:
                raise InputError(f"There is no layer {numbered[1]}. This recipe has {len(own)}.")
        layers, unclaimed = [], dict(shared)
        for layer, changes in zip(self.layers, own, strict=True):
            # The sliders of a new formula, or of a hybrid's new step, are known only once that is set.
            declared, offered = layer.declared, (shared | changes).items()
            kinds = {
                name: value for name, value in offered if isinstance(declared.get(plain_name(name)), _BRINGS_SLIDERS)
            }
            known = change(layer, **kinds) if kinds else layer
            taken = {name: value for name, value in shared.items() if known.takes(plain_name(name))}
            unclaimed = {name: value for name, value in unclaimed.items() if name not in taken}
            layers.append(change(layer, **taken | changes))
        change(layers[-1], **unclaimed)  # This raises the error for any name that no layer has.
        return dataclasses.replace(self, layers=tuple(layers))

    def at(self, time: float) -> Recipe:
        """Returns the recipe with its animated parameters fixed at their values for this time.

        Each planet that follows the sun is given the sun's place.
        """
        values = {}
        for full_name, keys in self.part_keys.items():
            part, _, name = full_name.partition(".")
            values[full_name] = value_at(PARTS[part].of({}).inputs[name], keys, time)
        still = dataclasses.replace(self, layers=_lit_by_their_sun([layer.at(time) for layer in self.layers]))
        return still.replace(**values) if values else still

    def masking(self, index: int) -> int | None:
        """Returns the index of the layer that masks the layer at `index`, or None if there is none."""
        offset = MASK_OFFSETS.get(self.layers[index].parameters["layer_mask"])
        return index + offset if offset is not None and 0 <= index + offset < len(self.layers) else None

    @property
    def picture(self) -> Recipe:
        """Returns a copy with only the layers, and none of the parts that say how they are shown."""
        return Recipe(self.layers, self.title, self.description)

    @property
    def finish_values(self) -> dict[str, Any]:
        """Returns the finish's values for a material. A cut-out picture gets the decal style unless one is given."""
        return ({"style": "decal"} if self.is_cut_out else {}) | dict(self.finish)

    def overlay_values(self, style: str) -> dict[str, Any]:
        """Returns what an overlay in this style takes from the recipe's own finish."""
        has_a_shape = any(layer.definition.has_slope for layer in self.layers)  # A sky is light all over.
        values = {name: value for name, value in self.finish.items() if name in SurfaceOverlay.declared()}
        if Shading.of(self.finish).style == "inlay":  # Its other values are those of the ground.
            values = {name: value for name, value in values.items() if name.startswith("metal_")}
        return values | {"style": style, "masked": style != IN_FRONT and (has_a_shape or style != "glow")}

    @property
    def on_a_surface(self) -> Recipe:
        """Returns a copy with the layers and a flat finish. A world's Look or a volume's Strength becomes a glow's."""
        part = "overlay" if self.overlay else "finish"
        source = "volume" if self.volume else "world" if self.world else part
        values = {name: value for name, value in getattr(self, part).items() if name != "displace"}
        tracks = {name: track for name, track in self.part_keys.items() if name.startswith(f"{part}.")}
        if source != part:
            values |= {"style": "glow"} if self.overlay else {}
            values["strength"] = getattr(self, source).get("strength", 1)
            if track := self.part_keys.get(f"{source}.strength"):
                tracks[f"{part}.strength"] = track
        return self.picture.replace(**{f"{part}.{name}": value for name, value in values.items()}).animate(**tracks)

    @property
    def world_values(self) -> dict[str, Any]:
        """Returns all the world's values. Unless a spin is given, the picture's centre faces the front view."""
        has_centre = any("center" in layer.parameters or layer.parameters["transforms"] for layer in self.layers)
        return World.of({}).default_values | {"spin": 180 * has_centre} | dict(self.world)

    @property
    def glows(self) -> bool:
        """Tells whether the finish's style emits light."""
        return Shading.of(self.finish).style in GLOWING

    @property
    def opaque(self) -> Recipe:
        """Returns a copy whose colour is not cut out by its mask."""
        return self.replace(cutout=False) if self.is_cut_out else self

    @property
    def cut_out(self) -> Recipe:
        """Returns a copy whose colour is cut out by its mask."""
        if self.overlay:
            return self.replace(**{"overlay.masked": True})
        if self.world or not any("cutout" in layer.parameters for layer in self.layers):
            raise InputError(f"'{self.title}' has no shape to cut out.")
        return self.replace(cutout=True)

    @property
    def is_cut_out(self) -> bool:
        return any(layer.parameters.get("cutout") for layer in self.layers)

    @property
    def most_steps(self) -> int:
        """Returns the sum of the iteration limits of all the layers."""
        return sum(layer.most_steps for layer in self.layers)

    @property
    def pattern(self) -> str:
        return self.layers[-1].pattern

    @property
    def parameters(self) -> Mapping[str, Any]:
        return self.layers[-1].parameters

    @property
    def animation(self) -> Mapping[str, Keys]:
        return self.layers[-1].animation

    @property
    def definition(self) -> Pattern:
        return self.layers[-1].definition

    @property
    def palette(self) -> Palette | None:
        return self.layers[-1].palette

    def graph_inputs(self) -> dict[str, Any]:
        return self.layers[-1].graph_inputs()


def _lit_by_their_sun(layers: list[LayerRecipe]) -> tuple[LayerRecipe, ...]:
    """Returns the layers, with the place of the lowest sun given to each planet that follows it."""
    sun = next((layer for layer in layers if layer.definition.is_a_light), None)
    given = {f"sun_{name}": sun.parameters[name] for name in sun.definition.relayed_inputs} if sun else {}
    return tuple(each.replace(**given) if each.parameters.get("follows_sun") else each for each in layers)
