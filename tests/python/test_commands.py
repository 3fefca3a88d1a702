"""Tests the commands as functions, and holds their options to the command line's."""

import ast
import datetime
import html
import inspect
import os
import pty
import re
import subprocess
import sys
import typing

import kifuset as package
import numpy as np
import pytest
from kifuset import _options

from support.paths import GAMES, ROOT, SHOGI_CASES
from support.readback import files, manifest

BAD = SHOGI_CASES / "bad-csa-cut-move.csa"
COMMANDS = ["sample", "replay", "run", "check", "convert", "augment", "search"]
COMMANDS += ["info", "verify", "report", "count", "label"]
# Python returns data in place of --json, and takes a Board in place of a place in a record.
ONLY_FLAGS = {"help", "json", "record", "move", "game_index"}


def help_of_flags(kifuset, command):
    """Returns the help of each flag by its name in Python, with single spaces."""
    text = kifuset(command, "-h").stdout
    entries = re.findall(r"(?ms)^ {2,6}(?:-\w, )?--?([a-z-]+)(.*?)(?=^ {2,6}-|^\S|\Z)", text)
    return {name.replace("-", "_"): " ".join(rest.split()) for name, rest in entries}


def literals(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return {value for value in typing.get_args(annotation) if value}
    return {value for part in typing.get_args(annotation) for value in literals(part)}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_function_has_the_flags_of_its_command(kifuset, command):
    function = getattr(package, command)
    flags = help_of_flags(kifuset, command)
    parameters = {name.rstrip("_") for name in inspect.signature(function).parameters}
    parameters -= {"inputs", "path", "config", "flags", "name", "other"}
    assert parameters - {"quiet"} == flags.keys() - ONLY_FLAGS - {"quiet"}
    types = typing.get_type_hints(function)
    if "flags" in types:
        types |= typing.get_type_hints(*typing.get_args(types["flags"]))
    for name in parameters - {"n", "output", "quiet"}:
        name_in_python = "from_" if name == "from" else name
        assert f"{name_in_python}: " in function.__doc__
        choices = re.search(r"possible values: ([^]]*)", flags[name])
        assert literals(types[name_in_python]) == set(choices[1].split(", ") if choices else [])


def test_an_editor_shows_the_help_of_each_flag(kifuset):
    flags = help_of_flags(kifuset, "run")
    documented = set()
    for node in ast.parse(inspect.getsource(_options)).body:
        if isinstance(node, ast.ClassDef):
            for field, text in zip(node.body[1::2], node.body[2::2], strict=True):
                name = field.target.id.rstrip("_")
                assert name == "inputs" or " ".join(text.value.value.split()) in flags[name]
                documented.add(name)
    assert documented >= flags.keys() - ONLY_FLAGS


@pytest.mark.slow
def test_mypy_finds_a_wrong_option_and_a_wrong_field(tmp_path):
    program = """import kifuset
kifuset.sample(1e6, "out", split=(90, 10), ply=(8, None), extra=["legal"], dedup=None)
kifuset.replay((game for game in kifuset.read("in") if game.moves[0].eval), "out")
kifuset.convert("in", to="usi", strict=True).splitlines()
kifuset.sample(1, "out", storgae="bits")
kifuset.replay("in", "out", storage="bit")
print(next(kifuset.read("in")).winer)
"""
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, "-c", program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r":(\d+): error", done.stdout) == ["5", "6", "7"]


def test_natural_values_write_what_the_flags_do(kifuset, tmp_path):
    flags = "-n 1e3 --split 90/10 --ply 8.. --length 10..200 --shard-size 0.5k --fraction 0.5"
    kifuset("sample", *flags.split(), "--memory", "1G", "--nodes", "20", "-o", "flags")
    natural = {"split": (90, 10), "ply": (8, None), "length": [10, 200], "nodes": 2e1}
    natural |= {"shard_size": np.int32(500), "fraction": np.float32(0.5), "memory": 1e9}
    package.sample(1e3, tmp_path / "python", **natural)
    (tmp_path / "job.toml").write_text("n = 1e3\nsplit = [90, 10]\nlength = [10, 200]\n")
    kifuset("run", "job.toml", *flags.split()[4:], "--nodes", "20", "-o", "toml")
    assert files(tmp_path / "python") == files(tmp_path / "flags") == files(tmp_path / "toml")

    (tmp_path / "a.csa").write_text("$START_TIME:2021/05/06 10:00:00\nPI\n+\n+7776FU\n%TORYO\n")
    package.replay(
        tmp_path / "a.csa", tmp_path / "day", date=(2020, datetime.date(2021, 5, 6)), from_="csa"
    )
    assert manifest(tmp_path / "day")["config"]["date"] == "2020..2021-05-06"
    for name, wrong in {"nodes": 1.5, "ply": (1, 2, 3), "shuffle": "yes", "seed": -1}.items():
        with pytest.raises(ValueError, match=f"^{name}: "):
            package.sample(1, tmp_path / "no", **{name: wrong})


