"""A whole material as one graph: its mappings, its layers and its finishes, over a plain Principled BSDF.

It is made from the same definitions as the nodes. Its inputs and its normal are on Blender's axes, with Z up.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..graph import Complex, Real, Value, Vector, derivative, traced, traced_inputs, with_inputs
from ..graph.maths import cross, dot, length, mix, normalized, sign
from ..parameters.configurable import Configurable
from ..parameters.kinds import Number, Triple
from ..patterns.base import FLAT, SOLID, SPHERE
from ..recipes.keys import Keys
from ..recipes.picture import Picture, ShadingMap, packed_surface
from ..recipes.playback import check_count, played
from ..recipes.recipe import Recipe
from ..surface.finishes import Finish, FinishInputs, Overlay, Shading, SurfaceOverlay
from ..surface.mappings import Mapping as SurfaceMapping
from ..surface.principled import UNLIT, sockets_of
from ..surface.projections import tangents
from ..surface.regions import PAINTED
from ..surface.shading_point import ShadingPoint
from .first_moment import first_moment
from .shader import Declaration, Source, declarations

# This maps the graph's outputs to the matching inputs of a Principled BSDF, with those inputs' defaults.
OUTPUTS = {
    "base_color": ("Base Color", (0.8, 0.8, 0.8)),
    "metallic": ("Metallic", 0),
    "roughness": ("Roughness", 0.5),
    "specular": ("Specular IOR Level", 0.5),
    "coat": ("Coat Weight", 0),
    "sheen": ("Sheen Weight", 0),
    "transmission": ("Transmission Weight", 0),
    "alpha": ("Alpha", 1),
}
# These inputs say how much `local` and `uv` change from one pixel to the next, along each axis of the screen.
SLOPES = {f"{name}_d{axis}": (name, axis) for name in ("local", "uv") for axis in "xy"}
PROJECTOR = "projector"  # In `Material.tracks`, a `to_projector` goes by this word and its stack's number.
_ANY_NUMBER = Number(0, "A number with keys", section="")

Matrix = NDArray[np.float64]


class EnginePoint(NamedTuple):
    """What an engine knows of one point of an object."""

    local: Vector  # in the object's space
    world_normal: Vector
    uv: Complex  # V runs upward.
    axis_x: Vector  # the object's three axes in the world, with its scale
    axis_y: Vector
    axis_z: Vector
    origin: Vector
    window: Complex  # the place in the camera's frame, from 0 to 1 rightward and upward

    def to_world(self, vector: Vector) -> Vector:
        return self.axis_x * vector.x + self.axis_y * vector.y + self.axis_z * vector.z


class Bounds(Configurable):
    """The box round an object, which mappings are fitted to. An engine's shader cannot find it by itself."""

    bounds_center = Triple((0, 0, 0), "The middle of the object's bounds, on Blender's axes", section="Mapping")
    bounds_size = Triple((1, 1, 1), "Half of each side of the object's bounds, on Blender's axes", section="Mapping")


class Covering(NamedTuple):
    """One stack of a material."""

    recipe: Recipe  # with its keys, and every value of its mapping that is not a default
    guests: str = ""  # as in a mapping's options
    to_projector: Matrix | None = None  # from the object's space
    screen_aspect: float = 16 / 9


@dataclass(frozen=True)
class Material:
    """A material on one object, as plain data. Each stack is an overlay, except the first if there is no `base`."""

    stacks: tuple[Covering, ...]
    base: Mapping[str, Any] | None = None  # the inputs of the Principled BSDF under the stacks, by identifier
    bounds: Mapping[str, Any] = field(default_factory=dict)  # the values of `Bounds`
    stored: Mapping[str, Matrix] = field(default_factory=dict)  # the fields of a `ShadingPoint` that the object holds
    uv_map: int | None = 0  # which of the mesh's UV maps the mappings read, if it has any
    # The keys of each number of `base` or of a `to_projector` that moves, by the names that `numbers` gives.
    tracks: Mapping[str, Keys] = field(default_factory=dict)

    def played(self, name: str, value: Any) -> list[Real]:
        """Returns each number of a value, from its keys if it has any."""
        return [
            Real.of(played(_ANY_NUMBER, self.tracks[own], Real.input("time")) if own in self.tracks else number)
            for own, number in numbers(name, value).items()
        ]

    @classmethod
    def of(cls, recipe: Recipe) -> "Material":
        """Returns the material that a recipe is by itself. An overlay lies on Blender's default material."""
        if recipe.world or recipe.volume:
            recipe = recipe.on_a_surface
        is_solid = all(SOLID in each.definition.spaces and not each.definition.has_shape for each in recipe.layers)
        mapping = {"coordinates": "solid" if is_solid else "UV", **recipe.mapping}
        return cls((Covering(dataclasses.replace(recipe, mapping=mapping)),), {} if recipe.overlay else None)


def numbers(name: str, value: Any) -> dict[str, float]:
    """Names each number of a colour or a matrix, as in "Base Color 2"."""
    return {f"{name} {index}": number for index, number in enumerate(np.ravel(value).tolist())}


