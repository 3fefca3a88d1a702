"""Filters on whole games, repeated games and splits, in every command that reads records."""

import re
from collections import Counter
from pathlib import Path

import cshogi
import numpy as np
import pytest
from cshogi import CSA
from rsshogi.record import Record
from sgfmill import sgf, sgf_moves

from oracles import naive_go
from support.paths import GAMES
from support.readback import files, lines, load, manifest, splits

LEAN = ["--augment", "none", "--storage", "compact"]
OPENING = "+7776FU\n-3334FU\n"
ENDS = ["+2726FU", "+2868HI", "+6766FU", "+5756FU", "+1716FU", "+9796FU", "+4746FU"]


def csa(number, black=None, white=None, date=None, ending="%TORYO"):
    head = [f"N+{black}" * bool(black), f"N-{white}" * bool(white)]
    head.append(f"$START_TIME:{date}" * bool(date))
    return "\n".join(filter(None, head)) + f"\nPI\n+\n{OPENING}{ENDS[number]}\n{ending}\n"


@pytest.fixture
def collection(tmp_path):
    games = [
        csa(0, "羽生善治 九段", "Bob 3級", "2001/05/06"),
        csa(1, "Bob 3級", "羽生善治 名人", "1999/12/31", "-8384FU\n%TORYO"),
        csa(2, "Ann 初段", "Cy 二段", "2000", "%SENNICHITE"),
        csa(3, "Ann 初段", ending=""),
        csa(4),
    ]
    (tmp_path / "games").mkdir()
    for number, text in enumerate(games):
        (tmp_path / f"games/{number}.csa").write_text(text)


def numbers(names):
    return sorted({int(Path(name).name[0]) for name in names})


