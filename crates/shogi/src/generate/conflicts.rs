//! Refusing options of sampling and labelling that are out of range or do not fit together.

use kifuset_core::{Error, GenerateOptions, Label, Method, Result};

use super::search::{MAX_DEPTH, MAX_MATE_PLIES};

/// Returns an error for the first conflict. `label` is `--label`, or its default.
pub(super) fn refuse_conflicts(options: &GenerateOptions, label: Label) -> Result<()> {
    if options.method.is_some() && !options.is_selfplay() && label == Label::Record {
        return refuse("sampled positions have no record; use --label search, mate, usi or none");
    }
    check_search_options(options, label)?;
    check_engine_options(options, label)?;
    check_sampler_options(options)
}

fn check_search_options(options: &GenerateOptions, label: Label) -> Result<()> {
    let labels = &options.labels;
    let searches = options.is_selfplay() || matches!(label, Label::Search | Label::Usi);
    if labels.nodes.is_some() && !searches {
        return refuse("--nodes needs --label search or usi, or --method selfplay");
    }
    if let Some(depth) = labels.depth {
        if !searches {
            return refuse("--depth needs --label search or usi, or --method selfplay");
        }
        if depth == 0 || (depth > MAX_DEPTH && labels.engine.is_none()) {
            return refuse(&format!(
                "--depth is at least 1, and at most {MAX_DEPTH} for the built-in search"
            ));
        }
    }
    if let Some(plies) = labels.plies {
        if label != Label::Mate {
            return refuse("--plies needs --label mate");
        }
        if !(1..=MAX_MATE_PLIES).contains(&plies) {
            return refuse(&format!("--plies takes 1 to {MAX_MATE_PLIES}"));
        }
    }
    if labels.only_mates && label != Label::Mate {
        return refuse("--only-mates needs --label mate");
    }
    Ok(())
}

fn check_engine_options(options: &GenerateOptions, label: Label) -> Result<()> {
    let labels = &options.labels;
    let has_engine = labels.engine.is_some();
    if label == Label::Usi && !has_engine {
        return refuse("--label usi needs --engine PATH");
    }
    if has_engine && label != Label::Usi && !options.is_selfplay() {
        return refuse("--engine needs --label usi or --method selfplay");
    }
    if !labels.engine_option.is_empty() && !has_engine {
        return refuse("--engine-option needs --engine");
    }
    if labels.engine_timeout.is_some() && !has_engine {
        return refuse("--engine-timeout needs --engine");
    }
    Ok(())
}

fn check_sampler_options(options: &GenerateOptions) -> Result<()> {
    let sampler = &options.sampler;
    let is_uniform = matches!(options.method, Some(Method::Uniform | Method::Reachable));
    if sampler.save_records && (is_uniform || options.method.is_none()) {
        return refuse("--save-records needs games: sample with --method selfplay or playout");
    }
    let has_constraints = sampler.material.is_some()
        || sampler.no_hands
        || sampler.no_promotions
        || sampler.on_board.is_some();
    if has_constraints && !is_uniform {
        return refuse(
            "--material, --no-hands, --no-promotions and --on-board need sample with \
             --method uniform or reachable",
        );
    }
    Ok(())
}

fn refuse(why: &str) -> Result<()> {
    Err(Error::usage(why))
}
