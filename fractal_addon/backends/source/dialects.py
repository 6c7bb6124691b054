"""How each language differs from GLSL."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

# The last line holds Metal's keywords, which Blender removes with macros in GLSL too.
_RESERVED = """
abs active all any asm atan bool break buffer case cast ceil centroid clamp class coherent common const continue cos
cross default degrees discard distance do dot double else enum exp extern external false filter fixed flat float floor
for fract goto half highp if in inline inout input int interface invariant layout length log long lowp max mediump min
mix mod namespace noise normalize out output partition patch pow precise precision public radians reflect resource
restrict return round sample shared short sign sin sizeof smooth smoothstep sqrt static step struct switch tan template
texture this true trunc typedef uint uniform union unsigned using varying void volatile while
attribute noperspective packed readonly row_major subroutine superp writeonly
constant device kernel thread threadgroup
"""
IF_NEW_GLSL = "#if __VERSION__ >= 300"


@dataclass(frozen=True)
class Dialect:
    """A shading language, described by its differences from GLSL. `words` maps GLSL's names to its own."""

    words: Mapping[str, str] = field(default_factory=dict)
    reserved: frozenset[str] = frozenset(_RESERVED.split())
    array: str = "const {type} {name}[{size}] = {type}[{size}]({items});"
    loop_hint: str = ""
    has_bits: bool = True  # whether it has unsigned integers, and can read a float's bits as one
    has_pairs: bool = True  # whether it has a two-component vector
    may_be_old: bool = False  # whether it may be compiled as GLSL 1, which has no arrays, bits or open-ended loops

    def constant_array(self, kind: str, name: str, items: Sequence[str], per_line: int = 1) -> str:
        """Returns the declaration of a constant array, indented for use inside a function."""
        lines = [", ".join(items[start : start + per_line]) for start in range(0, len(items), per_line)]
        body = "\n        " + ",\n        ".join(lines) + "\n    "
        return self.array.format(type=kind, name=name, size=len(items), items=body)

    def spell(self, glsl: str) -> str:
        """Translates GLSL source to this dialect."""
        if not self.has_pairs:
            glsl = _padded_pairs(glsl)
        return re.sub(r"//.*|\b[A-Za-z_]\w*", lambda word: self.words.get(word[0], word[0]), glsl)


def _reserved_with(words: str) -> frozenset[str]:
    return Dialect.reserved | set(words.split())


def _padded_pairs(glsl: str) -> str:
    """Gives each vec2(x, y) a third component of zero."""
    pieces, open_calls = [], []
    for piece in re.split(r"(\bvec2\(|[()])", glsl):
        if piece.endswith("("):
            open_calls.append(piece)
        is_pair_closing = piece == ")" and open_calls.pop() == "vec2("
        pieces.append(", 0.0)" if is_pair_closing else piece)
    return "".join(pieces)


GLSL = Dialect()
ISF = Dialect(may_be_old=True)
GODOT = Dialect(
    array="const {type} {name}[{size}] = {{{items}}};",
    reserved=_reserved_with("fog fragment global instance light process shader_type sky start vertex"),
)
HLSL = Dialect(
    words={
        **{
            f"{old}vec{size}": f"{new}{size}"
            for old, new in (("", "float"), ("i", "int"), ("u", "uint"))
            for size in (2, 3, 4)
        },
        "atan": "atan2",
        "floatBitsToUint": "asuint",
        "fract": "frac",
        "mix": "lerp",
    },
    reserved=_reserved_with(
        "atan2 clip compile frac lerp line linear lit matrix mul pass point saturate string triangle vector"
    ),
    array="static const {type} {name}[{size}] = {{{items}}};",
    loop_hint="[loop] ",
)
OSL = Dialect(
    words={
        "vec2": "vector",
        "vec3": "vector",
        "bool": "int",
        "true": "1",
        "false": "0",
        "out": "output",
        "atan": "atan2",
    },
    reserved=_reserved_with(
        "and area atan2 closure color emit hash matrix normal not or point shader string surface time u v vector"
    ),
    array="{type} {name}[{size}] = {{{items}}};",
    has_bits=False,
    has_pairs=False,
)
