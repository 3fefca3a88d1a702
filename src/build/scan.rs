//! The tasks that turn a slice of the source into a [`Chunk`], and filter its games and positions.

use std::ops::Range;

use kifuset_core::{
    Error, Event, FactFinder, Format, GameChoice, GameInfo, NO_GAME, Omission, OmissionKind,
    ParseError, RawRecord, RecordStats, RejectKind, Result, RowFacts, RowOptions, Rows, RowsOut,
    push_json_line,
};
use serde::Serialize;
use twox_hash::XxHash3_128;

use super::append::game_key;
use super::chunk::{Chunk, ChunkMeta, GameEntry, GameOrigin};
use super::filter::{Candidate, NamedSides};
use super::finish::finish;
use super::go_targets::missing_targets;
use super::leaves::move_to_leaves;
use super::pipeline::{Pipeline, Plan};
use super::player_labels::add_player_labels;
use super::stored_games::DatasetGames;
use crate::config::Keep;
use crate::dataset::{RowCheck, StoredGame};
use crate::input::{Batch, BatchReader, Reject, StoredGames, StoredPart, StoredRows, TeacherRows};
use crate::select::{DropReason, GameCopy, GameFacts, richness};

/// The chunk of one batch of the inputs. Batches are numbered from 0.
/// `dataset_games` is for a batch from a dataset.
pub(super) fn replay_batch(
    pipeline: &Pipeline,
    batch: &Batch,
    number: u64,
    choice: GameChoice,
    dataset_games: &DatasetGames,
) -> Result<Chunk> {
    let stays_exported = pipeline.exports_early
        && batch.teacher_format() == pipeline.options.to
        && !pipeline.options.filters.reads_positions()
        && pipeline.leaf_finder.is_none();
    let stride = if stays_exported { pipeline.final_stride() } else { pipeline.stride };
    let mut builder = ChunkBuilder::new(pipeline, Rows::new(stride), number + 1);
    builder.choice = choice;
    builder.is_exported = stays_exported;
    match batch.stored() {
        Some(StoredPart::Games(games)) => builder.add_stored_games(games, dataset_games)?,
        Some(StoredPart::Rows(rows)) => builder.add_stored_rows(rows, dataset_games)?,
        None => builder.chunk.log = batch.read_records(&mut builder),
    }
    builder.build()
}

/// The chunk of the draws with these numbers.
pub(super) fn draw(pipeline: &Pipeline, numbers: Range<u64>) -> Result<Chunk> {
    let next = numbers.end;
    let drawn = pipeline.draw_block(numbers)?;
    pipeline.check_events(&drawn.events)?;
    let mut builder = ChunkBuilder::new(pipeline, drawn.rows, next);
    builder.chunk.meta.events = drawn.events;
    for draw in drawn.draws {
        let Some(game) = draw.game else {
            builder.filter_rows(draw.end, builder.drop_reason_without_game, draw.number);
            continue;
        };
        let info = GameInfo {
            game: draw.number,
            result: game.outcome,
            reason: Some(game.reason),
            moves: game.moves,
            handicap: game.is_handicap,
            handicap_stones: game.scoring.map(|_| 0),
            rules: game.scoring.map(|scoring| scoring.rules),
            komi: game.scoring.map(|scoring| scoring.komi),
            margin: game.scoring.and_then(|scoring| scoring.margin),
            ..GameInfo::default()
        };
        let facts = GameFacts { info: &info, record: None };
        builder.end_game(draw.end, facts, game.hash, 0).record = game.record;
    }
    builder.build()
}

/// A line of `games.jsonl`.
#[derive(Serialize)]
struct GameLine<'a> {
    #[serde(flatten)]
    info: &'a GameInfo<'a>,
    hash: String,
}

/// Until [`ChunkBuilder::build`], the chunk also has the rows that the filters drop.
struct ChunkBuilder<'a> {
    pipeline: &'a Pipeline,
    chunk: Chunk,
    /// The filter on games that drops every position which is from no game.
    drop_reason_without_game: Option<DropReason>,
    /// Those of the game whose rows are being filtered.
    named_sides: NamedSides,
    choice: GameChoice,
    /// Whether the rows are exported already, because the input has the format of the output.
    is_exported: bool,
}

