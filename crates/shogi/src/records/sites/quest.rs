//! Shogi Quest, which has a KIF ending of its own.

/// Whether an ending word says that the side to move lost its connection, and so the game.
pub(crate) fn is_disconnection(word: &str) -> bool {
    word == "接続切れ"
}
