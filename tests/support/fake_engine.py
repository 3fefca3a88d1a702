"""A USI engine that answers from a table, and misbehaves where the table says so.

Its one argument is the table, a JSON file with three keys:

    moves          the legal moves of each SFEN
    faults         for some SFENs, the name of a fault and how many times it happens
    option_lines   the `option` lines that answer `usi`

The engine writes its process ids and the commands that it gets to a .log file beside the table.
"""

import json
import os
import subprocess
import sys
import time
import zlib
from pathlib import Path


def score(sfen, rank):
    return zlib.crc32(sfen.encode()) % 1000 - 100 * rank


def say(line):
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


def misbehave(fault, first):
    say(f"info depth 9 score cp 7777 pv {first}")
    if fault == "die":
        sys.exit("out of cheese")
    elif fault == "stall":
        note(f"pid {subprocess.Popen(['sleep', '100']).pid}")
        time.sleep(100)
    elif fault == "flood":
        while True:
            say("info string " + "x" * 1_000_000)
    elif fault == "babble":
        while True:
            say("info nodes 1")
    else:
        say(LIES[fault].format(first))


LIES = {
    "illegal": "bestmove 1a9h",
    "nonsense": "bestmove \x1b[2J",
    "resign": "bestmove resign",
    "declare": "bestmove win",
    "bad-line": "info depth 10 score cp 1 pv 1a9h\nbestmove {}",
    "bad-score": "info depth 10 score cp nan pv {0}\nbestmove {0}",
}


def note(line):
    with open(Path(sys.argv[1]).with_suffix(".log"), "a") as log:
        print(line, file=log)


def legal_moves(table, position):
    if " moves " not in position:
        return table["moves"][position]
    import cshogi

    board = cshogi.Board()
    board.set_position(f"sfen {position}")
    return sorted(map(cshogi.move_to_usi, board.legal_moves))


def search(table, position, lines):
    moves = legal_moves(table, position)
    fault, times = table["faults"].get(position, (None, 0))
    log = Path(sys.argv[1]).with_suffix(".log").read_text()
    if fault and log.count(f"position sfen {position}\n") <= times:
        return misbehave(fault, moves[-1])
    say("info string score cp 5555 is only talk")
    for rank, move in enumerate(moves[:lines]):
        say(f"info depth 2 multipv {rank + 1} score cp {score(position, rank)} pv {move}\r")
    say(f"info depth 3 multipv 1 score cp 6666 lowerbound pv {moves[0]}")
    # kifuset must not read the second `bestmove` as the answer for the next position.
    # Both lines are written at once, so that the number of searches does not depend on timing.
    say(f"bestmove {moves[0]} ponder 1a1b\nbestmove {moves[-1]}")


def main():
    table = json.loads(Path(sys.argv[1]).read_text())
    position = ""
    lines = 1
    note(f"pid {os.getpid()}")
    for command in map(str.strip, sys.stdin):
        note(command)
        if command == "usi":
            say("\n".join(["id name Fake 1.0", *table["option_lines"], "usiok"]))
        elif command == "isready":
            say("readyok")
        elif command.startswith("setoption name MultiPV"):
            lines = int(command.split()[-1])
        elif command.startswith("position sfen "):
            position = command.removeprefix("position sfen ")
        elif command.startswith("go"):
            search(table, position, lines)
        elif command == "quit":
            break


if __name__ == "__main__":
    main()
