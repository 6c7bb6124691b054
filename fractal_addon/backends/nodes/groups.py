"""Plans the node groups of a material or world: its mapping, transforms, patterns, blends and shading."""

import functools
from collections.abc import Mapping as ByName
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...graph import Complex, Real, Type, Value, Vector, function_of
from ...graph.maths import dot, length, look_up, maximum, normalized, select
from ...graph.tables import Table
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Input
from ...patterns import Field, Pattern, Sample
from ...patterns.base import SOLID
from ...patterns.sky.sun import Sun
from ...patterns.solid.shape import MESH_LEVEL
from ...recipes.picture import packed_surface
from ...surface.blend_modes import Blending, Composite
from ...surface.finishes import Finish, FinishInputs, Overlay, Shading
from ...surface.mappings import BaseMapping, uv_or_side
from ...surface.projections import tangents
from ...surface.regions import Region
from ...surface.shading_point import OWN_FIT, OWN_UP, REST_NORMAL, UNAPPLY_ROWS, ShadingPoint
from ...surface.transforms import Transforms
from ..source import osl
from .limits import most_iterations, nodes_per_iteration
from .op_nodes import Loops, Lowering
from .plan import GROUP_INPUT, SCRIPT, Feed, Link, NodePlan, SocketPlan, TreeBuilder, TreePlan
from .sockets import AFTER, AXES, FIELD_OUTPUTS, inputs_of, is_self_contained, outputs_of

Matrix = tuple[tuple[float, ...], ...]  # a tuple of rows


@functools.lru_cache(256)
def iteration_limit(pattern: Pattern, zones: bool) -> int | None:
    """Returns the most iterations that a shader can run of this pattern, in repeat zones or unrolled.

    The result is None if the pattern has no loop, and 0 if its step is too large for a shader.
    """
    return most_iterations(
        (value.node for value in field_outputs(pattern).values()), zones, pattern.has_shape and not pattern.is_marched
    )


@functools.lru_cache(256)
def iteration_cost(pattern: Pattern) -> int:
    """Returns how many nodes a shader with repeat zones runs for each iteration of this pattern."""
    return nodes_per_iteration(value.node for value in field_outputs(pattern).values())


def plan_group(subject: Configurable, unrolled: int, scripted: bool, working: Matrix | None, blank: bool) -> TreePlan:
    """Plans the shader node group of a pattern, blend, set of transforms, mapping or finish.

    `unrolled` is the length of a loop made of nested groups, or 0 for a repeat zone. A `scripted` pattern is computed
    by an OSL Script node. `working` converts colours from Rec.709, in which patterns compute, to the colour space of
    the sockets. A `blank` pattern is black, and stands in for one that no shader can hold until it is baked.
    """
    most = unrolled or (iteration_limit(subject, zones=True) if isinstance(subject, Pattern) and not scripted else None)
    wiring = TreeBuilder()
    feeds = input_feeds(wiring, subject)
    inputs, outputs = inputs_of(subject, most), outputs_of(subject)
    if isinstance(subject, Pattern | Blending):
        feeds |= colors_in_rec709(wiring, subject, feeds, working)
        if isinstance(subject, Blending):
            is_limited = subject.options["where"] != "none"
            point = _shading_point_feeds(wiring) if is_limited else {}
            results = lower_outputs(wiring, _blend_outputs(subject), feeds | point)
        elif scripted:
            results = _script_outputs(wiring, subject, field_outputs(subject), feeds)
        else:
            field = as_outputs(Field(Vector.of(0))) if blank or most == 0 else field_outputs(subject)
            results = lower_outputs(wiring, field, feeds, Loops(most or 0, bool(unrolled)))
        results["color"] = convert_color(wiring, results["color"], working)
        results = with_lone_outputs(wiring, subject, results, feeds, working) | relays(subject)
    elif isinstance(subject, Transforms):  # This group only holds values, so that layers can share them.
        results = {name: Link(GROUP_INPUT, index) for index, name in enumerate(subject.inputs)}
    elif isinstance(subject, BaseMapping):
        results = lower_outputs(
            wiring, subject.place(ShadingPoint.inputs())._asdict(), feeds | _shading_point_feeds(wiring)
        )
        results |= _solid_axes(wiring) if subject.is_solid else _axes(wiring, results["chart"])
    else:
        assert isinstance(subject, Finish)
        results = _finish_outputs(wiring, subject, feeds)
    return wiring.finish(
        subject.title, list(inputs.values()), list(outputs.values()), [results[name] for name in outputs]
    )


