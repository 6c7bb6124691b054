"""Lists the parts that a node group can compute, such as a pattern, a mapping or a finish, and plans their groups."""

import dataclasses
import functools

from ...parameters.configurable import Configurable
from ...patterns import PATTERNS, Pattern
from ...patterns.solid.fractals import SOLID_FRACTALS
from ...surface.blend_modes import Blending
from ...surface.finishes import Shading, SurfaceOverlay, VolumeShading, WorldOverlay, WorldShading
from ...surface.mappings import Mapping, VolumeMapping, WorldMapping
from ...surface.transforms import Transforms
from ...surface.unlit import UnlitOverlay, UnlitShading
from . import groups
from .geometry import plan_geometry
from .limits import MATERIAL_EVALUATIONS, UNIFORM_BYTES, Load, load
from .plan import TreePlan

KINDS: dict[str, type[Configurable]] = {
    "mapping": Mapping,
    "world_mapping": WorldMapping,
    "volume_mapping": VolumeMapping,
    "transforms": Transforms,
    "blend": Blending,
    "shading": Shading,
    "world_shading": WorldShading,
    "volume_shading": VolumeShading,
    "overlay": SurfaceOverlay,
    "world_overlay": WorldOverlay,
    "unlit_shading": UnlitShading,
    "unlit_overlay": UnlitOverlay,
    **PATTERNS,
}
SHAPES = {f"{each.name}_shape": each.shape_kind() for each in SOLID_FRACTALS}
ALL_KINDS = KINDS | SHAPES


@functools.lru_cache(256)
def iteration_limit(definition: Configurable, has_zones: bool) -> int | None:
    """Returns the most steps that a shader can hold, with or without real loops; None if the part has no loop."""
    if not isinstance(definition, Pattern):
        return None
    most = groups.iteration_limit(definition, has_zones)
    if has_zones or not (most and most > 1 and definition.has_shape):
        return most
    # A solid measures its distance several times, so what lies outside its loops takes much of the room too.
    least, full = (load(groups.plan_group(definition, length, False, None, False)).bytes for length in (1, most))
    return most if full <= UNIFORM_BYTES else 1 + max((UNIFORM_BYTES - least) * (most - 1) // (full - least), 0)


def live_iterations(pattern: Pattern, has_zones: bool) -> int | None:
    """Returns the most steps with which a pattern stays live when it is alone in a material; None if it has no loop."""
    most = groups.iteration_limit(pattern, has_zones)
    return min(most, MATERIAL_EVALUATIONS // groups.iteration_cost(pattern)) if most and has_zones else most


@functools.lru_cache(256)
def shader_load(definition: Configurable, unrolled: int) -> Load:
    """Returns how many nodes and bytes of a Blender 4 shader the part takes when it is live."""
    return load(plan_part(definition, unrolled, iteration_limit(definition, False) == 0, False, None, False))


@functools.lru_cache(256)
def plan_part(
    definition: Configurable,
    unrolled: int,
    is_too_large: bool,
    scripted: bool,
    working: groups.Matrix | None,
    is_geometry: bool,
) -> TreePlan:
    """Plans a part's live group, for a shader or for Geometry Nodes. One that `is_too_large` for a shader is black."""
    plan = (
        plan_geometry(definition, working)
        if is_geometry
        else groups.plan_group(definition, unrolled, scripted, working, is_too_large)
    )
    # Two sets of options may give the same nodes, and each needs a group to record it.
    return dataclasses.replace(plan, name=f"{plan.name} {definition.options} {unrolled} {working}")
