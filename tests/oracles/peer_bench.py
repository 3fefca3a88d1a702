"""The scripts with which cshogi turns CSA records into training data, for the benchmark.

    replay   parse each file, then check and play every move from Python
    npy_u8   CSA to .npy files of dlshogi's planes as uint8, with labels and results
    hcpe     CSA to an HCPE file
    decode   shuffled HCPE in memory to float32 batches with label, result and value

The time is the CPU time of the process, without start-up. Output goes to TMPDIR, with no fsync.
"""

import contextlib
import functools
import itertools
import tempfile
import time

import cshogi
import numpy as np
from cshogi.dlshogi import make_move_label

BATCH = 1024
HCPE = cshogi.HuffmanCodedPosAndEval
MAX_MOVES = 2048
ROUND_SECONDS = 0.4
# A round of npy_u8 also stops after this many positions, which are about 500 MB.
MAX_SAVED = 48 * BATCH

# A job is a generator. It takes an endless stream of paths, and yields the number of positions that
# it has just finished. The jobs keep methods in local names, because that is faster in Python.


class Batch:
    """The arrays of one training batch. They are allocated once and used again."""

    def __init__(self):
        self.x1 = np.ones((BATCH, 62, 9, 9), np.float32)
        self.x2 = np.ones((BATCH, 57, 9, 9), np.float32)
        self.label = np.zeros(BATCH, np.int64)
        self.result, self.value = np.zeros((2, BATCH), np.float32)
        self.rows = list(zip(self.x1, self.x2, strict=True))
        self.uint8_planes = self.x1.astype(np.uint8), self.x2.astype(np.uint8)
        self.shard_numbers = itertools.count()

    def save_as_uint8(self):
        for narrow, wide in zip(self.uint8_planes, (self.x1, self.x2), strict=True):
            np.copyto(narrow, wide, casting="unsafe")
        shard = next(self.shard_numbers)
        for index, array in enumerate([*self.uint8_planes, self.label, self.result]):
            np.save(f"{shard}-{index}.npy", array)


def read_with_cshogi(path):
    parser = cshogi.Parser()
    parser.parse_csa_file(path)
    return parser


def cshogi_replay(paths):
    board = cshogi.Board()
    is_legal = board.is_legal
    push = board.push
    for path in paths:
        moves = read_with_cshogi(path).moves
        board.reset()
        for move in moves:
            if not is_legal(move):
                raise ValueError(path)
            push(move)
        yield len(moves)


def cshogi_npy_u8(batch, paths):
    board = cshogi.Board()
    is_legal = board.is_legal
    push = board.push
    make_features = board._dlshogi_make_input_features
    rows = batch.rows
    labels = [0] * BATCH
    results = [0] * BATCH
    row = 0
    for path in paths:
        game = read_with_cshogi(path)
        result_by_turn = ((0.5, 0.5), (1.0, 0.0), (0.0, 1.0))[game.win]
        turn = 0
        board.reset()
        for move in game.moves:
            if not is_legal(move):
                raise ValueError(path)
            make_features(*rows[row])
            labels[row] = make_move_label(move, turn)
            results[row] = result_by_turn[turn]
            push(move)
            turn ^= 1
            row += 1
            if row == BATCH:
                batch.label[:] = labels
                batch.result[:] = results
                batch.save_as_uint8()
                row = 0
                yield BATCH


def hcpe_rows(paths):
    """Yields each game as HCPE rows, in a buffer that the next game overwrites."""
    board = cshogi.Board()
    is_legal = board.is_legal
    to_hcp = board.to_hcp
    push = board.push
    buffer = np.zeros(MAX_MOVES, HCPE)
    slots = list(buffer["hcp"])
    signs = np.resize([1, -1], MAX_MOVES)
    for path in paths:
        game = read_with_cshogi(path)
        moves = game.moves
        board.reset()
        for move, slot in zip(moves, slots, strict=False):
            if not is_legal(move):
                raise ValueError(path)
            to_hcp(slot)
            push(move)
        rows = buffer[: len(moves)]
        rows["eval"] = np.array(game.scores).clip(-32767, 32767) * signs[: len(moves)]
        rows["bestMove16"] = np.array(moves) & 0xFFFF
        rows["gameResult"] = game.win
        yield rows


def cshogi_hcpe(paths):
    with open("out.hcpe", "wb") as output:
        for rows in hcpe_rows(paths):
            output.write(rows)
            yield len(rows)


def shuffled_batches(paths):
    """Returns the HCPE rows of the games, shuffled and cut into whole batches."""
    rows = np.concatenate([game.copy() for game in hcpe_rows(paths)])
    np.random.default_rng(0).shuffle(rows)
    return np.resize(rows, (max(1, len(rows) // BATCH), BATCH))


def cshogi_decode(batch, hcpe_batches, _paths):
    board = cshogi.Board()
    set_hcp = board.set_hcp
    expand_move = board.move_from_move16
    make_features = board._dlshogi_make_input_features
    for rows in itertools.cycle(hcpe_batches):
        turns = rows["hcp"][:, 0] & 1
        labels = []
        for hcp, move, turn, (x1, x2) in zip(
            rows["hcp"], rows["bestMove16"].tolist(), turns.tolist(), batch.rows, strict=True
        ):
            set_hcp(hcp)
            make_features(x1, x2)
            labels.append(make_move_label(expand_move(move), turn))
        batch.label[:] = labels
        batch.result[:] = np.where(rows["gameResult"] == 0, 0.5, rows["gameResult"] == turns + 1)
        batch.value[:] = 1 / (1 + np.exp(-0.0013226 * rows["eval"]))
        yield BATCH


def rate(job, paths, max_positions=None):
    """Returns the positions a second of one round."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        done = 0
        started = time.process_time()
        for positions in job(itertools.cycle(paths)):
            done += positions
            spent = time.process_time() - started
            if spent >= ROUND_SECONDS or (max_positions and done >= max_positions):
                break
    return done / spent


def usable_games(folder):
    """Returns the number of moves in each file that cshogi replays from the standard start."""
    lengths = {}
    for path in sorted(map(str, folder.resolve().rglob("*.csa"))):
        with contextlib.suppress(RuntimeError, ValueError):
            game = read_with_cshogi(path)
            if game.sfen == cshogi.STARTING_SFEN and 0 < len(game.moves) <= MAX_MOVES:
                lengths[path] = len(next(hcpe_rows([path])))
    return lengths


def cshogi_timer(name, paths):
    """Returns a function that runs one round of a job, and returns its rate."""
    if name == "npy_u8":
        return functools.partial(rate, functools.partial(cshogi_npy_u8, Batch()), paths, MAX_SAVED)
    if name == "decode":
        decode = functools.partial(cshogi_decode, Batch(), shuffled_batches(paths))
        return functools.partial(rate, decode, paths)
    return functools.partial(rate, {"replay": cshogi_replay, "hcpe": cshogi_hcpe}[name], paths)
