"""Tests what a job refuses, what it leaves behind, and the smaller commands."""

import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import time

import pytest

from support.paths import GAMES, ROOT, SHOGI_CASES
from support.readback import files, lines, load, manifest

SMALL = ["sample", "-n", 10, "--label", "none"]
GOROGORO = "sgkgs/5/1ppp1/1PPP1/5/SGKGS b - 1"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([*SMALL, "--augment", "rot90"], "quarter turn of a shogi board is not shogi"),
        ([*SMALL, "--view", "mover", "--augment", "rotate"], "gives the same pieces again"),
        (["replay", GAMES, "--encoding", "minimal"], "cannot show hands"),
        ([*SMALL, "--encoding", "minimal", "--method", "playout"], "cannot show hands"),
        ([*SMALL, "--nodes", 5], "--nodes needs --label search"),
        ([*SMALL, "--shard-size", 0], "at least 1"),
        (["sample"], "-n"),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(kifuset, arguments, words):
    assert words in kifuset(*arguments, "-o", "out", status=2).stderr
    assert not (kifuset.folder / "out").exists()


@pytest.mark.parametrize(
    ("inputs", "stdin", "words"),
    [
        (["-"], b"", "no usable game"),
        (["."], b"", "no usable game"),
        (["-"], b"PI\n+\n", "no usable game"),
        (["-"], b"startpos moves 7g7e", "no usable game"),
        (["missing.csa"], b"", "cannot read missing.csa"),
        (["-"], b"startpos moves 7g7f\n" + GOROGORO.encode(), "mix games at <stdin>:2"),
        (["-", "--strict"], b"startpos moves 7g7f\nstartpos moves 7g7e", "<stdin>:2:16"),
    ],
)
def test_a_failed_replay_leaves_nothing(kifuset, inputs, stdin, words):
    assert words in kifuset("replay", *inputs, "-o", "out", status=1, stdin=stdin).stderr
    assert not (kifuset.folder / "out").exists()


def test_bad_games_are_skipped_counted_and_listed(kifuset):
    bad = SHOGI_CASES / "bad-csa-wrong-piece.csa"
    job = ["replay", bad, GAMES, "-", "--game", "shogi", "-o", "out", "--json"]
    [summary] = kifuset.json(*job, stdin=GOROGORO.encode())
    assert summary["rejected"] == {"illegal-move": 1, "other-game": 1}
    assert summary["games"] == len(list(GAMES.glob("*.csa")))
    first, second = lines(kifuset.folder / "out/rejected.jsonl")
    assert (first["file"], first["line"], second["file"]) == (str(bad), 8, "<stdin>")


def test_force_replaces_only_what_kifuset_wrote(kifuset):
    out = kifuset.folder / "out"
    kifuset(*SMALL, "-o", "out", "--shard-size", 3)
    (out / "notes.txt").write_text("mine")
    before = files(out)
    assert "--force" in kifuset(*SMALL, "-o", "out", status=1).stderr
    kifuset("replay", "-", "-o", "out", "--force", status=1)
    kifuset("replay", GAMES, "-", "-o", "out", "--force", status=1, stdin=GOROGORO.encode())
    refused = kifuset("replay", "out/games.jsonl", "-o", "out", "--force", status=1)
    assert "is an input" in refused.stderr
    assert files(out) == before
    kifuset(*SMALL, "-o", "out", "--force")
    assert os.listdir(out / "train") == ["00000"]
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["manifest.json", "games.jsonl", "train/00000/planes.npy"])
def test_force_keeps_a_users_file_that_has_one_of_our_names(kifuset, name):
    path = kifuset.folder / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("{}")
    assert "did not write it" in kifuset(*SMALL, "-o", "out", "--force", status=1).stderr
    assert list(files(kifuset.folder / "out").values()) == [b"{}"]


def test_an_output_inside_an_input_folder_is_not_read(kifuset):
    (kifuset.folder / "a.usi").write_text("startpos moves 7g7f")
    for _ in range(2):
        [summary] = kifuset.json("replay", ".", "-o", "out", "--force", "--json")
        assert (summary["games"], summary["ignored_files"]) == (1, 0)


