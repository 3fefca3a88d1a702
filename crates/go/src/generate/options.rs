//! The options of sampling and labelling that Go can follow.

use kifuset_core::{Error, GenerateOptions, Label, LabelOptions, Method, Result, SamplerOptions};

/// Fills in Go's defaults, and refuses the options that only shogi can follow.
pub(crate) fn resolve_defaults(options: &mut GenerateOptions) -> Result<()> {
    // The patterns name every field, so that a new option does not compile until it is handled
    // here.
    let GenerateOptions { method, labels, sampler } = options;
    let LabelOptions {
        label,
        nodes,
        depth,
        plies,
        only_mates,
        engine,
        engine_option,
        engine_timeout,
        makes_soft_policy: _,
        makes_columns: _,
    } = labels;
    let SamplerOptions {
        selfplay,
        save_records: _,
        komi: _,
        material,
        no_hands,
        no_promotions,
        on_board,
        // Go has no checks, so every position satisfies this option.
        no_check: _,
        // Only the minimal encoding sets this, and Go has no such encoder.
        starting_pieces: _,
    } = sampler;

    if method.is_some_and(|method| method != Method::Playout) && !selfplay.model_plays {
        return Err(Error::usage("Go has only --method playout, and selfplay by a --model"));
    }
    let label = label.get_or_insert(Label::Record);
    if !matches!(label, Label::Record | Label::None | Label::Model) {
        return Err(Error::usage(
            "Go has no search and no engine; use --label record or none, or --model",
        ));
    }
    let shogi_only = [
        ("--nodes", nodes.is_some()),
        ("--depth", depth.is_some()),
        ("--plies", plies.is_some()),
        ("--only-mates", *only_mates),
        ("--engine", engine.is_some()),
        ("--engine-option", !engine_option.is_empty()),
        ("--engine-timeout", engine_timeout.is_some()),
        ("--material", material.is_some()),
        ("--no-hands", *no_hands),
        ("--no-promotions", *no_promotions),
        ("--on-board", on_board.is_some()),
    ];
    match shogi_only.into_iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(Error::usage(format!("{flag} is for shogi, not Go"))),
        None => Ok(()),
    }
}
