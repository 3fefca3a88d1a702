"""Tests planes and labels. NumPy reads them back, and other programs' rules judge them."""

from collections import Counter

import cshogi
import numpy as np
import pytest
import xxhash

from oracles import naive_shogi as naive
from support.paths import GAMES, SHOGI_CASES
from support.readback import (
    SETS,
    files,
    lines,
    load,
    manifest,
    move_to_usi,
    planes_to_sfen,
    policy_to_usi,
    position_to_sfen,
)

NAN = float("nan")


def decoded_rows(folder):
    """Yields each row's SFEN, and its move as USI or None.

    It also checks that `planes` agrees with `position`, and `policy` with `move`.
    """
    about = manifest(folder)
    arrays = load(folder)
    for planes, packed, label, code in zip(
        arrays["planes"], arrays["position"], arrays["policy"], arrays["move"], strict=True
    ):
        position = planes_to_sfen(planes, about)
        assert position == position_to_sfen(packed, about)
        usi = None if label == -1 else policy_to_usi(label, position, about)
        assert usi == (move_to_usi(code, about) if code else None)
        yield position, usi


def turned(position, symmetry):
    variant = naive.VARIANTS[position.variant]
    swap = symmetry.startswith("rotate")
    across = symmetry in ("rotate", "mirror")
    side = str.swapcase if swap else str

    def square(file, rank):
        return (
            variant.files + 1 - file if across else file,
            variant.ranks + 1 - rank if swap else rank,
        )

    return position._replace(
        board={square(*at): side(piece) for at, piece in position.board.items()},
        hands=Counter({side(piece): count for piece, count in position.hands.items()}),
        turn=naive.OTHER[position.turn] if swap else position.turn,
    )


@pytest.mark.parametrize("game", SETS)
@pytest.mark.parametrize(
    ("method", "view", "storage"),
    [("uniform", "absolute", "bits"), ("playout", "mover", "dense"), ("uniform", "mover", "bits")],
)
def test_sampled_rows_are_legal_positions_with_legal_moves(kifuset, game, method, view, storage):
    flags = ["--method", method, "--view", view, "--storage", storage, "--augment", "all"]
    kifuset("sample", "--game", game, "-n", 30, "-o", "out", *flags)
    about = manifest(kifuset.folder / "out")
    arrays = load(kifuset.folder / "out")
    if view == "mover":
        names = ["identity", "mirror"]
    else:
        names = ["identity", "rotate", "mirror", "rotate-mirror"]
    assert about["symmetries"] == names
    assert list(arrays["symmetry"]) == list(range(len(names))) * 30
    for row, (sfen, usi) in enumerate(decoded_rows(kifuset.folder / "out")):
        position = naive.parse_sfen(game, sfen)
        symmetry = names[row % len(names)]
        assert naive.static_fault(position) is None
        assert len(position.board) + position.hands.total() == 2 + sum(SETS[game].values())
        assert usi in (naive.legal_moves(position) or [None])
        after = usi and naive.apply_move(position, usi)
        if symmetry == "identity":
            original = position, after
        assert position == turned(original[0], symmetry)
        assert after == (usi and turned(original[1], symmetry))


@pytest.mark.parametrize(("view", "storage"), [("absolute", "dense"), ("mover", "bits")])
def test_replayed_rows_are_cshogis_positions_and_moves(kifuset, view, storage):
    kifuset("replay", GAMES, "-o", "out", "--view", view, "--storage", storage, "--augment", "all")
    arrays = load(kifuset.folder / "out")
    rows = list(decoded_rows(kifuset.folder / "out"))
    expected = []
    values = []
    for path in sorted(GAMES.glob("*.csa")):
        game = cshogi.Parser()
        board = cshogi.Board()
        game.parse_csa_file(str(path))
        for move in game.moves:
            expected.append((board.sfen().rsplit(" ", 1)[0] + " 1", cshogi.move_to_usi(move)))
            values.append(game.win and (1 if game.win == board.turn + 1 else -1))
            board.push(move)
    copies = len(rows) // len(expected)
    assert rows[::copies] == expected
    assert list(arrays["value"]) == list(np.repeat(values, copies))
    for sfen, usi in rows:
        assert usi in map(cshogi.move_to_usi, cshogi.Board(sfen).legal_moves)


