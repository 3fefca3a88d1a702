"""Tests Go's komi, score and ownership, its handicaps and its coordinates."""

import pickle

import kifuset as package
import numpy as np
import pytest
from sgfmill import boards, common, sgf

from oracles import go_records
from support.models import blank_model
from support.readback import lines, load, manifest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TARGETS = ["komi", "score", "ownership"]
ARRAYS = [*TARGETS, "has_ownership", "value"]
# What each symmetry does to a plane.
TURNS = [
    lambda plane, turns=turns, step=step: np.rot90(plane[:, ::step], turns)
    for step in (1, -1)
    for turns in range(4)
]


def owners_by_sgfmill(board):
    """1 for Black's area and -1 for White's, with row 0 at the top."""
    side = board.side
    owners = np.zeros((side, side), np.int8)
    for row, column in board.board_points:
        color = board.get(row, column)
        colors = {color} if color else board._make_empty_region(row, column).neighbouring_colours
        owners[side - 1 - row, column] = ("b" in colors) - ("w" in colors)
    return owners


def assert_counted_as_by_sgfmill(folder, komi):
    rows = load(folder)
    trees = go_records.trees((folder / "records.sgf").read_bytes())
    listed = lines(folder / "games.jsonl")
    assert len(trees) == len(listed) > 3
    for number, (tree, line) in enumerate(zip(trees, listed, strict=True)):
        game = go_records.load(tree)
        board = boards.Board(game.get_size())
        moves = list(go_records.replay(game, board))
        assert [point for _, point in moves[-2:]] == [None, None]
        lead = board.area_score() - komi
        assert (game.get_komi(), line["komi"], line["margin"]) == (komi, komi, abs(lead))
        assert (line["rules"], line["handicap_stones"]) == ("Chinese", 0)
        owners = owners_by_sgfmill(board)
        assert owners.sum() == board.area_score()
        for row in np.flatnonzero(rows["game"] == number):
            sign = 1 if moves[rows["ply"][row]][0] == "b" else -1
            assert (rows["komi"][row], rows["score"][row]) == (-sign * komi, sign * lead)
            assert rows["value"][row] == np.sign(sign * lead)
            assert (rows["ownership"][row] == TURNS[rows["symmetry"][row]](sign * owners)).all()
    assert rows["has_ownership"].all()
    assert package.verify(folder)


@pytest.mark.parametrize(
    ("size", "komi", "options"),
    [
        (9, None, {"games": 40}),
        (9, 3, {"games": 150, "augment": "none", "shuffle": True, "storage": "compact"}),
        (13, -2.5, {"games": 6, "encoding": "alphazero", "split": "50/50"}),
        (19, 6.5, {"games": 4, "view": "mover", "storage": "bits", "shard_size": 50}),
    ],
)
def test_a_playouts_targets_are_sgfmills_count(tmp_path, size, komi, options):
    options = {"game": "go", "size": size, "komi": komi, "augment": "all"} | options
    package.sample(None, tmp_path, extra=TARGETS, save_records=True, **options)
    assert_counted_as_by_sgfmill(tmp_path, 7.5 if komi is None else komi)
    assert komi != 3 or (load(tmp_path)["score"] == 0).any()


def test_a_networks_games_have_the_targets_and_their_records_give_them_again(tmp_path):
    options = {"game": "go", "size": 9, "games": 6, "simulations": 2, "opening_plies": 3}
    options |= {"komi": 0.5, "extra": TARGETS, "augment": "none", "save_records": True}
    package.selfplay(blank_model(82), tmp_path / "played", **options)
    assert_counted_as_by_sgfmill(tmp_path / "played", 0.5)
    again = {"extra": TARGETS, "augment": "none", "ply": "3.."}
    package.replay(tmp_path / "played/records.sgf", tmp_path / "again", **again)
    for name in [*ARRAYS, "position"]:
        assert (load(tmp_path / "again")[name] == load(tmp_path / "played")[name]).all(), name

    package.selfplay(blank_model(82), tmp_path / "cut", max_moves=8, at_limit="draw", **options)
    package.replay(tmp_path / "cut/records.sgf", tmp_path / "cut-again", **again)
    for rows in load(tmp_path / "cut"), load(tmp_path / "cut-again"):
        assert np.isnan(rows["score"]).all()
        assert (abs(rows["komi"]) == 0.5).all()
        assert not (rows["has_ownership"].any() or rows["ownership"].any() or rows["value"].any())