impl BatchReader for ChunkBuilder<'_> {
    fn read_record(&mut self, raw: &RawRecord) -> Result<(usize, RecordStats), ParseError> {
        self.add_record(raw)
    }

    fn read_rows(&mut self, rows: TeacherRows) -> Option<(usize, Option<(usize, ParseError)>)> {
        let Pipeline { options, game, leaf_finder, .. } = self.pipeline;
        let chunk = &mut self.chunk;
        let start = chunk.rows.len();
        chunk.rows.reserve(rows.whole_rows());
        let out = if self.is_exported {
            let hashes = options.compares_positions().then_some(&mut chunk.hashes);
            RowsOut::Exported(&mut chunk.rows, hashes)
        } else {
            RowsOut::Packed(&mut chunk.rows)
        };
        let finds_checks = options.filters.drops_noisy_rows();
        let mut finder = (options.ignore_moves || finds_checks)
            .then(|| FactFinder::new(options.ignore_moves, finds_checks));
        let fault = game.teacher_codec()?.read(rows.format, rows.bytes, out, finder.as_mut()).err();
        let end = chunk.rows.len();
        if options.to.is_none() {
            chunk.rows.labels_mut()[start..]
                .iter_mut()
                .for_each(|labels| labels.round_mate_score());
        }
        let facts = finder.map(|finder| finder.facts).unwrap_or_default();
        let ignored = (start..).zip(&facts).filter(|(_, facts)| facts.has(RowFacts::IGNORED_MOVE));
        chunk.meta.events.extend(ignored.map(|(row, _)| (row, Event::IgnoredMove)));
        chunk.meta.has_loose_positions |= end > start;
        if options.filters.has_position_filters() || leaf_finder.is_some() {
            for (row, index_in_file) in (start..end).zip(rows.first..) {
                let facts = facts.get(row - start).copied();
                self.filter_rows_with(row + 1, self.drop_reason_without_game, index_in_file, facts);
            }
        } else {
            chunk.meta.drop_reasons.resize(end, self.drop_reason_without_game);
        }
        Some((end, fault))
    }
}

impl<'a> ChunkBuilder<'a> {
    fn new(pipeline: &'a Pipeline, rows: Rows, next_in_source: u64) -> Self {
        Self {
            pipeline,
            chunk: Chunk::new(rows, ChunkMeta { next_in_source, ..ChunkMeta::default() }),
            drop_reason_without_game: pipeline
                .options
                .filters
                .games
                .check(None)
                .map(|removal| removal.reason),
            named_sides: NamedSides::default(),
            choice: GameChoice::Named,
            is_exported: false,
        }
    }

    /// Returns the number of positions so far.
    fn add_record(&mut self, raw: &RawRecord) -> Result<(usize, RecordStats), ParseError> {
        let pipeline = self.pipeline;
        let game = pipeline.game;
        let record = game.read(raw, self.choice)?;
        if raw.stored.is_some() && pipeline.options.arrays.encoding.shows_history() {
            let why = "a dataset's row lacks the earlier boards when it is given as a record";
            return Err(ParseError::new(RejectKind::BadPosition, 0..0, why));
        }
        let start = self.chunk.rows.len();
        let soft_policy = pipeline.has_soft_policy();
        record.append_rows(
            RowOptions { all_results: pipeline.options.all_results, soft_policy },
            &mut self.chunk.rows,
        )?;
        let end = self.chunk.rows.len();

        // A game without a result is counted later, and only if the filters keep it.
        let mut stats = RecordStats { lacks_result: false, ..record.stats(raw) };
        let format = raw.file.format;
        if let Some(info) = record.info() {
            // A set of single positions is often stored as HCPE3 games of one move.
            self.chunk.meta.has_loose_positions |= format == Format::Hcpe3 && end - start == 1;
            let info = GameInfo { file: Some(&raw.file.name), game: raw.game, ..info };
            add_player_labels(pipeline, &*record, &info, &mut self.chunk.rows, start);
            let hash = if record.has_setup_moves() {
                record.game_hash()
            } else {
                game.game_hash(self.chunk.rows.since(start))
            };
            let compares = pipeline.options.filters.games.keep == Some(Keep::Richest);
            let richness = if compares { richness(&*record, &info, &stats) } else { 0 };
            let facts = GameFacts { info: &info, record: Some(&*record) };
            if self.end_game(end, facts, hash, richness).removal.is_none() {
                stats.omissions.extend(missing_targets(
                    pipeline,
                    &info,
                    self.chunk.rows.since(start),
                ));
            }
        } else {
            self.chunk.meta.has_loose_positions |= !raw.is_text();
            self.filter_rows(end, self.drop_reason_without_game, raw.game);
        }

        if stats.has_soft_policy && !soft_policy && pipeline.keeps_soft_policy() {
            let first_line = raw.text().lines().next().unwrap_or_default();
            stats.omissions.push(Omission::one(OmissionKind::LateVisits, 0..first_line.len()));
        }
        Ok((end, stats))
    }

