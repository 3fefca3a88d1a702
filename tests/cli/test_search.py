"""Tests `search` against a plain scan of SFENs."""

import random

import cshogi
import pytest

from support.paths import GAMES

AFTER_7G7F = "lnsgkgsnl/1r5b1/ppppppppp/9/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL"
RECORDS = {
    "a.csa": "N+Ann\nN-Bob\nPI\n+\n+7776FU\n-8384FU\n%TORYO\n",
    "b.csa": "N+Cy\nN-Di\nPI\n-\n-3334FU\n+2726FU\n%SENNICHITE\n",
    "c.usi": "lnsgkgsnl/1b5r1/ppppppppp/9/9/9/PPPPPPPPP/1R5B1/LNSGKGSNL b - moves 3g3f 7c7d",
    "d.usi": f"{AFTER_7G7F} b - 1",
}


@pytest.fixture
def games(kifuset):
    for name, text in RECORDS.items():
        (kifuset.folder / name).write_text(text)
    return list(RECORDS)


@pytest.mark.parametrize(
    ("flags", "others"),
    [
        ([], [("d.usi", 0, None, None, "identity")]),
        (["--same-turn"], []),
        (["--same-turn", "--mirror"], [("c.usi", 1, None, "3c3d", "mirror")]),
    ],
)
def test_a_hit_is_turned_back_into_the_frame_of_the_query(kifuset, games, flags, others):
    hits = kifuset.json(
        "search", *games, "--sfen", f"position sfen {AFTER_7G7F} w - 2", "--json", *flags
    )
    found = [
        tuple(hit[key] for key in ("file", "ply", "player", "move", "symmetry")) for hit in hits
    ]
    assert found == [
        ("a.csa", 1, "Bob", "8c8d", "identity"),
        ("b.csa", 1, "Cy", "8c8d", "rotate"),
        *others,
    ]


def test_the_prompt_survives_bad_queries_and_tallies_the_moves(kifuset, games):
    queries = f"nonsense\n{'x' * 9999}\n\nsfen {AFTER_7G7F} w -\nq\nstartpos\n"
    done = kifuset("search", *games, "--same-turn", stdin=queries.encode())
    assert done.stderr.count("error: bad SFEN") == 2
    assert done.stderr.count("sfen> ") == 5
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["a.csa", "move", "2", "Bob", "8c8d"],
        ["b.csa", "move", "2", "Cy", "8c8d", "[rotate]"],
        ["2", "hits"],
        ["move", "side", "played", "won", "drawn", "lost", "unknown", "score"],
        ["8c8d", "white", "2", "1", "1", "0", "0", "75%"],
    ]


def test_the_index_finds_what_a_scan_with_cshogi_finds(kifuset):
    kifuset("augment", GAMES, "-o", "turned")
    places = {}
    for game in kifuset.games(GAMES, "turned"):
        board = cshogi.Board(game["start"])
        for ply, move in enumerate([*game["moves"], None]):
            places.setdefault(board.sfen().rsplit(" ", 1)[0], []).append((game["file"], ply))
            if move:
                board.push_usi(move["usi"])
    queries = random.Random(0).sample(sorted(places), 300)
    rotated = [cshogi.rotate_sfen(f"{sfen} 1") for sfen in queries]
    rotated = [cshogi.Board(sfen).sfen().rsplit(" ", 1)[0] for sfen in rotated]
    order = {game["file"]: index for index, game in enumerate(kifuset.games(GAMES, "turned"))}
    expected = [
        place
        for sfen, copy in zip(queries, rotated, strict=True)
        for place in sorted(places[sfen] + places[copy], key=lambda at: (order[at[0]], at[1]))
    ]
    hits = kifuset.json(
        "search", GAMES, "turned", "--json", "--same-turn", stdin="\n".join(queries).encode()
    )
    assert [(hit["file"], hit["ply"]) for hit in hits] == expected