@pytest.mark.parametrize("stored", ["alphazero", "leela"])
@pytest.mark.parametrize("encoding", ["pieces", "alphazero", "leela"])
@pytest.mark.parametrize("shuffle_buffer", [None, 64])
def test_the_loader_turns_the_ownership_with_the_planes(tmp_path, stored, encoding, shuffle_buffer):
    options = {"game": "go", "size": 9, "augment": "none", "extra": TARGETS}
    package.sample(160, tmp_path / "plain", **options)
    package.sample(160, tmp_path / "stored", encoding=stored, **options)
    package.replay(tmp_path / "stored", tmp_path / "copy", encoding=encoding, augment="none")
    plain = load(tmp_path / "plain")
    upright = slice(None, None, -1 if encoding == "leela" else 1)
    opened = package.open(tmp_path / "stored", encoding=encoding)
    for owners in load(tmp_path / "copy")["ownership"], opened.column("ownership"):
        assert (owners[:, upright] == plain["ownership"]).all()
    options = {"encoding": encoding, "view": "mover", "shuffle_buffer": shuffle_buffer}
    extra = ["index", "symmetry", "turn", "ownership"]
    [batch] = package.Loader(tmp_path / "stored", 160, augment="all", extra=extra, **options)
    assert set(batch["symmetry"]) == set(range(8))
    assert batch["has_komi"].all() and batch["has_score"].all() and batch["has_ownership"].all()
    assert (batch["score"] == plain["score"][batch["index"]]).all()
    for row, (index, symmetry) in enumerate(zip(batch["index"], batch["symmetry"], strict=True)):
        own_stones = plain["planes"][index, batch["turn"][row]]
        assert (batch["planes"][row, 0] == TURNS[symmetry](own_stones)[upright]).all()
        assert (
            batch["ownership"][row] == TURNS[symmetry](plain["ownership"][index])[upright]
        ).all()


def replayed(tmp_path, *games, **options):
    (tmp_path / "a.sgf").write_text("".join(f"(;SZ[9]{game})\n" for game in games))
    options = {"extra": TARGETS, "augment": "none", "force": True} | options
    summary = package.replay(tmp_path / "a.sgf", tmp_path / "data", **options)
    return load(tmp_path / "data"), summary


FOX = "AP[GNU Go:3.8]TC[3]TT[30]BR[9段]"


@pytest.mark.parametrize(
    ("header", "komi", "score"),
    [
        ("KM[6.5]RE[W+2.5]", 6.5, -2.5),
        ("KM[6.5]RE[B+R]", 6.5, None),
        ("RE[B+3]", None, 3),
        ("KM[7]RE[0]", 7, 0),
        ("KM[7]RE[Draw]", 7, None),
        ("KM[6.5]RE[黒3目半勝ち]", 6.5, 3.5),
        ("KM[0]AP[GNU Go:3.8]RE[B+4]", 0, 4),
        ("KM[0]AP[YuanYu]BR[9段]", 0, None),
        ("KM[0]AP[foxwq]", None, None),
        ("KM[0]AP[YuanYu]TT[30]WR[P1段]", None, None),
        (f"KM[0]{FOX}RU[Japanese]RE[W+1.5]", None, -1.5),
        (f"KM[0]HA[1]{FOX}", 0, None),
        (f"KM[375]{FOX}RU[Chinese]RE[W+0.25]", 7.5, -0.5),
        ("KM[375]AP[Sabaki]RE[B+1.75]", 7.5, 3.5),
        (f"KM[650]{FOX}RU[Japanese]RE[B+0.0]", 6.5, None),
        (f"KM[325]{FOX}RU[Chinese]RE[W+0.03]", 6.5, None),
        ("KM[7.5]RU[Chinese]RE[B+1.5]", 7.5, 1.5),
        ("KM[3.75]RU[Chinese]RE[B+0.75]", 7.5, 1.5),
        ("KM[3.75子]RE[B+0.75]", 7.5, 1.5),
        ("KM[3.75]RE[B+0.25]", 3.75, 0.25),
        (f"KM[7.5]{FOX}RU[Chinese]RE[B+1.25]", 7.5, 2.5),
        (f"KM[7.5]{FOX}RU[Chinese]RE[B+2.5]", 7.5, None),
    ],
)
def test_the_komi_and_the_score_of_a_record(tmp_path, header, komi, score):
    rows, summary = replayed(tmp_path, header + ";B[aa];W[bb]")
    for name, of_white in ("komi", komi), ("score", score and -score):
        expected = [np.nan] * 2 if of_white is None else [-of_white, of_white]
        np.testing.assert_array_equal(rows[name], expected)
    [line] = lines(tmp_path / "data/games.jsonl")
    assert (line.get("komi"), line.get("margin")) == (komi, score and abs(score))
    assert ("unknown-margin" in summary["omitted"]) == ("+0.0" in header or "B+2.5" in header)


