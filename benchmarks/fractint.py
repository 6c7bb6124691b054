"""Measures how much of Fractint's public library loads, and draws as xfractint does: fractint.py CORPUS [EVERY]

CORPUS is a copy of github.com/LegalizeAdulthood/id-libraries. With EVERY, only one entry in so many is tried.
"""

import collections
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

import numpy as np  # noqa: E402
from PIL import Image  # noqa: E402
from timing import Row  # noqa: E402

from fractal_addon import InputError, bake  # noqa: E402
from fractal_addon.formats import locations  # noqa: E402

SEED = int(os.environ.get("SEED", "2026"))
_COMPARED, _SIZE, _MAXITER = 200, (64, 48), 100
_XFRACTINT = Path(os.environ.get("XFRACTINT_ROOT", ROOT / ".venv/xfractint"))

Entry = tuple[Path, str, str]  # its file, name and body


def distinct(files: list[Path]) -> list[Entry]:
    """Returns the entries that differ in more than letter case and blanks."""
    found: dict[str, Entry] = {}
    for path in files:
        try:
            entries = locations.entries(path.read_bytes(), path)
        except InputError:  # each of its entries then counts as one that does not load
            entries = {str(index): f"type=unreadable {path} {index}" for index in range(path.read_bytes().count(b"{"))}
        for name, body in entries.items():
            found.setdefault(re.sub(r"\s", "", body.lower()), (path, name, body))
    return list(found.values())


def refusal(entry: Entry, formulas: Path | None = None) -> str:
    """Returns why an entry is refused, or nothing if it loads."""
    try:
        locations.entry_reader(entry[0], [], formulas)(entry[2])
    except InputError as error:
        return re.sub(r"(?<!type )'[^']*'|\"[^\"]*\"|(?<![a-z])[-\d][\d.,e+]*", "_", str(error))[:110]
    return ""


def xfractint(body: str, folder: Path) -> np.ndarray | None:
    """Returns xfractint's counts, or None if it draws nothing."""
    (folder / "t.frm").write_text(f"m {{{body}}}\n")
    (picture := folder / "m.gif").unlink(missing_ok=True)
    options = (
        f"-disk batch=yes viewwindows=1/0.75/yes/{_SIZE[0]}/{_SIZE[1]} type=formula formulafile=t.frm formulaname=m "
        f"corners=-2/2/-1.5/1.5 maxiter={_MAXITER} passes=1 periodicity=0 float=y inside=0 savename=m.gif overwrite=yes"
    )
    command = ["timeout", "-s", "KILL", "10", _XFRACTINT / "usr/bin/xfractint", *options.split()]
    environment = os.environ | {"FRACTDIR": str(_XFRACTINT / "usr/share/xfractint"), "TERM": "xterm"}
    subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return np.asarray(Image.open(picture)) if picture.exists() else None


def agreement(entry: Entry) -> float | None:
    """Returns the share of pixels with the same count, or None if xfractint draws one colour."""
    body = entry[2]
    with tempfile.TemporaryDirectory() as folder:
        theirs = xfractint(body, Path(folder))
        if theirs is None or theirs.min() == theirs.max():
            return None
        # Its pixels lie on the corners, both ends included, so they are not quite square.
        (width, height), par = _SIZE, Path(folder, "t.par")
        par.write_text(
            f"m {{ type=formula formulaname=m center-mag=0/0/{2 / 3} maxiter={_MAXITER} }}\nfrm:m {{{body}}}"
        )
        stretch = (3 / (height - 1)) / (4 / (width - 1))
        recipe = locations.read(par, None, []).replace(radius=1.5 * height / (height - 1), skew=0, skew_stretch=stretch)
    return float((bake(recipe, _SIZE, "iterations", threads=1) == theirs).mean())


def loading(what: str, entries: list[Entry], refusals: list[str], goal: str) -> Row:
    for cause, count in collections.Counter(filter(None, refusals)).most_common(int(os.environ.get("CAUSES", "8"))):
        print(f"{count / len(entries):6.1%}  {cause}  ({entries[refusals.index(cause)][1]})", file=sys.stderr)
    loaded = refusals.count("")
    return Row(f"{what} that load", f"{loaded:,} of {len(entries):,}", loaded / len(entries), goal)


def rows(corpus: Path, every: int, each: Callable) -> Iterator[Row]:
    def files(folder: Path, suffix: str) -> list[Path]:
        return sorted(path for path in folder.rglob("*") if path.suffix.lower() == suffix)

    formulas, pars = (distinct(files(*where))[::every] for where in ((corpus / "orgform", ".frm"), (corpus, ".par")))
    refusals = list(each(refusal, formulas, chunksize=50))
    yield loading("orgform's distinct formulas", formulas, refusals, ">= 0.85")
    loaded = [entry for entry, cause in zip(formulas, refusals, strict=True) if not cause]

    refusals = list(each(refusal, pars, chunksize=50))
    yield loading("Distinct .par entries", pars, refusals, ">= 0.65")

    random.Random(SEED).shuffle(loaded)
    shares: list[tuple[Entry, float]] = []
    while len(shares) < _COMPARED and loaded:
        batch, loaded = loaded[:40], loaded[40:]
        shares += (pair for pair in zip(batch, each(agreement, batch), strict=True) if pair[1] is not None)
    shares = shares[:_COMPARED]
    print(
        *(f"{entry[0].name} {entry[1]}: {share:.0%}" for entry, share in shares if share < 0.95),
        sep="\n",
        file=sys.stderr,
    )
    agreed = sum(share >= 0.95 for _, share in shares)
    yield Row(
        "Formulas that agree with xfractint on 95% of pixels",
        f"{agreed} of {len(shares)}",
        agreed / len(shares),
        ">= 0.9",
    )


if __name__ == "__main__":
    print("| What | Measured | Ratio | |\n|---|---|---|---|")
    is_met = True
    with ProcessPoolExecutor() as pool:
        for row in rows(Path(sys.argv[1]), int([*sys.argv, 1][2]), pool.map):
            print(row, flush=True)
            is_met &= row.is_met
    sys.exit(not is_met)