def test_the_policy_label_is_pydlshogis_in_the_movers_view(kifuset):
    game = b"startpos moves 7g7f 3c3d 8h2b+ 3a2b 1g1f B*4e"
    kifuset("replay", "-", "--view", "mover", "-o", "out", stdin=game)
    assert list(load(kifuset.folder / "out")["policy"][[0, 1, 2, 5]]) == [47, 47, 988, 2064]


@pytest.mark.parametrize(
    ("flags", "view", "symmetries"),
    [
        ([], "mover", ["identity", "mirror"]),
        (["--augment", "rotate"], "absolute", ["identity", "rotate"]),
    ],
)
def test_minimal_holds_each_sides_starting_pieces(kifuset, flags, view, symmetries):
    kifuset("sample", "-n", 100, "--encoding", "minimal", "-o", "out", *flags)
    about = manifest(kifuset.folder / "out")
    arrays = load(kifuset.folder / "out")
    assert (about["view"], about["symmetries"]) == (view, symmetries)
    assert arrays["planes"].shape == (200, 8, 6, 5)
    assert (arrays["planes"].sum((2, 3)) == [1, 2, 2, 3] * 2).all()
    assert ("turn" in arrays) == (view == "absolute")
    for row, packed in enumerate(arrays["position"]):
        sfen = position_to_sfen(packed, about)
        white = arrays["turn"][row] if view == "absolute" else " w " in sfen
        assert planes_to_sfen(arrays["planes"][row], about, white) == sfen


def csa(*statements):
    return "\n".join(["PI", "+", *statements]).encode()


MINISHOGI_REPETITION = b"k4/5/5/5/4K b - 1 moves 1e2e 5a4a rep_draw"
DECLARATION = "8K/9/9/9/9/9/ss7/ggggk4/1+r+b+b+r4 b {} 1 moves 1a1b win"


@pytest.mark.parametrize(
    ("record", "flags", "values", "evals"),
    [
        (csa("+7776FU", "-3334FU", "%TORYO"), [], [-1, -1, 1, 1], [NAN] * 4),
        (csa("+7776FU", "%SENNICHITE"), [], [0, 0], [NAN] * 2),
        (csa("+7776FU", "%CHUDAN"), ["--all-results"], [NAN] * 2, [NAN] * 2),
        (csa("+7776FU"), [], [NAN] * 2, [NAN] * 2),
        (csa("+7776FU", "%TIME_UP"), [], [NAN] * 2, [NAN] * 2),
        (csa("+7776FU", "%TIME_UP"), ["--all-results"], [1, 1], [NAN] * 2),
        (csa("+7776FU", "%TORYO", "'summary:abnormal:a lose:b win"), [], [NAN] * 2, [NAN] * 2),
        (csa("+7776FU", "'** 30", "-3334FU", "'** 45 +2726FU"), [], [NAN] * 4, [30, 30, -45, -45]),
        (csa("+7776FU", "-3334FU", "'** -100000"), [], [NAN] * 4, [NAN, NAN, 32000, 32000]),
        (csa("'* 9", "+7776FU", "'*#評価値=70", "-3334FU"), [], [NAN] * 4, [NAN, NAN, -70, -70]),
        (csa("+7776FU", "-3335FU", "'** 5", "%ILLEGAL_MOVE"), [], [NAN] * 2, [NAN] * 2),
        (csa("+7776FU", "'** 30", "%TORYO"), ["--label", "none"], [1, 1], [NAN] * 2),
        (
            "▲７六歩\n**対局 評価値 8↑\n△３四歩\n**解析 0 候補1 評価値 -詰 5\n▲１六歩".encode(),
            [],
            [NAN] * 6,
            [8, 8, NAN, NAN, -32000, -32000],
        ),
        (
            "▲７六歩\n**解析 0 候補2 評価値 9\n△３四歩\n**詰み=後手勝ち:3手".encode(),
            [],
            [NAN] * 4,
            [NAN, NAN, 32000, 32000],
        ),
        ("1 ７六歩(77)\n2 不戦勝".encode(), [], [NAN] * 2, [NAN] * 2),
        (MINISHOGI_REPETITION, [], [0, NAN, 0, NAN], [NAN] * 4),
        (DECLARATION.format("p").encode(), [], [-1, NAN], [NAN] * 2),
        (DECLARATION.format("2p").encode(), [], [-1, -1], [NAN] * 2),
    ],
)
def test_values_and_evals_are_true_or_unknown(kifuset, record, flags, values, evals):
    kifuset("replay", "-", "-o", "out", *flags, stdin=record)
    arrays = load(kifuset.folder / "out")
    np.testing.assert_array_equal(arrays["value"], values)
    np.testing.assert_array_equal(arrays["eval"], evals)
    lost_in_the_swap = np.isnan(values[1::2]) & ~np.isnan(values[::2])
    np.testing.assert_array_equal(arrays["swappable"], np.repeat(~lost_in_the_swap, 2))


