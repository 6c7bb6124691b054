"""The small GLSL functions that exported source may call. `$name` refers to a helper."""

from ..randomness import AMPLITUDES, FINAL_ROTATIONS, MIX_ROTATIONS, gradients, salt
from .dialects import IF_NEW_GLSL, Dialect

_SHARED = {
    "complex_multiply": """
vec2 $complex_multiply(vec2 a, vec2 b) {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}""",
    "complex_square": """
vec2 $complex_square(vec2 z) {
    return vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y);
}""",
    "complex_reciprocal": """
vec2 $complex_reciprocal(vec2 z) {
    float size = dot(z, z);
    return size == 0.0 ? vec2(0.0, 0.0) : vec2(z.x, -z.y) / size;
}""",
    "length_squared": """
float $length_squared(vec2 z) {
    return dot(z, z);
}""",
    "safe_divide": """
float $safe_divide(float a, float b) {
    return b == 0.0 ? 0.0 : a / b;
}""",
    "safe_pow": """
float $safe_pow(float base, float exponent) {
    return base > 0.0 ? pow(base, exponent) : 0.0;
}""",
    "safe_log": """
float $safe_log(float x) {
    return x > 0.0 ? log(x) : 0.0;
}""",
    "safe_atan": """
float $safe_atan(float y, float x) {
    return x == 0.0 && y == 0.0 ? 0.0 : atan(y, x);
}""",
}


def _rounds(line: str, rotations: tuple[int, ...], order: str) -> str:
    """Returns the source of lookup3's rounds. Each is the same line, with the three words' roles rotated."""
    return "\n".join("    " + line.format(*(order * 3)[index:], bits=bits) for index, bits in enumerate(rotations))


def _perlin(size: int, dialect: Dialect) -> str:
    """Returns the source of one octave of Perlin noise in `size` dimensions."""
    axes = "xyzw"[:size]
    rows = [f"vec{size}({', '.join(map(str, row))})" for row in gradients(size)]
    bits = ", ".join(f"(i >> {place}) & 1" if place else "i & 1" for place in range(size))
    words = ", ".join(f"uint(int(lattice.{axis}))" for axis in axes)
    return f"""
float $perlin{size}(vec{size} p) {{
    {dialect.constant_array(f"vec{size}", "gradients", rows, per_line=4)}
    vec{size} cell = floor(p);
    vec{size} inside = p - cell;
    vec{size} fade = inside * inside * inside * (inside * (inside * 6.0 - 15.0) + 10.0);
    float total = 0.0;
    for (int i = 0; i < {2**size}; i++) {{
        vec{size} corner = vec{size}(ivec{size}({bits}));
        vec{size} lattice = cell + corner;
        vec{size} weight = mix(1.0 - fade, fade, corner);
        int pick = int($hash{size}({words}) & {len(rows) - 1}u);
        total += {" * ".join(f"weight.{axis}" for axis in axes)} * dot(gradients[pick], inside - corner);
    }}
    return total * {AMPLITUDES[size]};
}}"""


def _octaves(size: int, octave: str) -> str:
    """Returns the source of fractal noise in `size` dimensions, given the expression for one octave."""
    return f"""
// Blender's Noise Texture: normalised fBM.
float $noise{size}(vec3 p, float roughness, {"float w, " if size == 4 else ""}int detail) {{
    float total = 0.0;
    float weights = 0.0;
    float weight = 1.0;
    float frequency = 1.0;
    for (int octave = 0; octave <= detail; octave++) {{
        total += weight * {octave};
        weights += weight;
        weight *= max(roughness, 0.0);
        frequency *= 2.0;
    }}
    return 0.5 + 0.5 * total / weights;
}}"""


