"""Times cshogi and rsshogi as they turn CSA records into training data.

    python -m oracles.peer_bench CSA_FOLDER

It prints JSON: positions a second, for each peer and job.

    replay   parse each file, then check and play every move from Python
    npy_u8   CSA to .npy files of dlshogi's planes as uint8, with labels and results
    hcpe     CSA to an HCPE file
    decode   shuffled HCPE in memory to float32 batches with label, result and value

The time is the CPU time of the process, without start-up. Output goes to TMPDIR, with no fsync.
Both peers get the same files: those that cshogi replays legally from the standard start. A file
that rsshogi then refuses is left out of rsshogi's figure.
"""

import argparse
import contextlib
import functools
import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

import cshogi
import numpy as np
from cshogi.dlshogi import make_move_label
from rsshogi.core import Board
from rsshogi.record import Record

BATCH = 1024
HCPE = cshogi.HuffmanCodedPosAndEval
MAX_MOVES = 2048
# One job's seconds: a warm-up, then three timed rounds.
ROUND_SECONDS = [0.08, 0.24, 0.24, 0.24]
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


def rsshogi_replay(paths):
    board = Board()
    push = board.apply_move  # It raises an exception on an illegal move.
    for path in paths:
        # Record.from_csa_file assumes Shift_JIS, and fails on a header in UTF-8.
        with open(path, "rb", buffering=0) as file:
            entries = Record.from_csa_str(file.read().decode("utf-8", "replace")).moves
        board.reset()
        for entry in entries:
            push(entry.move)
        yield len(entries)


def best_rate(job, paths, max_positions=None):
    """Returns the positions a second of the fastest timed round."""
    rates = []
    for seconds in ROUND_SECONDS:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            done = 0
            started = time.process_time()
            for positions in job(itertools.cycle(paths)):
                done += positions
                spent = time.process_time() - started
                if spent >= seconds or (max_positions and done >= max_positions):
                    break
            rates.append(done / spent)
    return round(max(rates[1:]))


def usable_games(folder):
    """Returns the number of moves in each file that cshogi replays from the standard start."""
    lengths = {}
    for path in sorted(map(str, folder.resolve().rglob("*.csa"))):
        with contextlib.suppress(RuntimeError, ValueError):
            game = read_with_cshogi(path)
            if game.sfen == cshogi.STARTING_SFEN and 0 < len(game.moves) <= MAX_MOVES:
                lengths[path] = len(next(hcpe_rows([path])))
    return lengths


def rsshogi_length(path):
    """Returns the number of moves that rsshogi replays, or None if it refuses the file."""
    try:
        return next(rsshogi_replay([path]))
    except Exception:
        return None


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    lengths = usable_games(parser.parse_args().folder)
    if not lengths:
        sys.exit("no usable .csa files")

    paths = list(lengths)
    batch = Batch()
    decode = functools.partial(cshogi_decode, batch, shuffled_batches(paths))
    rates = {
        "cshogi": {
            "replay": best_rate(cshogi_replay, paths),
            "npy_u8": best_rate(functools.partial(cshogi_npy_u8, batch), paths, MAX_SAVED),
            "hcpe": best_rate(cshogi_hcpe, paths),
            "decode": best_rate(decode, paths),
        }
    }
    accepted = [path for path in paths if rsshogi_length(path) == lengths[path]]
    if accepted:
        rates["rsshogi"] = {"replay": best_rate(rsshogi_replay, accepted)}
    print(json.dumps(rates, indent=1))


if __name__ == "__main__":
    main()