@pytest.mark.parametrize(
    ("end", "is_known"),
    [
        ("TB[aa:ba][ab]TW[ii]", True),
        (";B[];W[tt]TB[aa:ba][ab]TW[ii];C[thanks];B[]", True),
        ("TB[aa:ba][ab]TW[ii];B[ee]", False),
        ("TB[aa:ba][ab]", False),
        ("TB[aa:ba][ab]TW[ab]", False),
        ("TB[aa:ba][ab]TW[zz]", False),
        ("(;B[])(;B[]TB[aa]TW[ii])", False),
        (";B[];W[]", False),
    ],
)
def test_only_final_territories_give_a_record_its_ownership(tmp_path, end, is_known):
    # White's stone at ba is dead. Nothing is said of the other empty points.
    rows, summary = replayed(tmp_path, f"RE[B+1];B[bb];W[ba];B[ca];W[hh]{end}")
    expected = np.zeros((9, 9), np.int8)
    if is_known:
        expected[:2, :2] = expected[0, 2] = 1
        expected[7, 7] = expected[8, 8] = -1
    assert (rows["ownership"][:2] == [expected, -expected]).all()
    assert set(rows["has_ownership"]) == {is_known}
    assert summary["omitted"] == ({} if is_known else {"no-territory": 1})


def test_real_territories_add_up_to_the_margin(shared, tmp_path):
    archive = shared / "corpus/go/bulk/pachi-regress.tar.gz"
    package.replay(archive, tmp_path, size=19, extra=TARGETS, augment="none", storage="compact")
    rows = load(tmp_path)
    counted = rows["has_ownership"] & ~np.isnan(rows["score"])
    assert len(set(rows["game"][counted])) >= 2
    listed = lines(tmp_path / "games.jsonl")
    # KGS gives White a point for each handicap stone under Chinese rules.
    stones = np.array([line["handicap_stones"] for line in listed])[rows["game"]]
    komi = rows["komi"] + np.sign(rows["komi"]) * stones
    assert (rows["ownership"].sum((1, 2)) + komi == rows["score"])[counted].all()


def test_no_even_game_of_fox_has_a_komi_of_zero(kifuset, shared):
    games = kifuset.games(shared / "corpus/go")
    even = [game for game in games if game["header"].get("KM") == "0" and not game["handicap"]]
    by_program = {(game["header"]["AP"], game["komi"]) for game in even}
    assert by_program == {("GNU Go:3.8", None), ("YuanYu", None), ("Sabaki:0.35.0", 0)}
    assert sum(game["setup_moves"] > 0 for game in games) == 23
    in_stones = [game for game in games if game["header"].get("KM") == "375" and game["margin"]]
    assert len(in_stones) > 10
    assert all(game["margin"] == 2 * float(game["header"]["RE"][2:]) for game in in_stones)


@pytest.mark.parametrize("stones", [";B[cc];B[gg];B[cg]", ";B[cc];W[];B[gg];W[];B[cg]"])
def test_handicap_stones_that_are_moves_are_a_setup(kifuset, tmp_path, stones):
    moves = ";W[ee];B[de];B[ff]"
    games = [f"HA[3]RE[W+R]{start}{moves}" for start in (stones, "AB[cc][gg][cg]")]
    rows, _ = replayed(tmp_path, *games, encoding="alphazero", extra="last-move")
    for name in set(rows) - {"game"}:
        np.testing.assert_array_equal(rows[name][:3], rows[name][3:], name)
    as_moves, as_setup = lines(tmp_path / "data/games.jsonl")
    assert as_moves == as_setup | {"game": 0, "hash": as_moves["hash"]}
    assert (as_moves["moves"], as_moves["handicap_stones"]) == (3, 3)
    kifuset("convert", "a.sgf", "a.sgf", "--unique-games", "-o", "b.sgf")
    hashes = {line["hash"] for line in lines(tmp_path / "b.sgf.duplicates.jsonl")}
    assert hashes == {as_moves["hash"], as_setup["hash"]}
    assert kifuset.json("show", "a.sgf", "--json")[0]["sfen"].count("X") == 5
    # Datasets that have the setup as rows gave the game this hash, and so its split.
    replayed(tmp_path, stones + moves)
    assert lines(tmp_path / "data/games.jsonl")[0]["hash"] == as_moves["hash"]
    assert len(replayed(tmp_path, "HA[3];B[cc];W[gg];B[cg];B[ee]")[0]["ply"]) == 4