def test_convert_overwrites_only_with_force_and_never_an_input(kifuset):
    kifuset("convert", GAMES, "--to", "usi", "-o", "a.usi")
    before = files(kifuset.folder)
    kifuset("convert", GAMES, "--to", "sfen", "-o", "a.usi", status=1)
    kifuset("convert", "a.usi", "--to", "sfen", "-o", "a.usi", "--force", status=1)
    kifuset("convert", "-", "--to", "sfen", "-o", "a.usi", "--force", status=1)
    assert files(kifuset.folder) == before
    kifuset("convert", GAMES, "--to", "sfen", "-o", "a.usi", "--force")
    assert files(kifuset.folder) != before


def test_an_unwritable_folder_is_a_clear_error(kifuset):
    (kifuset.folder / "file").touch()
    assert "cannot create file/out" in kifuset(*SMALL, "-o", "file/out", status=1).stderr


def test_a_job_too_large_for_the_disk_is_refused_before_it_starts(kifuset):
    error = kifuset("sample", "-n", 10**14, "-o", "out", status=1).stderr
    assert "not enough disk space" in error
    assert "--storage bits needs" in error
    assert not (kifuset.folder / "out").exists()


def test_a_write_that_fails_leaves_no_manifest(kifuset):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    error = kifuset("replay", GAMES, "-o", "out", status=1, preexec_fn=limit_file_size).stderr
    assert "cannot write" in error
    assert "planes.npy" in error
    assert not (kifuset.folder / "out").exists()


def test_a_killed_job_leaves_whole_shards_no_manifest_and_a_folder_to_force(kifuset):
    out = kifuset.folder / "out"
    command = kifuset.command(
        "sample", "-n", 10**6, "--storage", "bits", "--shard-size", 500, "-o", out
    )
    with subprocess.Popen(command) as job:
        try:
            while not (out / "train/00002").exists():
                assert job.poll() is None
                time.sleep(0.01)
            assert "another job" in kifuset(*SMALL, "-o", "out", "--force", status=1).stderr
        finally:
            job.kill()
    assert "incomplete" in kifuset("show", "out", "--row", 0, status=1).stderr
    assert {path.stat().st_size for path in out.glob("train/0*/planes.npy")} == {128 + 500 * 154}
    kifuset(*SMALL, "-o", "out", "--force")
    assert sorted(os.listdir(out)) == ["games.jsonl", "manifest.json", "rejected.jsonl", "train"]


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.toml")), ids=lambda path: path.name)
def test_every_recipe_runs(kifuset, config):
    (kifuset.folder / "datasets").mkdir()
    (kifuset.folder / "datasets/games").symlink_to(GAMES)
    if "\ncommand = " in config.read_text():
        kifuset("run", config, "-o", "out")
        assert len(kifuset.games("out")) >= 4
        return
    kifuset("run", config, "-n", 40, "-o", "out")
    assert manifest(kifuset.folder / "out")["config"]["n"] == 40


def test_a_config_gives_the_bytes_of_the_same_flags(kifuset):
    keys = 'game = "judkins"\r\nn = 20\r\nshard-size = 16\r\nmemory = "1G"\r\noutput = "a"\r\n'
    (kifuset.folder / "job.toml").write_bytes(keys.encode("utf-8-sig"))
    kifuset("run", "job.toml")
    kifuset("sample", "--game", "judkins", "-n", 20, "--shard-size", 16, "-o", "b")
    assert files(kifuset.folder / "a") == files(kifuset.folder / "b")
    (kifuset.folder / "job.toml").write_text('n = 5\nstorgae = "bits"\n')
    assert "job.toml:2: unknown field `storgae`" in kifuset("run", "job.toml", status=2).stderr


# The examples on these pages import PyTorch, which takes seconds.
SLOW_PAGES = ["dlshogi.md", "loader.md", "recipes.md", "yaneuraou.md"]
PAGES = [
    pytest.param(page, marks=[pytest.mark.slow] if page.name in SLOW_PAGES else [])
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if re.search("```(sh|python)\n", page.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(kifuset, page):
    """Runs a page's `sh` and `python` blocks, with a large -n reduced to 1000.

    Blocks marked `console` or `pycon` are not run. They need things that a test does not have.
    """
    (kifuset.folder / "datasets").mkdir()
    (kifuset.folder / "datasets/games").symlink_to(GAMES)
    for folder in "configs", "tests":
        (kifuset.folder / folder).symlink_to(ROOT / folder)
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text())).replace("\\\n", " ")
    commands = re.findall(r"(?m)^(?:cargo run --release --|kifuset) (.*)", blocks)
    for command in commands:
        kifuset(*shlex.split(re.sub(r"-n \d{5,}", "-n 1000", command), comments=True))
    examples = "".join(re.findall(r"(?s)```python\n(.*?)```", page.read_text()))
    subprocess.run([sys.executable, "-c", examples], cwd=kifuset.folder, check=True)
    assert commands or examples


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, (page.name, name, anchor)


