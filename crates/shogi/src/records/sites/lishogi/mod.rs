//! lishogi: the habits of its KIF and CSA, and the NDJSON of its API.

mod evals;
mod ndjson;
mod results;
mod starts;

pub(crate) use evals::parse_comment;
pub(crate) use ndjson::{is_ndjson, read_ndjson, split_ndjson};
pub(crate) use results::correct_result;
pub(crate) use starts::{handicap_setup, has_own_handicap, other_variant};

use crate::records::header::Header;

/// The site of each game starts with this.
const SITE: &str = "https://lishogi.org/";

pub(crate) fn wrote(header: &Header) -> bool {
    header.get("site").is_some_and(|site| site.starts_with(SITE))
}
