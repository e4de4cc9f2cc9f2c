//! Tells a page's furniture (menus, comments, captions, promotions) by the names that HTML, ARIA
//! and web designers in general give it. No rule here may be about one site.

use scraper::node::Element;

/// How sure a name makes it that an element is not part of the article.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Suspicion {
    None,
    /// Also said of wrappers around the article, as in `has-sidebar` or `ad-free`.
    Likely,
    /// May well hold more prose than the article does.
    Certain,
}

const CERTAIN_WORDS: &[&str] =
    &["comment", "comments", "commentlist", "cookie", "cookies", "consent", "gdpr", "footer", "related"];

const LIKELY_WORDS: &[&str] = &[
    "ad",
    "ads",
    "advert",
    "advertisement",
    "advertising",
    "attribution",
    "author",
    "banner",
    "bio",
    "breadcrumb",
    "breadcrumbs",
    "btn",
    "button",
    "byline",
    "caption",
    "carousel",
    "copyright",
    "credit",
    "credits",
    "cta",
    "date",
    "dateline",
    "disclaimer",
    "disclosure",
    "follow",
    "gallery",
    "login",
    "masthead",
    "menu",
    "meta",
    "metadata",
    "modal",
    "nav",
    "navbar",
    "navigation",
    "newsletter",
    "nocontent",
    "pager",
    "pagination",
    "popular",
    "popup",
    "promo",
    "promotion",
    "rail",
    "rating",
    "recirc",
    "recommended",
    "recommendations",
    "reply",
    "respond",
    "share",
    "sharing",
    "sidebar",
    "signup",
    "slideshow",
    "sponsor",
    "sponsored",
    "subscribe",
    "subscription",
    "tags",
    "teaser",
    "timestamp",
    "toolbar",
    "tooltip",
    "trending",
    "widget",
];

/// After one of these, the rest of a class name describes the article: `tag-cookies`, `has-ads`.
const QUALIFIERS: &[&str] = &["tag", "category", "has", "with", "no", "is"];

pub(super) fn suspicion(element: &Element) -> Suspicion {
    let by_tag = match element.name() {
        "html" | "body" | "main" => return Suspicion::None,
        "nav" | "footer" | "select" | "textarea" | "dialog" => Suspicion::Certain,
        "aside" | "header" | "form" | "figcaption" | "menu" | "button" | "search" => Suspicion::Likely,
        _ => Suspicion::None,
    };
    let by_role = match element.attr("role").unwrap_or_default() {
        "navigation" | "contentinfo" | "dialog" | "alertdialog" => Suspicion::Certain,
        "banner" | "complementary" | "menu" | "search" | "toolbar" | "button" | "tooltip" => Suspicion::Likely,
        _ => Suspicion::None,
    };
    let by_name = names(element).map(suspicion_of_name);
    by_name.chain([by_role]).fold(by_tag, |most, next| if next > most { next } else { most })
}

/// Furniture inside a paragraph. Fewer names count here: a date or an author may be in a sentence.
pub(super) fn is_inline_furniture(element: &Element) -> bool {
    const WORDS: &[&str] = &["caption", "credit", "tooltip", "popup", "rollover", "share", "advertisement"];
    const FOR_SCREEN_READERS: &[&str] = &["sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"];
    matches!(element.name(), "button" | "svg" | "label")
        || names(element)
            .any(|name| FOR_SCREEN_READERS.contains(&name) || words(name).any(|word| is_among(word, WORDS)))
}

/// Whether the page itself marks the element as the body of its article.
pub(super) fn is_article_body(element: &Element) -> bool {
    names(element).any(|name| {
        let words: Vec<_> = words(name).collect();
        matches!(words[..], [.., owner, part]
            if is_among(owner, &["article", "entry", "post", "story"]) && is_among(part, &["body", "content", "text"]))
    })
}

fn suspicion_of_name(name: &str) -> Suspicion {
    let mut found = Suspicion::None;
    for word in words(name).take_while(|word| !is_among(word, QUALIFIERS)) {
        if is_among(word, CERTAIN_WORDS) {
            return Suspicion::Certain;
        }
        if is_among(word, LIKELY_WORDS) {
            found = Suspicion::Likely;
        }
    }
    found
}

fn names(element: &Element) -> impl Iterator<Item = &str> {
    let naming = element.attrs().filter(|(attribute, _)| matches!(*attribute, "class" | "id" | "itemprop"));
    naming.flat_map(|(_, value)| value.split_ascii_whitespace())
}

/// Splits `share-bar`, `share_bar` and `shareBar` alike.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character: char| !character.is_ascii_alphabetic());
        let ends = |pair: &[u8]| {
            !pair[1].is_ascii_alphabetic() || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        let length = rest.as_bytes().windows(2).position(ends).map_or(rest.len(), |last| last + 1);
        let (word, after) = rest.split_at(length);
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