_WITH_BITS = {
    "rotate_bits": """
uint $rotate_bits(uint word, uint bits) {
    return (word << bits) | (word >> (32u - bits));
}""",
    "hash_finish": f"""
// The last rounds of Bob Jenkins' public-domain lookup3 hash.
uint $hash_finish(uint a, uint b, uint c) {{
{_rounds("{0} = ({0} ^ {2}) - $rotate_bits({2}, {bits}u);", FINAL_ROTATIONS, "cab")}
    return c;
}}""",
    "hash3": f"""
uint $hash3(uint x, uint y, uint z) {{
    uint salt = {salt(3):#x}u;
    return $hash_finish(x + salt, y + salt, z + salt);
}}""",
    "hash4": f"""
uint $hash4(uint x, uint y, uint z, uint w) {{
    uint salt = {salt(4):#x}u;
    uint a = x + salt;
    uint b = y + salt;
    uint c = z + salt;
{_rounds("{0} = ({0} - {2}) ^ $rotate_bits({2}, {bits}u); {2} += {1};", MIX_ROTATIONS, "abc")}
    return $hash_finish(a + w, b, c);
}}""",
    "white_noise": """
// The color of Blender's White Noise.
vec3 $white_noise(vec3 p) {
    uvec3 bits = floatBitsToUint(p);
    uint red = $hash3(bits.x, bits.y, bits.z);
    uint green = $hash4(bits.x, bits.y, bits.z, floatBitsToUint(1.0));
    uint blue = $hash4(bits.x, bits.y, bits.z, floatBitsToUint(2.0));
    return vec3(float(red), float(green), float(blue)) / 4294967296.0;
}""",
    "noise3": _octaves(3, "$perlin3(p * frequency)"),
    "noise4": _octaves(4, "$perlin4(vec4(p, w) * frequency)"),
}

_WITHOUT_BITS = {
    "white_noise": """
// The color of Blender's White Noise, which hashes as hashnoise does.
vec3 $white_noise(vec3 p) {
    float red = hashnoise(p);
    float green = hashnoise(p, 1.0);
    float blue = hashnoise(p, 2.0);
    return vec3(red, green, blue);
}""",
    "noise3": _octaves(3, '(float) noise("perlin", p * frequency)'),
    "noise4": _octaves(4, '(float) noise("perlin", p * frequency, w * frequency)'),
}


# GLSL 1 cannot work out Blender's hash. These draw other stars and clouds of the same kind.
_FOR_OLD_GLSL = {
    "white_noise": """
vec3 $white_noise(vec3 p) {
    vec3 mixed = fract(p * vec3(0.1271, 0.0913, 0.1117) + fract(p.yzx * 0.0031));
    mixed += dot(mixed, mixed.zxy + 27.19);
    return fract((mixed + mixed.yzx) * mixed.zxy);
}""",
    "perlin3": f"""
float $perlin3(vec3 p) {{
    vec3 cell = floor(p);
    vec3 inside = p - cell;
    vec3 fade = inside * inside * inside * (inside * (inside * 6.0 - 15.0) + 10.0);
    float total = 0.0;
    for (int i = 0; i < 8; i++) {{
        vec3 corner = mod(floor(float(i) * vec3(1.0, 0.5, 0.25)), 2.0);
        vec3 weight = mix(1.0 - fade, fade, corner);
        total += weight.x * weight.y * weight.z * dot($white_noise(cell + corner) - 0.5, inside - corner);
    }}
    return total * {AMPLITUDES[3] * 2 * 2**0.5:.3f};
}}""",
    "perlin4": """
float $perlin4(vec4 p) {
    float slice = floor(p.w);
    float angle = (p.w - slice) * 1.5708;
    return $perlin3(p.xyz + slice * 37.0) * cos(angle) + $perlin3(p.xyz + slice * 37.0 + 37.0) * sin(angle);
}""",
}


def _in_any_glsl(name: str, source: str) -> str:
    """Returns a helper that uses bits, so that GLSL 1 either skips it or takes a simpler one."""
    if name.startswith("noise"):
        return source.replace(
            "octave <= detail; octave++) {", "octave < 16; octave++) {\n        if (octave > detail) break;"
        )
    return IF_NEW_GLSL + source + (f"\n#else{_FOR_OLD_GLSL[name]}" if name in _FOR_OLD_GLSL else "") + "\n#endif"


def helpers(dialect: Dialect) -> dict[str, str]:
    """Returns the source of every helper for this dialect, by name."""
    if not dialect.has_bits:
        return _SHARED | _WITHOUT_BITS
    hashed = _WITH_BITS | {f"perlin{size}": _perlin(size, dialect) for size in AMPLITUDES}
    return _SHARED | {name: _in_any_glsl(name, each) if dialect.may_be_old else each for name, each in hashed.items()}
