//! The choices that turn a text into n-grams. Two collections compare only if theirs agree.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, ErrorKind, Result};

/// Any change to tokens, stop lists or hashing needs a new version, with the old ones kept working.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum Version {
    /// No flag chooses this version. It applies only where a stored recipe names it.
    One = 1,
    /// Spellings that a reader takes for the same word are the same token.
    #[default]
    Two,
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        match given {
            "1" => Ok(Self::One),
            "2" => Ok(Self::Two),
            _ => Err(Error::usage("the versions of the analysis are 1 and 2")),
        }
    }
}

/// A user's own features go through no analysis, so they have no later version.
const FEATURES: &str = "v1 features";

const LANGUAGES: [(&str, &str); 20] = [
    ("ar", "arabic"),
    ("da", "danish"),
    ("de", "german"),
    ("el", "greek"),
    ("en", "english"),
    ("es", "spanish"),
    ("fi", "finnish"),
    ("fr", "french"),
    ("hu", "hungarian"),
    ("it", "italian"),
    ("la", "latin"),
    ("nl", "dutch"),
    ("no", "norwegian"),
    ("pt", "portuguese"),
    ("ro", "romanian"),
    ("ru", "russian"),
    ("sv", "swedish"),
    ("ta", "tamil"),
    ("tr", "turkish"),
    ("none", "none"),
];

/// A language for stems and stop words. Parse it from what `-l` takes, such as `"en"` or `"none"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Language(&'static str);

impl Language {
    pub(crate) const NONE: Self = Self("none");
    pub(crate) const LATIN: Self = Self("la");

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        LANGUAGES.iter().map(|(code, _)| Self(code))
    }

    pub(crate) fn code(self) -> &'static str {
        self.0
    }
}

impl Default for Language {
    fn default() -> Self {
        Self("en")
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let given = given.to_lowercase();
        let found = LANGUAGES.iter().find(|(code, name)| given == *code || given == *name);
        found.map(|(code, _)| Self(code)).ok_or_else(|| {
            let codes: Vec<_> = Self::all().map(Self::code).collect();
            Error::usage(format!("unknown language; use one of {} (`none` suits any text)", codes.join(", ")))
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum StopWords {
    /// The language's own list is removed.
    #[default]
    Standard,
    Kept,
    /// A user's list, known by its digest.
    Custom(u64),
}

/// How text becomes tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Analysis {
    pub version: Version,
    pub language: Language,
    pub no_stem: bool,
    pub stop_words: StopWords,
    pub dehyphenate: bool,
    pub symbols: bool,
    pub operators: bool,
    pub old_spelling: bool,
}

impl Analysis {
    /// The code of the language whose ways of spelling apply. Version 1 knows of none.
    pub fn spelling(self) -> Option<&'static str> {
        (self.version > Version::One).then_some(self.language.code())
    }

    /// Whether words are respelled as wholes, so that they differ from the words of `-l none`.
    pub fn respells_words(self) -> bool {
        self.old_spelling || self.language == Language::LATIN
    }

    /// The analysis that gives the words which runs and phrases are made of, with no stems and no stop words. They are
    /// the words of `-l none`, except that Latin keeps its own spelling rules.
    pub fn of_plain_words(self) -> Self {
        let language = if self.language == Language::LATIN { self.language } else { Language::NONE };
        Self { language, no_stem: true, stop_words: StopWords::Kept, ..self }.canonical()
    }

    /// Without the options that change nothing, so that equal work has equal recipes.
    pub fn canonical(mut self) -> Self {
        self.operators &= !self.symbols;
        if self.language == Language::NONE {
            self.no_stem = false;
            if self.stop_words == StopWords::Kept {
                self.stop_words = StopWords::Standard;
            }
        }
        self
    }
}

/// How tokens become n-grams.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub n: u8,
    pub chars: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self { n: 3, chars: false }
    }
}

/// How far a record has come, and by which choices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recipe {
    Tokens(Analysis),
    Ngrams(Analysis, Shape),
    /// The user's own sets, taken as they are.
    Features,
}

impl Recipe {
    pub fn analysis(self) -> Option<Analysis> {
        match self {
            Self::Tokens(analysis) | Self::Ngrams(analysis, _) => Some(analysis),
            Self::Features => None,
        }
    }

