"""Tests labels from USI engines: a fake one that misbehaves, and Fairy-Stockfish."""

import subprocess

import cshogi
import numpy as np
import pytest

from support.engines import ALWAYS, FAIRY, START, FakeEngine, legal, needs_fairy, wait_until
from support.fake_engine import LIES, score
from support.generated import PLAIN, label, sample
from support.readback import SETS, manifest


def positions(count):
    board = cshogi.Board()
    sfens = []
    for ply in range(count):
        moves = legal(board.sfen())
        board.push_usi(moves[7 * ply % len(moves)])
        sfens.append(board.sfen().rsplit(" ", 1)[0] + " 1")
    return sfens


def test_an_engine_that_dies_stalls_and_lies_corrupts_no_label(kifuset):
    sfens = positions(40)
    transient = [(fault, 1) for fault in ["die", "stall", "flood", "babble", *LIES]]
    permanent = [("die", ALWAYS), ("illegal", ALWAYS)]
    faults = dict(zip(sfens[1::3], [*transient, ("die", 2), *permanent], strict=True))
    fake = FakeEngine(kifuset.folder, sfens, faults)
    rows, summary = label(kifuset, "shogi", sfens, *fake.flags, "--engine-timeout", 1)
    assert [row.sfen for row in rows] == sfens
    for row in rows:
        if faults.get(row.sfen) in permanent:
            assert (row.usi, row.policy) == (None, -1)
            assert np.isnan(row.eval)
        else:
            assert (row.usi, row.eval) == (legal(row.sfen)[0], score(row.sfen, 0))
        assert np.isnan(row.value)
    assert summary["notes"]["engine-failed"] == 2
    assert summary["notes"]["engine-restarted"] >= len(transient) + 2 + 2 * 3
    fake.assert_gone()


def test_multipv_is_the_soft_policy_and_the_manifest_names_the_engine(kifuset):
    sfens = positions(9)
    fake = FakeEngine(kifuset.folder, sfens)
    options = ["--engine-option", "multipv=3", "--engine-option", "Eval File=a b=c"]
    rows, _ = label(kifuset, "shogi", sfens, *fake.flags, *options, "--depth", 4)
    weights = np.exp([0, -0.5, -1])
    for row in rows:
        assert list(row.soft) == legal(row.sfen)[:3]
        assert np.allclose(list(row.soft.values()), weights / weights.sum())
    assert manifest(kifuset.folder / "out")["engine"] == {
        "name": "Fake 1.0",
        "options": {"Contempt": "0", "MultiPV": "3", "Eval File": "a b=c"},
        "go": "go depth 4",
    }
    assert {"setoption name Eval File value a b=c", "go depth 4", "quit"} <= set(fake.log())
    fake.assert_gone()


def test_a_mated_position_needs_no_engine(kifuset):
    fake = FakeEngine(kifuset.folder, [])
    (row,), summary = label(kifuset, "shogi", ["4k4/4G4/4P4/9/9/9/9/9/4K4 w - 1"], *fake.flags)
    assert (row.usi, row.value, row.eval, summary.get("notes", {})) == (None, -1, -32000, {})


@pytest.mark.parametrize(
    "flags, status, words",
    [
        (["--engine-option", "Hash=1"], 2, 'has no option "Hash"; it has ["MultiPV"'),
        (["--engine-option", "MultiPV=9"], 2, "takes a number from 1 to 8 for MultiPV"),
        (["--engine-option", "MultiPV=few"], 2, "MultiPV takes a number"),
        (["--engine-option", "Eval File=a\nquit"], 2, "control character"),
        (["--engine-option", "MultiPV"], 2, "takes NAME=VALUE"),
        (["--engine-timeout", "nan"], 2, "takes seconds"),
        (["--game", "minishogi"], 1, "does not work on the start position of minishogi: it ended"),
    ],
)
def test_an_engine_that_cannot_do_the_job_stops_it_at_once(kifuset, flags, status, words):
    fake = FakeEngine(kifuset.folder, [])
    done = kifuset("sample", "-n", 10**6, *PLAIN, *fake.flags, *flags, status=status)
    assert words in done.stderr
    assert not (kifuset.folder / "out").exists()


