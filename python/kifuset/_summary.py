"""What a command did, in numbers."""

from typing import NotRequired, TypedDict


class Summary(TypedDict):
    """What a job did. `rejected` counts the skipped games by cause."""

    games: int
    games_without_result: int
    moves_with_eval: int
    other_variants: dict[str, int]
    omitted: dict[str, int]
    examples: dict[str, str]
    rejected: dict[str, int]
    ignored_files: int
    ignored_extensions: dict[str, int]
    added_before: NotRequired[int]
    duplicate_games: int
    removed_games: dict[str, int]
    removed_as_unknown: NotRequired[dict[str, int]]
    positions: int
    removed: dict[str, int]
    notes: dict[str, int]
    rows: int
    skipped: NotRequired[dict[str, int]]
    splits: dict[str, int]
    rows_with_policy: int
    rows_with_value: int
    rows_with_eval: int
    shards: int
    warnings: list[str]
    remarks: list[str]
    bytes: int
    seconds: float
