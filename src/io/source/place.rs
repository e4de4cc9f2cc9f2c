//! Where a file lies below its operand, and the fields that this gives its document.

use std::path::{Component, Path};

use super::package;
use crate::record::{Cell, FILE_FIELD};

const FOLDER_FIELD: &str = "folder";

#[derive(Clone, Default)]
pub(super) struct SourcePlace {
    /// The bytes at the start of the file's id that name folders above its operand.
    above_operand: usize,
    /// The first folder below the operand, or else within a zip.
    folder: Option<String>,
    /// Whether the file was met in a folder or a zip, and not named by the user.
    pub is_in_folder: bool,
}

impl SourcePlace {
    /// For a file whose `id` is its path, of which the last `depth` components lie below the operand.
    pub fn of(id: &str, depth: usize) -> Self {
        let components: Vec<_> = Path::new(id).components().collect();
        let (above, own) = components.split_at(components.len().saturating_sub(depth + 1));
        let name = |component: &Component<'_>| component.as_os_str().to_string_lossy().into_owned();
        let above_operand = match own.first() {
            Some(Component::Normal(operand)) if above.iter().any(|above| *above != Component::CurDir) => {
                operand.as_encoded_bytes().as_ptr().addr() - id.as_ptr().addr()
            }
            _ => 0,
        };
        Self { above_operand, folder: own.get(1).filter(|_| depth > 1).map(name), is_in_folder: depth > 0 }
    }

    /// How many folders wrap all the `files` of the zip that lies here.
    ///
    /// To zip the folder of a class gives one such folder, with a folder for each student in it. A zip that holds one
    /// student's folder of files has none.
    pub fn wrappers<'a>(&self, files: impl Iterator<Item = &'a str>) -> usize {
        let paths: Vec<Vec<_>> = files.map(|file| package::components(file).collect()).collect();
        let is_wrapped = paths.iter().all(|path| path.len() > 1 && path[0] == paths[0][0]);
        let mut subfolders = paths.iter().filter(|path| path.len() > 2).map(|path| path[1]);
        let first = subfolders.next();
        usize::from(!self.is_in_folder && is_wrapped && subfolders.any(|other| Some(other) != first))
    }

    /// The place of `file` in the zip that lies here.
    pub fn of_member(&self, file: &str, wrappers: usize) -> Self {
        let mut components = package::components(file).skip(wrappers);
        let inner = components.next().filter(|_| components.next().is_some()).map(|name| name.display().to_string());
        Self { folder: self.folder.clone().or(inner), is_in_folder: true, ..*self }
    }

    /// The fields of the file's document, if the file is one document.
    pub fn fields(&self, id: &str) -> impl Iterator<Item = (String, Cell)> + use<> {
        let file = (self.above_operand > 0).then(|| id[self.above_operand..].to_owned());
        let fields = [(FOLDER_FIELD, self.folder.clone()), (FILE_FIELD, file)];
        fields.into_iter().filter_map(|(name, value)| Some((name.into(), Cell::Text(value?))))
    }
}
