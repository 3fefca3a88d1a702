"""Tests inputs that could take far more memory or time than their size, or harm a terminal."""

import resource

import pytest

from support.paths import GAMES

SIZE = 16_000_000


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (20 * SIZE, 20 * SIZE))


@pytest.mark.parametrize(
    "start, item, end, status",
    [
        ('"moves":[', "{},", "{}]", 0),
        ('"moves":[{"comments":[', '"",', '""]}]', 1),
        ('"moves":[{"comments":["', r"\n", '"]}]', 1),
        ('"moves":[{"comments":[', '"sixteen letters.",', '""]}]', 0),
        ('"moves":[{},{"forks":[', "[{}],", "[]]}]", 1),
        ('"moves":[', '{"move":1},', "{}]", 1),
        ('"moves":[],"initial":{"data":{"board":[', "[{}],", "[]]}}", 1),
    ],
)
def test_a_jkf_record_takes_a_small_multiple_of_its_size(kifuset, start, item, end, status):
    text = '{"header":{},' + start + item * (SIZE // len(item)) + end + "}"
    (kifuset.folder / "a.jkf").write_text(text)
    flags = ["--to", "jkf", "--threads", 1]
    kifuset("convert", "a.jkf", *flags, preexec_fn=limit_memory, status=status)


def test_a_huge_jkf_header_is_too_large(kifuset):
    (kifuset.folder / "a.jkf").write_text('{"moves":[],"header":{"a":[' + "0," * 10**6 + "0]}}")
    [fault] = kifuset.faults("a.jkf")
    assert fault["cause"] == "too-large"


@pytest.mark.parametrize(
    "name, text, query, plies",
    [
        ("a.usi", "startpos moves" + " 2h3h 8b7b 3h2h 7b8b" * 16_000, "startpos", (0, 64_001, 4)),
        ("a.sgf", "(;SZ[19];B[dd]" + ";W[];B[]" * 30_000 + ")", "startpos moves dd", (1, 60_002)),
    ],
    ids=["shogi", "go"],
)
def test_search_finds_every_repetition_in_a_long_game(kifuset, name, text, query, plies):
    (kifuset.folder / name).write_text(text)
    game = ["--game", "go"] if name.endswith("sgf") else []
    hits = kifuset.json("search", name, *game, "--sfen", query, "--json")
    assert [hit["ply"] for hit in hits] == list(range(*plies))


def test_a_folder_is_read_once_however_many_links_lead_to_it(kifuset):
    for level in range(31):
        (kifuset.folder / f"{level}").mkdir()
    for level in range(30):
        for name in "xy":
            (kifuset.folder / f"{level}/{name}").symlink_to(f"../{level + 1}")
    (kifuset.folder / "30/a.csa").write_bytes((GAMES / "game-1.csa").read_bytes())
    assert len(kifuset.games("0")) == 1


def test_comments_between_usi_games_are_no_part_of_them(kifuset):
    comments = f"# {'x' * 100}\n" * 400_000
    (kifuset.folder / "a.usi").write_text(f"startpos moves 7g7f\n{comments}startpos moves 7g7g\n")
    [fault] = kifuset.faults("a.usi")
    assert (fault["line"], fault["game"]) == (400_002, 1)


@pytest.mark.parametrize("control", ["\x1b[2J", "\x9b2J"])
def test_control_characters_from_a_record_do_not_reach_the_terminal(kifuset, control):
    (kifuset.folder / f"{control}.usi").write_text(f"startpos moves {control}\n")
    (kifuset.folder / "named.csa").write_text(f"N+{control}\nPI\n+\n+7776FU\n%TORYO\n")
    commands = [
        (["check", "."], 1),
        (["replay", ".", "-o", "out"], 0),
        (["search", ".", "--sfen", "startpos"], 0),
        (["show", "out", "--row", 0], 0),
    ]
    for command, status in commands:
        done = kifuset(*command, status=status)
        assert control[0] not in done.stdout + done.stderr, command
