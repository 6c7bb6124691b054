"""Brings what earlier releases stored up to the present format. No other code knows of those formats.

Releases 0.1.0 (format 1) and 0.2.0 (format 2) kept no record of a stack. They marked its nodes with tags, which Shift+D
copies, so the structure must be guessed. That happens here, once, and changes no node, link, value or picture.
"""

import contextlib
import filecmp
import itertools
import json
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..baker import finish
from ..digests import digest
from ..errors import FractalError
from ..patterns import Pattern
from ..patterns.base import VOLUME
from ..surface.blend_modes import Blending
from ..surface.finishes import Finish
from ..surface.mappings import BaseMapping
from ..surface.transforms import Transforms
from . import compat, tags, user_files
from .animation.loop import PHASE
from .bpy_types import Block, Node, Owner, Struct, Tree
from .cache import solid_meshes, stills
from .cache.sequences import AutomaticSequence
from .data import curves, drivers, links
from .data.blocks import all_owners, tree_of
from .editing import gallery
from .model import managed, recipes, record
from .model.bake_cache import BakeCache
from .model.host import Host
from .model.managed import Change, Fingerprint, Managed
from .model.record import NodeSet
from .model.stack import PALETTE_ROLES, Layer, Stack
from .nodes import descriptions, gltf_guards, rebinding
from .nodes.group_node import GroupNode
from .scene import generated, mapping_fit, solids, usage

_VIEW = "vector aspect time center radius zoom rotation"
_POLYNOMIAL = f"{_VIEW} power iterations iterations_per_zoom pan flip escape_radius"
_PAINTING = (
    "offset density speed depth stripes line_width line_color line_glow trap_center trap_size inside_color "
    "inside_offset relief bevel light_angle gloss mask_level invert_mask"
)
_SKY = (
    "vector aspect time seed position star_scale density size brightness halo spikes temperature color_spread "
    "twinkle twinkle_speed drift parallax pan"
)
# Format 1 did not name its sockets. These are the inputs of each kind, and the outputs of all but patterns.
_FIRST_INPUTS = {
    "julia": f"{_POLYNOMIAL} c {_PAINTING} feedback",
    "mandelbrot": f"{_POLYNOMIAL} {_PAINTING} feedback",
    "newton": f"{_VIEW} iterations iterations_per_zoom pan flip {_PAINTING} root_spread",
    "starfield": f"{_SKY} sky_color glow_color glow_radius glow_center",
    "nebula": f"{_SKY} scale gas glow warp roughness dust offset variety band band_width band_angle band_color churn",
    "julia_classic": f"{_POLYNOMIAL} c",
    "mandelbrot_classic": f"{_POLYNOMIAL} c",
    "starfield_classic": (
        "vector aspect time seed position parallax far_cells far_power far_radius far_color far_brightness near_cells "
        "near_power near_radius near_color near_brightness glow_center glow_power glow_radius glow_color"
    ),
    "mapping": "screen_aspect tiling offset aspect repeat blend spin tilt",
    "world_mapping": "spin tilt",
    "shading": "color surface across up strength roughness metallic glow metal_color metal_roughness",
    "world_shading": "color strength light",
}
_FIRST_OUTPUTS = {"mapping": "vector aspect position unwrapped across up", "world_mapping": "vector"}
_FIRST_OUTPUTS |= {"shading": "shader", "world_shading": "shader"}

# Old tags, without "fractal_", that only move: those of data-blocks into NOTES, and those of nodes into STATE.
_NOTES = {"checksum": "checksum", "as_built": "checksum", "as_made": "checksum", "bitmap": "bitmap"}
_NOTES |= {"device": "device", "projector": "is_projector", "texture_space": "texture_space"}
_STATE = {"length": "wanted_length", "own_transforms": "has_own_transforms", "named_after": "preset_title"}
_STATE |= {"seamless_by_itself": "is_seamless_by_preset", "colors_are_stale": "needs_color_fit"}
_STATE |= {name: name for name in ("explored_zoom", "has_cut", "was_round", "was_flat")}
_JSON_STATE = {"defaults": "slider_defaults", "color_model": "color_model", "repeats_before": "repeats_before"}
_KEYS = {"gltf_guard": gltf_guards.KEY, "materials": generated.KEY}
_PRESENT_TAGS = (tags.KEY, tags.NODE_ID, tags.GROUPS, tags.PARKED, tags.STATE.name, tags.STACKS.name)
_EDITED = Fingerprint("edited", drivers="edited")

