#!/usr/bin/env python3
"""Answers only for the start position. MOCK=folder|bound|names picks what it imitates."""

import os
import sys
from pathlib import Path

mode, options = os.environ.get("MOCK", "folder"), {}
for line in sys.stdin:
    words = line.split()
    if words == ["usi"]:
        print("id name mock")
        if mode == "bound":
            print("option name MultiPV type spin default 1 min 1 max 9")
            print("option name PvInterval type spin default 300 min 0 max 1000")
        if mode == "names":
            print("option name USI_MultiPV type spin default 1 min 1 max 9")
            print("option name USI_Variant type combo default shogi var shogi var minishogi")
        print("usiok")
    elif words[:1] == ["setoption"]:
        options[words[2]] = words[4]
    elif words == ["isready"]:
        print("readyok")
    elif words[:1] == ["go"]:
        best = "5d5c" if options.get("USI_Variant") == "minishogi" else "7g7f"
        if mode == "folder":
            weights = Path("weights.txt")
            score = weights.read_text().strip() if weights.exists() else 0
            print(f"info depth 1 score cp {score} pv {best}")
        elif mode == "bound":
            if options.get("PvInterval") == "0":
                print(f"info depth 3 multipv 1 score cp 50 pv {best}")
            print(f"info depth 4 multipv 1 score cp 60 lowerbound pv {best}")
            print("info depth 3 multipv 2 score cp 20 pv 2g2f")
        else:
            print(f"info depth 1 multipv 1 score cp 50 pv {best}")
            if best == "7g7f":
                print("info depth 1 multipv 2 score cp 20 pv 2g2f")
        print("bestmove", best)
    elif words == ["quit"]:
        break
    sys.stdout.flush()