def socket_feeds(wiring: TreeBuilder, subject: Configurable) -> dict[str, Feed]:
    """Returns a feed for each input socket of the group, with parameters clamped to their limits."""
    feeds: dict[str, Feed] = {name: Link(GROUP_INPUT, index) for index, name in enumerate(inputs_of(subject))}
    return feeds | {each.symbol: _clamped(wiring, each, feeds[name]) for name, each in subject.inputs.items()}


def relays(subject: Configurable) -> dict[str, Feed]:
    """Returns the feeds of the outputs that only pass an input on."""
    return {
        name: Link(GROUP_INPUT, list(inputs_of(subject)).index(name)) for name in getattr(subject, "relayed_inputs", ())
    }


def input_feeds(wiring: TreeBuilder, subject: Configurable) -> dict[str, Feed]:
    """Returns a feed for each input of the subject's graph: the sockets, and the coordinates derived from them."""
    feeds = socket_feeds(wiring, subject)
    if AFTER in feeds:  # Cycles 4 would work on all of a stack's skies at once, and overflow its stack.
        zero = wiring.math("LESS_THAN", wiring.vector_math("LENGTH", feeds[AFTER]), 0.0)
        feeds["vector"] = wiring.vector_math("ADD", feeds["vector"], zero)
    if isinstance(subject, Pattern):
        feeds |= {"uv": _without_z(wiring, feeds["vector"]), "direction": feeds["vector"]}
        own = wiring.math("ADD", feeds["vary_pick"], Link(wiring.node("ShaderNodeObjectInfo"), "Random"))
        feeds["vary_pick"] = wiring.math("FRACT", own)
    if isinstance(subject, Sun):  # With a lamp, only the camera sees its true brightness.
        unseen = wiring.math("SUBTRACT", 1.0, Link(wiring.node("ShaderNodeLightPath"), "Is Camera Ray"))
        shown = wiring.math("SUBTRACT", 1.0, wiring.math("MULTIPLY", unseen, feeds["has_lamp"]))
        feeds["power"] = wiring.math("MULTIPLY", feeds["power"], shown)
    if isinstance(subject, Pattern) and subject.space == SOLID:
        feeds["facing"] = _shading_point_value(wiring, ShadingPoint.inputs().at_rest().before_apply().normal)
        feeds["mesh_level"] = Link(wiring.node("ShaderNodeAttribute", attribute_name=MESH_LEVEL), 2)
    # Like Blender's textures, a lone pattern has default coordinates while none are linked.
    if is_self_contained(subject):
        on = ShadingPoint.inputs().at_rest().before_apply()
        linked, is_solid = Vector.input("vector"), subject.options["space"] == SOLID
        place = select(dot(linked, linked) > 0, Complex.join(linked.x, linked.y), uv_or_side(on))
        direction = select(dot(linked, linked) > 0, linked, on.local if is_solid else normalized(on.generated))
        feeds |= lower_outputs(wiring, {"uv": place, "direction": direction}, feeds | _shading_point_feeds(wiring))
    return feeds


def with_lone_outputs(
    wiring: TreeBuilder, subject: Configurable, field: dict[str, Feed], feeds: ByName[str, Feed], working: Matrix | None
) -> dict[str, Feed]:
    """Adds a lone pattern's own outputs to `field`: a normal, and the colour with its palette applied.

    For any other subject, `field` is returned unchanged.
    """
    if not (isinstance(subject, Pattern) and is_self_contained(subject)):
        return field
    given, axes = FinishInputs.inputs(), _solid_axes(wiring) if subject.space == SOLID else _axes(wiring, feeds["uv"])
    outputs = {"normal": given.leaning(given.tilt), "color": color_with_palette(subject, working)}
    return field | lower_outputs(wiring, outputs, field | axes | {"normal": _normal(wiring)})