_seen: set[int] = set()  # by session_uid


def reset() -> None:
    """Makes `upgrade_new_data` check every data-block again, after a load or an undo has replaced them."""
    _seen.clear()


def upgrade_new_data() -> None:
    """Upgrades what has come into the file since the last call, by opening, appending or linking."""
    kinds = (bpy.data.node_groups, bpy.data.materials, bpy.data.worlds)
    if not (new := [block for blocks in kinds for block in blocks if block.session_uid not in _seen]):
        return
    _seen.update(block.session_uid for block in new)
    for tree in (block for block in new if isinstance(block, bpy.types.NodeTree)):
        _upgrade_group(tree)
    old = [block for block in new if not block.get(tags.KEY) and _unmigrated_nodes(tree_of(block))]
    for block in (*bpy.data.images, *(old and (*bpy.data.objects, *bpy.data.meshes, *bpy.data.curves))):
        _move_notes(block)
    tagged = {block: _unmigrated_nodes(tree_of(block)) for block in old}
    for group in (group for groups in tagged.values() for group in groups):
        _move_state(group)
    for owner in (owner for owner in old if owner in all_owners()):
        if not tags.STACKS.read(tree_of(owner)):
            _guess_stacks(owner)
    for owner, groups in tagged.items():
        for group in groups:
            with contextlib.suppress(FractalError):  # The user has deleted a socket, so all counts as theirs.
                _upgrade_changes(group)
        for layer in Layer.all_in(owner) if owner in all_owners() else ():
            with contextlib.suppress(FractalError):  # The bake is then made again.
                _adopt_bakes(layer)
        for holder in (tree_of(owner), *tree_of(owner).nodes):
            for key in [
                key for key, _ in holder.items() if key.startswith("fractal_") and not key.startswith(_PRESENT_TAGS)
            ]:
                del holder[key]


def _old_tag(holder: Struct, name: str, default: Any = None) -> Any:
    return holder.get(f"fractal_{name}", default)


def _unmigrated_nodes(tree: Tree | None) -> list[GroupNode]:
    return [each for each in map(GroupNode.of, tree.nodes if tree else ()) if each and not tags.STATE.read(each.node)]


def _move_notes(block: Block) -> None:
    """Moves a data-block's old tags into NOTES, and marks an old automatic bake with an empty BakeCache."""
    if found := {new: block.pop(f"fractal_{old}") for old, new in _NOTES.items() if _old_tag(block, old) is not None}:
        tags.NOTES.update(block, **{name: np.array(value).tolist() for name, value in found.items()})
    if block.pop("fractal_is_automatic", None) or block.pop("fractal_preview_of", None):
        BakeCache().store(block)


def _upgrade_group(group: Tree) -> None:
    _move_notes(group)
    for old, key in _KEYS.items():
        if group.pop(f"fractal_{old}", None):
            group[tags.KEY] = key
    stored = tags.DESCRIPTION.read(group)
    if stored and stored.get("version", 1) < tags.FORMAT:
        inputs = stored.get("inputs") or _FIRST_INPUTS.get(stored["kind"], "").split()
        outputs = (
            stored.get("outputs")
            or _FIRST_OUTPUTS.get(stored["kind"], "color position weight surface mask height").split()
        )
        sockets = {
            "inputs": descriptions.identifiers(group, "INPUT", inputs),
            "outputs": descriptions.identifiers(group, "OUTPUT", outputs),
        }
        tags.DESCRIPTION.update(group, version=tags.FORMAT, baked="still" in stored, **sockets)


def _move_state(group: GroupNode) -> None:
    """Copies a group node's old tags into STATE."""
    node = group.node
    state = {new: _old_tag(node, old) for old, new in _STATE.items()}
    state |= {new: json.loads(_old_tag(node, old, "null")) for old, new in _JSON_STATE.items()}
    digits = {
        name: {
            "point": _old_tag(node, f"digits_{name}", "nan,nan").split(","),
            "frame": _old_tag(node, f"digits_frame_{name}"),
            "keys": json.loads(_old_tag(node, f"key_digits_{name}", "[]")),
        }
        for name in group.exact_inputs
    }
    transforms = _old_tag(node, "brought_transforms", "").split()
    tags.STATE.update(node, format=tags.FORMAT, digits=digits, preset_transforms=transforms, **state)
    if shape := _old_tag(node, "twin"):
        group.set_pointer("shape", shape)