class MaterialShader(Source):
    """The source of a material. Its outputs are those of `OUTPUTS`, and `normal` and `emission`."""

    def __init__(self, material: Material) -> None:
        self.uv_map = material.uv_map
        at, declared = EnginePoint(**traced_inputs(EnginePoint)), dict[str, Declaration]()
        if material.uv_map is None:
            at = at._replace(uv=Complex.of(0))
        check_count([*material.tracks.values()])
        base = {name: material.played(name, value) for name, value in (material.base or {}).items()}
        surface = _as_outputs({name: Vector.join(*each) if each[1:] else each[0] for name, each in base.items()}, at)
        for number, stack in enumerate(material.stacks, 1):
            prefix = f"stack{number}_" * (len(material.stacks) > 1)
            is_overlay = number > 1 or material.base is not None
            built = _Stack(stack, number, material, at, is_overlay)
            own = {name: each.parameter.traced.input(prefix + name) for name, each in built.declared.items()}
            found = with_inputs({**_as_outputs(built.sockets, at), "share": built.share}, own)
            surface = _covered(surface, found, built.finish)
            group = f"Stack {number} " * bool(prefix)
            declared |= {
                prefix + name: each._replace(group=group + each.group) for name, each in built.declared.items()
            }
        declared |= _declared(Bounds.of({}), material.bounds, {}, "")
        surface["normal"] = normalized(Vector.of(surface["normal"]))
        super().__init__(material.stacks[0].recipe, surface, declared)

    def varies(self, output: str, default: Any) -> bool:
        """Tells whether an output may be other than this value, given its settings' defaults."""
        node = self.graph.outputs[self.graph.output_names.index(output)]
        setting = next((each for each in self.settings if each.node == node), None)
        return bool(setting.value != default if setting else node != traced(node).of(default).node)


def _as_outputs(sockets: Mapping[str, Any], at: EnginePoint) -> dict[str, Value]:
    """Returns a Principled BSDF's inputs by the names of the graph's outputs, with defaults for those that it lacks."""
    found: dict[str, Value] = {
        name: (Vector if name == "base_color" else Real).of(sockets.get(identifier, default))
        for name, (identifier, default) in OUTPUTS.items()
    }
    emission = Vector.of(sockets.get("Emission Color", 0)) * Real.of(sockets.get("Emission Strength", 0))
    return found | {"normal": sockets.get("Normal", at.world_normal), "emission": emission}


def _covered(below: dict[str, Any], above: dict[str, Any], finish: Finish) -> dict[str, Value]:
    """Returns a surface with a stack's own mixed into it by its share, or with its glow added."""
    share = above.pop("share")
    if not isinstance(finish, Overlay):
        return above
    if finish.glows:
        return below | {"emission": below["emission"] + above["emission"]}
    return {name: each if name == "alpha" else mix(each, above[name], share) for name, each in below.items()}


def _declared(
    part: Configurable, values: Mapping[str, Any], tracks: Mapping[str, Any], prefix: str
) -> dict[str, Declaration]:
    """Declares the inputs of a mapping or a finish, under names that start with `prefix`."""
    values = part.default_values | dict(values)
    return {
        prefix + each.symbol: Declaration(
            each, each.to_graph(each.parse(values[name])), prefix.replace("_", " ").title(), tracks.get(name, ())
        )
        for name, each in part.inputs.items()
    }


def _prefixed(part: Configurable, outputs: Mapping[str, Value], prefix: str) -> dict[str, Any]:
    """Returns the outputs with `prefix` added to the name of each of the part's inputs."""
    return with_inputs(outputs, {each.symbol: each.traced.input(prefix + each.symbol) for each in part.inputs.values()})