def color_with_palette(pattern: Pattern, working: Matrix | None) -> Vector:
    """Returns a pattern's colour with its own palette applied, if it has one, as a graph of its field's outputs."""
    if not (palette := pattern.own_palette):
        return Vector.input("color")
    matrix = np.array(working or np.eye(3))
    table = Table(tuple((at, tuple((matrix @ color).tolist())) for at, color in palette.stops), palette.stepped)
    return look_up(table, Real.input("position")) * Real.input("weight") + Vector.input("color")


def _finish_outputs(wiring: TreeBuilder, finish: Finish, feeds: dict[str, Feed]) -> dict[str, Feed]:
    """Wires up a finish's shader node, and its overlay share or displacement if it has one."""
    given, on = FinishInputs.inputs(), ShadingPoint.inputs().before_apply()
    seen = Link(wiring.node("ShaderNodeLightPath"), "Is Camera Ray")
    feeds = {
        "reach": 1.0,
        "normal": _normal(wiring),
        "seen": seen,
        "scale": _shading_point_value(wiring, on.scale),
    } | feeds
    if "where" in feeds:
        given = finish.limited(given, Real.input("where"))
    node, inputs = finish.shader(given)
    results: dict[str, Feed] = {"shader": Link(wiring.node(node, lower_outputs(wiring, inputs, feeds)))}
    if isinstance(finish, Overlay):
        results |= lower_outputs(wiring, {"share": finish.share(given)}, feeds)
    if isinstance(finish, Shading):
        distance = wiring.math(
            "MULTIPLY", feeds["displacement"], _shading_point_value(wiring, length(on.applied(on.normal)))
        )
        moved = {
            "Height": lower_outputs(wiring, {"height": given.height}, feeds)["height"],
            "Midlevel": 0.0,
            "Scale": distance,
        }
        results["displacement"] = Link(wiring.node("ShaderNodeDisplacement", moved)) if finish.displace else 0.0
    return results


@functools.lru_cache(64)
def field_outputs(pattern: Pattern) -> dict[str, Value]:
    """Traces a pattern, and returns the outputs of its group."""
    at = Sample.inputs()._replace(footprint=Real.of(0))  # The renderer does the antialiasing.
    field = pattern.field(at._replace(mesh_level=Real.input("mesh_level")))
    return as_outputs(field if pattern.slope else field._replace(tilt=Complex.of(0)))


def as_outputs(field: Field) -> dict[str, Value]:
    """Returns a field's values by the names of a pattern group's outputs."""
    values = field._asdict() | {"surface": packed_surface(field)}
    return {name: values[name] for name in FIELD_OUTPUTS}


def _blend_outputs(blending: Blending) -> dict[str, Value]:
    """Traces a layer's blend over those below it, and returns the result by the names of the group's outputs."""

    def input_composite(prefix: str, coverage: Real) -> Composite:
        color, surface = (Vector.input(prefix + name) for name in ("color", "surface"))
        return Composite(color, surface.z, Real.input(f"{prefix}height"), Complex.join(surface.x, surface.y), coverage)

    where = blending.part(Region).share(ShadingPoint.inputs(), Real.input("painted") * Real.input("painted_alpha"))
    is_alone = blending.options["is_alone"]
    stack = blending.over(
        input_composite("below_", Real.input("below_coverage")),
        input_composite("", Real.of(1)),
        input_composite("masking_", Real.of(1)),
        1 if is_alone else where,
    )
    # A lone layer's Where goes to the finish, and so still applies when a bake stands in for the layer.
    values = stack._asdict() | {"where": where if is_alone else stack.coverage, "surface": packed_surface(stack)}
    return {name: values[name] for name in outputs_of(blending)}


def _clamped(wiring: TreeBuilder, parameter: Input[Any], feed: Feed) -> Feed:
    """Clamps a feed to the parameter's limits, whatever is typed, keyed or linked into its socket."""
    low, high = map(parameter.to_graph if isinstance(parameter, Angle) else float, parameter.limits)
    match parameter.traced.type:
        case Type.REAL:
            return wiring.math("MINIMUM", wiring.math("MAXIMUM", feed, low), high)
        case Type.COMPLEX:
            return wiring.vector_math(
                "MINIMUM", wiring.vector_math("MAXIMUM", feed, (low, low, 0.0)), (high, high, 0.0)
            )
        case Type.VECTOR:
            return wiring.vector_math("MINIMUM", wiring.vector_math("MAXIMUM", feed, low), high)
    return feed


