"""Tests filters, splits, deduplication and the shuffle against plain Python on SFENs."""

import collections
import functools
import json
import math
import re

import cshogi
import numpy as np
import pytest

from support.paths import GAMES
from support.readback import files, lines, load, manifest, move_to_usi, position_to_sfen, splits

PLAIN = ["--storage", "compact", "--augment", "none"]


def mirrored(board):
    return "/".join(rank[::-1] for rank in board.split("/"))


@functools.cache
def canonical(sfen):
    """Returns a key that is equal for a position and its three symmetric copies."""
    board, turn, hands = sfen.split()[:3]
    for promoted, letter in zip("PLNSBR", "TUVWHD", strict=True):
        board = board.replace(f"+{promoted}", letter)
        board = board.replace(f"+{promoted.lower()}", letter.lower())
    if turn == "w":
        board = board[::-1].swapcase()
        hands = hands.swapcase()
    return min(board, mirrored(board)), *sorted(re.findall(r"\d*\D", hands))


def sfens(folder, split=None):
    about = manifest(folder)
    return [position_to_sfen(row, about) for row in load(folder, split)["position"]]


def sfens_of_game(line):
    board = cshogi.Board()
    for move in line["moves"]:
        yield " ".join(board.sfen().split()[:3])
        board.push_usi(move["usi"])


def csa(moves, black="a", white="b", ratings=(3000, 3000), day="2020/05/05", end="TORYO"):
    head = f"V2.2\nN+{black}\nN-{white}\n$START_TIME:{day} 10:00:00\nPI\n+\n"
    rated = zip(("black", "white"), ratings, strict=False)
    head += "".join(f"'{side}_rate:x+0:{rating}\n" for side, rating in rated)
    return head + moves.replace(" ", "\n").replace("=", "\n'** ") + f"\n%{end}\n/\n"


FILTERED = [
    csa("+7776FU=10 -3334FU=-900 +8822UM=40000 -3122GI"),
    csa("+2726FU -8384FU +2625FU", black="x", ratings=(3000, 1500), day="2021/01/01"),
    csa("+7776FU -3334FU +8833UM -2233KA +1716FU", white="x", ratings=[3500], end="TIME_UP"),
    csa("-3334FU +7776FU", day="2019/12/31").replace("PI\n+", "PI82HI\n-"),
    csa("+3736FU -7374FU +3635FU -7475FU", day="2020/12/31", end="SENNICHITE"),
]


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("--min-rating 3000", ["0123", "", "", "01", "0123"]),
        ("--length 3..4", ["0123", "012", "", "", "0123"]),
        ("--length 5..", ["", "", "01234", "", ""]),
        ("--ending time,sennichite", ["", "", "01234", "", "0123"]),
        ("--player x", ["", "012", "01234", "", ""]),
        ("--date 2020", ["0123", "", "01234", "", "0123"]),
        ("--date 2020-12-31..", ["", "012", "", "", "0123"]),
        ("--no-handicap", ["0123", "012", "01234", "", "0123"]),
        ("--ply 2..3", ["23", "2", "23", "", "23"]),
        ("--max-eval 899", ["03", "012", "01234", "01", "0123"]),
        ("--winner-only", ["13", "02", "", "1", ""]),
        ("--no-check", ["0123", "012", "0124", "01", "0123"]),
    ],
)
@pytest.mark.parametrize("source", ["games.csa", "all"])
def test_each_filter_keeps_what_it_names_and_counts_the_rest(kifuset, flags, kept, source):
    (kifuset.folder / "games.csa").write_text("".join(FILTERED))
    kifuset("replay", "games.csa", "-o", "all")
    [summary] = kifuset.json("replay", source, *flags.split(), "-o", "out", "--json")
    games = lines(kifuset.folder / "out/games.jsonl")
    rows = load(kifuset.folder / "out")
    found = [
        (games[game]["game"], ply) for game, ply in zip(rows["game"], rows["ply"], strict=True)
    ]
    expected = [(game, int(ply)) for game, plies in enumerate(kept) for ply in plies]
    assert found[::2] == found[1::2] == expected
    assert summary["removed"] == {flags.split()[0][2:]: 18 - len(expected)}


