/// The five rows of the game that the examples in the Rust documentation use, with their folder.
pub fn example_dataset() -> Result<(tempfile::TempDir, kifuset::Dataset), kifuset::Error> {
    let scratch = tempfile::tempdir().expect("a temporary folder can be made");
    let mut config = kifuset::Config::default();
    config.inputs = vec!["tests/cases/manual/game.csa".into()];
    config.augment = Some(kifuset::Augment::None);
    config.output = Some(scratch.path().into());
    kifuset::replay(&config)?;
    let dataset = kifuset::Dataset::open(scratch.path(), "train")?;
    Ok((scratch, dataset))
}