def colors_in_rec709(
    wiring: TreeBuilder, subject: Configurable, feeds: ByName[str, Feed], working: Matrix | None
) -> dict[str, Feed]:
    """Returns the feed of each colour socket, converted from the working colour space to Rec.709."""
    rows = np.linalg.inv(working).round(6).tolist() if working else None
    return {
        name: convert_color(wiring, feeds[name], rows)
        for name, socket in inputs_of(subject).items()
        if socket.kind == "Color"
    }


def convert_color(wiring: TreeBuilder, color: Feed, rows: Sequence[Sequence[float]] | None) -> Feed:
    """Multiplies a colour by the matrix with these rows, if there is one."""
    if rows is None:
        return color
    parts = (wiring.vector_math("DOT_PRODUCT", color, tuple(row)) for row in rows)
    return Link(wiring.node("ShaderNodeCombineXYZ", dict(enumerate(parts))))


def _without_z(wiring: TreeBuilder, vector: Feed) -> Feed:
    return wiring.vector_math("MULTIPLY", vector, (1.0, 1.0, 0.0))


def lower_outputs(
    wiring: TreeBuilder, outputs: ByName[str, Value], feeds: ByName[str, Feed], loops: Loops | None = None
) -> dict[str, Feed]:
    """Wires up the nodes that compute `outputs`, and returns their feeds. `feeds` supplies the inputs by name."""
    function = function_of(outputs)
    lower = Lowering(wiring, {node: feeds[node.attr] for node in function.inputs}, function.outputs, loops or Loops())
    return dict(zip(function.output_names, map(lower, function.outputs), strict=True))


def _script_outputs(
    wiring: TreeBuilder, pattern: Pattern, field: ByName[str, Value], feeds: ByName[str, Feed]
) -> dict[str, Feed]:
    """Adds an OSL Script node that computes `field`, and returns its outputs."""
    source, parameters = osl.script(f"fractal_{pattern.name}", field)
    script = wiring.add(
        NodePlan(SCRIPT, tuple((socket, feeds[name]) for name, socket in parameters.items()), script=source)
    )
    return {name: Link(script, index) for index, name in enumerate(field)}


@functools.cache
def _shading_point_group() -> tuple[tuple[str, ...], TreePlan]:
    """Returns the output names and the plan of the group that reads the renderer's data about a shading point.

    Cycles converts a socket's type only after all other nodes of the same tree. If these nodes were in the mapping's
    own tree, every copy of it that Bump makes would wait for those conversions at once, and overflow the stack.
    """
    wiring = TreeBuilder()

    def attribute(kind: str, name: str, output: str = "Vector") -> Feed:
        return Link(wiring.node("ShaderNodeAttribute", attribute_type=kind, attribute_name=name), output)

    coordinates, geometry = wiring.node("ShaderNodeTexCoord"), wiring.node("ShaderNodeNewGeometry")
    offsets = [attribute("OBJECT", name, "Alpha") for name in UNAPPLY_ROWS]  # the fourth number of each row
    feeds = {
        "uv": Link(coordinates, "UV"),
        "generated": Link(coordinates, "Generated"),
        "local": Link(coordinates, "Object"),
        "normal": Link(coordinates, "Normal"),
        "window": Link(coordinates, "Window"),
        "view": Link(coordinates, "Camera"),
        "location": Link(wiring.node("ShaderNodeObjectInfo"), "Location"),
        "center": attribute("OBJECT", "data.texspace_location"),
        "size": attribute("OBJECT", "data.texspace_size"),
        **{name.removeprefix("fractal_"): attribute("OBJECT", name) for name in UNAPPLY_ROWS},
        "unapply_offset": Link(wiring.node("ShaderNodeCombineXYZ", dict(enumerate(offsets)))),
        "rest_normal": attribute("GEOMETRY", REST_NORMAL),
        "own_fit": attribute("OBJECT", OWN_FIT),
        "own_up": attribute("OBJECT", OWN_UP),
        "world": Link(geometry, "Position"),
        "world_normal": Link(geometry, "Normal"),
    }
    sockets = [SocketPlan.of(name, Type.VECTOR) for name in feeds]
    return tuple(feeds), wiring.finish("surface", [], sockets, [*feeds.values()])