class _Stack:
    """One stack's shader inputs, its share of the surface, and its settings."""

    def __init__(self, stack: Covering, number: int, material: Material, at: EnginePoint, is_overlay: bool) -> None:
        moving, still = first_moment(stack.recipe)
        if any(layer.parameters["where"] in PAINTED for layer in still.layers):
            raise InputError("A layer shows on a vertex group or an image, which a shader lacks. Use Texture Set.")
        mapping = SurfaceMapping.of({**still.mapping, "guests": stack.guests})
        values = {**(still.overlay or still.overlay_values("paint"))} if is_overlay else still.finish_values
        is_bevelled = any(layer.parameters.get("bevelled") for layer in still.layers)
        self.finish = finish = (SurfaceOverlay if is_overlay else Shading).of(values | {"is_bevelled": is_bevelled})

        to_projector = material.played(
            f"{PROJECTOR} {number}", np.eye(4) if stack.to_projector is None else stack.to_projector
        )
        on = _shading_point(at, material, stack, to_projector)
        unprefixed = mapping.place(on)
        place = unprefixed._replace(**_prefixed(mapping, unprefixed._asdict(), "mapping_"))
        space = SOLID if mapping.is_solid else SPHERE if mapping.is_round else FLAT
        picture = Picture(
            still.picture.opaque, ShadingMap(finish.wants_slope), space, moving=moving, on=ShadingPoint(**_apart(on))
        )
        fed: dict[str, Value] = {"direction" if space != FLAT else "uv": place.vector, "aspect": place.aspect}
        fed |= {"footprint": Real.of(0), "facing": on.before_apply().normal}
        fed |= {each.prefix + "position": place.position for each in picture.layers if "position" in each.layer.inputs}
        fed |= {f"point {name}": value for name, value in on._asdict().items()}
        shown = picture.stack._replace(**with_inputs(picture.stack._asdict(), fed))

        across, up = _solid_axes(at, on) if mapping.is_solid else _chart_axes(at, place.chart)
        surface = packed_surface(shown)
        given = FinishInputs(shown.color, surface, shown.height, across, up, at.world_normal, place.reach, Real.of(1))
        plain = FinishInputs.inputs()
        is_limited = any(layer.parameters["where"] != "none" for layer in still.layers)
        limited = finish.limited(plain, Real.input("where") if is_overlay else Real.of(1)) if is_limited else plain
        sockets = sockets_of(finish, limited)
        outputs = sockets | {"share": finish.share(limited) if isinstance(finish, Overlay) else Real.of(1)}
        where = shown.coverage if is_overlay and not finish.options["masked"] else Real.of(1)
        found = with_inputs(
            _prefixed(finish, outputs, "finish_"), given._asdict() | {"where": where, "coverage": shown.coverage}
        )
        self.share = found.pop("share")
        self.sockets = found if "Base Color" in found else UNLIT | found

        self.declared = {name: each for name, each in declarations(picture, moving).items() if name not in fed}
        self.declared |= _declared(mapping, still.mapping, _keys_of(moving, "mapping"), "mapping_")
        self.declared |= _declared(finish, values, _keys_of(moving, "overlay" if is_overlay else "finish"), "finish_")


def _keys_of(recipe: Recipe, part: str) -> dict[str, Keys]:
    """Returns the keys of one of a recipe's parts, by the names of its parameters."""
    start = f"{part}."
    return {name.removeprefix(start): keys for name, keys in recipe.part_keys.items() if name.startswith(start)}


def _apart(on: ShadingPoint) -> dict[str, Any]:
    """Returns an input for each field of a shading point, named so that no layer's own input can be taken for it."""
    return {name: value.input(f"point {name}") for name, value in on._asdict().items()}


def _shading_point(at: EnginePoint, material: Material, stack: Covering, to_projector: list[Real]) -> ShadingPoint:
    """Works out all that a mapping reads from what the engine gives. The mesh is taken to be at rest."""
    center, size = (Vector.input(name) for name in Bounds.declared())
    axes = at.axis_x, at.axis_y, at.axis_z
    rows = [to_projector[start : start + 4] for start in (0, 4, 8)]
    known: dict[str, Any] = {
        "uv": at.uv,
        "generated": (at.local - center) * Vector.join(0.5 / size.x, 0.5 / size.y, 0.5 / size.z) + 0.5,
        "local": at.local,
        "normal": normalized(Vector.join(*(dot(axis, at.world_normal) for axis in axes))),
        "window": at.window,
        "view": at.window,
        "screen_aspect": stack.screen_aspect,
        "location": at.origin,
        "scale": Vector.join(*map(length, axes)),
        "center": center,
        "size": size,
        "projected": Vector.join(*(dot(at.local, Vector.join(*row[:3])) + row[3] for row in rows)),
        "world": at.origin + at.to_world(at.local),
        "world_normal": at.world_normal,
        **{name: tuple(each.tolist()) for name, each in material.stored.items()},
    }
    return ShadingPoint(**{name: each.of(known.get(name, 0)) for name, each in ShadingPoint.inputs()._asdict().items()})


def _chart_axes(at: EnginePoint, chart: Complex) -> tuple[Vector, Vector]:
    """Returns the directions along the surface in which the picture's two coordinates grow."""
    steps = {axis: Vector.input(f"local_d{axis}") for axis in "xy"}
    rates = {
        axis: derivative(
            chart,
            [
                (at.local, steps[axis]),
                (Complex.input("uv"), Complex.input(f"uv_d{axis}")),
                (at.window, Complex.of(along)),
            ],
        )
        for axis, along in (("x", 1), ("y", 1j))
    }
    across, up = at.to_world(steps["x"]), at.to_world(steps["y"])
    first, second = cross(up, at.world_normal), cross(at.world_normal, across)
    side = sign(dot(across, first))
    x, y = ((first * getattr(rates["x"], part) + second * getattr(rates["y"], part)) * side for part in "xy")
    return normalized(x), normalized(y)


def _solid_axes(at: EnginePoint, on: ShadingPoint) -> tuple[Vector, Vector]:
    """Returns the axes along which a solid pattern gives its tilt."""
    before = on.before_apply()
    across, up = (normalized(at.to_world(before.applied(axis))) for axis in tangents(before.normal))
    return across, up
