"""A finish's shader, as the inputs of a Principled BSDF."""

from ..graph import Value
from .finishes import PRINCIPLED, Finish, FinishInputs

UNLIT = {"Base Color": (0, 0, 0), "Specular IOR Level": 0, "Roughness": 1}  # what makes the BSDF reflect nothing


def sockets_of(finish: Finish, given: FinishInputs | None = None) -> dict[str, Value]:
    """Returns the graph value of each Principled input. An Emission shader's inputs become the emission inputs."""
    node, sockets = finish.shader(given or FinishInputs.inputs())
    return (
        sockets
        if node == PRINCIPLED
        else {"Emission Color": sockets["Color"], "Emission Strength": sockets["Strength"]}
    )
