"""True displacement: linking a finish to the material's output while it displaces."""

from typing import Any

import numpy as np

from ...surface.finishes import Shading
from ..groups.group_node import source_of
from .look import Look


def follow(look: Look) -> None:
    """A displacement of the user's own is left alone."""
    finish = look.shading
    if not (finish and "displacement" in finish.output_names):
        return
    links, displaces = look.tree.links, finish.options["displace"]
    for link in () if displaces else (*finish.output("displacement").links, *finish.socket("height").links):
        links.remove(link)
    if not displaces:
        return
    if not finish.socket("height").is_linked:
        links.new(look.result("height"), finish.socket("height"))
    for output in (node for node in look.tree.nodes if node.type == "OUTPUT_MATERIAL"):
        if source_of(output.inputs[2]) is None:
            links.new(finish.output("displacement"), output.inputs[2])
            look.owner.displacement_method = "DISPLACEMENT"  # a bump would run the pattern three more times


def fit(look: Look, obj: Any) -> None:
    """Its first distance suits an object two units across."""
    finish, default = look.shading, Shading.displacement.default
    if finish and not finish.socket("displacement").is_linked and finish.value("displacement") == default:
        size = np.ptp(obj.bound_box, axis=0).max()
        finish.set_values(displacement=float(f"{default * size / 2:.2g}") or default)
