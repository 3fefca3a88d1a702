//! The options that a list of datasets gives a loader, and whether those datasets can be read together.

use kifuset_core::{Encoding, Error, LabelColumn, Result, name_of};

use super::options::{LoadExtra, LoadOptions};
use crate::config::Extra;
use crate::dataset::{Dataset, GO_ARRAYS};

/// Fills in the encoding, the view and the extra arrays from the manifests.
pub(super) fn with_defaults_of(
    datasets: &[Dataset],
    mut options: LoadOptions,
) -> Result<LoadOptions> {
    if datasets.is_empty() {
        return Err(Error::usage("the list of datasets is empty"));
    }
    require_same(datasets, "", |dataset| {
        let id = dataset.game().spec().id;
        id.size.map_or(id.name.to_string(), |size| format!("{} of size {size}", id.name))
    })?;
    // A teacher file has no encoding of its own, so it takes that of the datasets beside it.
    let are_all_files = datasets.iter().all(|dataset| dataset.teacher_file.is_some());
    let encoded =
        || datasets.iter().filter(|dataset| are_all_files || dataset.teacher_file.is_none());
    if options.encoding.is_none() {
        let encoding_of =
            |dataset: &Dataset| format!("encoded as {}", name_of(&dataset.manifest.encoding));
        require_same(encoded(), "; choose one with encoding=", encoding_of)?;
    }
    let encoding =
        *options.encoding.get_or_insert(encoded().next().unwrap_or(&datasets[0]).manifest.encoding);

    let has_encoding = |dataset: &&Dataset| dataset.manifest.encoding == encoding;
    if encoding == Encoding::Minimal
        && let Some(other) = datasets.iter().find(|dataset| !has_encoding(dataset))
    {
        return Err(Error::usage(format!(
            "the minimal encoding cannot show the hands and promotions of {}",
            other.folder().display()
        )));
    }
    if options.view.is_none() {
        let view_of =
            |dataset: &Dataset| format!("in the {} view", name_of(&dataset.manifest.view));
        require_same(encoded().filter(has_encoding), "; choose one with view=", view_of)?;
        options.view = encoded().find(has_encoding).map(|dataset| dataset.manifest.view);
    }

    let extra = options.extra.get_or_insert_with(|| {
        let stored = datasets.iter().flat_map(|dataset| &dataset.encoder.options.extra);
        stored.filter_map(LoadExtra::of).collect()
    });
    // A layer may have the name of one of Go's arrays.
    let names_go_array = |extra: &LoadExtra| {
        matches!(extra, LoadExtra::Layer(name)
            if GO_ARRAYS.contains(&&**name) && !datasets[0].manifest.layers.contains_key(name))
    };
    let mut required: Vec<String> = extra
        .iter()
        .filter_map(LoadExtra::column)
        .map(|column| column.array().to_string())
        .collect();
    for named in extra.extract_if(.., names_go_array) {
        if let LoadExtra::Layer(name) = named {
            required.push(name);
        }
    }
    for array in required {
        if !datasets.iter().any(|dataset| dataset.manifest.has_array(&array)) {
            let flag = array.replace('_', "-");
            return Err(Error::usage(format!(
                "{array} comes from the records; write the dataset with --extra {flag}"
            )));
        }
    }
    Ok(options)
}

/// Fails unless `describe` says the same of all the datasets.
fn require_same<'a>(
    datasets: impl IntoIterator<Item = &'a Dataset>,
    advice: &str,
    describe: impl Fn(&Dataset) -> String,
) -> Result<()> {
    let mut datasets = datasets.into_iter();
    let Some(first) = datasets.next() else { return Ok(()) };
    let Some(other) = datasets.find(|other| describe(other) != describe(first)) else {
        return Ok(());
    };
    Err(Error::usage(format!(
        "these datasets cannot be read together: {} is {}, but {} is {}{advice}",
        first.folder().display(),
        describe(first),
        other.folder().display(),
        describe(other),
    )))
}

impl LoadExtra {
    /// `None` for an array that a batch has whenever a dataset has.
    fn of(stored: &Extra) -> Option<Self> {
        match stored {
            Extra::Flags => Some(Self::Flags),
            Extra::Legal => Some(Self::Legal),
            Extra::Soft => Some(Self::Soft),
            Extra::Time | Extra::Rating | Extra::Rank | Extra::LastMove => None,
            Extra::Komi | Extra::Score | Extra::Ownership => None,
        }
    }

    fn column(&self) -> Option<LabelColumn> {
        match self {
            Self::Time => Some(LabelColumn::Time),
            Self::Rating => Some(LabelColumn::Rating),
            Self::Rank => Some(LabelColumn::Rank),
            Self::LastMove => Some(LabelColumn::LastMove),
            _ => None,
        }
    }
}
