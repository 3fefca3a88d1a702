"""Tests `convert` to every format, and `augment`."""

import json
import random

import cshogi
import cshogi.CSA
import cshogi.KI2
import cshogi.KIF
import pytest
from rsshogi.record import Record

from oracles import naive_shogi as naive
from support.paths import GAMES, SHOGI_CASES
from support.readback import SETS, files, outline, without_place

FORMATS = ["csa", "kif", "ki2", "jkf", "usi"]


def written_and_read(kifuset, target, *inputs, **options):
    text = kifuset("convert", *inputs, "--to", target, **options).raw
    return kifuset.games("-", "--strict", stdin=text)


def kept_by(target, game):
    """Returns the parts of a game that the format `target` can hold."""
    kept = outline(game) | {"start": game["start"].rsplit(" ", 1)[0]}
    if target == "usi":
        if game["reason"] in ("foul", "forfeit", "unstated"):
            kept["winner"] = None
        return kept
    moves = game["moves"]
    kept["header"] = {key: value for key, value in game["header"].items() if "_id" not in key}
    kept["evals"] = [(move["eval"], move["pv"]) for move in moves]
    if target != "ki2":
        kept["times"] = [move["time"] and int(move["time"]) for move in moves]
    if target != "csa":
        kept["variations"] = sorted((line["ply"], line["moves"]) for line in game["variations"])
    if target in ("kif", "ki2") or game["file"].endswith((".csa", "stdin>")):
        kept["comments"] = [game["comments"], *(move["comments"] for move in moves)]
    return kept


def assert_round_trip(kifuset, target, source):
    originals = kifuset.games(source)
    copies = written_and_read(kifuset, target, source)
    assert len(originals) == len(copies)
    for original, copy in zip(originals, copies, strict=True):
        expected = kept_by(target, original)
        found = kept_by(target, copy)
        assert {key: found[key] for key in expected} == expected, original["file"]


@pytest.mark.parametrize("target", FORMATS)
def test_each_case_survives_each_format(kifuset, target):
    assert_round_trip(kifuset, target, SHOGI_CASES)


@pytest.mark.slow
@pytest.mark.parametrize("target", FORMATS)
def test_each_real_game_survives_each_format(kifuset, shared, target):
    assert_round_trip(kifuset, target, shared / "corpus/shogi/dialects")
    bulk = shared / "corpus/shogi/bulk/wars-csa.tar.gz"
    copy = kifuset("convert", bulk, "--to", target).raw
    expected = kifuset("convert", bulk, "--to", "usi").raw
    assert kifuset("convert", "-", "--to", "usi", stdin=copy).raw == expected


@pytest.mark.parametrize("game", SETS)
def test_random_games_of_every_variant_survive_each_format(kifuset, game):
    dice = random.Random(0)
    lines = []
    for _ in range(2):
        position = naive.parse_sfen(game, "startpos")
        moves = []
        while len(moves) < 120 and (legal := naive.legal_moves(position)):
            moves.append(dice.choice(legal))
            position = naive.apply_move(position, moves[-1])
        lines.append(f"{naive.VARIANTS[game].start} moves {' '.join(moves)} resign\n")
    (kifuset.folder / "games.usi").write_text("".join(lines))
    for target in FORMATS:
        assert_round_trip(kifuset, target, "games.usi")


def read_by_peers(target, path):
    if target == "csa":
        yield map(cshogi.move_to_usi, cshogi.CSA.Parser.parse_file(str(path))[0].moves)
    if target == "kif":
        yield map(cshogi.move_to_usi, cshogi.KIF.Parser.parse_file(str(path)).moves)
    text = path.read_text("cp932" if target in ("kif", "ki2") else "utf-8")
    yield (entry.move.to_usi() for entry in getattr(Record, f"from_{target}_str")(text).moves)


@pytest.mark.slow
@pytest.mark.parametrize("target", FORMATS[:4])
def test_peers_read_what_we_write(kifuset, shared, target):
    lines = kifuset("convert", shared / "corpus/shogi/bulk/wars-kif.tar.gz", "--to", "usi").raw
    (kifuset.folder / "real.usi").write_bytes(b"".join(lines.splitlines(True)[:400]))
    extras = [
        "kif-drop-from-00.kif",
        "kif-five-piece.kifu",
        "csa-v2-server-evals.csa",
        "jkf-forks.jkf",
    ]
    inputs = ["real.usi", *(SHOGI_CASES / name for name in extras)]
    kifuset("convert", *inputs, "--to", target, "-o", "out/")
    names = [
        "real",
        *(f"real.{n}" for n in range(2, 401)),
        *(name.split(".")[0] for name in extras),
    ]
    for name, game in zip(names, kifuset.games(*inputs), strict=True):
        for moves in read_by_peers(target, kifuset.folder / f"out/{name}.{target}"):
            assert " ".join(moves) == outline(game)["moves"], name


