"""Tests `verify` and `report`."""

import json
import shutil

import numpy as np
import pytest
import xxhash

from support.paths import GAMES
from support.readback import files, load, manifest, position_to_sfen


@pytest.fixture
def out(kifuset):
    job = "--split 1/1 --dedup merge --extra flags,legal --storage bits --shard-size 400 -o out"
    kifuset("sample", "-n", 1000, "--method", "selfplay", "--nodes", 20, *job.split())
    return kifuset.folder / "out"


def forge(folder, shard, change):
    """Changes a shard's arrays, and makes the manifest agree."""
    about = manifest(folder)
    [entry] = [entry for entry in about["shards"] if entry["path"] == shard]
    arrays = {name: np.load(folder / shard / f"{name}.npy") for name in about["arrays"]}
    change(arrays)
    for name, array in arrays.items():
        np.save(folder / shard / f"{name}.npy", array)
        entry["checksums"][name] = xxhash.xxh3_64_hexdigest(
            (folder / shard / f"{name}.npy").read_bytes()
        )
    (folder / "manifest.json").write_text(json.dumps(about))


def flaws(kifuset):
    *found, verdict = kifuset.json("verify", "out", "--json", status=1)
    assert not verdict["ok"]
    assert verdict["flaws"] == len(found)
    return found


def test_a_flipped_bit_in_any_file_is_caught(kifuset, out):
    assert kifuset.json("verify", out, "--json")[0]["ok"]
    for path in [*(out / "val/00000").iterdir(), out / "games.jsonl"]:
        sound = path.read_bytes()
        path.write_bytes(sound[:200] + bytes([sound[200] ^ 4]) + sound[201:])
        found = flaws(kifuset)
        assert path.name in found[0]["message"]
        if path.stem in ("planes", "policy", "legal", "flags", "position"):
            row = (200 - 128) // np.load(path)[0].nbytes
            assert (found[1]["shard"], found[1]["row"]) == ("val/00000", row)
        path.write_bytes(sound)


def test_a_missing_cut_or_unlisted_shard_is_caught(kifuset, out):
    shutil.move(out / "train/00001", out / "train/00077")
    (out / "val/00000/ply.npy").write_bytes((out / "val/00000/ply.npy").read_bytes()[:-2])
    text = kifuset("verify", "out", status=1).stdout
    assert "train/00001: the shard is missing" in text
    assert "train/00077: the manifest does not" in text
    assert "ply.npy is damaged" in text


@pytest.mark.parametrize(
    ("array", "value", "words"),
    [
        ("planes", 0, "planes"),
        ("policy", 0, "policy"),
        ("position", 255, "packed position"),
        ("move", 0x8000 | 6 << 7, "not legal"),
        ("value", 2, "value"),
        ("game", 10**6, "games.jsonl"),
        ("symmetry", 9, "symmetry"),
    ],
)
def test_a_wrong_row_is_named_even_under_a_right_checksum(kifuset, out, array, value, words):
    forge(out, "train/00001", lambda arrays: arrays[array].__setitem__(17, value))
    [flaw] = flaws(kifuset)
    assert (flaw["shard"], flaw["row"]) == ("train/00001", 17)
    assert words in flaw["message"]


def test_a_symmetric_copy_in_another_split_is_a_leak(kifuset):
    job = ["sample", "-n", 900, "--method", "uniform", "--split", "1/1/1", "--nodes", 1]
    kifuset(*job, "--augment", "none", "-o", "out")
    kifuset(*job, "--augment", "all", "-o", "augmented")
    augmented = load(kifuset.folder / "augmented", "train")

    def plant(arrays):
        for name in arrays.keys() - {"symmetry"}:
            arrays[name][5] = augmented[name][4 * 30 + 3]

    forge(kifuset.folder / "out", "test/00000", plant)
    [flaw] = flaws(kifuset)
    assert (flaw["shard"], flaw["row"]) == ("test/00000", 5)
    assert "leak" in flaw["message"]
    assert "row 30 of train/00000" in flaw["message"]


def test_the_figures_are_numpys(kifuset, out):
    [figures] = kifuset.json("report", out, "--json")
    every = load(out)
    rows = {
        name: every[name][every["symmetry"] == 0] for name in ("ply", "value", "eval", "position")
    }
    assert (figures["rows"], figures["positions"]) == (len(every["ply"]), len(rows["ply"]))
    ply = figures["ply"]
    edges = ply["start"] + ply["width"] * np.arange(len(ply["counts"]) + 1) - 0.5
    assert ply["counts"] == list(np.histogram(rows["ply"], edges)[0])
    assert figures["result"]["win"] == (rows["value"] > 0).sum()
    kings = [
        position_to_sfen(row, manifest(out)).split()[0].endswith("K") for row in rows["position"]
    ]
    [heat] = [m for m in figures["heat_maps"] if (m["color"], m["piece"]) == ("black", "king")]
    assert heat["shares"][-1][-1] == pytest.approx(np.mean(kings))
    for sample in figures["samples"]:
        [shown] = kifuset.json("show", out, "--row", sample["row"], "--json")
        assert (sample["position"], sample["move"]) == (shown["sfen"], shown["move"])


def test_the_fitted_scale_is_the_one_that_made_the_results(kifuset):
    def invent(arrays):
        dice = np.random.default_rng(0)
        arrays["eval"][:] = dice.normal(0, 700, 40_000).round()
        won = dice.random(40_000) < 1 / (1 + np.exp(-arrays["eval"] / 450))
        arrays["value"][:] = 2 * won - 1
        arrays["eval"][:500] = 32000

    flags = "--method uniform --label none --augment none --storage compact"
    kifuset("sample", "-n", 40_000, *flags.split(), "-o", "out")
    forge(kifuset.folder / "out", "train/00000", invent)
    [figures] = kifuset.json("report", "out", "--json")
    assert figures["calibration"]["scale"] == pytest.approx(450, rel=0.04)
    assert figures["mate_evals"] == 500


def test_a_report_replaces_only_a_report(kifuset, out):
    before = files(out)
    for _ in range(2):
        kifuset("report", out)
    kifuset("verify", out)
    assert "--force" in kifuset("report", out, "-o", out / "games.jsonl", status=1).stderr
    assert files(out).keys() - before.keys() == {(out / "report.html").relative_to(out)}
    kifuset("sample", "-n", 5, "-o", out, "--force")
    assert not (out / "report.html").exists()


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_draws_the_page_and_names_stay_text(kifuset):
    from playwright.sync_api import sync_playwright

    name = "</bdi></svg><script>document.title='x'</script><img src=x>&amp;\""
    game = (GAMES / "game-1.csa").read_text().replace("\nN+", f"\nN+{name}")
    (kifuset.folder / "<b>.csa").write_text(game)
    kifuset("replay", "<b>.csa", "-o", "out")
    kifuset("report", "out")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        page = browser.new_page()
        events = []
        for kind in "request", "console", "pageerror":
            page.on(kind, lambda event: events.append(event))
        page.goto((kifuset.folder / "out/report.html").as_uri())
        assert len(events) == 1
        assert page.locator("script, img").count() == 0
        assert name in page.inner_text("body")
        assert "<b>.csa" in page.inner_text("body")
        boards = page.locator("svg.board")
        assert boards.count() == 8
        assert boards.first.bounding_box()["height"] > 200
        assert boards.first.locator(".to").count() == 1
        assert boards.first.locator(".piece").count() > 30
        for width in 1280, 380:
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
