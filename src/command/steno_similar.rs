use crate::cli::{Command, CommonFlags};
use crate::error::{Error, Result};

/// Not built yet
#[derive(Debug, clap::Parser)]
#[command(name = "steno-similar")]
pub(crate) struct Args {
    #[command(flatten)]
    common: CommonFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "";
    const WRITES_JSON_LINES: bool = false;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        Err(Error::new("not built yet"))
    }
}
