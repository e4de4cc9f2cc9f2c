//! Writes a categorical Parquet column with the dictionary of its input.
//!
//! pandas and Arrow take a column's categories, and their order, from its dictionary page. The Parquet library makes
//! a new dictionary of the values in the order in which it meets them, which would turn "low < mid < high" into any
//! order and lose a category whose rows were all dropped. So these pages are encoded here, without compression.

use std::fs::File;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageReader, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::ByteArray;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxHashMap;

use super::rows::AnyResult;

/// The longest run whose header, twice its length, fits in one byte.
const MAX_RUN: usize = 63;
/// The rows in a data page.
const PAGE_ROWS: usize = 1 << 16;

/// One row group of a top-level column of strings.
pub(super) struct CategoryChunk {
    column: ColumnDescPtr,
    /// The dictionary in the plain encoding, in which each value follows its length as four bytes.
    dictionary: Vec<u8>,
    categories: u32,
    codes_by_value: FxHashMap<Vec<u8>, u32>,
    /// The code of each row, or None for a null.
    rows: Vec<Option<u32>>,
}

impl CategoryChunk {
    /// Starts with the dictionary that opens `pages`, if there is one.
    pub fn new(pages: &mut dyn PageReader, column: ColumnDescPtr) -> AnyResult<Self> {
        let mut chunk = Self {
            column,
            dictionary: Vec::new(),
            categories: 0,
            codes_by_value: FxHashMap::default(),
            rows: Vec::new(),
        };
        if let Some(Page::DictionaryPage { buf, .. }) = pages.get_next_page()? {
            let mut rest = &buf[..];
            while let Some((length, after)) = rest.split_first_chunk() {
                let value;
                (value, rest) =
                    after.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or("a dictionary is damaged")?;
                chunk.code_of(value);
            }
        }
        Ok(chunk)
    }

    fn code_of(&mut self, value: &[u8]) -> u32 {
        if let Some(&code) = self.codes_by_value.get(value) {
            return code;
        }
        self.dictionary.extend([&(value.len() as u32).to_le_bytes(), value].concat());
        self.codes_by_value.insert(value.to_vec(), self.categories);
        self.categories += 1;
        self.categories - 1
    }

    /// Adds rows. `definitions` has 0 for each null, and is empty for a column that cannot be null.
    pub fn push(&mut self, values: &[ByteArray], definitions: &[i16]) -> AnyResult<()> {
        let (count, mut values) = (values.len().max(definitions.len()), values.iter());
        for row in 0..count {
            let value = (definitions.get(row) != Some(&0)).then(|| values.next()).flatten();
            let code = value.map(|value| self.code_of(value.data()));
            self.rows.push(code);
        }
        Ok(())
    }

    /// Writes the chunk as the next column of `output`.
    pub fn write(self, output: &mut SerializedRowGroupWriter<File>) -> AnyResult<()> {
        let mut bytes = TrackedWrite::new(Vec::new());
        let mut pages = SerializedPageWriter::new(&mut bytes);
        let mut write = |page: Page| {
            let size = page.buffer().len();
            pages.write_page(CompressedPage::new(page, size))
        };
        let (buf, num_values) = (self.dictionary.clone().into(), self.categories);
        let data_start =
            write(Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false })?.bytes_written;
        self.rows.chunks(PAGE_ROWS).try_for_each(|rows| write(self.data_page(rows)).map(drop))?;
        let bytes = Bytes::from(bytes.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.column.clone())
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(self.rows.len() as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(bytes.len() as i64)
            .set_dictionary_page_offset(Some(0))
            .set_data_page_offset(data_start as i64)
            .build()?;
        let (bytes_written, rows_written) = (bytes.len() as u64, self.rows.len() as u64);
        let written = ColumnCloseResult {
            bytes_written,
            rows_written,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok(output.append_column(&bytes, written)?)
    }

    /// A page has the definition levels after their length, then the bits in a code, and then the codes.
    fn data_page(&self, rows: &[Option<u32>]) -> Page {
        let mut page = Vec::new();
        if self.column.max_def_level() > 0 {
            let levels = run_length_encoded(&Vec::from_iter(rows.iter().map(|row| u32::from(row.is_some()))), 1);
            page = [&(levels.len() as u32).to_le_bytes()[..], &levels].concat();
        }
        let bits = self.categories.saturating_sub(1).max(1).ilog2() + 1;
        page.push(bits as u8);
        page.extend(run_length_encoded(&Vec::from_iter(rows.iter().copied().flatten()), bits));
        Page::DataPage {
            buf: page.into(),
            num_values: rows.len() as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        }
    }
}

/// Parquet's run-length encoding of numbers that have this many `bits`: twice the length of each run, and its number.
fn run_length_encoded(numbers: &[u32], bits: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    for run in numbers.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(MAX_RUN)) {
        bytes.push(2 * run.len() as u8);
        bytes.extend(&run[0].to_le_bytes()[..bits.div_ceil(8) as usize]);
    }
    bytes
}