def test_an_engine_without_the_variant_or_without_a_file_is_an_error(kifuset):
    offer = "option name UCI_Variant type combo default shogi var shogi var mini"
    job = ["sample", "-n", 5, *PLAIN, "--game", "minishogi"]
    fake = FakeEngine(kifuset.folder, [], option_lines=[offer])
    assert "does not play minishogi" in kifuset(*job, *fake.flags, status=2).stderr
    missing = kifuset(*job, "--label", "usi", "--engine", "./none", status=1)
    assert "cannot start the engine ./none" in missing.stderr


@pytest.mark.slow
def test_an_engine_that_stops_working_fails_the_job(kifuset):
    sfens = positions(60)
    fake = FakeEngine(kifuset.folder, sfens, dict.fromkeys(sfens, ("die", ALWAYS)))
    done = kifuset("replay", "-", *PLAIN, *fake.flags, stdin="\n".join(sfens).encode(), status=1)
    assert "20 positions in a row" in done.stderr
    assert "out of cheese" in done.stderr
    assert not (kifuset.folder / "out/manifest.json").exists()
    fake.assert_gone()


def test_a_stalled_engine_does_not_outlive_a_killed_job(kifuset):
    fake = FakeEngine(kifuset.folder, [], {START: ("stall", ALWAYS)})
    command = kifuset.command("sample", "--game", "shogi", "-n", 5, *PLAIN, *fake.flags)
    with subprocess.Popen(command, cwd=kifuset.folder) as job:
        wait_until(lambda: sum(line.startswith("pid ") for line in fake.log()) == 2)
        job.kill()
    fake.assert_gone()


@needs_fairy
@pytest.mark.parametrize("game", SETS)
def test_fairy_stockfish_labels_every_variant_as_it_does_by_hand(kifuset, game):
    flags = ["--label", "usi", "--engine", FAIRY, "--depth", 3, "--engine-option", "Hash=1"]
    rows = sample(kifuset, game, 24, *flags, "--threads", 1)
    assert all(row.usi and row.swappable == (game != "minishogi") for row in rows)
    variant = manifest(kifuset.folder / "out")["engine"]["options"]["UCI_Variant"]
    assert variant == game.replace("-", "")
    if game == "gorogoro-plus":
        return
    options = {"UCI_Variant": game, "Contempt": 0, "Hash": 1}
    script = ["usi", *(f"setoption name {name} value {value}" for name, value in options.items())]
    # Fairy-Stockfish keeps some state after `usinewgame`. kifuset first tries an engine on the
    # start position, so this script searches that position too.
    setups = ["startpos", *(f"sfen {row.sfen}" for row in rows)]
    script += [f"usinewgame\nposition {setup}\ngo depth 3" for setup in setups]
    text = "\n".join([*script, "usinewgame", "quit", ""])
    said = subprocess.run([FAIRY], input=text, capture_output=True, text=True).stdout.splitlines()
    answers = [(said[at - 1], line) for at, line in enumerate(said) if line.startswith("bestmove")]
    for row, (info, best) in zip(rows, answers[1:], strict=True):
        unit, amount = info.split(" score ")[1].split()[:2]
        assert row.eval == (int(amount) if unit == "cp" else 32000 * np.sign(int(amount)))
        assert row.usi == best.split()[1]


def test_resume_asks_again_for_the_labels_that_an_outage_cost(kifuset):
    sfens = positions(40)
    (kifuset.folder / "in.usi").write_text("\n".join(sfens))
    fake = FakeEngine(kifuset.folder, sfens, {sfen: ("illegal", 3) for sfen in sfens})
    job = ["replay", "in.usi", *fake.flags, "--augment", "none", "-o", "out", "--resume"]
    assert "in a row" in kifuset(*job, status=1).stderr
    fake.set_faults({})
    [summary] = kifuset.json(*job, "--json")
    assert summary["rows_with_policy"] == 40
    assert not summary["warnings"]