@pytest.mark.parametrize(
    ("board", "usi", "text"),
    [
        ("9/9/9/9/9/9/9/9/3GGG3", "5i5h", "５八金直"),
        ("9/9/9/9/9/9/9/9/3GGG3", "6i5h", "５八金左"),
        ("9/9/9/9/9/9/9/3G5/3G1G3", "6i5h", "５八金左上"),
        ("9/9/9/9/9/9/9/3G5/3G1G3", "6h5h", "５八金寄"),
        ("9/9/9/9/9/9/3S1S3/9/3S5", "4g5h", "５八銀右"),
        ("9/9/9/9/9/9/3S1S3/9/3S5", "6g5h", "５八銀左引"),
        ("9/9/9/9/9/9/9/9/3+R+R4", "5i5h", "５八龍右"),
        ("9/9/9/9/3N1N3/9/9/9/9", "4e5c", "５三桂右不成"),
        ("9/9/9/9/9/9/9/9/4S4", "S*5h", "５八銀打"),
        ("9/9/9/9/9/9/9/9/9", "S*5h", "５八銀"),
    ],
)
def test_ki2_uses_the_fewest_words_from_the_movers_seat(kifuset, board, usi, text):
    (kifuset.folder / "a.usi").write_text(f"{board} b S 1 moves {usi}")
    assert kifuset("convert", "a.usi", "--to", "ki2").stdout.endswith(f"\n▲{text}\n")
    kifuset("augment", "a.usi", "-o", ".")
    turned = text.translate({ord("八"): "二", ord("三"): "七"})
    assert kifuset("convert", "a.rotate.usi", "--to", "ki2").stdout.endswith(f"\n△{turned}\n")


@pytest.mark.parametrize("target", FORMATS[:4])
def test_names_and_comments_stay_text(kifuset, target):
    sneaky = "x,+2726FU\n%TORYO\r/\n   2 投了\n▲２六歩\nまで1手で後手の勝ち\n変化：1手"
    header = {"先手": sneaky, "備考": "a\nb", "*key\n1 ：": "1", "変化": "1手", "後手の持駒": "飛"}
    move = {"color": 0, "from": {"x": 7, "y": 7}, "to": {"x": 7, "y": 6}, "piece": "FU"}
    jkf = {"header": header, "moves": [{}, {"move": move, "comments": [sneaky]}]}
    [game] = written_and_read(kifuset, target, "-", stdin=json.dumps(jkf).encode())
    assert (outline(game)["moves"], game["winner"], game["variations"]) == ("7g7f", None, [])
    assert game["header"]["black"].split() == sneaky.split()
    assert len(game["header"]) == 5
    assert game["header"]["note"] == "a\nb"
    assert game["moves"][0]["comments"] == sneaky.splitlines()


def test_several_games_in_a_one_game_format_make_a_folder(kifuset):
    kifuset("convert", GAMES / "game-1.csa", "--to", "kif", "-o", "one.kif")
    kifuset("convert", GAMES / "game-1.csa", "--to", "kif", "-o", "one.kifu")
    from_shift_jis = (kifuset.folder / "one.kif").read_text("cp932")
    assert from_shift_jis == (kifuset.folder / "one.kifu").read_text()
    kifuset("convert", GAMES, "--to", "kif", "-o", "many")
    assert sorted(path.name for path in files(kifuset.folder / "many"))[:2] == [
        "game-1.kif",
        "game-2.kif",
    ]
    kifuset("convert", "-", "--to", "kif", "-o", "emoji.kif", stdin="N+🐟\nPI\n+\n".encode())
    assert kifuset.games("emoji.kif")[0]["header"]["black"] == "🐟"


ANNOTATED = """先手：太郎(1500)
後手：花子
先手の戦型：居飛車
後手の持駒：歩
  ９ ８ ７ ６ ５ ４ ３ ２ １
+---------------------------+
| ・ ・ ・ ・ ・ ・ ・ ・v玉|一
| ・ ・ ・v金 ・v金 ・ ・ ・|二
| ・ ・ ・ ・ ・ ・ ・ ・ ・|三
| ・ ・ ・ ・ ・ ・ 馬 ・ ・|四
| ・ ・ ・ ・ ・ ・ ・ ・ ・|五
| ・ ・ ・ ・ ・ ・ ・ ・ ・|六
| ・ ・ ・ ・ ・ ・ ・ ・ ・|七
| ・ ・ ・ ・ ・ ・ ・ ・ ・|八
| 玉 ・ ・ ・ ・ ・ ・ ・ ・|九
+---------------------------+
先手の持駒：なし
1 ５二馬(34) ( 0:05/00:00:05)+
*先手の▲５二馬は悪手
**解析 0 候補1 深さ 22/28 評価値 -850↓ 読み筋 △同　金左 ▲８八玉(99) △９九象
2 同　金(42)
3 投了

変化：1手
1 ２三馬(34)
"""