def _guess_stacks(owner: Owner) -> None:
    """Works out an owner's stacks and layers from its nodes' old tags, and stores them on its tree."""
    tree = tree_of(owner)
    outputs = (node for node in tree.nodes if node.type.startswith("OUTPUT_"))
    in_use = {node for output in outputs for node in links.upstream(output)}

    def claim(scope: NodeSet, role: str, nodes: Iterable[Node]) -> None:
        """Gives the role to the node that leads to an output, or else the oldest. The rest are the user's copies."""
        nodes = sorted(nodes, key=lambda node: node not in in_use)
        for node in (
            [node for node in nodes if node in in_use or node == nodes[0]] if role in ("join", "clear") else nodes[:1]
        ):
            scope.claim(role, node)

    for key in (0, *_old_tag(tree, "overlays", ())):
        nodes = [node for node in tree.nodes if _old_tag(node, "look", 0) == key]
        groups = [each for each in map(GroupNode.of, nodes) if each and not each.is_self_contained]

        def of_kind(kind: type, number: int | None = None, groups: list[GroupNode] = groups) -> list[Node]:
            return [
                each.node
                for each in groups
                if issubclass(each.kind, kind) and number in (None, _old_tag(each.node, "layer", 0))
            ]

        numbers = _old_tag(tree, f"layers {key}" if key else "layers", [0])
        patterns = {
            number: found for number in numbers if (found := list(filter(_was_built, of_kind(Pattern, number))))
        }
        if not patterns:
            continue
        stack = Stack.new(owner, _host_of(owner, key, [GroupNode(found[0]) for found in patterns.values()]))
        for role, found in (
            ("mapping", of_kind(BaseMapping)),
            ("finish", of_kind(Finish)),
            ("transforms", of_kind(Transforms, -1)),
        ):
            claim(stack, role, found)
        for role in {_old_tag(node, "role") for node in nodes} - {None, *PALETTE_ROLES}:
            claim(
                stack,
                role,
                (node for node in nodes if _old_tag(node, "role") == role and node not in _single_bakes(tree)),
            )
        for number, found in patterns.items():
            layer = NodeSet(owner, record.new_key())
            stack.layer_keys = [*stack.layer_keys, layer.key]
            for role, listed in (
                ("pattern", found),
                ("blend", of_kind(Blending, number)),
                ("transforms", of_kind(Transforms, number)),
            ):
                claim(layer, role, listed)
            for role in PALETTE_ROLES:
                claim(
                    layer,
                    role,
                    (each for each in nodes if (_old_tag(each, "role"), _old_tag(each, "layer", 0)) == (role, number)),
                )
            if _old_tag(tree, "active_layer") == number:
                stack.layers[-1].select()
        if stack.finish and not key and owner.pop("fractal_was_dithered", None):
            tags.STATE.update(stack.finish.node, was_dithered=True)
    for node, pattern in _single_bakes(tree).items():
        next(each for each in Layer.all_in(owner) if each.pattern.node == pattern).stack.claim(
            _old_tag(node, "role"), node
        )
    with record.editing(tree) as stored:
        stored["restore"] = [
            new for old, new in (("had_no_nodes", "use_nodes"), ("was_still", "animation")) if _old_tag(tree, old)
        ]


def _was_built(pattern: Node) -> bool:
    """Tells whether we made a pattern's node, or the user did. In format 1 only the time's driver shows that."""
    return _old_tag(pattern, "layer") is not None or bool(curves.drivers_of(GroupNode(pattern).socket("time")))


def _host_of(owner: Owner, key: int, patterns: list[GroupNode]) -> type[Host]:
    if isinstance(owner, bpy.types.World):
        return Host.kinds["world_overlay" if key else "world"]
    whole = "volume" if patterns[0].options["space"] == VOLUME else "surface"
    return Host.kinds["overlay" if key else "solid" if any(each.shape_node for each in patterns) else whole]