    fn add_stored_games(
        &mut self,
        games: &StoredGames,
        dataset_games: &DatasetGames,
    ) -> Result<()> {
        // The rows of another game's dataset are rejected when they come.
        if games.dataset.game().spec().id != self.pipeline.game.spec().id {
            return Ok(());
        }
        let lines = games.lines.split_inclusive(|&byte| byte == b'\n');
        for (index, line) in (games.first as usize..).zip(lines) {
            let is_used = dataset_games.is_used(index);
            let game = StoredGame::parse(line)?;
            let hash = game.hash.as_deref().and_then(|hash| u128::from_str_radix(hash, 16).ok());
            let hash = hash.unwrap_or_else(|| XxHash3_128::oneshot(line));
            let info = game.info();
            let facts = GameFacts { info: &info, record: None };
            self.chunk.meta.games.push(GameEntry {
                positions_before: 0,
                hash,
                key: self.key_of(game.file.as_deref(), game.game, hash),
                removal: self.pipeline.options.filters.games.check(Some(facts)),
                copy: self.copy_of(game.file.as_deref(), game.game, 0),
                origin: if is_used { GameOrigin::Dataset } else { GameOrigin::UnusedInDataset },
                has_result: info.result.is_some(),
                line: line.to_vec(),
                record: None,
            });
        }
        Ok(())
    }

    fn add_stored_rows(&mut self, stored: &StoredRows, dataset_games: &DatasetGames) -> Result<()> {
        if let Some(reject) = self.reject_of_other_game(stored) {
            // A shard comes in several batches, and only the first reports it.
            if stored.rows.start == 0 {
                self.chunk.log.rejects.push((0, reject));
            }
            return Ok(());
        }
        stored.dataset.require_history_for(self.pipeline.options.arrays.encoding)?;
        let was_replayed = !stored.dataset.manifest.inputs.is_empty();
        self.chunk.meta.dataset_games = Some(stored.games);
        for row in stored.originals() {
            stored.shard.read_row(row, RowCheck::PositionAndMoves, &mut self.chunk.rows)?;
            let game = self.chunk.rows.last().labels.game;
            let mut drop_reason = None;
            if game == NO_GAME {
                self.chunk.meta.has_loose_positions |= was_replayed;
                drop_reason = self.drop_reason_without_game;
            } else if game as u64 >= stored.games {
                return Err(stored.shard.damaged(row, "its game is not in games.jsonl"));
            }
            self.named_sides = dataset_games.named_sides(game as usize);
            self.filter_rows(self.chunk.rows.len(), drop_reason, row as u64);
        }
        let evals = self.chunk.rows.labels().iter().filter(|labels| !labels.eval.is_nan()).count();
        self.chunk.log.add_evals(0, evals as u64);
        stored.shard.release_memory();
        Ok(())
    }

    fn reject_of_other_game(&self, stored: &StoredRows) -> Option<Reject> {
        let found = stored.dataset.game().spec().id;
        let wanted = self.pipeline.game.spec().id;
        if found == wanted {
            return None;
        }
        let cause =
            if found.name == wanted.name { RejectKind::OtherSize } else { RejectKind::OtherGame };
        let size = found.size.map(|size| format!(" of size {size}")).unwrap_or_default();
        let why = format!("this is {}{size}, unlike the job", found.name);
        Some(Reject::of_file(&stored.shard.folder.to_string_lossy(), None, cause, why))
    }

    fn key_of(&self, file: Option<&str>, index: u64, hash: u128) -> Option<u64> {
        file.filter(|_| self.pipeline.options.appends).map(|file| game_key(file, index, hash))
    }

    fn copy_of(&self, file: Option<&str>, game: u64, richness: u64) -> Option<GameCopy> {
        let keep = self.pipeline.options.filters.games.keep;
        keep.map(|_| GameCopy { file: file.map(String::from), game, richness })
    }

    /// Adds a game. Its rows are those up to `end` that have not been filtered yet.
    fn end_game(
        &mut self,
        end: usize,
        game: GameFacts,
        hash: u128,
        richness: u64,
    ) -> &mut GameEntry {
        let info = game.info;
        let meta = &mut self.chunk.meta;
        let positions_before = meta.drop_reasons.len();
        for labels in &mut self.chunk.rows.labels_mut()[positions_before..end] {
            labels.game = meta.games.len() as i64;
        }
        let mut line = Vec::new();
        // A teacher file has no list of games.
        if self.pipeline.options.to.is_none() {
            line.reserve(320);
            push_json_line(&GameLine { info, hash: format!("{hash:032x}") }, &mut line);
        }
        let filters = &self.pipeline.options.filters;
        let removal = filters.games.check(Some(game));
        self.named_sides = filters.named_sides(info.players);
        self.filter_rows(end, removal.map(|removal| removal.reason), hash as u64);
        self.named_sides = NamedSides::default();

        let entry = GameEntry {
            positions_before,
            hash,
            key: self.key_of(info.file, info.game, hash),
            removal,
            copy: self.copy_of(info.file, info.game, richness),
            origin: GameOrigin::Chunk,
            has_result: info.result.is_some(),
            line,
            record: None,
        };
        let games = &mut self.chunk.meta.games;
        let index = games.len();
        games.push(entry);
        &mut games[index]
    }

