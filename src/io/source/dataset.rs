//! Which files of a folder are its data, where the folder is a dataset that Spark, Dask or Hugging Face wrote.
//!
//! The rules look only at paths, so that the Spark jobs can apply them to a listing of any file system.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};
use crate::jsonl::Compression;
use crate::record::{Cell, Partition};

/// The extensions of the files that hold a dataset's rows.
const SHARDS: [&str; 8] = ["arrow", "csv", "feather", "json", "jsonl", "ndjson", "parquet", "tsv"];
/// What Hugging Face keeps beside shards.
const METADATA: [&str; 5] =
    ["citation.cff", "dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json"];
/// The first words of the names of a dataset's notes, such as `README.md` and `LICENSE-MIT`.
const NOTES: [&str; 4] = ["copying", "licence", "license", "readme"];
/// Archives and compressions that cannot be read.
const PACKED: [&str; 11] = ["7z", "br", "deflate", "lz4", "lzma", "lzo", "rar", "snappy", "sz", "tar", "tgz"];
/// Hive's folder for the rows in which a field is null.
const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

fn lower_name(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

/// Whether a name is hidden by the rule of Hadoop and Spark. A partition may start with an underscore.
fn is_hidden(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || name.starts_with(b"_") && !name.contains(&b'=')
}

fn is_metadata(path: &Path) -> bool {
    METADATA.contains(&&*lower_name(path.file_name().unwrap_or_default()))
}

fn is_shard(path: &Path) -> bool {
    SHARDS.contains(&&*Compression::split_name(path).0)
}

fn is_note(path: &Path) -> bool {
    let name = lower_name(path.file_name().unwrap_or_default());
    name.split(['.', '-', '_']).next().is_some_and(|word| NOTES.contains(&word)) && !is_shard(path)
}

/// For each of a folder's `paths`, which are relative to it, whether the file is data.
///
/// Fails for a table whose log says which files count, since reading them all would bring deleted rows back.
pub(crate) fn are_data(paths: &[PathBuf]) -> Result<Vec<bool>> {
    if let Some(kind) = paths.iter().find_map(|path| table_kind(path)) {
        return Err(Error::new(format!(
            "this is {kind} table, whose folder also holds deleted and outdated rows; export the table as Parquet"
        )));
    }
    let shards = paths.iter().filter(|path| is_shard(path) && !is_metadata(path) && !path.iter().any(is_hidden));
    let above_shards: HashSet<&Path> = shards.flat_map(|shard| shard.ancestors().skip(1)).collect();
    let is_beside_shards = |path: &Path| path.parent().is_some_and(|folder| above_shards.contains(folder));
    let is_passed_over = |path: &Path| match path.file_name().unwrap_or_default() {
        name if name == "_temporary" => true,
        // In a Hugging Face cache, the files of `snapshots` are links into `blobs`.
        name if name == "blobs" || name == "refs" => above_shards.contains(&*path.with_file_name("snapshots")),
        name => is_hidden(name) && is_beside_shards(path),
    };
    let is_about_shards = |path: &Path| (is_metadata(path) || is_note(path)) && is_beside_shards(path);
    Ok(paths.iter().map(|path| !is_about_shards(path) && !path.ancestors().any(is_passed_over)).collect())
}

/// The table format that `path` is the log of, with its article.
fn table_kind(path: &Path) -> Option<&'static str> {
    let has = |name: &str| path.iter().any(|part| part == name);
    match () {
        () if has("_delta_log") => Some("a Delta"),
        () if has(".hoodie") => Some("a Hudi"),
        () if has("metadata") && path.to_string_lossy().ends_with(".metadata.json") => Some("an Iceberg"),
        () => None,
    }
}

/// Whether a file is named like a shard in a packing that cannot be read: `a.jsonl.lz4`, or `train-0001.tar`.
pub(super) fn is_packed_shard(path: &Path) -> bool {
    let name = lower_name(path.file_name().unwrap_or_default());
    let stem = name.split('.').next().unwrap_or_default();
    let is_numbered = stem.len() - stem.trim_end_matches(|last: char| last.is_ascii_digit()).len() >= 4;
    PACKED.contains(&&*Compression::split_name(path).0)
        && (is_numbered || name.split('.').skip(1).any(|extension| SHARDS.contains(&extension)))
}

/// The fields that Hive's folders, such as `lang=en`, give the rows of the file at a `relative` path.
pub(crate) fn partition(relative: &Path) -> Partition {
    let field = |folder: &OsStr| {
        let (name, value) = folder.to_str()?.split_once('=').filter(|(name, _)| !name.is_empty())?;
        let [name, value] = [name, value].map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
        Some((name, if value == HIVE_NULL { Cell::Json("null".into()) } else { Cell::Text(value) }))
    };
    Partition(relative.parent().into_iter().flatten().filter_map(field).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data(paths: &str) -> Result<String> {
        let paths: Vec<PathBuf> = paths.split(' ').map(Into::into).collect();
        let kept = paths.iter().zip(are_data(&paths)?).filter(|(_, is_data)| *is_data);
        Ok(kept.map(|(path, _)| path.to_str().unwrap()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn notes_and_hidden_names_are_no_data_beside_shards() {
        let paths = "README.md LICENSE-MIT _metadata _temporary/0/a.parquet d/a.parquet d/state.json _k=1/b.jsonl.xz";
        assert_eq!(data(paths).unwrap(), "d/a.parquet _k=1/b.jsonl.xz");
        assert_eq!(data("blobs/9f refs/main snapshots/1/a.csv").unwrap(), "snapshots/1/a.csv");
        let documents = "README.md _draft.txt blobs/a.txt state.json";
        assert_eq!(data(documents).unwrap(), documents);
    }

    #[test]
    fn a_table_with_a_log_is_refused() {
        for (log, kind) in
            [("t/_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie", "Hudi")]
        {
            assert!(data(&format!("a.parquet {log}")).unwrap_err().to_string().contains(kind));
        }
    }
}
