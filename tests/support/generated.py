"""Runs jobs that generate or label positions, and returns their rows as plain objects."""

from types import SimpleNamespace

from support.readback import load, manifest, move_to_usi, position_to_sfen

PLAIN = ["--augment", "none", "--storage", "compact", "--force", "-o", "out"]


def rows(folder):
    """Returns a dataset's rows. A row has a field for each array, and `sfen`, `usi` and `soft`."""
    about = manifest(folder)
    arrays = load(folder)
    whole = {name: array for name, array in arrays.items() if not name.startswith("soft")}
    found = []
    for index, packed in enumerate(arrays["position"]):
        row = SimpleNamespace(**{name: array[index] for name, array in whole.items()})
        row.sfen = position_to_sfen(packed, about)
        row.usi = move_to_usi(row.move, about) if row.move else None
        if "soft_offsets" in arrays:
            span = slice(*arrays["soft_offsets"][index : index + 2])
            moves = [move_to_usi(code, about) for code in arrays["soft_moves"][span]]
            row.soft = dict(zip(moves, arrays["soft_weights"][span], strict=True))
        found.append(row)
    return found


def sample(kifuset, game, n, *flags):
    kifuset("sample", "--game", game, "-n", n, *PLAIN, *flags)
    return rows(kifuset.folder / "out")


def label(kifuset, game, sfens, *flags):
    """Labels the positions `sfens`, and returns their rows and the job's summary."""
    text = "\n".join(sfens).encode()
    (summary,) = kifuset.json("replay", "-", "--game", game, "--json", *PLAIN, *flags, stdin=text)
    return rows(kifuset.folder / "out"), summary
