"""A Fractal material. All of its state is in its nodes, so it needs no add-on to render.

mapping -> pattern -> ramp -> color -> switch -> shading -> output
       `-> image ----------------------^
"""

from typing import Any

import bpy

from ..errors import InputError
from ..patterns import Pattern
from ..patterns.mapping import Mapping
from ..patterns.shading import Shading
from ..recipe import Recipe
from . import compat, drivers, ramps
from .group_node import GroupNode, source_of

_ROLE = "fractal_role"  # on our plain nodes, as their names may be translated or changed
_MIX_LIVE, _MIX_BAKED, _MIX_RESULT = 6, 7, 2  # a Mix node's colour sockets


class FractalMaterial:
    def __init__(self, material: Any, pattern: GroupNode) -> None:
        self.material, self.tree, self.pattern = material, material.node_tree, pattern

    @classmethod
    def of(cls, material: Any) -> "FractalMaterial | None":
        pattern = _group(material.node_tree, Pattern) if material and material.node_tree else None
        return cls(material, pattern) if pattern else None

    @classmethod
    def create(cls, recipe: Recipe, **mapping_values: Any) -> "FractalMaterial":
        material = bpy.data.materials.new(recipe.title)
        tree = compat.node_tree(material)
        tree.nodes.clear()
        mapping = GroupNode.add(tree, "mapping", mapping_values)
        pattern = GroupNode.add(tree, recipe.pattern, dict(recipe.parameters))
        shading = GroupNode.add(tree, "shading", {})
        made = cls(material, pattern)
        drivers.drive_screen_aspect(mapping.socket("screen_aspect"))
        drivers.drive_time(pattern.socket("time"))
        for name in ("uv", "aspect", *({"position"} & set(recipe.parameters))):
            tree.links.new(mapping.output(name), pattern.socket(name))

        row = [mapping.node, pattern.node]
        color = pattern.output("color")
        if recipe.palette:
            ramp = made._add("ramp", "ShaderNodeValToRGB", "Palette")
            ramps.write(ramp.color_ramp, recipe.palette)
            paint = made._add("color", "ShaderNodeVectorMath", "Color", operation="MULTIPLY_ADD")
            tree.links.new(pattern.output("position"), ramp.inputs[0])
            for index, source in enumerate((ramp.outputs[0], pattern.output("weight"), color)):
                tree.links.new(source, paint.inputs[index])
            row += [ramp, paint]
            color = paint.outputs[0]
        switch = made._add("switch", "ShaderNodeMix", "Live / Baked", data_type="RGBA")
        switch.inputs[0].default_value = 0
        output = tree.nodes.new("ShaderNodeOutputMaterial")
        tree.links.new(color, switch.inputs[_MIX_LIVE])
        tree.links.new(switch.outputs[_MIX_RESULT], shading.socket("color"))
        tree.links.new(shading.node.outputs[0], output.inputs[0])
        _line_up([*row, switch, shading.node, output])
        return made

    @property
    def mapping(self) -> GroupNode | None:
        return _group(self.tree, Mapping)

    @property
    def shading(self) -> GroupNode | None:
        return _group(self.tree, Shading)

    @property
    def groups(self) -> list[GroupNode]:
        return [group for group in (self.pattern, self.mapping, self.shading) if group]

    def node(self, role: str) -> Any:
        return _in_use(self.tree, [node for node in self.tree.nodes if node.get(_ROLE) == role])

    @property
    def image(self) -> Any:
        node = self.node("image")
        return node.image if node else None

    @property
    def shows_baked(self) -> bool:
        switch = self.node("switch")
        return bool(switch and switch.inputs[0].default_value > 0.5)

    @shows_baked.setter
    def shows_baked(self, baked: bool) -> None:
        if switch := self.node("switch"):
            switch.inputs[0].default_value = float(baked and self.image is not None)

    def recipe(self, on: Any) -> Recipe:
        """What the material draws now on the object `on`, before its mapping."""
        pattern = self.pattern
        values = pattern.options
        for name in pattern.kind.inputs():
            if name == "position" and self._is_mapped(name):
                x, y, z = on.matrix_world.translation
                values[name] = Mapping.position(x, y, z)
            else:
                values[name] = pattern.value(name)
        recipe = Recipe.of(pattern.kind_name, self.material.name).replace(**values)
        ramp = recipe.definition.ramp()
        self._check_wiring(has_palette=ramp is not None)
        return recipe.replace(**{ramp.name: ramps.read(self.node("ramp").color_ramp)}) if ramp else recipe

    @property
    def time(self) -> float:
        return float(self.pattern.number("time"))

    @property
    def aspect(self) -> float:
        """Of the frame that the pattern fills."""
        mapping = self.mapping
        if not (mapping and self._is_mapped("aspect")):
            return float(self.pattern.number("aspect"))
        on_screen = mapping.options["coordinates"] == "screen"
        return float(mapping.number("screen_aspect") if on_screen else mapping.value("aspect"))

    def show_image(self, image: Any, coverage: tuple[float, float]) -> None:
        """Shows a bake that spans `coverage` frames in each direction."""
        switch = self._needed("switch", "Live / Baked")
        texture = self.node("image")
        if texture is None:
            texture = self._add("image", "ShaderNodeTexImage", "Baked")
            texture.location = switch.location.x - texture.width - 60, switch.location.y - 330
        texture.image = image
        if fit := self.node("fit"):
            self.tree.nodes.remove(fit)
        source = source_of(self.pattern.socket("uv"))
        if max(coverage) > 1.001:
            fit = self._add("fit", "ShaderNodeVectorMath", "Fit Image", operation="MULTIPLY_ADD")
            fit.location = texture.location.x - fit.width - 60, texture.location.y
            fit.inputs[1].default_value = (*(1 / side for side in coverage), 0)
            fit.inputs[2].default_value = (*(0.5 - 0.5 / side for side in coverage), 0)
            self.tree.links.new(source, fit.inputs[0])
            source = fit.outputs[0]
        elif self.mapping and self._is_mapped("uv"):
            source = self.mapping.output("unwrapped")
        self.tree.links.new(source, texture.inputs[0])
        if source_of(switch.inputs[_MIX_BAKED]) is None:
            self.tree.links.new(texture.outputs[0], switch.inputs[_MIX_BAKED])
        self.shows_baked = True

    def _is_mapped(self, name: str) -> bool:
        return self.mapping is not None and source_of(self.pattern.socket(name)) == self.mapping.output(name)

    def _needed(self, role: str, label: str) -> Any:
        if (node := self.node(role)) is None:
            raise InputError(f"The material's '{label}' node has been deleted. Undo that, or add a new material.")
        return node

    def _check_wiring(self, has_palette: bool) -> None:
        """A bake knows the pattern and its palette. Other nodes among them would make it differ from the material."""
        color = self.pattern.output("color")
        expected = []
        if has_palette:
            ramp, paint = self._needed("ramp", "Palette"), self._needed("color", "Color")
            sources = (self.pattern.output("position"), ramp.outputs[0], self.pattern.output("weight"), color)
            expected = list(zip((ramp.inputs[0], *paint.inputs), sources, strict=False))
            color = paint.outputs[0]
        for socket, source in [*expected, (self._needed("switch", "Live / Baked").inputs[_MIX_LIVE], color)]:
            if source_of(socket) != source or source.node.mute:
                raise InputError(
                    f"The link into '{socket.node.label or socket.node.name}' has been changed, so a bake would "
                    "differ from the material. Put your own nodes after 'Live / Baked'."
                )
        if source_of(self.pattern.socket("uv")) is None:
            raise InputError("Nothing is linked to the pattern's Vector. Link the mapping to it.")

    def _add(self, role: str, kind: str, label: str, **settings: Any) -> Any:
        node = self.tree.nodes.new(kind)
        node[_ROLE], node.label, node.select = role, label, False
        for name, value in settings.items():
            setattr(node, name, value)
        return node


def _group(tree: Any, kind: type) -> GroupNode | None:
    groups = filter(None, map(GroupNode.of, tree.nodes))
    node = _in_use(tree, [group.node for group in groups if issubclass(group.kind, kind)])
    return GroupNode(node) if node else None


def _in_use(tree: Any, nodes: list[Any]) -> Any:
    """Of a node and the user's copies of it, the one that leads to the output."""
    if len(nodes) > 1:
        upstream = [tree.get_output_node("ALL")]
        for node in upstream:
            upstream += {link.from_node for link in tree.links if link.to_node == node}.difference(upstream)
        nodes = [node for node in upstream if node in nodes] or nodes
    return nodes[0] if nodes else None


def _line_up(nodes: list[Any]) -> None:
    left = 0.0
    for node in nodes:
        if node.type == "GROUP":
            node.width = 200
        # The ramp sits low, so that the two links that pass it do not run behind it.
        node.location, node.select = (left, -130 if node.type == "VALTORGB" else 0), False
        left += node.width + 60
    for node in nodes:
        node.location.x -= left / 2