def test_a_fraction_follows_the_seed_and_n_counts_before_it(kifuset):
    job = ["sample", "-n", 20_000, "--method", "uniform", "--label", "none", *PLAIN]
    kifuset(*job, "-o", "all")
    [summary] = kifuset.json(*job, "--fraction", 0.25, "-o", "part", "--json")
    assert abs(summary["rows"] - 5000) < 4 * math.sqrt(20_000 * 0.25 * 0.75)
    assert summary["rows"] + summary["removed"]["fraction"] == 20_000
    rest = iter(map(bytes, load(kifuset.folder / "all")["position"]))
    assert all(bytes(row) in rest for row in load(kifuset.folder / "part")["position"])
    for seed in 1, 2:
        kifuset("replay", GAMES, "--fraction", 0.5, "--seed", seed, *PLAIN, "-o", seed)
    assert sfens(kifuset.folder / "1") != sfens(kifuset.folder / "2")


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--length 9..3", 2, "ends before it starts"),
        ("--ply early", 2, "takes a range"),
        ("--date 2020-13", 2, "takes a range"),
        ("--ending resignaton", 2, "did you mean `resignation`"),
        ("--fraction 1.5", 2, "share"),
        ("--split 90", 2, "90/5/5"),
        ("--split 0/0", 2, "90/5/5"),
        ("--min-rating 9000 --shuffle", 1, "no position is left"),
        ("--exclude nowhere", 1, "nowhere"),
    ],
)
def test_a_bad_selection_is_refused_and_leaves_nothing(kifuset, flags, status, words):
    assert words in kifuset("replay", GAMES, *flags.split(), "-o", "out", status=status).stderr
    assert not (kifuset.folder / "out").exists()


def test_symmetric_copies_are_duplicates_and_land_with_their_original(kifuset):
    kifuset("augment", GAMES, "--symmetry", "all", "-o", "turned")
    assert "duplicates" not in kifuset("replay", GAMES, *PLAIN, "-o", "plain").stderr
    done = kifuset("replay", GAMES, "turned", *PLAIN, "--split", "1/1/1", "-o", "both")
    assert "15 of the games are duplicates" in done.stderr
    games = lines(kifuset.folder / "both/games.jsonl")
    homes = collections.defaultdict(set)
    for split in splits(kifuset.folder / "both"):
        for game in set(load(kifuset.folder / "both", split)["game"]):
            homes[re.search(r"game-\d", games[game]["file"])[0]].add(split)
    assert [len(home) for home in homes.values()] == [1] * 5
    job = ["replay", GAMES, "turned", *PLAIN, "--unique-games", "--json"]
    [summary] = kifuset.json(*job, "-o", "unique")
    assert (summary["removed_games"], summary["warnings"]) == ({"unique-games": 15}, [])
    assert sfens(kifuset.folder / "unique") == sfens(kifuset.folder / "plain")


@pytest.mark.slow
def test_the_bulk_games_split_without_leaks_and_deduplicate_exactly(kifuset, shared):
    def listed(*dataset):
        """Returns a dataset's SFENs. It uses `convert`, because decoding in Python is too slow."""
        text = kifuset("convert", *dataset, "--to", "usi").stdout
        return re.findall(
            r"sfen (\S+ \S+ \S+)", text.replace("startpos", f"sfen {cshogi.STARTING_SFEN}")
        )

    bulk = shared / "corpus/shogi/bulk/wars-csa.tar.gz"
    games = [list(sfens_of_game(game)) for game in kifuset.games(bulk)]
    [summary] = kifuset.json("replay", bulk, *PLAIN, "--split", "80/10/10", "-o", "out", "--json")
    out = kifuset.folder / "out"
    seen = set()
    leaked = 0
    # A game's split is computed from its hash, as the docs define it. The rows cannot tell the
    # split, because all rows of a game may have been removed as leaks.
    lots = [int(game["hash"][:16], 16) / 2**64 for game in lines(out / "games.jsonl")]
    for split, low, high in ("train", 0, 0.8), ("val", 0.8, 0.9), ("test", 0.9, 1):
        own = [game for game, lot in zip(games, lots, strict=True) if low <= lot < high]
        assert abs(len(own) / len(games) - (high - low)) < 0.03
        expected = [sfen for game in own for sfen in game if canonical(sfen) not in seen]
        assert listed(out, "--split", split) == expected
        leaked += sum(map(len, own)) - len(expected)
        seen |= set(map(canonical, expected))
    assert summary["removed"] == {"leak": leaked}
    assert leaked > 1000
    kifuset("verify", "out")

    [summary] = kifuset.json("replay", bulk, *PLAIN, "--dedup", "merge", "-o", "one", "--json")
    counts = collections.Counter()
    firsts = {}
    for sfen in (sfen for game in games for sfen in game):
        counts[canonical(sfen)] += 1
        firsts.setdefault(canonical(sfen), sfen)
    assert listed("one") == list(firsts.values())
    assert list(load(kifuset.folder / "one")["count"]) == list(counts.values())
    assert summary["removed"] == {"dedup": counts.total() - len(counts)}


