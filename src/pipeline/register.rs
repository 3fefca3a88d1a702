//! Numbering the games, giving them their splits, and keeping the files beside the shards.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{BufReader, Read};

use super::chunk::Account;
use super::split::Shares;
use super::{Recipe, Removal, Summary, Tally};
use crate::error::{IoContext, Result};
use crate::game::name_of;
use crate::store::{GAMES, Mark, RECORDS, REJECTED, SummedFile, Work};

/// Each game's hash and fate, from which a resumed job learns what it has seen.
const SEEN: &str = "seen";
const FILES: [&str; 4] = [GAMES, REJECTED, RECORDS, SEEN];
/// Without `--unique-games`, only so many games are remembered, which takes 9 MB.
const WATCHED_GAMES: usize = 450_000;

pub(super) type Marks = [Mark; FILES.len()];

/// What becomes of a game's rows.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub number: i64,
    pub split: u8,
    pub removal: Option<Removal>,
}

pub(super) struct Register {
    files: [SummedFile; FILES.len()],
    pub shares: Option<Shares>,
    unique_games: bool,
    keeps_records: bool,
    seen: HashSet<u128>,
    games: i64,
    /// Of the last chunk's games, or of all the games of the datasets among the inputs.
    places: Vec<Place>,
    stored_places: Vec<Place>,
}

impl Register {
    /// Goes on from `marks`, if there are any.
    pub fn open(work: &Work, recipe: &Recipe, marks: Option<&Marks>) -> Result<Self> {
        let open =
            |at: usize| SummedFile::reopen(work.file(FILES[at]), marks.map(|marks| &marks[at]));
        let mut register = Self {
            files: [open(0)?, open(1)?, open(2)?, open(3)?],
            shares: recipe.split.clone(),
            unique_games: recipe.filters.unique_games,
            keeps_records: recipe.generation.save_records,
            seen: HashSet::new(),
            games: 0,
            places: Vec::new(),
            stored_places: Vec::new(),
        };
        let path = work.file(SEEN);
        let (mut seen, mut entry) =
            (BufReader::new(File::open(&path).cannot("read", &path)?), [0; 18]);
        while seen.read_exact(&mut entry).is_ok() {
            let [hash @ .., removal, is_stored] = entry;
            let removal =
                <Removal as clap::ValueEnum>::value_variants().get(usize::from(removal)).copied();
            let (place, _) = register.place(u128::from_le_bytes(hash), removal);
            register.stored_places.extend((is_stored == 1).then_some(place));
        }
        Ok(register)
    }

    /// Also says whether an equal game came before.
    fn place(&mut self, hash: u128, removal: Option<Removal>) -> (Place, bool) {
        let is_repeat = match self.unique_games || self.seen.len() < WATCHED_GAMES {
            _ if removal.is_some() || hash == 0 => false,
            true => !self.seen.insert(hash),
            false => self.seen.contains(&hash),
        };
        let removal = removal.or((is_repeat && self.unique_games).then_some(Removal::UniqueGames));
        let place =
            Place { number: self.games, split: self.split_of((hash >> 64) as u64), removal };
        self.games += i64::from(removal.is_none());
        (place, is_repeat)
    }

    #[inline]
    pub fn split_of(&self, hash: u64) -> u8 {
        self.shares.as_ref().map_or(0, |shares| shares.split_of(hash))
    }

    /// Enters a chunk's games, and what its filters removed.
    pub fn enter(&mut self, account: &Account, summary: &mut Summary) -> Result<()> {
        self.places.clear();
        for game in &account.games {
            let (place, is_repeat) = self.place(game.hash, game.removal);
            if account.has_stored_games { &mut self.stored_places } else { &mut self.places }
                .push(place);
            let [games, _, records, seen] = &mut self.files;
            let fate = [
                game.removal.map_or(u8::MAX, |removal| removal as u8),
                account.has_stored_games.into(),
            ];
            seen.append(|out| out.extend(game.hash.to_le_bytes().into_iter().chain(fate)))?;
            if let Some(removal) = place.removal {
                *summary.removed_games.entry(name_of(&removal)).or_default() += 1;
                continue;
            }
            summary.games += 1;
            summary.duplicate_games += u64::from(is_repeat);
            games.append(|out| out.extend_from_slice(&game.line))?;
            records.append(|out| {
                out.extend(game.record.iter().flat_map(|line| line.bytes().chain([b'\n'])))
            })?;
        }
        summary.count_removals(account.fates.iter().flatten().copied());
        summary.count_notes(account.notes.iter().map(|&(_, note)| note));
        Ok(())
    }

    /// By the `game` of the rows of the chunk that was entered last.
    pub fn places(&self, account: &Account) -> &[Place] {
        match account.earlier_games {
            Some(games) => {
                &self.stored_places[self.stored_places.len().saturating_sub(games as usize)..]
            }
            None => &self.places,
        }
    }

    /// Takes over the rejects that `tally` has logged.
    pub fn log_rejects(&mut self, tally: &mut Tally) -> Result<()> {
        tally.drain_log(|log| self.files[1].copy_from(log))
    }

    pub fn marks(&mut self) -> Result<Marks> {
        let [games, rejected, records, seen] = &mut self.files;
        Ok([games.mark()?, rejected.mark()?, records.mark()?, seen.mark()?])
    }

    /// The manifest's `files`, and their size.
    pub fn finish(self, work: &Work, fsync: bool) -> Result<(BTreeMap<String, String>, u64)> {
        let (mut checksums, mut bytes) = (BTreeMap::new(), 0);
        for (name, file) in FILES.into_iter().zip(self.files) {
            let (checksum, length) = file.finish(fsync)?;
            if name == RECORDS && !self.keeps_records {
                fs::remove_file(work.file(name)).cannot("remove", &work.file(name))?;
            } else if name != SEEN {
                checksums.insert(name.to_owned(), checksum);
                bytes += length;
            }
        }
        Ok((checksums, bytes))
    }
}