def _single_bakes(tree: Tree) -> dict[Node, Node]:
    """Maps each node that shows the bake of a self-contained pattern node to that pattern node, by following links."""
    found: dict[Node, Node] = {}
    for group in (each for each in map(GroupNode.of, tree.nodes) if each and each.is_self_contained):
        nodes = [
            each.node
            for each in links.readers_of(group.output("color"))
            if _old_tag(each.node, "role") == "color switch"
        ]
        for node in nodes:
            sources = (link.from_node for socket in node.inputs for link in socket.links)
            nodes += [source for source in sources if _old_tag(source, "role") in ("color image", "fit", "coordinates")]
        found |= dict.fromkeys(nodes, group.node)
    return found


def _upgrade_changes(group: GroupNode) -> None:
    """Converts the old notes of the values that we set to `Managed` changes. The user's edits stay theirs."""
    node = group.node

    def stored_form(name: str) -> Any:
        value = links.socket_values([group.socket(name)])[0] if name in group.inputs else group.options.get(name)
        return json.loads(json.dumps(value))

    def as_change(name: str, is_untouched: bool, *change: Any) -> Change:
        return Change(*change or ["set"])._replace(after=Fingerprint.of(group, name) if is_untouched else _EDITED)

    given = json.loads(_old_tag(node, "given", "{}"))
    Managed(group, managed.PRESET).changes = {
        name: as_change(name, value in (stored_form(name), group.options.get(name))) for name, value in given.items()
    }
    if counts := json.loads(_old_tag(node, "iterations", "{}")):
        preset, names = {"iterations": counts["least"], **counts["view"]}, ("iterations", "iterations_per_zoom")
        Managed(group, managed.ITERATIONS).changes = {
            name: as_change(name, stored_form(name) == value, "set", preset)
            for name, value in zip(names, counts["given"], strict=True)
        }
    if (sizes := _old_tag(node, "fitted_sizes")) and sizes == str(
        {name: group.value(name) for name in mapping_fit.SIZES}
    ):
        mapping_fit.note_sizes(group)
    for author, rows in _by_animator(json.loads(_old_tag(node, "animation", "{}"))).items():
        Managed(group, author).changes = {
            name: as_change(
                name, _is_as_animated(group, name, how, after), how, before, frames, path or _morph_path_of(group, name)
            )
            for name, (how, before, frames, after, path) in rows.items()
            if name in group.input_names
        }
    if run := json.loads(_old_tag(node, "browsing", "null")):
        animations = {
            author: {name: _upgrade_shelved(node, name, *row) for name, row in rows.items()}
            for author, rows in _by_animator(run[5]).items()
        }
        tags.STATE.update(node, browsing=[*run[:5], animations])


def _by_animator(stored: Mapping[str, Any]) -> dict[str, dict[str, list[Any]]]:
    """Returns the old notes of the Animate operators (Loop, Morph and Zoom) by operator, each row padded to five.

    Format 1 kept morphs and spirals under LOOP, so those are split out.
    """
    found = {
        author: {name: [*row, None, None, None][:5] for name, row in rows.items()} for author, rows in stored.items()
    }
    loop = found.get(managed.LOOP, {})
    if phases := [name for name in loop if re.fullmatch(PHASE, name)]:
        found[managed.SPIRAL] = {name: loop.pop(name) for name in phases}
    if "c" in loop:
        found[managed.MORPH], found[managed.CLOSING] = {"c": loop.pop("c")}, found.pop(managed.LOOP)
    return found


def _is_as_animated(group: GroupNode, name: str, how: str, after: Any) -> bool:
    """Tells whether an input is still as an earlier release's Animate operator left it."""
    socket = group.socket(name)
    if how in ("driven", "retimed"):
        form = r".* \* sin\(\(frame - .*\(1 - cos\(.*" if how == "driven" else r"frame \* [\d.e-]+"
        return bool(found := drivers.expressions_of(socket)) and all(re.fullmatch(form, each) for each in found)
    if how == "set":
        return not curves.is_taken(socket) and after in (None, str(group.value(name)))
    points = [curve.keyframe_points for curve in curves.curves_of(socket)]
    keys = [[list(key.co[:]) for key in each] for each in points]
    return after in (None, [keys, [key.interpolation for each in points for key in each]])