def test_a_bare_sfen_gives_its_one_position(kifuset):
    text = b"k4/5/5/5/5/4K w P 31\nk4/5/5/5/5/3K1 b -\nk4/5/5/5/5/4K b - 9 moves 1f1e\n"
    kifuset("replay", "-", "-o", "out", "--augment", "none", stdin=text)
    arrays = load(kifuset.folder / "out")
    assert list(arrays["ply"]) == [30, 65535, 8]
    assert list(arrays["game"]) == [-1, -1, 0]
    assert list(arrays["policy"] >= 0) == [False, False, True]


def test_playout_rows_get_their_games_result_unless_a_mate_is_proven(kifuset):
    kifuset("sample", "-n", 803, "-o", "plain", "--label", "none", "--augment", "none")
    kifuset("sample", "-n", 803, "-o", "searched", "--augment", "none")
    plain = load(kifuset.folder / "plain")
    searched = load(kifuset.folder / "searched")
    games = lines(kifuset.folder / "plain/games.jsonl")
    assert len(plain["game"]) == 803
    assert set(plain["game"]) == set(range(len(games)))
    for game, ply, value in zip(plain["game"], plain["ply"], plain["value"], strict=True):
        for_black = {"black": 1, "white": -1, "draw": 0, None: NAN}[games[game]["result"]]
        np.testing.assert_equal(value, for_black * (-1) ** int(ply))
        assert ply < games[game]["moves"]
    assert all(
        game["moves"] % 2 == (game["result"] == "black")
        for game in games
        if game["reason"] == "mate"
    )
    assert (plain["policy"] == -1).all()
    assert np.isnan(plain["eval"]).all()
    proven = abs(searched["eval"]) == 32000
    assert proven.any()
    assert (searched["policy"] >= 0).all()
    np.testing.assert_equal(
        searched["value"], np.where(proven, np.sign(searched["eval"]), plain["value"])
    )


def test_games_jsonl_has_players_ratings_and_result(kifuset):
    inputs = SHOGI_CASES / "csa-three-games.csa", SHOGI_CASES / "csa-v2-server-evals.csa"
    kifuset("replay", *inputs, "-o", "out", "--augment", "none")
    games = lines(kifuset.folder / "out/games.jsonl")
    arrays = load(kifuset.folder / "out")
    assert [game["result"] for game in games] == ["white", None, "draw", "black"]
    assert games[3]["file"] == str(inputs[1])
    assert games[3]["players"] == {"black": "Black", "white": "White"}
    assert games[3]["ratings"] == {"black": 3100.0, "white": 2950.5}
    assert list(arrays["game"]) == list(np.repeat(range(4), [2, 2, 12, 3]))
    assert list(arrays["ply"][-4:]) == [11, 0, 1, 2]


