use std::io;

use clap::ValueEnum;

use crate::cli::{Command, CommonFlags, ReadFlags, SourceFlags};
use crate::error::{Error, Result};
use crate::io::source::{self, FileFormat, RowQuery};
use crate::job::{Context, Input, stages};

/// Turn files, folders, tables, databases and URLs into documents
///
/// Reads text, Markdown, HTML, docx, odt, RTF, EPUB, TEI, PDF, notebooks,
/// CSV, TSV, xlsx, ods, JSON, Parquet,
/// SQLite, WARC and zip, and detects their character sets. A file's id is its path and a page's its URL. Each row of a table is a
/// document, and keeps its other columns. A document that cannot be read is named and the others
/// are still written; then the run fails, unless --skip-bad is given. Each thread holds one
/// document in memory, and tables are streamed.
#[derive(Debug, clap::Parser)]
#[command(name = "ingest")]
pub(crate) struct Args {
    #[command(flatten)]
    sources: SourceFlags,

    /// Keep only the article of a web page, without menus, comments and the like
    #[arg(long, help_heading = CONTENT)]
    main_text: bool,

    /// The text column of a table holds HTML
    #[arg(long, help_heading = CONTENT)]
    html: bool,

    /// Read this table or view of a database, or this sheet of a workbook
    #[arg(long, value_name = "NAME", conflicts_with = "sql", help_heading = CONTENT)]
    table: Option<String>,

    /// Read the rows that this query selects from a database
    #[arg(long, value_name = "QUERY", help_heading = CONTENT)]
    sql: Option<String>,

    /// What text files are, whatever their names and contents suggest
    #[arg(long, value_name = "FORMAT", value_enum, help_heading = CONTENT)]
    from: Option<TextFormat>,

    #[command(flatten)]
    read: ReadFlags,

    #[arg(long = source::PDF_WORKER_FLAG, hide = true, exclusive = true)]
    pdf_worker: bool,
}

const CONTENT: &str = "Content";

#[derive(Debug, Clone, Copy, ValueEnum)]
enum TextFormat {
    Text,
    Html,
    #[value(alias = "tsv")]
    Csv,
    #[value(alias = "jsonl")]
    Json,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Turn a folder of essays into documents
ingest essays/ > essays.jsonl
# Take the texts from one column of a spreadsheet's export
printf 'ID;Answer\\n007;Because it rained.\\n' | ingest --text-field Answer
# Fetch a news story, without the page around it
ingest --main-text https://example.org/story
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        if self.pdf_worker {
            return source::serve_pdf(io::stdin(), io::stdout()).map_err(|error| Error::io("reading a PDF", error));
        }
        let mut sources = self.sources.list()?;
        sources.options.format = self.from.map(|format| match format {
            TextFormat::Text => FileFormat::Text,
            TextFormat::Html => FileFormat::Html,
            TextFormat::Csv => FileFormat::Delimited,
            TextFormat::Json => FileFormat::Json,
        });
        sources.options.rows =
            self.sql.map(RowQuery::Query).or(self.table.map(RowQuery::Table)).unwrap_or(RowQuery::Evident);
        (sources.options.main_text, sources.options.html_column) = (self.main_text, self.html);
        let output = common.output(&sources.files())?;
        stages::ingest(Input::sources(sources).with_options(self.read.options(0)), output, &cx)
    }
}