def _morph_path_of(group: GroupNode, name: str) -> list[tuple[float, ...]] | None:
    """Reads the ellipse that a morph follows from its drivers' expressions, as format 1 did not store it."""
    form = r"([-+\d.e]+) \+ ([-+\d.e]+) \* sin\(.*\) \+ ([-+\d.e]+) \* \(1 - cos\(.*\)\)"
    parts = sorted(curves.drivers_of(group.socket(name)), key=lambda curve: curve.array_index)
    found = [match for curve in parts if (match := re.fullmatch(form, curve.driver.expression))]
    return [tuple(float(match[term]) for match in found) for term in (3, 2, 1)] if len(found) == 2 else None


def _upgrade_shelved(node: Node, name: str, how: str, before: Any, frames: Any, after: Any, path: Any) -> Change:
    """Moves the animation that a gallery click had put aside to today's custom property, and returns its Change."""
    tree, old = node.id_data, f'{node.path_from_id()}["fractal_shelved_{name}"]'
    found = [
        [each for each in listed if each.data_path == old]
        for listed in (compat.every_curve(tree), curves.drivers_in(tree))
    ]
    if how != "set":
        node[tags.PARKED + gallery.SHELF + name] = _old_tag(node, f"shelved_{name}", 0.0)
        rebinding.repath(tree, {old: rebinding.parked_path(node, gallery.SHELF + name)})
        return Change(
            how, before, frames, path, Fingerprint("", managed.curves_digest(found[0]), managed.curves_digest(found[1]))
        )
    value = (0.0, 0.0, 0.0) if name == "drift" else float(np.float32(after or 0))
    return Change(how, before, after=Fingerprint(digest(value, None, size=4)))


def _adopt_bakes(layer: Layer) -> None:
    """Marks the layer's existing bakes as up to date. Earlier releases kept them so, and some took hours."""
    group, image, stack = layer.pattern.node.node_tree, layer.stack.baked_image(), layer.stack
    signature, side = tags.DESCRIPTION.read(group).get("still", ("", 0))
    for obj in solids.objects_of(layer):
        if obj.data.pop("fractal_made_from", None):
            solid_meshes.cache_for(layer, solids.resolution(obj, "Render")).store(obj.data)
    if signature == "sequence":
        layer.pattern.set_pointer("sequence", group)
        _adopt_sequence(layer, group, group, side)
    elif stack.shows_baked and image and image.source == "SEQUENCE" and not stack.has_users_bake:
        _adopt_sequence(layer, image, layer.tree, min(image.size))  # type: ignore[arg-type]
    elif signature and stack.lock:  # Any other still is soon made again.
        stills.cache_for(layer, recipes.shape(layer), side).store(group)


def _adopt_sequence(layer: Layer, holder: Block, player: Tree, side: int) -> None:
    """Stores a BakeCache on an old sequence's `holder`. The frame range is read from the drivers in `player`."""
    expressions = " ".join(
        each.driver.expression for each in curves.drivers_in(player) if "frame_offset" in each.data_path
    )
    held, wrapped = (
        re.search(r"clamp\(.*?, (-?\d+), (-?\d+)\)", expressions),
        re.search(r"- (-?\d+)\) / (\d+)\)", expressions),
    )
    if found := held or wrapped:
        frames = range(int(found[1]), int(found[2]) + (1 if held else int(found[1])))
        scenes = sorted(
            bpy.data.scenes, key=lambda each: (layer.owner not in usage.owners_in(each), each != bpy.context.scene)
        )
        with bpy.context.temp_override(scene=scenes[0]):
            sequence = AutomaticSequence(layer, has_colors=holder != player)
            cache = sequence.cache_for(finish(sequence.sample(frames)))
        cache._replace(size=side or cache.size).store(holder)


def move_user_files() -> None:
    """Moves 0.1.0's presets out of the extension's folder. Its frames are copied, as old files still use them."""
    old = Path(bpy.utils.extension_path_user(str(__package__).rsplit(".", 2)[0]))
    for recipe in sorted(old.glob("presets/*.json")):
        names = (f"{recipe.stem} {number}" for number in itertools.count(2))
        paths = (user_files.presets() / f"{name}.json" for name in itertools.chain([recipe.stem], names))
        new = next(path for path in paths if not path.exists() or filecmp.cmp(path, recipe, shallow=False))
        new.parent.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.exists, (recipe.with_suffix(".png"), recipe)):
            shutil.move(file, new.with_suffix(file.suffix))
    for folder in filter(Path.is_dir, old.glob("sequences/*")):
        user_files.copy_folder(folder, user_files.unsaved_frames() / folder.name)
