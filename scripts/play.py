#!/usr/bin/env python3
"""Lets you play against a network from scripts/loop.py, in the terminal."""

import argparse
import sys
from pathlib import Path

from kifuset import Board, TreeSearch
from network import load

HELP = """Type a move in USI: 3d3c moves from 3d to 3c, 3c3b+ also promotes, and P*3c drops a pawn.
"moves" lists the legal moves, "undo" takes back your last move, and "quit" ends the game."""


def show(board: Board) -> None:
    """Prints the board, with the letter of each rank."""
    letters = iter("abcdefghi")
    print()
    for line in str(board).splitlines():
        print(f"{line} {next(letters)}" if line.startswith("|") else line)


def take_turn(board: Board) -> None:
    """Asks until the user has made a move, or has taken one back."""
    while True:
        answer = input("your move: ").strip()
        if answer == "quit":
            raise EOFError
        if answer == "moves":
            print(*sorted(board.legal_moves()))
        elif answer == "undo" and len(board.moves) < 2:
            print("you have made no move")
        elif answer == "undo":
            board.pop()
            board.pop()
            return
        else:
            try:
                return board.push(answer)
            except ValueError as error:
                print(error)


def play(board: Board, search: TreeSearch, color: str) -> None:
    print(HELP)
    while not (outcome := board.outcome()):
        if board.turn == color:
            show(board)
            take_turn(board)
        else:
            found = search.analyse(board)
            print(f"the network plays {found.move} (its eval: {found.eval:+.0f})")
            board.push(str(found.move))
    verdicts = {color: "you win", "draw": "a draw"}
    show(board)
    print(f"{verdicts.get(outcome.winner, 'the network wins')} by {outcome.reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path, help="a .pt file")
    parser.add_argument("--game", default="gorogoro", help="the one that the network has learned")
    parser.add_argument("--color", default="black", choices=["black", "white"], help="yours")
    parser.add_argument("--simulations", type=int, default=200, help="more make it stronger")
    arguments = parser.parse_args()
    try:
        network, encoding = load(arguments.network)
        board = Board(game=arguments.game, encoding=encoding, view="mover")
        if board.encode().shape != network.shape:
            parser.error(f"the network is not for {arguments.game}; name its game with --game")
        play(board, TreeSearch(network, arguments.simulations), arguments.color)
    except (EOFError, KeyboardInterrupt):
        print()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