def test_more_inputs_and_another_seed_move_no_game(kifuset):
    def homes(folder):
        games = lines(folder / "games.jsonl")
        return {
            games[game]["hash"]: split
            for split in splits(folder)
            for game in load(folder, split)["game"]
        }

    job = ["--label", "none", *PLAIN, "--split", "2/1/1"]
    kifuset("sample", "-n", 800, "--save-records", *job, "-o", "drawn")
    kifuset("sample", "-n", 1600, *job, "-o", "more")
    kifuset("replay", "drawn/records.usi", *job, "--seed", 9, "-o", "replayed")
    kifuset("replay", "drawn", *job, "--seed", 9, "-o", "again")
    drawn = homes(kifuset.folder / "drawn")
    assert len(drawn) > 90
    assert len(set(drawn.values())) == 3
    for other in "more", "replayed", "again":
        assert drawn.items() <= homes(kifuset.folder / other).items()


def test_positions_from_no_game_split_by_position_with_a_warning_for_hcpe(kifuset):
    kifuset("convert", GAMES, "--to", "hcpe", "-o", "a.hcpe")
    job = ["replay", "a.hcpe", "a.hcpe", *PLAIN, "--split", "1/1", "-o", "out", "--json"]
    [summary] = kifuset.json(*job)
    assert "neighbours can leak" in summary["warnings"][0]
    assert summary["removed"] == {"leak": 0}
    train, val = (set(map(canonical, sfens(kifuset.folder / "out", s))) for s in ("train", "val"))
    assert not train & val
    assert 0.8 < len(train) / len(val) < 1.25


def test_exclude_removes_symmetric_copies_of_another_datasets_positions(kifuset):
    kifuset("augment", GAMES / "game-2.csa", "--symmetry", "rotate-mirror", "-o", "turned")
    kifuset("replay", "turned", "-o", "held", "--shard-size", 50)
    kifuset("replay", GAMES, *PLAIN, "-o", "all")
    kifuset("replay", GAMES, *PLAIN, "--exclude", "held", "-o", "out")
    held = set(map(canonical, sfens(kifuset.folder / "held")))
    every = sfens(kifuset.folder / "all")
    expected = [sfen for sfen in every if canonical(sfen) not in held]
    assert sfens(kifuset.folder / "out") == expected
    assert len(expected) < len(every)
    refused = kifuset("sample", "-n", 9, "--exclude", "held", "-o", "x", status=1)
    assert "another game" in refused.stderr
    job = ["replay", GAMES, "--exclude", "held", "-o", "held", "--force"]
    assert "is an input" in kifuset(*job, status=1).stderr


def test_merge_averages_in_the_earliest_rows_frame_in_any_order(kifuset):
    start = "P1 *  *  *  * -OU *  *  *  * \n" + "".join(f"P{n}{' * ' * 9}\n" for n in range(2, 9))
    start += "P9 *  *  *  * +OU *  *  *  * \n"

    def game(piece, rest):
        return f"{start}{piece}\n{rest}\n/\n"

    games = [
        game("P+27KI\n+", "+2726KI\n'** 101\n%TORYO"),
        game("P+87KI\n+", "+8786KI\n'** 200\n-5152OU\n%TORYO"),
        game("P-83KI\n-", "-8373KI\n'** -600\n%TORYO"),
        game("P+27KI\n+", "+2726KI\n'** 100000\n%CHUDAN"),
    ]
    rows = []
    for name, order in ("a", [0, 1, 2, 3]), ("b", [0, 3, 2, 1]):
        (kifuset.folder / "in.csa").write_text("".join(games[at] for at in order))
        kifuset("replay", "in.csa", *PLAIN, "--dedup", "merge", "-o", name)
        rows.append(
            {key: array[:2].tobytes() for key, array in load(kifuset.folder / name).items()}
        )
    row = load(kifuset.folder / "a")
    about = manifest(kifuset.folder / "a")
    assert row["count"][0] == 4
    assert row["value"][0] == np.float32(1 / 3)
    assert row["eval"][0] == np.float32(901 / 3)
    soft = zip(row["soft_moves"][: row["soft_offsets"][1]], row["soft_weights"], strict=False)
    assert {move_to_usi(move, about): weight for move, weight in soft} == {
        "2g2f": 0.75,
        "2g3g": 0.25,
    }
    assert all(rows[0][key] == rows[1][key] for key in rows[0] if key != "game")
    kifuset("replay", "a", "a", *PLAIN, "--dedup", "merge", "-o", "twice")
    twice = load(kifuset.folder / "twice")
    assert (twice["count"][0], twice["eval"][0]) == (8, row["eval"][0])


