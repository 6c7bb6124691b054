"""Each shape's distance at one point, as a plain loop. It shares no code with the patterns."""

import math
import subprocess

import numpy as np


def _escape(size, rate, power, left, place):
    return min(size * (math.log(size) - math.log(2) / power**left) / (2 * rate), max(np.linalg.norm(place) * 0.4, 1))


def bulb(place, iterations, power, constant=None, **_):
    z, rate = place, 1
    while iterations and (r := np.linalg.norm(z)) <= 10:
        up, around = power * math.asin(z[2] / r), power * math.atan2(z[1], z[0])
        turned = np.array([math.cos(up) * math.cos(around), math.cos(up) * math.sin(around), math.sin(up)])
        z, rate = r**power * turned + (place if constant is None else constant), power * r ** (power - 1) * rate + 1
        iterations -= 1
    return _escape(np.linalg.norm(z), rate, power, iterations, place)


def quaternion(place, iterations, constant, cut, **_):
    q, rate = np.array([*place, cut]), 1
    while iterations and (r := np.linalg.norm(q)) <= 10:
        q, rate = np.array([q[0] ** 2 - q[1:] @ q[1:], *(2 * q[0] * q[1:])]) + np.array([*constant, 0]), 2 * r * rate
        iterations -= 1
    return _escape(np.linalg.norm(q), max(rate, 1e-6), 2, iterations, place)


def box(place, iterations, scale, core, **_):
    z, rate = place, 1
    while iterations and z @ z <= 1e4:
        z = 2 * z.clip(-1, 1) - z
        k = 1 / np.clip(z @ z, core**2, 1)
        z, rate, iterations = scale * k * z + place, abs(scale) * k * rate + 1, iterations - 1
    return np.linalg.norm(z) / rate


def sponge(z, iterations, **_):
    for _ in range(iterations):
        z = np.sort(abs(z))[::-1] * 3
        z -= (2, 2, 2 * (z[2] > 1))
    past = abs(z) - 1
    return (np.linalg.norm(past.clip(0)) + min(past.max(), 0)) / 3**iterations


def octahedral(z, iterations, scale, corner, **_):
    rate = 1
    while iterations and z @ z <= 1e6:
        z, rate, iterations = (
            scale * np.sort(abs(z))[::-1] - (scale - 1) * np.array(corner),
            rate * scale,
            iterations - 1,
        )
    return (np.linalg.norm(z) - 2) / rate


def gasket(z, iterations, packing, **_):
    rate = 1
    for _ in range(iterations):
        z = (z + 1) % 2 - 1
        z, rate = z * packing / (z @ z), rate * packing / (z @ z)
    return abs(z[2]) / (4 * rate)


def kleinian(z, iterations, cell, packing, constant, floor_height, **_):
    rate = 1
    for _ in range(iterations):
        z = 2 * z.clip(-np.array(cell), cell) - z
        k = max(packing / (z @ z), 1)
        z, rate = k * z + constant, k * rate
    return abs(z[2] - floor_height) / (2 * rate)


DISTANCES = {
    "mandelbulb": bulb,
    "juliabulb": bulb,
    "quaternion_julia": quaternion,
    "mandelbox": box,
    "menger": sponge,
    "kaleidoscopic": octahedral,
    "apollonian": gasket,
    "pseudo_kleinian": kleinian,
}


def run_mandelbulber(folder, half, side, iterations, export):
    """Of the power 8 bulb, in a cube about the origin. `export` is slice or ply."""
    main = {
        "voxel_custom_limit_enabled": "true",
        "voxel_limit_min": f"{-half} {-half} {-half}",
        "voxel_limit_max": f"{half} {half} {half}",
        **{f"voxel_samples_{axis}": side for axis in "xyz"},
        "voxel_max_iter": iterations,
        "voxel_image_path": folder,
        "mesh_output_filename": folder / "bulb.ply",
    }
    _run(folder, main, "-V", export)


def render_in_mandelbulber(folder, eye, target, lens, size):
    """Of the power 8 bulb, with its default lighting. Returns the picture's path."""
    main = {
        "image_width": size[0],
        "image_height": size[1],
        "camera_top": "0 0 1",
        "fov": 36 / lens * size[1] / size[0],
    }
    main |= {"camera": " ".join(map(str, eye)), "target": " ".join(map(str, target))}
    _run(folder, main, "-f", "png", "-o", folder / "bulb.png")
    return folder / "bulb.png"


def _run(folder, main, *flags):
    lines = ["# Mandelbulber settings file", "# version 2.20", "# only modified parameters", "[main_parameters]"]
    lines += [*(f"{name} {value};" for name, value in main.items()), "[fractal_1]", "power 8;", ""]
    (folder / "bulb.fract").write_text("\n".join(lines))
    command = ["env", f"HOME={folder}", "mandelbulber2", "-n", "-C", *flags, folder / "bulb.fract"]
    subprocess.run(command, check=True, capture_output=True, timeout=1200)


def mandelbulber_voxels(folder, half, side, iterations):
    """Indexed by x, y and z."""
    from PIL import Image  # which Blender lacks

    run_mandelbulber(folder, half, side, iterations, "slice")
    return np.stack([np.asarray(Image.open(path).convert("L")).T > 127 for path in sorted(folder.glob("*.png"))], -1)


def voxels_in(points, half, side):
    """Those that a mesh encloses, by counting its crossings up each column. Its vertices lie on the same lattice."""
    cells = (points.astype(float) + half) * side / (2 * half)
    is_on_a_column = (abs(cells[:, :2] - cells[:, :2].round()) < 1e-3).all(1)
    crossings = np.zeros((side + 2,) * 3, int)
    x, y, z = cells[is_on_a_column].T
    np.add.at(crossings, (x.round().astype(int), y.round().astype(int), np.ceil(z).astype(int)), 1)
    return (crossings.cumsum(2) % 2 == 1)[:side, :side, :side]
