"""Gumbel AlphaZero, written plainly from Danihelka and others (2022), for a `Board`.

The numbers of equations are the paper's. As there, a value in a formula is from 0 to 1.
"""

import math

import numpy as np
import xxhash

C_VISIT = 50
C_SCALE = 1.0
WORD = 2**64 - 1


def random_words(seed, draw):
    """The random numbers of a draw: xoshiro256++, from four hashes of the seed and the draw."""

    def rotated(word, bits):
        return (word << bits | word >> (64 - bits)) & WORD

    key = (seed << 64 | draw).to_bytes(16, "little")
    a, b, c, d = (xxhash.xxh3_64_intdigest(key, seed=lane) for lane in range(4))
    while True:
        yield (rotated((a + d) & WORD, 23) + a) & WORD
        shifted = b << 17 & WORD
        c ^= a
        d ^= b
        b ^= c
        a ^= d
        c ^= shifted
        d = rotated(d, 45)


def gumbel_noise(words, count):
    uniform = np.array([((next(words) >> 12) + 0.5) / 2**52 for _ in range(count)])
    return -np.log(-np.log(uniform))


def softmax(logits):
    shares = np.exp(logits - logits.max())
    return shares / shares.sum()


def after(board, move):
    board = board.copy()
    board.push(move)
    return board


def mating_moves(board):
    if board.game == "go":
        return []
    return [move for move in board.legal_moves() if after(board, move).is_checkmate()]


class Node:
    """`value` is the chance that the side to move wins."""

    def __init__(self, board, model, is_root=False):
        self.board = board
        self.model = model
        self.moves = []
        if outcome := board.outcome():
            self.value = {board.turn: 1.0, "draw": 0.5}.get(outcome.winner, 0.0)
        elif not is_root and mating_moves(board):
            self.value = 1.0
        else:
            logits, values = model(board.encode(dtype="float32")[None])
            self.moves = board.legal_moves()
            self.logits = np.array([float(logits[0][board.policy_label(m)]) for m in self.moves])
            self.value = (float(values[0]) + 1) / 2
        self.children = {}
        self.visits = np.zeros(len(self.moves))
        self.totals = np.zeros(len(self.moves))

    def completed_q(self):
        """Equations 10 and 33."""
        visited = self.visits > 0
        q = self.totals / np.maximum(self.visits, 1)
        mixed = self.value
        if visited.any():
            prior = softmax(self.logits)[visited]
            mean = (prior * q[visited]).sum() / prior.sum()
            mixed = (self.value + self.visits.sum() * mean) / (1 + self.visits.sum())
        return np.where(visited, q, mixed)

    def sigma(self):
        """Equation 8."""
        return (C_VISIT + self.visits.max()) * C_SCALE * self.completed_q()

    def improved_policy(self):
        """Equation 11."""
        return softmax(self.logits + self.sigma())

    def simulate(self, action=None):
        """Returns the value of one more visit. Below the root, equation 14 chooses the action."""
        if not self.moves:
            return self.value
        if action is None:
            action = np.argmax(self.improved_policy() - self.visits / (1 + self.visits.sum()))
        if action in self.children:
            value = 1 - self.children[action].simulate()
        else:
            self.children[action] = Node(after(self.board, self.moves[action]), self.model)
            value = 1 - self.children[action].value
        self.visits[action] += 1
        self.totals[action] += value
        return value


def search(board, model, simulations, noise):
    """Algorithm 2. Returns the move, the value from -1 to 1, and the improved policy."""
    root = Node(board, model, is_root=True)

    def best(actions, count):
        scores = noise + root.logits + root.sigma()
        return sorted(actions, key=lambda action: -scores[action])[:count]

    considered = min(max(16, simulations // 16), max(simulations, 1))
    actions = best(range(len(root.moves)), considered)
    phases = max(1, math.ceil(math.log2(len(actions))))
    left = simulations
    while left:
        rounds = max(1, simulations // (phases * len(actions)))
        for action in (actions * rounds)[:left]:
            root.simulate(action)
            left -= 1
        if left:
            actions = best(actions, max(2, math.ceil(len(actions) / 2)))
    policy = root.improved_policy()
    value = 2 * (policy * root.completed_q()).sum() - 1
    return root.moves[best(actions, 1)[0]], value, dict(zip(root.moves, policy, strict=True))