@pytest.mark.parametrize("dedup", ["first", "merge"])
def test_rows_of_different_komi_are_no_duplicates(tmp_path, dedup):
    headers = [
        "KM[7.5]RE[W+1.5]",
        "KM[0.5]RE[B+5.5]",
        "RE[B+R]",
        "KM[0.5]RE[B+2.5]",
        "KM[7.5]RE[W]",
    ]
    points = ["ab", "ba", "ab", "hi", "ia"]
    games = [f"{header};B[{point}];W[ee]" for header, point in zip(headers, points, strict=True)]
    assert len(replayed(tmp_path, *games, dedup=dedup, extra=[])[0]["ply"]) == 3
    rows, _ = replayed(tmp_path, *games[:4], dedup=dedup)
    np.testing.assert_array_equal(rows["komi"], [-7.5, 7.5, -0.5, 0.5, np.nan, np.nan])
    assert rows["score"][2] == (4 if dedup == "merge" else 5.5)
    assert rows["value"][::2].tolist() == [-1, 1, 1]
    (tmp_path / "b.sgf").write_text("(;SZ[9]KM[0.5];B[ee])(;SZ[9]KM[3];B[ee])(;SZ[9]KM[3];B[dd])")
    package.replay(tmp_path / "b.sgf", tmp_path / "data", append=True)
    assert load(tmp_path / "data")["komi"][6:].tolist() == [-3]


def test_an_append_may_have_another_komi_if_the_rows_say_it(tmp_path):
    for name, extra in ("told", "komi"), ("untold", []):
        package.sample(8, tmp_path / name, game="go", size=9, extra=extra, save_records=True)
    package.sample(8, tmp_path / "told", komi=5, append=True)
    assert set(abs(load(tmp_path / "told")["komi"])) == {7.5, 5}
    assert [game.komi for game in package.read(tmp_path / "told/records.sgf")] == [7.5, 5]
    assert package.open(tmp_path / "told").board(-1).copy()._native.save()[5] == 5
    with pytest.raises(ValueError, match="--komi"):
        package.sample(8, tmp_path / "untold", komi=5, append=True)


def test_a_layer_may_keep_the_name_of_a_target(tmp_path):
    options = {"game": "go", "size": 9, "augment": "none"}
    package.sample(8, tmp_path / "old", **options)
    package.sample(8, tmp_path / "new", extra=TARGETS, **options)
    with pytest.raises(ValueError, match="--extra score"):
        package.Loader(tmp_path / "old", extra="score")
    package.add_column(tmp_path / "old", "score", np.arange(8))
    assert next(iter(package.Loader(tmp_path / "old", extra="score")))["score"].tolist() == [
        *range(8)
    ]
    with pytest.raises(ValueError, match="choose another"):
        package.add_column(tmp_path / "new", "score", np.arange(8))
    [mixed] = package.Loader([tmp_path / "old", tmp_path / "new"], 16)
    for name in TARGETS:
        assert mixed[f"has_{name}"].tolist() == [False] * 8 + [True] * 8
        assert not mixed[name][:8].any()