def test_show_draws_the_board_hands_and_turn(kifuset):
    shown = kifuset("show", "1Ppgk/P1S1g/5/5/+S4/K4 w 2Ps 7").stdout
    assert "|   | 歩|v歩|v金|v玉|\n| 歩|   | 銀|   |v金|\n" in shown
    assert "| 全|   |   |   |   |\n| 王|" in shown
    assert "White's hand: 銀\n" in shown
    assert "Black's hand: 歩2\nWhite to move\n" in shown
    assert "not playable: the pawn on 4a can never move" in shown
    assert "no game is played on 2 files by 2 ranks" in kifuset("show", "k1/1K b -").stdout
    assert "rank b has 4 squares" in kifuset("show", "5/4 b -", status=1).stderr


def test_show_turns_a_position_and_numbers_its_planes(kifuset):
    sfen = "k4/5/5/5/1+P3/3K1 b G 1"
    assert "sfen 1k3/3+p1/5/5/5/4K w g 1\n" in kifuset("show", sfen, "--symmetry", "rotate").stdout
    assert "sfen 4k/5/5/5/3+P1/1K3 b G 1\n" in kifuset("show", sfen, "--symmetry", "mirror").stdout
    grid = kifuset("show", GOROGORO, "--index").stdout
    assert grid == "7 6 5 6 7\n0 0 0 0 0\n0 8 8 8 0\n0 4 4 4 0\n0 0 0 0 0\n3 2 1 2 3\n"


def test_show_decodes_a_row_and_notices_damage(kifuset):
    kifuset("replay", SHOGI_CASES / "csa-v2-server-evals.csa", "-o", "out", "--shard-size", 2)
    [row] = kifuset.json("show", "out", "--row", 3, "--json")
    assert (row["move"], row["value"], row["eval"], row["symmetry"]) == ("5g5f", -1, -15, "rotate")
    assert row["policy"] == load(kifuset.folder / "out")["policy"][3]
    assert "has 6 rows" in kifuset("show", "out", "--row", 6, status=1).stderr
    planes = kifuset.folder / "out/train/00001/planes.npy"
    planes.write_bytes(planes.read_bytes()[:-1] + b"\1")
    assert (
        "its planes and its position or move disagree"
        in kifuset("show", "out", "--row", 3, status=1).stderr
    )
    planes.write_bytes(planes.read_bytes()[:-1])
    assert "planes.npy is damaged" in kifuset("show", "out", "--row", 2, status=1).stderr


def test_perft_prints_the_count_last(kifuset):
    assert kifuset("perft", "--game", "gorogoro", "--depth", 4).stdout == "67517\n"
    assert kifuset("perft", "--depth", 2, "--sfen", GOROGORO).stdout == "250\n"


@pytest.mark.parametrize(
    ("arguments", "keys", "suggestion"),
    [
        (["smaple"], "", "'sample'"),
        (["sample", "--shufle"], "", "'--shuffle'"),
        (["sample", "--game", "gorogro"], "", "'gorogoro'"),
        (
            ["run", "job.toml"],
            "min_ratng = 5",
            "job.toml:1: unknown field `min_ratng`; did you mean `min-rating`?",
        ),
        (["run", "job.toml"], 'encoding = "dlshog"', "did you mean `dlshogi`?"),
        (["run", "job.toml"], 'storage = "x"', "expected one of `dense`, `bits`, `compact`"),
    ],
)
def test_a_mistyped_name_suggests_the_right_one(kifuset, arguments, keys, suggestion):
    (kifuset.folder / "job.toml").write_text(keys)
    assert suggestion in kifuset(*arguments, status=2).stderr


def test_bash_completes_a_flag(kifuset):
    ask = "COMP_WORDS=(kifuset replay --shu); COMP_CWORD=2; _kifuset kifuset --shu replay"
    script = kifuset("completions", "bash").stdout + f"\n{ask}; echo $COMPREPLY"
    done = subprocess.run(["bash"], input=script.encode(), capture_output=True)
    assert done.stdout == b"--shuffle\n"