    /// Decides on the rows up to `end` that have not been filtered yet. They are all dropped if their
    /// game has a `drop_reason`. `game_number` stands for their game in [`Candidate::identity`].
    #[inline]
    fn filter_rows(&mut self, end: usize, drop_reason: Option<DropReason>, game_number: u64) {
        self.filter_rows_with(end, drop_reason, game_number, None);
    }

    /// The same, with the `facts` of a single row. With `--quiescent leaf`, the rows move first.
    #[inline(always)]
    fn filter_rows_with(
        &mut self,
        end: usize,
        drop_reason: Option<DropReason>,
        game_number: u64,
        facts: Option<RowFacts>,
    ) {
        let Pipeline { options, game, leaf_finder, .. } = self.pipeline;
        if let Some(finder) = leaf_finder.as_deref().filter(|_| drop_reason.is_none()) {
            let rows = self.chunk.meta.drop_reasons.len()..end;
            move_to_leaves(finder, &mut self.chunk, rows);
        }
        let Chunk { rows, meta, .. } = &mut self.chunk;
        if drop_reason.is_some() || !options.filters.has_position_filters() {
            meta.drop_reasons.resize(end, drop_reason);
            return;
        }
        for (index, row) in (0..).zip(meta.drop_reasons.len()..end) {
            meta.drop_reasons.push(options.filters.check_position(&Candidate {
                game: *game,
                position: rows.position(row),
                labels: &rows.labels()[row],
                identity: [options.seed, game_number, index],
                named_sides: self.named_sides,
                facts,
            }));
        }
    }

    /// Removes the dropped rows. The others are then finished, or hashed for a job that sorts twice.
    fn build(self) -> Result<Chunk> {
        let Self { pipeline, mut chunk, is_exported, .. } = self;
        let options = &pipeline.options;
        if pipeline.leaf_finder.is_some() {
            chunk.rows.drop_soft_policies_without_move();
        }
        remove_dropped_rows(pipeline, &mut chunk);
        if is_exported {
            return Ok(chunk);
        }
        if pipeline.keeps_soft_policy()
            && !pipeline.has_soft_policy()
            && !chunk.rows.view().soft().is_empty()
        {
            return Err(Error::data(
                "visit counts turned up after the job had begun without them; add --extra soft",
            ));
        }
        if pipeline.plan != Plan::SortTwice {
            finish_chunk(pipeline, &mut chunk)?;
        } else if options.compares_positions() {
            pipeline.game.symmetric_hashes(chunk.rows.view(), &mut chunk.hashes);
        }
        if pipeline.exports_chunks() {
            pipeline.export(&mut chunk.rows);
        }
        Ok(chunk)
    }
}

fn remove_dropped_rows(pipeline: &Pipeline, chunk: &mut Chunk) {
    let options = &pipeline.options;
    let drop_reasons = &mut chunk.meta.drop_reasons;
    // The job takes no more than `-n` positions from any chunk, so more are not worth labelling.
    drop_reasons.truncate(options.n.map_or(usize::MAX, |n| n as usize));
    chunk.rows.truncate(drop_reasons.len());
    chunk.hashes.truncate(drop_reasons.len());
    if options.filters.has_label_filters() && !pipeline.has_labeller() {
        for (reason, labels) in drop_reasons.iter_mut().zip(chunk.rows.labels()) {
            *reason = reason.or(options.filters.check_labels(labels));
        }
    }
    if drop_reasons.iter().any(Option::is_some) {
        chunk.rows.retain(|row, _| drop_reasons[row].is_none());
        let mut reasons = drop_reasons.iter();
        chunk.hashes.retain(|_| reasons.next() == Some(&None));
    }
}

/// Finishes the rows, and records what happened to each under its position, so that `-n` can still
/// cut the chunk anywhere.
fn finish_chunk(pipeline: &Pipeline, chunk: &mut Chunk) -> Result<()> {
    let report = finish(pipeline, &mut chunk.rows)?;
    if report.dropped.is_empty() && report.events.is_empty() {
        return Ok(());
    }
    let meta = &mut chunk.meta;
    let positions = 0..meta.drop_reasons.len();
    let position_of_row: Vec<_> = positions.filter(|&at| meta.drop_reasons[at].is_none()).collect();
    for (row, reason) in report.dropped {
        meta.drop_reasons[position_of_row[row]] = Some(reason);
    }
    for (row, event) in report.events {
        meta.events.push((position_of_row[row], event));
    }
    Ok(())
}