@pytest.mark.parametrize(
    ("flags", "kept", "unknown"),
    [
        (["--player-contains", "羽生"], [0, 1], 2),
        (["--player-contains", "名人", "--player-contains", "Cy"], [1, 2], 2),
        (["--player", "Ann 初段"], [2, 3], 1),
        (["--black", "Bob 3級"], [1], 1),
        (["--white", "Bob 3級"], [0], 2),
        (["--winner", "black"], [0, 4], 1),
        (["--winner", "white"], [1], 1),
        (["--winner", "draw"], [2], 1),
        (["--min-rank", "1d"], [2], 2),
        (["--min-rank", "三級"], [0, 2], 3),
        (["--date", "2000.."], [0, 2], 2),
        (["--date", "2000-06.."], [0], 3),
        (["--ending", "resignation"], [0, 1, 4], 1),
        (["--length", "4.."], [1], 0),
        (["--reaches", "startpos moves 7g7f 3c3d 2h6h"], [1], 0),
        # The rotated board matches too, whoever is to move.
        (["--reaches", "position startpos moves 7g7f 3c3d 5i5h 8c8d 5h5i resign"], [0], 0),
    ],
)
def test_every_command_has_the_filter(kifuset, collection, flags, kept, unknown):
    assert numbers(game["file"] for game in kifuset.games("games", *flags)) == kept
    hits = kifuset.json("search", "games", "--sfen", "startpos", "--json", *flags)
    assert numbers(hit["file"] for hit in hits) == kept
    said = kifuset("augment", "games", "-o", "copies", *flags).stderr
    assert numbers(files(kifuset.folder / "copies")) == kept
    name = flags[0][2:]
    apart = {0: "", 1: " (1 does not say)"}.get(unknown, f" ({unknown} do not say)")
    assert f"games removed: {name} {5 - len(kept)}{apart}\n" in said
    assert f" in {len(kept)} game" in kifuset("check", "games", *flags).stderr

    inputs = ["games"]
    if name != "reaches":
        kifuset("replay", "games", *LEAN, "-o", "whole")
        inputs.append("whole")
    for source in inputs:
        [summary] = kifuset.json("replay", source, *LEAN, *flags, "--json", "-o", "d", "--force")
        assert numbers(game["file"] for game in lines(kifuset.folder / "d/games.jsonl")) == kept
        assert summary["removed_games"] == {name: 5 - len(kept)}
        assert summary.get("removed_as_unknown", {}).get(name, 0) == unknown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("convert games --to usi --ply 3..", "--ply chooses positions, but convert works on whole"),
        ("augment games -o out --moves-of Ann", "--moves-of chooses positions"),
        ("search games --sfen startpos --has-eval", "--has-eval chooses positions"),
        ("check games --fraction 0.5", "--fraction chooses positions"),
        ("check games --keep richest", "--keep needs --unique-games"),
        ("check - --unique-games --keep richest", "reads the inputs twice"),
        ("check games --min-rank 2000", "takes a rank like"),
        ("check games --komi 7..6", "ends before it starts"),
        ("check games --reaches 9/9", "--reaches: bad SFEN"),
        ("convert games --to usi --split 90/10", "needs -o DIR"),
        ("convert games --to usi --split 90/10 -o a.usi.gz", "holds one file"),
        ("convert games --to usi --split val", "no input is one"),
        ("convert data --to usi --winner black", "replay can"),
        ("replay data --reaches startpos -o out", "needs the records"),
        ("replay games -n 5 --unique-games --keep richest -o out", "before the richest copy"),
        ("sample -n 5 --reaches startpos -o out", "not for sample"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(kifuset, collection, arguments, message):
    kifuset("replay", "games", *LEAN, "-o", "data")
    assert message in kifuset(*arguments.split(), status=2).stderr
    assert {path.name for path in kifuset.folder.iterdir()} == {"games", "data"}


def test_a_filter_that_leaves_nothing_says_why(kifuset, collection):
    for command in "convert --to kif -o out", "augment -o out.zip", "replay -o out":
        said = kifuset(*command.split(), "games", "--min-rating", 1, status=1).stderr
        assert "games removed: min-rating 5 (5 do not say)" in said
    assert [path.name for path in kifuset.folder.iterdir()] == ["games"]
    assert kifuset("search", "games", "--sfen", "startpos", "--black", "x").stdout == "0 hits\n"
    (kifuset.folder / "games/bad.csa").write_text("PI\n+\n+7775FU\n")
    assert len(kifuset.faults("games", "--black", "x")) == 1


def test_moves_of_keeps_the_positions_of_one_player(kifuset, collection):
    kifuset("replay", "games", "--augment", "all", "--shard-size", 8, "-o", "whole")
    for source in "games", "whole":
        flags = ["--moves-of", "Bob 3級", "--json", "--force", "-o", "d"]
        [summary] = kifuset.json("replay", source, *flags)
        rows = load(kifuset.folder / "d")
        found = list(zip(rows["game"][::2].tolist(), rows["ply"][::2].tolist(), strict=True))
        assert found == [(0, 1), (1, 0), (1, 2)]
        assert summary["removed"] == {"moves-of": 13}


BARE = f"PI\n+\n{OPENING}+2726FU\n"
KIF_MOVES = "1 ７六歩(77)\n{}2 ３四歩(33)\n3 ２六歩(27)\n4 投了\n"


@pytest.fixture
def copies(tmp_path):
    """One game five times, from the poorest copy to the richest and back. The last is mirrored."""
    header = "開始日時：2020/01/02\n先手：Ann 初段\n後手：Bob\n"
    texts = {
        "a.csa": "N+Ann\nN-Bob\n$START_TIME:2020/01/02\n" + BARE + "'*no result\n",
        "b.csa": BARE + "%TORYO\n",
        "c.kifu": header + KIF_MOVES.format("*a comment\n"),
        "d.kifu": header + KIF_MOVES.format("*as rich\n"),
        "e.usi": "sfen lnsgkgsnl/1b5r1/ppppppppp/9/9/9/PPPPPPPPP/1R5B1/LNSGKGSNL b - 1 "
        "moves 3g3f 7c7d 8g8f\nstartpos moves 5g5f\n",
    }
    (tmp_path / "games").mkdir()
    for name, text in texts.items():
        (tmp_path / "games" / name).write_text(text)


@pytest.mark.parametrize(("keep", "kept"), [([], "a.csa"), (["--keep", "richest"], "c.kifu")])
def test_one_copy_stays_and_the_others_are_listed(kifuset, copies, keep, kept):
    flags = ["games", "--unique-games", *keep]
    chosen = [(game["file"], game["game"]) for game in kifuset.games(*flags)]
    assert chosen == [(f"games/{kept}", 0), ("games/e.usi", 1)]
    jobs = {
        "a/duplicates.jsonl": "augment -o a",
        "b/duplicates.jsonl": "convert --to kif -o b",
        "c.csa.duplicates.jsonl": "convert -o c.csa",
        "d/duplicates.jsonl": "replay -o d",
        "e/duplicates.jsonl": "replay --shuffle --split 50/50 -o e",
        "f.psv.duplicates.jsonl": "replay --to psv -o f.psv",
    }
    others = sorted(f"games/{path.name}" for path in (kifuset.folder / "games").iterdir())
    others.remove(f"games/{kept}")
    for listing, job in jobs.items():
        if "psv" in job and not keep:
            # The first copy has no result, which PSV needs.
            continue
        kifuset(*job.split(), *flags)
        listed = lines(kifuset.folder / listing)
        assert [(line["file"], line["game"]) for line in listed] == [(name, 0) for name in others]
        assert all(line["kept"] == {"file": f"games/{kept}", "game": 0} for line in listed)
    [first, _] = lines(kifuset.folder / "d/games.jsonl")
    assert (first["file"], first["hash"]) == (f"games/{kept}", listed[0]["hash"])
    kifuset("verify", "d")
    kifuset("replay", GAMES, "-o", "d", "--force")
    assert not (kifuset.folder / "d/duplicates.jsonl").exists()


def test_the_richest_copy_is_one_that_passes_the_filters(kifuset, copies):
    flags = ["--unique-games", "--keep", "richest", "--black", "Ann"]
    assert [game["file"] for game in kifuset.games("games", *flags)] == ["games/a.csa"]


def test_an_append_keeps_the_copy_that_the_dataset_has(kifuset, copies):
    flags = ["--unique-games", "--keep", "richest", "--append", "-o", "d"]
    kifuset("replay", "games/a.csa", "games/b.csa", *flags)
    kifuset("replay", "games/c.kifu", "games/e.usi", "--append", "-o", "d")
    listed = [(x["file"], x["kept"]["file"]) for x in lines(kifuset.folder / "d/duplicates.jsonl")]
    assert listed == [(f"games/{name}", "games/b.csa") for name in ("a.csa", "c.kifu", "e.usi")]
    kifuset("verify", "d")


def test_go_games_of_any_size_repeat_under_all_symmetries(kifuset):
    games = [f"(;SZ[{size}];B[ab];W[cc])" for size in ("9", "7", "9:5")] + ["(;SZ[7];B[ab];B[cc])"]
    (kifuset.folder / "a.sgf").write_text("\n".join(games))
    kifuset("augment", "a.sgf", "--symmetry", "all", "--originals", "-o", "copies")
    assert len(kifuset.games("copies")) == 32
    assert len(kifuset.games("copies", "--unique-games")) == 4


def test_single_positions_get_the_split_that_they_have_in_a_dataset(kifuset):
    kifuset("convert", GAMES, "-o", "all.sfen")
    kifuset("convert", "all.sfen", "--to", "sfen", "--split", "50/30/20", "-o", "lines")
    kifuset("replay", "all.sfen", "--split", "50/30/20", *LEAN, "-o", "data")
    for split in "train", "val", "test":
        stored = kifuset("convert", f"data:{split}", "--to", "sfen").stdout
        assert (kifuset.folder / f"lines/{split}/games.sfen").read_text() == stored


@pytest.mark.parametrize("command", ["augment", "convert --to csa"])
def test_a_second_split_into_one_folder_needs_force(kifuset, command):
    job = [*command.split(), GAMES, "-o", "out", "--split"]
    assert "two splits" not in kifuset(*job, "1/0").stderr
    assert "has splits already" in kifuset(*job, "1/99", status=1).stderr
    assert not (kifuset.folder / "out/val").exists()
    assert "a game can now be in two splits" in kifuset(*job, "1/99", "--force").stderr


@pytest.mark.parametrize(
    ("output", "listing"), [("a/", "a/duplicates.jsonl"), ("a.csa", "a.csa.duplicates.jsonl")]
)
def test_force_leaves_no_list_of_an_earlier_command(kifuset, output, listing):
    for inputs, removed in ([GAMES, GAMES], 5), ([GAMES], 0):
        kifuset("convert", *inputs, "--unique-games", "--to", "csa", "--force", "-o", output)
        assert len(lines(kifuset.folder / listing)) == removed


# Real records


def rank_number(text):
    """Go's ranks as the corpus spells them."""
    found = re.fullmatch(r"(P?)(\d+|九)(段|级|d|k|p|)", text or "")
    if not found or not (found[1] or found[3]):
        return None
    number = int(found[2].replace("九", "9"))
    if found[1] or found[3] == "p":
        return 10 + number
    return -number if found[3] in "级k" else number


def names_of(game):
    return [game["header"].get(side, "").strip() for side in ("black", "white")]


def reaches_in_shogi(game, moves):
    def pieces(board):
        return board.sfen().split()[::2]

    wanted = cshogi.Board()
    for move in moves.split():
        wanted.push_usi(move)
    targets = [pieces(wanted), pieces(cshogi.Board(cshogi.rotate_sfen(wanted.sfen())))]
    board = cshogi.Board(game["start"])
    for move in game["moves"]:
        board.push_usi(move["usi"])
        if pieces(board) in targets:
            return True
    return False


def opens_at_a_komoku(game):
    points = {a + b for a in "cq" for b in "dp"}
    first = game["moves"][0] if game["moves"] else {"color": None}
    is_empty = set(game["start"]) == set("./")
    return is_empty and first["color"] == "B" and {first["point"], first["point"][::-1]} & points


def ranks_of(game):
    return [rank_number(game["header"].get(f"{side}_rank")) for side in ("black", "white")]


REAL_FILTERS = [
    ("shogi", ["--player-contains", "shogi"], lambda g: any("shogi" in x for x in names_of(g))),
    ("shogi", ["--black", "shogiou4"], lambda g: names_of(g)[0] == "shogiou4"),
    ("shogi", ["--white", "shogiou4"], lambda g: names_of(g)[1] == "shogiou4"),
    ("shogi", ["--winner", "white"], lambda g: g["winner"] == "white"),
    ("kif", ["--date", "2026-04-18.."], lambda g: g["header"]["start_time"] >= "2026/04/18"),
    ("shogi", ["--length", "60..90"], lambda g: 60 <= len(g["moves"]) <= 90),
    (
        "shogi",
        ["--reaches", "startpos moves 7g7f 3c3d 2h6h"],
        lambda g: reaches_in_shogi(g, "7g7f 3c3d 2h6h"),
    ),
    ("go", ["--komi", "6..7"], lambda g: g["komi"] is not None and 6 <= g["komi"] <= 7),
    ("go", ["--min-rank", "5p"], lambda g: all((rank or 0) >= 15 for rank in ranks_of(g))),
    ("go", ["--min-rank", "9段"], lambda g: all((rank or 0) >= 9 for rank in ranks_of(g))),
    ("go", ["--ending", "score"], lambda g: g["reason"] == "score"),
    ("go", ["--no-handicap"], lambda g: g["handicap"] < 2 and "X" not in g["start"]),
    ("go", ["--player", "FineArt"], lambda g: "FineArt" in names_of(g)),
    ("go", ["--length", "..150"], lambda g: len(g["moves"]) - g["setup_moves"] <= 150),
    ("go", ["--reaches", "startpos moves R16"], opens_at_a_komoku),
]
REAL_INPUTS = {
    "shogi": ["shogi/bulk/wars-csa.tar.gz"],
    "kif": ["shogi/bulk/wars-kif.tar.gz"],
    "go": ["go/bulk/fox-pro.tar.gz", "go/bulk/computer-go.tar.gz"],
}


@pytest.mark.parametrize(
    ("game", "flags", "rule"), REAL_FILTERS, ids=[" ".join(case[1]) for case in REAL_FILTERS]
)
def test_a_filter_on_real_records(kifuset, shared, game, flags, rule):
    inputs = [shared / "corpus" / name for name in REAL_INPUTS[game]]
    every = kifuset.games(*inputs)
    expected = [each["file"] for each in every if rule(each)]
    assert 0 < len(expected) < len(every)
    assert [each["file"] for each in kifuset.games(*inputs, *flags)] == expected

    kifuset("augment", *inputs, *flags, "--symmetry", "mirror", "-o", "copies")
    copied = [path.name.replace(".mirror", "") for path in files(kifuset.folder / "copies")]
    assert Counter(copied) - Counter(["rejected.jsonl"]) == Counter(Path(x).name for x in expected)

    kifuset("replay", *inputs, *flags, *LEAN, *["--size", 19] * (game == "go"), "-o", "data")
    # No dataset takes a game whose handicap stones are missing, or one of another size.
    refused = {line["file"] for line in lines(kifuset.folder / "data/rejected.jsonl")}
    replayed = [line["file"] for line in lines(kifuset.folder / "data/games.jsonl")]
    assert replayed == [name for name in expected if name not in refused]


def read_shogi(path):
    """The first of the game's four forms, in the order of their text."""
    if path.suffix == ".csa":
        [game] = CSA.Parser.parse_file(str(path))
        board = cshogi.Board(game.sfen)
        moves = [cshogi.move_to_usi(move) for move in game.moves]
    else:
        # A turned game starts from a diagram, and cshogi skips diagrams in KIF.
        game = Record.from_kif_str(path.read_text())
        board = cshogi.Board(game.init_position_sfen)
        moves = [entry.move.to_usi() for entry in game.moves]
    for move in moves:
        assert board.is_legal(board.move_from_usi(move))
        board.push_usi(move)
    files_turned = str.maketrans("123456789", "987654321")
    ranks_turned = str.maketrans("abcdefghi", "ihgfedcba")
    text = " ".join(moves)
    forms = [text, text.translate(files_turned)]
    return min(forms + [form.translate(ranks_turned) for form in forms])


def read_with_sgfmill(path):
    game = sgf.Sgf_game.from_bytes(path.read_bytes(), override_encoding="iso-8859-1")
    board, moves = sgf_moves.get_setup_and_moves(game)
    points = np.arange(board.side**2).reshape(board.side, -1)

    def under(symmetry):
        number = naive_go.turned(points, symmetry)
        stones = sorted((color, number[point]) for color, point in board.list_occupied_points())
        return repr([stones, [(color, point and number[point]) for color, point in moves]])

    return min(map(under, naive_go.SYMMETRIES))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "flags", "read", "suffix"),
    [
        # Each game of Shogi Wars is there as CSA, and as KIF with a date.
        ("shogi/bulk", "--length 20..70 --keep first", read_shogi, ".csa"),
        ("shogi/bulk", "--length 20..70 --keep richest", read_shogi, ".kif"),
        ("go/bulk/computer-go.tar.gz/the-11th-computer-go-uec", "", read_with_sgfmill, ".sgf"),
    ],
)
def test_a_real_collection_is_split_as_a_dataset_is(kifuset, shared, source, flags, read, suffix):
    flags = [shared / "corpus" / source, *flags.split(), "--unique-games", "--split", "60/20/20"]
    kifuset("augment", *flags, "--symmetry", "all", "--originals", "-o", "copies")
    kifuset("replay", *flags, *LEAN, "-o", "data")
    copies = kifuset.folder / "copies"
    data = kifuset.folder / "data"
    listed = lines(data / "games.jsonl")
    seen = Counter()
    for split in splits(data):
        paths = [path for path in (copies / split).rglob("*") if path.is_file()]
        assert {path.suffix for path in paths} == {suffix}
        games = Counter(map(read, paths))
        assert set(games.values()) == {8 if suffix == ".sgf" else 4}
        seen.update(games.keys())
        in_dataset = {Path(listed[game]["file"]).name for game in load(data, split)["game"]}
        assert in_dataset <= {path.name for path in paths}
    assert set(seen.values()) == {1}
    assert len(seen) == len(listed) > 50
    if suffix != ".sgf":
        removed = lines(copies / "duplicates.jsonl")
        assert len(removed) == len(listed)
        assert removed == lines(data / "duplicates.jsonl")
    if "richest" in flags:
        assert manifest(data)["config"]["keep"] == "richest"
