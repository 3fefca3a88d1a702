//! `count`: an estimate of how many positions can arise in a game.
