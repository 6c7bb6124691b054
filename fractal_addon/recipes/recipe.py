"""A recipe: a stack of layers."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..color.palette import Palette
from ..errors import InputError, known_name, plain_name
from ..patterns import Pattern
from ..surface.blend_modes import MASK_OFFSETS, Blending
from ..surface.finishes import GLOWING, Shading
from .keys import Keys, parse_keys, value_at
from .layer import LayerRecipe
from .parts import PARTS, World

MOST_LAYERS = 8


@dataclass(frozen=True)
class Recipe:
    """What it says of a pattern, it says of its top layer. Most recipes have no other."""

    layers: tuple[LayerRecipe, ...]  # bottom to top
    title: str = field(default="", compare=False)
    description: str = field(default="", compare=False)
    # For a material. They hold only what was given: the rest of a mapping is fitted to the object.
    mapping: Mapping[str, Any] = field(default_factory=dict)
    finish: Mapping[str, Any] = field(default_factory=dict)
    projector: Mapping[str, Any] = field(default_factory=dict)
    # Each of these is empty unless the recipe is of that kind of look.
    overlay: Mapping[str, Any] = field(default_factory=dict)
    world: Mapping[str, Any] = field(default_factory=dict)
    volume: Mapping[str, Any] = field(default_factory=dict)
    part_keys: Mapping[str, Keys] = field(default_factory=dict)  # of the six parts above, by names such as "world.spin"

    def __post_init__(self) -> None:
        if not 1 <= len(self.layers) <= MOST_LAYERS:
            raise InputError(f"A recipe has from 1 to {MOST_LAYERS} layers, not {len(self.layers)}.")

    @classmethod
    def of(cls, pattern: object, title: str = "", description: str = "") -> Recipe:
        """A pattern at its defaults."""
        layer = LayerRecipe.of(pattern)
        return cls((layer,), title or layer.definition.title, description)

    @classmethod
    def alone(cls, layer: LayerRecipe) -> Recipe:
        """One layer as it would look by itself."""
        return cls((layer.replace(**Blending.of({}).default_values),), layer.name or layer.definition.title)

    def replace(self, /, **changes: Any) -> Recipe:
        """A copy with some parameters changed, and held still. Values may be text, as on the command line.

        A name reaches every layer that has it. One such as "2.zoom" reaches that layer alone, counted from the bottom.
        "finish.coat" and "world.spin" reach the parameters of those parts.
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
        return dataclasses.replace(self._each(LayerRecipe.replace, own), part_keys=part_keys, **held)  # type: ignore[arg-type]

    def animate(self, /, **tracks: Any) -> Recipe:
        """A copy in which parameters follow keys of (seconds, value), in straight lines. Names are as for `replace`."""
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
        return dataclasses.replace(self.replace(**unset)._each(LayerRecipe.animate, own), part_keys=part_keys)

    def with_layer(self, other: Recipe, /, **changes: Any) -> Recipe:
        """A copy with the other's layers on top, once these changes are made to them."""
        added = other.replace(**changes)
        layers = added.named_layers if "blend" in changes else added.laid_on_top()
        return dataclasses.replace(self, layers=self.named_layers + layers, description="")

    def laid_on_top(self) -> tuple[LayerRecipe, ...]:
        """Its layers, for another stack. The lowest is screened, if it would hide all that is below."""
        first, *others = self.named_layers
        return first if first.is_blended else first.replace(blend="screen"), *others

    @property
    def named_layers(self) -> tuple[LayerRecipe, ...]:
        """A lone layer takes the recipe's title, for when it joins a stack."""
        title = self.title if len(self.layers) == 1 else ""
        return tuple(dataclasses.replace(layer, name=layer.name or title) for layer in self.layers)

    def _each(self, change: Callable[..., LayerRecipe], values: Mapping[str, Any]) -> Recipe:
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
            # A new formula's sliders are known only once it is set.
            formula = {name: value for name, value in (shared | changes).items() if plain_name(name) == "formula"}
            known = change(layer, **formula) if formula and layer.takes("formula") else layer
            taken = {name: value for name, value in shared.items() if known.takes(plain_name(name))}
            unclaimed = {name: value for name, value in unclaimed.items() if name not in taken}
            layers.append(change(layer, **taken | changes))
        change(layers[-1], **unclaimed)  # which says what is wrong with their names
        return dataclasses.replace(self, layers=tuple(layers))

    def at(self, time: float) -> Recipe:
        """The still recipe for a moment."""
        values = {}
        for full_name, keys in self.part_keys.items():
            part, _, name = full_name.partition(".")
            values[full_name] = value_at(PARTS[part].of({}).inputs[name], keys, time)
        still = dataclasses.replace(self, layers=tuple(layer.at(time) for layer in self.layers))
        return still.replace(**values) if values else still

    def masking(self, index: int) -> int | None:
        """The layer that masks this one, if there is one."""
        offset = MASK_OFFSETS.get(self.layers[index].parameters["layer_mask"])
        return index + offset if offset is not None and 0 <= index + offset < len(self.layers) else None

    @property
    def picture(self) -> Recipe:
        """A copy with only its layers, and none of the parts that say how they are shown."""
        return Recipe(self.layers, self.title, self.description)

    @property
    def finish_values(self) -> dict[str, Any]:
        """The finish as a material takes it. A picture that is cut out is a decal, unless it names another style."""
        return ({"style": "decal"} if self.is_cut_out else {}) | dict(self.finish)

    @property
    def world_values(self) -> dict[str, Any]:
        """All of a world's values. Unless a spin is given, the picture's centre lies where a front view looks."""
        has_centre = any("center" in layer.parameters or layer.parameters["transforms"] for layer in self.layers)
        return World.of({}).default_values | {"spin": 180 * has_centre} | dict(self.world)

    @property
    def glows(self) -> bool:
        return Shading.of(self.finish).style in GLOWING

    @property
    def opaque(self) -> Recipe:
        """A copy whose colour is not cut out by its mask."""
        return self.replace(cutout=False) if self.is_cut_out else self

    @property
    def is_cut_out(self) -> bool:
        return any(layer.parameters.get("cutout") for layer in self.layers)

    @property
    def most_steps(self) -> int:
        """How long its loops may run, together."""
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