    pub fn shape(self) -> Option<Shape> {
        match self {
            Self::Ngrams(_, shape) => Some(shape),
            _ => None,
        }
    }

    /// The same choices under another version of the analysis.
    pub fn with_version(mut self, version: Version) -> Self {
        if let Self::Tokens(analysis) | Self::Ngrams(analysis, _) = &mut self {
            analysis.version = version;
        }
        self
    }

    /// The error for `found` turning up where `self` is in force.
    pub fn mismatch(self, ours: &str, found: Self, theirs: &str) -> Error {
        let analyses = self.analysis().zip(found.analysis());
        let advice = match analyses.is_some_and(|(ours, theirs)| ours.version != theirs.version) {
            true => {
                "analyse the older index again with `index-build --upgrade OLD -o NEW`, or give raw documents in \
                 place of tokens and n-grams"
            }
            false => "analyse both with the same flags, or give raw documents and no analysis flags",
        };
        Error::new(format!("recipes differ: \"{self}\" for {ours}, but \"{found}\" for {theirs}; {advice}"))
            .with_kind(ErrorKind::RecipeMismatch)
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(analysis) = self.analysis() else { return f.write_str(FEATURES) };
        let flag = |set, name| if set { name } else { "" };
        write!(f, "v{} {}{}", analysis.version as u8, analysis.language.code(), flag(analysis.no_stem, " no-stem"))?;
        match analysis.stop_words {
            StopWords::Standard => {}
            StopWords::Kept => f.write_str(" keep-stopwords")?,
            StopWords::Custom(digest) => write!(f, " stopwords={digest:016x}")?,
        }
        f.write_str(flag(analysis.dehyphenate, " dehyphenate"))?;
        f.write_str(flag(analysis.symbols, " symbols"))?;
        f.write_str(flag(analysis.operators, " operators"))?;
        f.write_str(flag(analysis.old_spelling, " old-spelling"))?;
        self.shape().map_or(Ok(()), |shape| write!(f, " n={}{}", shape.n, flag(shape.chars, " chars")))
    }
}

impl FromStr for Recipe {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let mut words = text.strip_prefix('v')?.split(' ');
            let version = words.next()?.parse().ok()?;
            let language = match words.next()? {
                "features" => return Some(Self::Features),
                code => code.parse().ok()?,
            };
            let mut analysis = Analysis { version, language, ..Analysis::default() };
            let mut shape = None;
            for word in words {
                match word.split_once('=').unwrap_or((word, "")) {
                    ("no-stem", _) => analysis.no_stem = true,
                    ("keep-stopwords", _) => analysis.stop_words = StopWords::Kept,
                    ("stopwords", hex) => analysis.stop_words = StopWords::Custom(u64::from_str_radix(hex, 16).ok()?),
                    ("dehyphenate", _) => analysis.dehyphenate = true,
                    ("symbols", _) if version > Version::One => analysis.symbols = true,
                    ("operators", _) if version > Version::One => analysis.operators = true,
                    ("old-spelling", _) if version > Version::One => analysis.old_spelling = true,
                    ("n", n) => shape = Some(Shape { n: n.parse().ok().filter(|&n| n > 0)?, chars: false }),
                    ("chars", _) => shape.as_mut()?.chars = true,
                    _ => return None,
                }
            }
            Some(shape.map_or(Self::Tokens(analysis), |shape| Self::Ngrams(analysis, shape)))
        };
        let recipe = parse().filter(|recipe| recipe.to_string() == text);
        recipe.ok_or_else(|| Error::new(format!("unknown recipe {text:?}: it may come from a newer retold")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_recipes_as_they_are_written_are_read() {
        let full = "v1 ru no-stem stopwords=00000000000000ff dehyphenate n=5 chars";
        for text in [
            "v1 en",
            "v2 none symbols n=2",
            "v2 la operators old-spelling n=5",
            "v1 features",
            "v1 es keep-stopwords n=3",
            full,
        ] {
            assert_eq!(text.parse::<Recipe>().unwrap().to_string(), text);
        }
        for text in [
            "",
            "v3 en",
            "v2 features",
            "v1 en symbols",
            "v1 en old-spelling",
            "v1 xx",
            "v1 en n=0",
            "v1 en chars",
            "v1 features n=1",
        ] {
            assert!(text.parse::<Recipe>().is_err(), "{text}");
        }
    }
}