def test_the_commands_on_records_return_what_they_print(kifuset, tmp_path):
    faults = package.check([BAD, GAMES])
    assert (faults, faults.summary["games"]) == (kifuset.faults(BAD, GAMES), 5)

    with pytest.warns(UserWarning, match=r"skipped \(syntax 1\), such as .*cut-move.csa:8"):
        text = package.convert([BAD, GAMES], to="usi")
    assert text == kifuset("convert", GAMES, "--to", "usi").stdout
    assert package.convert(GAMES, tmp_path / "a.usi", to="usi")["games"] == 5
    assert (tmp_path / "a.usi").read_text() == text
    with pytest.raises(ValueError, match="force"):
        package.convert(GAMES, tmp_path / "a.usi", to="sfen")

    assert package.augment(GAMES, tmp_path / "ours", symmetry="all")["files"] == 15
    kifuset("augment", GAMES, "-o", "theirs", "--symmetry", "all")
    assert files(tmp_path / "ours") == files(tmp_path / "theirs")

    board = next(package.read(GAMES)).board(9)
    hits = package.search(GAMES, board, mirror=True)
    assert hits == kifuset.json("search", GAMES, "--sfen", board.sfen(), "--mirror", "--json") != []


def test_the_commands_on_datasets_return_what_they_print(kifuset, tmp_path):
    folder = tmp_path / '<b>"data'
    package.replay(GAMES, folder, storage="bits")
    assert [package.info(folder)] == kifuset.json("info", folder, "--json")
    report = package.report(folder, tmp_path / "page.html")
    assert [report] == kifuset.json("report", folder, "--json")
    framed = re.fullmatch(
        r'<iframe sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>', report._repr_html_()
    )
    assert html.unescape(framed[1]) == (tmp_path / "page.html").read_text()

    assert package.verify(folder)
    (folder / "train/00000/value.npy").unlink()
    verdict = package.verify(folder)
    *errors, printed = kifuset.json("verify", folder, "--json", status=1)
    assert not verdict
    assert verdict == printed | {"errors": errors}
    assert [package.count("minishogi", 1e4)] == kifuset.json(
        "count", "--game", "minishogi", "-n", "10k", "--json"
    )


@pytest.mark.parametrize("quiet", [False, True])
def test_a_job_shows_its_progress_in_a_terminal(tmp_path, quiet):
    program = f"""import kifuset, time
def games():
    for _ in range(3):
        time.sleep(0.5)
        yield from ["startpos moves 7g7f resign"] * 2000
kifuset.replay(games(), "out", storage="compact", quiet={quiet})
"""
    reader, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, stderr=terminal, check=True)
    shown = os.read(reader, 1 << 16).decode()
    assert bool(re.search(r"\rreplay: [\d,]+ games, [\d,]+ rows, \d+ s", shown)) != quiet


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout(tmp_path):
    python = sys.executable
    build = [python, "-m", "maturin", "build", "--quiet", "-i", python, "--out", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([python, "-m", "zipfile", "--extract", wheel, tmp_path], check=True)
    program = """import kifuset
kifuset.sample(9, "out")
print(kifuset.__file__, kifuset.open("out").board(0).game, kifuset.report("out")["rows"])
"""
    printed = subprocess.check_output([python, "-c", program], cwd=tmp_path, text=True)
    assert printed == f"{tmp_path}/kifuset/__init__.py gorogoro 18\n"
    assert (tmp_path / "kifuset/py.typed").exists()
    assert (tmp_path / "kifuset/_native.pyi").exists()


def test_the_filters_and_the_configs_of_the_commands_on_records(kifuset, tmp_path):
    filters = {"winner": "black", "length": (20, None), "player_contains": "search"}
    chosen = [game for game in package.read(GAMES) if game.winner == "black"]
    assert 0 < len(chosen) < 5
    assert package.convert(GAMES, to="usi", **filters) == package.convert(chosen, "-", to="usi")
    assert len(package.search(GAMES, "startpos moves", **filters)) == len(chosen)
    assert package.check(GAMES, **filters).summary["removed_games"] == {"winner": 5 - len(chosen)}
    summary = package.augment(GAMES, tmp_path / "a", split=(1, 0), originals=True, **filters)
    assert (summary["files"], summary["splits"]) == (2 * len(chosen), {"train": len(chosen)})
    keys = {"command": "augment", "inputs": GAMES, "split": "1/0", "originals": True} | filters
    package.run(keys, output=tmp_path / "b")
    assert files(tmp_path / "a") == files(tmp_path / "b")
    package.run(ROOT / "configs/convert.toml", inputs=GAMES, output=tmp_path / "c.zip")
    assert len(list(package.read(tmp_path / "c.zip"))) == 5
    with pytest.raises(ValueError, match="chooses positions"):
        package.convert(GAMES, to="usi", ply=3)
    lines = ["startpos moves 7g7f", "startpos moves 7g7e"]
    with pytest.warns(UserWarning, match="games were skipped") as warnings:
        package.run({"command": "convert"}, inputs=lines, output=tmp_path / "d.usi")
    assert len(warnings) == 1
