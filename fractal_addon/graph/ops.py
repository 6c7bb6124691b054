"""The types and operations that every back end implements, each with one stated meaning."""

from enum import Enum


class Type(Enum):
    """The type of a node's value."""

    BOOL = "bool"
    REAL = "real"
    COMPLEX = "complex"
    VECTOR = "vector"
    RESULTS = "results"  # all the outputs of a call or a loop, which only Op.RESULT reads


class Op(Enum):
    """A primitive operation. Each member's value states its meaning, where a, b and c are its arguments in order."""

    CONSTANT = "the number or numbers in `attr`"
    INPUT = "the enclosing function's input named `attr`"
    CALL = "the outputs of the function in `attr`"
    LOOP = "the results of the loop in `attr`"
    RESULT = "result number `attr` of a call or loop"

    ADD = "a + b"
    SUBTRACT = "a - b"
    MULTIPLY = "a * b: the complex product, or part by part for vectors"
    SCALE = "each part of a, times the real b"
    STRETCH = "the product of two complex numbers, part by part"
    DOT = "the sum of the products of the parts"
    DIVIDE = "a / b, and 0 where b is 0"
    RECIPROCAL = "1 / a for a complex a, and 0 where a is 0"
    POWER = "a to the b, and 0 where a <= 0"
    LOG = "the natural logarithm, and 0 where a <= 0"
    EXP = "e to the a"
    SQRT = "the square root, and 0 where a < 0"
    SIN = "the sine of a radians"
    COS = "the cosine of a radians"
    ATAN2 = "the angle of the point (b, a), from -pi to pi, and 0 at the origin"
    FLOOR = "the greatest whole number not above a, part by part"
    ABS = "a without its sign, part by part"
    SIGN = "-1, 0 or 1, part by part"
    MIN = "the lesser of a and b, part by part"
    MAX = "the greater of a and b, part by part"
    LIMIT = "each part of a, held between -b and b, for a constant b"
    LESS = "a < b"
    AT_MOST = "a <= b"
    BOUNDED = "|a|² <= b, for a complex a and a b of 1 or more: the escape test"
    AND = "whether both a and b hold"
    OR = "whether a or b holds"
    NOT = "whether a does not hold"
    SELECT = "b where a holds, else c; both must be finite, as nodes blend them"
    JOIN = "a complex number or a vector from its parts"
    PART = "part number `attr` of a complex number or a vector"
    LOOK_UP = "the colour of the table in `attr` at a, which is from 0 to 1"
    ENTRY = "the number at index a of the table of floats in `attr`, where a is a whole number within it"
    TEXEL = "the red, green and blue of the bitmap in `attr`, unfiltered, at an a whose parts are between 0 and 1"
    TEXEL_ALPHA = "the alpha of that texel"
    WHITE_NOISE = "the colour of Blender's 3D White Noise: three numbers in 0..1 from the float32 bits of a"
    NOISE = "Blender's normalised fBM Noise Texture at a (and c, in 4D), with roughness b and the detail in `attr`"


PRODUCTS = (Op.MULTIPLY, Op.SCALE, Op.STRETCH, Op.DOT)  # the ops that are linear in each of their two arguments

_B, _R, _C, _V = Type.BOOL, Type.REAL, Type.COMPLEX, Type.VECTOR

# For each op, this maps every accepted list of argument types to the result type.
SIGNATURES: dict[Op, dict[tuple[Type, ...], Type]] = {
    **{op: {(t, t): t for t in (_R, _C, _V)} for op in (Op.ADD, Op.SUBTRACT, Op.MULTIPLY)},
    **{op: {(_R, _R): _R} for op in (Op.DIVIDE, Op.POWER, Op.ATAN2)},
    **{op: {(t, t): t for t in (_R, _V)} for op in (Op.MIN, Op.MAX)},
    **{op: {(_R,): _R} for op in (Op.LOG, Op.EXP, Op.SQRT, Op.SIN, Op.COS, Op.ENTRY)},
    **{op: {(t,): t for t in (_R, _C, _V)} for op in (Op.FLOOR, Op.ABS)},
    Op.SIGN: {(t,): t for t in (_R, _C)},
    **{op: {(_R, _R): _B} for op in (Op.LESS, Op.AT_MOST)},
    Op.BOUNDED: {(_C, _R): _B},
    **{op: {(_B, _B): _B} for op in (Op.AND, Op.OR)},
    Op.NOT: {(_B,): _B},
    Op.RECIPROCAL: {(_C,): _C},
    Op.LOOK_UP: {(_R,): _V},
    Op.TEXEL: {(_C,): _V},
    Op.TEXEL_ALPHA: {(_C,): _R},
    Op.STRETCH: {(_C, _C): _C},
    Op.LIMIT: {(_C, _R): _C},
    Op.NOISE: {(_V, _R): _R, (_V, _R, _R): _R},
    Op.SCALE: {(t, _R): t for t in (_C, _V)},
    Op.DOT: {(t, t): _R for t in (_C, _V)},
    Op.SELECT: {(_B, t, t): t for t in (_R, _C, _V)},
    Op.JOIN: {(_R, _R): _C, (_R, _R, _R): _V},
    Op.PART: {(t,): _R for t in (_C, _V)},
    Op.WHITE_NOISE: {(_V,): _V},
}