@pytest.mark.parametrize("memory", ["1G", "1K"])
def test_the_manifest_describes_and_checksums_every_file(kifuset, memory):
    flags = ["--label", "none", "--shard-size", 3000, "--memory", memory, "--fsync"]
    [summary] = kifuset.json("sample", "-n", 4000, "-o", "out", "--json", *flags)
    folder = kifuset.folder / "out"
    about = manifest(folder)
    assert [shard["rows"] for shard in about["shards"]] == [3000, 3000, 2000]
    assert (about["format"], about["board"], about["policy_size"]) == (1, [6, 5], 810)
    sums = dict(about["files"])
    for shard in about["shards"]:
        for name, spec in about["arrays"].items():
            array = np.load(folder / shard["path"] / f"{name}.npy", mmap_mode="r")
            assert (array.dtype, array.shape) == (spec["dtype"], (shard["rows"], *spec["shape"]))
            sums[f"{shard['path']}/{name}.npy"] = shard["checksums"][name]
    written = files(folder)
    assert (summary["rows"], summary["bytes"]) == (8000, sum(map(len, written.values())))
    found = {path.as_posix(): xxhash.xxh3_64_hexdigest(data) for path, data in written.items()}
    del found["manifest.json"]
    assert found == sums


@pytest.mark.parametrize(
    "job",
    [
        ["sample", "-n", 3001, "--nodes", 300],
        ["sample", "-n", 20001, "--method", "uniform", "--label", "none", "--game", "judkins"],
        ["replay", *[GAMES] * 30],
        ["replay", *[GAMES] * 30, "-n", 9999],
    ],
)
def test_threads_and_memory_do_not_change_a_byte(kifuset, job):
    results = []
    for threads, memory in (1, "1G"), (2, "1G"), (7, "100K"):
        flags = f"--threads {threads} --memory {memory} --shard-size 4999 --storage bits"
        kifuset(*job, *flags.split(), "-o", "out", "--force")
        results.append(files(kifuset.folder / "out"))
    assert results[0] == results[1] == results[2]
    assert len(manifest(kifuset.folder / "out")["shards"]) > 1


def test_the_seed_changes_the_rows_and_n_only_extends_them(kifuset):
    def positions(n, seed):
        kifuset("sample", "-n", n, "--seed", seed, "--label", "none", "-o", "out", "--force")
        return load(kifuset.folder / "out")["position"].tobytes()

    assert positions(50, 1).startswith(positions(21, 1))
    assert positions(50, 1) != positions(50, 2)


def test_flags_and_legal_masks_are_cshogis(kifuset):
    flags = "--extra flags,legal --view mover --augment all"
    kifuset("replay", GAMES, "-o", "out", *flags.split())
    about = manifest(kifuset.folder / "out")
    arrays = load(kifuset.folder / "out")
    masks = np.unpackbits(arrays["legal"], axis=1, count=about["policy_size"])
    for (sfen, usi), flags, mask in zip(
        decoded_rows(kifuset.folder / "out"), arrays["flags"], masks, strict=True
    ):
        board = cshogi.Board(sfen)
        legal = sorted(map(cshogi.move_to_usi, board.legal_moves))
        assert sorted(policy_to_usi(label, sfen, about) for label in np.flatnonzero(mask)) == legal
        move = board.move_from_usi(usi)
        evades = board.is_check()
        captures = board.piece(cshogi.move_to(move)) != 0
        by_king = "*" not in usi and cshogi.move_from(move) == board.king_square(board.turn)
        board.push(move)
        blocks = evades and not captures and not by_king
        mates = board.is_game_over()
        facts = [captures, "+" in usi, "*" in usi, board.is_check(), evades, blocks, mates]
        assert flags == sum(fact << bit for bit, fact in enumerate(facts))
    assert np.bitwise_or.reduce(arrays["flags"]) == 127
    moves = [move for game in kifuset.games(GAMES) for move in game["moves"]]
    keys = ["capture", "promotion", "drop", "check", "evasion", "interposition", "mate"]
    in_json = [sum(move[key] << bit for bit, key in enumerate(keys)) for move in moves]
    assert in_json == list(arrays["flags"][::2])


def test_minimal_shogi_has_a_pawn_of_each_side_on_every_file(kifuset):
    flags = "--game shogi --encoding minimal --label none"
    kifuset("sample", "-n", 2000, *flags.split(), "-o", "out")
    assert (load(kifuset.folder / "out")["planes"][:, [7, 15]].sum(2) == 1).all()