@pytest.mark.parametrize(
    ("symmetry", "expected"),
    [
        (
            "rotate",
            [
                "先手：花子",
                "後手：太郎(1500)",
                "後手の戦型：居飛車",
                "先手の持駒：歩",
                "後手番",
                "1 ５八馬(76)   ( 0:05",
                "評価値 850↑ 読み筋 ▲同　金左 △２二玉(11) △９九象",
                "2 同　金(68)",
                "まで2手で先手の勝ち",
                "1 ８七馬(76)",
            ],
        ),
        (
            "mirror",
            [
                "先手：太郎(1500)",
                "1 ５二馬(74)",
                "評価値 -850↓ 読み筋 △同　金右 ▲２八玉(19)",
                "まで2手で後手の勝ち",
            ],
        ),
    ],
)
def test_augment_turns_all_that_belongs_to_the_board(kifuset, symmetry, expected):
    (kifuset.folder / "in/sub").mkdir(parents=True)
    (kifuset.folder / "in/sub/a.kif").write_text(ANNOTATED, "cp932", newline="\r\n")
    kifuset("augment", "in", "-o", "out", "--symmetry", symmetry)
    text = (kifuset.folder / f"out/sub/a.{symmetry}.kif").read_bytes().decode("cp932")
    for part in [*expected, "*先手の▲５二馬は悪手\r\n"]:
        assert part in text


def test_augment_turns_floodgates_comments(kifuset):
    kifuset("augment", SHOGI_CASES / "csa-v2-server-evals.csa", "-o", "out")
    text = (kifuset.folder / "out/csa-v2-server-evals.rotate.csa").read_text()
    assert "N+White\nN-Black\n" in text
    assert "'black_rate:White+00bb:2950.5\n" in text
    assert "-5354FU\nT3\n'** -42 +5756FU -8252HI\n" in text
    assert text.endswith("%TORYO\n'summary:toryo:White lose:Black win\n")


def assert_turning_twice_restores(kifuset, source, symmetry):
    kifuset("augment", source, "-o", "once", "--symmetry", symmetry)
    kifuset("augment", "once", "-o", "twice", "--symmetry", symmetry, "--strict")

    def by_name(folder, suffix):
        games = kifuset.games(folder)
        names = [
            (game["file"].removeprefix(str(folder)).replace(suffix, ""), game["game"])
            for game in games
        ]
        for game in games:
            game["variations"].sort(key=lambda line: (line["ply"], line["moves"]))
            game["variations"] = [{**line, "parent": None} for line in game["variations"]]
        return dict(zip(names, without_place(games), strict=True))

    originals = by_name(source, "?")
    once = by_name("once", f".{symmetry}")
    twice = by_name("twice", f".{symmetry}")
    assert twice.keys() == originals.keys()
    swap = {"black": "white", "white": "black"} if symmetry == "rotate" else {}
    for name, game in originals.items():
        assert twice[name] == game, name
        assert once[name]["winner"] == swap.get(game["winner"], game["winner"])
        assert [len(move["pv"]) for move in once[name]["moves"]] == [
            len(move["pv"]) for move in game["moves"]
        ]


@pytest.mark.parametrize("symmetry", ["rotate", "mirror"])
def test_turning_a_case_twice_gives_the_original(kifuset, symmetry):
    assert_turning_twice_restores(kifuset, SHOGI_CASES, symmetry)
    assert (kifuset.folder / f"once/kif-utf16le.{symmetry}.kif").read_bytes()[:2] == b"\xff\xfe"
    assert "先手" in (kifuset.folder / f"once/kif-euc-jp.{symmetry}.kif").read_text("euc_jp")


def test_rotating_a_real_game_twice_gives_the_original(kifuset, shared):
    assert_turning_twice_restores(kifuset, shared / "corpus/shogi/dialects", "rotate")


def test_augment_never_touches_an_original(kifuset):
    (kifuset.folder / "in").mkdir()
    for name, move in ("a.usi", "7g7f"), ("a.rotate.usi", "2g2f"):
        (kifuset.folder / "in" / name).write_text(f"startpos moves {move}")
    before = files(kifuset.folder / "in")
    assert "among the inputs" in kifuset("augment", "in", "-o", "in", "--force", status=1).stderr
    assert before.items() <= files(kifuset.folder / "in").items()
    kifuset("augment", "in/a.usi", "in/a.usi", "-o", "out", "--symmetry", "all")
    assert len(files(kifuset.folder / "out")) == 6
    assert "--force" in kifuset("augment", "in/a.usi", "-o", "out", status=1).stderr


def test_a_win_without_a_reason_is_not_turned_into_a_foul(kifuset):
    text = "▲７六歩 △３四歩\nまで2手で先手の勝ち\n".encode()
    [game] = written_and_read(kifuset, "kif", "-", stdin=text)
    assert (game["winner"], game["ending"], game["reason"]) == ("black", None, "unstated")
