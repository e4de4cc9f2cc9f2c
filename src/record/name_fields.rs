//! The fields that `--name-fields` takes from a file's path.

use regex::Regex;

use super::fields::{ID, TEXT};
use super::{Cell, Partition};

#[derive(Debug, Clone)]
pub(crate) struct NameFields(Regex);

impl NameFields {
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let regex = Regex::new(pattern).map_err(|error| error.to_string())?;
        let names: Vec<_> = regex.capture_names().flatten().collect();
        if names.is_empty() {
            return Err("it has no named group, such as (?<student>[^/_]+)".into());
        }
        match names.iter().find(|name| [ID, TEXT].contains(name)) {
            Some(name) => Err(format!("a document has its own \"{name}\"; give that group another name")),
            None => Ok(Self(regex)),
        }
    }

    /// A field for each named group that takes part in the first match in `path`.
    pub fn of(&self, path: &str) -> Partition {
        let Some(groups) = self.0.captures(path) else { return Partition::default() };
        let field = |name: &str| Some((name.to_owned(), Cell::Text(groups.name(name)?.as_str().into())));
        Partition(self.0.capture_names().flatten().filter_map(field).collect())
    }
}