def test_verify_and_tables_know_the_ownership(tmp_path):
    package.sample(8, tmp_path, game="go", size=9, extra=TARGETS, augment="none")
    table = package.open(tmp_path).to_arrow().to_pydict()
    assert (table["ownership"] == load(tmp_path)["ownership"]).all()
    assert manifest(tmp_path)["arrays"]["ownership"] == {"dtype": "int8", "shape": [9, 9]}
    np.load(tmp_path / "train/00000/ownership.npy", "r+")[3, 0, 0] = 2
    assert any(error.get("row") == 3 for error in package.verify(tmp_path)["errors"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extra": "ownership"}, "is for Go"),
        ({"game": "go", "komi": "5..7"}, "one number"),
        ({"game": "go", "komi": "nan"}, "one number"),
    ],
)
def test_targets_that_do_not_fit_are_refused(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        package.sample(1, tmp_path / "out", **options)


@pytest.mark.parametrize("size", [9, 19])
def test_gtp_names_are_those_of_sgfmill(size):
    board = package.Board(game="go", size=size, coordinates="gtp")
    names = [common.format_vertex((size - 1 - y, x)) for y in range(size) for x in range(size)]
    assert board.legal_moves() == [*names, "pass"]
    assert package.Board(game="go", size=size).legal_moves()[0] == "aa"
    assert [board.policy_label(name.lower()) for name in names] == list(range(size * size))
    assert (
        list(package.legal_moves("startpos", "go", size=size, coordinates="gtp").values())[:-1]
        == names
    )
    board.push("ba")
    board.push("PASS")
    assert pickle.loads(pickle.dumps(board)).moves == [f"B{size}", "pass"]
    assert board.decode_move(0) == f"A{size}"
    for name in "I1", "A0", f"A{size + 1}", "A01", "Z1", "A+1":
        assert not board.is_legal(name)


def test_show_and_search_speak_gtp(kifuset):
    (kifuset.folder / "a.sgf").write_text("(;B[dp];W[cq])")
    [hit] = kifuset.json(
        "search", "a.sgf", "--sfen", "startpos moves Q16", "--coordinates", "gtp", "--json"
    )
    assert (hit["ply"], hit["move"]) == (1, "R17")
    shown = kifuset("show", "startpos moves Q16 W:d4", "--coordinates", "gtp").stdout.splitlines()
    assert shown[0] == "   A B C D E F G H J K L M N O P Q R S T"
    assert shown[4] == "16" + " ." * 15 + " X . . ."
    assert shown[16].startswith(" 4 . . . O")
    kifuset("replay", "a.sgf", "-o", "data")
    assert kifuset.json("show", "data", "--coordinates", "gtp", "--json")[0]["move"] == "D4"


def test_encode_takes_an_sgf_record(tmp_path):
    text = "(;SZ[9]C[黒];B[ba];W[aa];B[ab](;W[ee];B[gg])(;W[ff]))"
    expected, *_ = go_records.planes(sgf.Sgf_game.from_string(text.replace("gg]", "gg];W[]")))
    (tmp_path / "a.sgf").write_text(text)
    for record in text, next(package.read(tmp_path / "a.sgf")):
        assert (package.encode(record, encoding="alphazero") == expected[-1]).all()
    assert package.encode("(;HA[2]AB[dd][pp])", "go")[2].all()
    assert not package.encode("(;HA[2]AB[dd][pp]PL[B])", "go")[2].any()
    for bad, message in (text * 2, "several games"), ("(;B[aa];W[aa])", "occupied"):
        with pytest.raises(package.DataError, match=message):
            package.encode(bad, "go")
    with pytest.raises(TypeError, match="not bytes"):
        package.encode(text.encode(), "go")
    after = "lnsgkgsnl/1r5b1/ppppppppp/9/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL w - 2"
    assert (package.encode("startpos moves 7g7f") == package.encode(after)).all()


def test_size_names_the_board_of_startpos(kifuset):
    (kifuset.folder / "a.sgf").write_text("(;B[cc])(;SZ[9];B[gg];W[ee])(;SZ[9];B[ee])")
    position = "startpos moves C7"
    flags = ["a.sgf", "--size", 9, "--reaches", position]
    assert [game["game"] for game in kifuset.games(*flags)] == [1]
    kifuset("replay", *flags, "-o", "data")
    assert [line["game"] for line in lines(kifuset.folder / "data/games.jsonl")] == [1]
    [hit] = kifuset.json("search", "a.sgf", "--size", 9, "--sfen", position, "--json")
    assert package.search(kifuset.folder / "a.sgf", position, size=9)[0]["game"] == hit["game"] == 1
    board = package.Board(position, size=9)
    assert package.check(kifuset.folder / "a.sgf", reaches=board).summary["games"] == 1
    assert "every size" in kifuset("check", "a.sgf", "--size", 9, status=2).stderr
    assert "for shogi" in kifuset("perft", "--depth", 1, "--sfen", position, status=2).stderr