def _shading_point_feeds(wiring: TreeBuilder) -> dict[str, Feed]:
    """Returns feeds for the fields of a `ShadingPoint`, except those that come from the group's sockets."""
    names, group = _shading_point_group()
    feeds = dict(zip(names, wiring.group(group, []), strict=True))
    # The renderer's normal faces the viewer, so the stored normal must be flipped on back faces too.
    side = wiring.math("MULTIPLY_ADD", Link(wiring.node("ShaderNodeNewGeometry"), "Backfacing"), -2.0, 1.0)
    feeds |= {name: _without_z(wiring, feeds[name]) for name in ("uv", "window", "view")}
    feeds |= {"scale": _object_scale(wiring), "rest_normal": wiring.vector_math("SCALE", feeds["rest_normal"], side)}
    on = ShadingPoint.inputs()
    offset = lower_outputs(wiring, {"offset": on.at_rest().local - on.local}, feeds)["offset"]
    return feeds | {"rest_offset": _to_world(wiring, offset)}


def _shading_point_value(wiring: TreeBuilder, value: Value) -> Feed:
    """Wires up a value that is worked out from a `ShadingPoint`."""
    return lower_outputs(wiring, {"value": value}, _shading_point_feeds(wiring))["value"]


def _object_scale(wiring: TreeBuilder) -> Feed:
    return Link(wiring.node("ShaderNodeCombineXYZ", {axis: _scale(wiring, axis) for axis in range(3)}))


def _scale(wiring: TreeBuilder, axis: int) -> Feed:
    """Wires up the object's scale along one of its axes."""
    unit = tuple(float(axis == each) for each in range(3))
    return wiring.vector_math("LENGTH", _to_world(wiring, unit))


def _normal(wiring: TreeBuilder) -> Feed:
    return Link(wiring.node("ShaderNodeNewGeometry"), "Normal")


def _axes(wiring: TreeBuilder, chart: Feed) -> dict[str, Feed]:
    """Wires up the picture's across and up axes in the world, from the 2D coordinates `chart`."""
    return {name: _axis(wiring, chart, index) for index, name in enumerate(AXES)}


def _solid_axes(wiring: TreeBuilder) -> dict[str, Feed]:
    """Returns the axes along which a solid pattern gives its tilt, rotated with the normal from the rest pose."""
    on, rest = ShadingPoint.inputs().before_apply(), ShadingPoint.inputs().at_rest().before_apply().normal
    halfway = (rest + on.normal) * (1 / maximum(1 + dot(rest, on.normal), 1e-4))
    axes = (axis - halfway * dot(axis, on.normal) for axis in tangents(rest))
    return {
        name: wiring.vector_math("NORMALIZE", _to_world(wiring, _shading_point_value(wiring, on.applied(axis))))
        for name, axis in zip(AXES, axes, strict=True)
    }


def _to_world(wiring: TreeBuilder, vector: Feed) -> Feed:
    return Link(wiring.node("ShaderNodeVectorTransform", {0: vector}, convert_from="OBJECT", convert_to="WORLD"))


def _axis(wiring: TreeBuilder, chart: Feed, index: int) -> Feed:
    """Wires up the direction in which one coordinate of `chart` increases, using a Bump node.

    Bump evaluates the mapping three times, but not the pattern.
    """
    vector = wiring.vector_math
    height = vector("DOT_PRODUCT", chart, (float(index == 0), float(index == 1), 0.0))
    leaning = Link(wiring.node("ShaderNodeBump", {"Height": height, "Distance": 1.0}))
    return vector("NORMALIZE", vector("SUBTRACT", vector("PROJECT", leaning, _normal(wiring)), leaning))
