//! [`Host`]: the process that runs the command line. Dask and models need it to be Python.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use kifuset_core::{Error, IoContext, Result};

use crate::build::BuildContext;
use crate::config::Config;
use crate::exec::{Cluster, Observer};
use crate::model::ModelSource;

/// What only the Python package can do.
pub struct PythonHost<'a> {
    /// Runs the tasks of `--scheduler`.
    pub cluster: &'a mut dyn Cluster,
    /// Opens the network of `--model`.
    pub models: &'a dyn ModelSource,
}

pub(super) struct Host<'a, 'p> {
    pub arguments: &'a [OsString],
    pub python: Option<PythonHost<'p>>,
}

impl<'p> Host<'_, 'p> {
    /// `None` if this process can run the job. The job `inherits_model` from a dataset or a layer.
    pub fn hand_to_python_if_needed(
        &self,
        config: &Config,
        inherits_model: bool,
    ) -> Option<Result<u8>> {
        let (flag, extra) = if self.python.is_some() {
            return None;
        } else if config.scheduler.is_some() {
            ("--scheduler", "dask")
        } else if config.model.is_some() || inherits_model {
            ("--model", "onnx")
        } else {
            return None;
        };
        Some(hand_to_python(self.arguments, flag, extra))
    }

    pub fn context<'c>(
        self,
        config: &Config,
        observer: &'c mut dyn Observer,
    ) -> Result<BuildContext<'c>>
    where
        'p: 'c,
    {
        let (cluster, models) = self.python.map(|python| (python.cluster, python.models)).unzip();
        let mut context = BuildContext::new(config, observer, cluster)?;
        context.models = models;
        Ok(context)
    }
}

/// The package's copy of this command takes over. `flag` is the one that needs it.
fn hand_to_python(arguments: &[OsString], flag: &str, extra: &str) -> Result<u8> {
    let default = if cfg!(windows) { "python" } else { "python3" };
    let python = std::env::var_os("KIFUSET_PYTHON").unwrap_or(default.into());
    // -P keeps a folder named kifuset in the working folder from being taken for the package.
    let probe =
        Command::new(&python).args(["-P", "-c", "import kifuset"]).stderr(Stdio::null()).status();
    if !probe.is_ok_and(|status| status.success()) {
        return Err(Error::usage(format!(
            "{flag} needs the Python package with its {extra} extra, and {} lacks it; install it, or name another Python in KIFUSET_PYTHON",
            python.display()
        )));
    }
    let mut command = Command::new(&python);
    command.args(["-P", "-m", "kifuset"]).args(&arguments[1..]);
    #[cfg(unix)]
    let status = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let status = command.status().map(|status| status.code().unwrap_or(1) as u8);
    status.cannot("run", Path::new(&python))
}