@pytest.mark.parametrize(
    "job",
    [
        "sample --game minishogi -n 30000 --label none --dedup merge --split 8/1/1 --shuffle",
        "sample -n 12000 --nodes 5 --max-eval 900 --dedup first --augment all",
        "sample --game go --size 9 -n 3000 --encoding leela --split 1/1 --shuffle",
    ],
)
def test_threads_and_memory_change_no_byte(kifuset, job):
    job = [*job.split(), "--storage", "bits", "--shard-size", 3000]
    kifuset(*job, "-o", "a", "--threads", 1)
    kifuset(*job, "-o", "b", "--threads", 5, "--memory", "1M")
    assert files(kifuset.folder / "a") == files(kifuset.folder / "b")
    kifuset("verify", "a", "--memory", "1M")


@pytest.mark.parametrize(
    "game", ["--game judkins --nodes 5", "--game go --size 9 --encoding leela"]
)
def test_a_shuffle_is_a_uniform_permutation_of_the_rows(kifuset, game):
    job = ["sample", *game.split(), "-n", 4000, "--storage", "bits", "--shard-size", 999]
    kifuset(*job, "-o", "plain")
    kifuset(*job, "--shuffle", "--memory", "1M", "-o", "mixed")
    plain = load(kifuset.folder / "plain")
    mixed = load(kifuset.folder / "mixed")
    order = np.lexsort([mixed["symmetry"], mixed["ply"], mixed["game"]])
    assert all(mixed[name][order].tobytes() == plain[name].tobytes() for name in plain)
    rows = len(order)
    # A row's new place must not depend on its old place, nor on the new place of the row before it.
    for other in np.arange(rows), np.roll(order, 1):
        table = np.histogram2d(order, other, bins=16)[0]
        chi_square = ((table - rows / 256) ** 2 / (rows / 256)).sum()
        assert abs(chi_square - 225) < 4 * math.sqrt(2 * 225)


def test_filters_and_splits_are_config_keys(kifuset):
    keys = dict(inputs=[str(GAMES)], ply="5..50", split="3/1", dedup="first", shuffle=True)
    text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    (kifuset.folder / "job.toml").write_text(text + "max-eval = 300\n")
    kifuset("run", "job.toml", "-o", "a")
    flags = "--ply 5..50 --split 3/1 --dedup first --shuffle --max-eval 300"
    kifuset("replay", GAMES, *flags.split(), "-o", "b")
    assert files(kifuset.folder / "a") == files(kifuset.folder / "b")


@pytest.mark.parametrize("flags", ["--dedup merge --nodes 5", "--extra soft --nodes 5"])
def test_a_row_with_only_a_move_has_it_as_its_soft_policy(kifuset, flags):
    kifuset("sample", "-n", 200, *flags.split(), "-o", "out")
    rows = load(kifuset.folder / "out")
    assert list(rows["soft_moves"]) == list(rows["move"])
    assert set(rows["soft_weights"]) == {1}


@pytest.mark.parametrize("target", ["hcpe", "hcpe3", "psv"])
def test_export_rounds_a_mean_result_and_says_so(kifuset, target):
    endings = {"7g7f": "wwwwl", "2g2f": "wwl", "1g1f": "lllw"}
    games = [
        f"startpos moves {first} 3c3d 9g9f {'resign' if won == 'w' else '9c9d resign'}\n"
        for first, results in endings.items()
        for won in results
    ]
    job = ["replay", "-", *PLAIN, "--ply", 2, "--dedup", "merge", "-o", "out"]
    kifuset(*job, stdin="".join(games).encode())
    assert load(kifuset.folder / "out")["value"] == pytest.approx([0.6, 1 / 3, -0.5])
    assert "nearest" in kifuset("convert", "out", "--to", target, "-o", f"a.{target}").stderr
    kifuset("replay", f"a.{target}", *PLAIN, "-o", "back")
    assert list(load(kifuset.folder / "back")["value"]) == [1, 0, -1]


def test_steps_that_can_bring_leaks_back_warn(kifuset):
    kifuset("replay", GAMES, *PLAIN, "--split", "1/1", "-o", "split")
    assert "went to train" in kifuset("replay", "split", *PLAIN, "-o", "a").stderr
    for target in "hcpe", "hcpe3":
        assert "together" in kifuset("convert", "split", "--to", target, "-o", f"b.{target}").stderr
    kifuset("replay", "b.hcpe", *PLAIN, "-o", "c")
    for source in "c", "b.hcpe3":
        job = ["replay", source, *PLAIN, "--split", "1/1", "-o", "d", "--force"]
        assert "neighbours can leak" in kifuset(*job).stderr


def test_go_games_that_differ_only_in_who_moved_are_not_duplicates(kifuset):
    games = b"(;SZ[9];B[aa];W[bb];B[cd])(;SZ[9];B[aa];B[bb];B[cd])(;SZ[9];B[aa];W[bb];B[dc])"
    kifuset("replay", "-", "--unique-games", "-o", "out", stdin=games)
    assert [game["game"] for game in lines(kifuset.folder / "out/games.jsonl")] == [0, 1]
