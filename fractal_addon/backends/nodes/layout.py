"""Lists the nodes that Blender must make for a plan, and says where each goes in the editor."""

import dataclasses
from collections import defaultdict

from .plan import GROUP_INPUT, Link, NodePlan, TreePlan

GEOMETRY_IMAGE = "GeometryNodeImageTexture"
_COLUMN_WIDTH, ROW_HEIGHT = 220, 190


def nodes_of(plan: TreePlan, is_geometry: bool) -> dict[int, NodePlan]:
    """Returns the nodes that lead to the plan's outputs by their indices, with a Group Input and a Group Output."""
    plans = {GROUP_INPUT: NodePlan("NodeGroupInput"), **dict(enumerate(plan.nodes))}
    plans[len(plan.nodes)] = NodePlan("NodeGroupOutput", tuple(enumerate(plan.results)))
    return {index: _for_geometry(each) if is_geometry else each for index, each in _without_unused(plans).items()}


def _for_geometry(plan: NodePlan) -> NodePlan:
    """Converts a shader node's plan for Geometry Nodes. Only image and group nodes differ between the two."""
    if plan.kind == "ShaderNodeTexImage":
        return dataclasses.replace(plan, kind=GEOMETRY_IMAGE, inputs=((1, plan.inputs[0][1]),))
    return dataclasses.replace(plan, kind="GeometryNodeGroup") if plan.tree else plan


def _without_unused(plans: dict[int, NodePlan]) -> dict[int, NodePlan]:
    needed = {GROUP_INPUT, max(plans)}
    for index in reversed(plans):
        if index in needed:
            needed.update(feed.node for _, feed in plans[index].inputs if isinstance(feed, Link))
    return {index: plan for index, plan in plans.items() if index in needed}


def locations(plans: dict[int, NodePlan]) -> dict[int, tuple[float, float]]:
    """Arranges planned nodes in columns, with each node just left of the first that reads it."""
    columns = dict.fromkeys(plans, 0)
    for index in reversed(plans):
        for _, feed in plans[index].inputs:
            if isinstance(feed, Link):
                columns[feed.node] = min(columns[feed.node], columns[index] - 1)
    heights: dict[int, float] = defaultdict(float)
    found: dict[int, tuple[float, float]] = {}
    for index, column in columns.items():
        found[index] = column * _COLUMN_WIDTH, -heights[column]
        heights[column] += ROW_HEIGHT + (24 * len(plans[index].inputs) if plans[index].tree else 0)
    return found
