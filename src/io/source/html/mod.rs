//! Web pages: the tree a browser would build, and the title, text and links in it.

mod blocks;
mod formulas;
mod furniture;
mod links;
mod main_text;
mod tree;

use html5ever::ns;
use scraper::Html;

use self::blocks::PageLayout;
pub(crate) use self::links::{Links, links};
use self::tree::{Scripts, elements, parse};
use super::content::FileContent;
use crate::analysis::one_line;
use crate::error::Result;

/// Extracts the title and all visible text or, with `main_only`, the article alone.
pub(crate) fn content(markup: &str, main_only: bool) -> Result<FileContent> {
    let page = parse(markup, Scripts::On)?;
    let title = title(&page);
    let extract = |layout: PageLayout<'_>| {
        let main = main_only.then(|| main_text::extract(&layout, title.as_deref()));
        main.flatten().unwrap_or_else(|| blocks::join(&layout.blocks))
    };
    let mut text = extract(PageLayout::of(page.tree.root(), Scripts::On));
    if text.is_empty() {
        // The page leaves it to a script to show its text.
        drop(page);
        text = extract(PageLayout::of(parse(markup, Scripts::Off)?.tree.root(), Scripts::Off));
    }
    Ok(FileContent { title, text, ..FileContent::default() })
}

fn title(page: &Html) -> Option<String> {
    let titles = elements(page, &["title"]);
    let (node, _) = titles.into_iter().find(|(_, element)| element.name.ns == ns!(html))?;
    let text: String = node.children().filter_map(|child| Some(&**child.value().as_text()?)).collect();
    Some(one_line(&text)).filter(|title| !title.is_empty())
}

#[cfg(test)]
mod tests {
    use super::tree::MAX_DEPTH;
    use super::*;

    fn text(markup: &str) -> String {
        content(markup, false).unwrap().text
    }

    #[test]
    fn blocks_part_words_and_inline_elements_do_not() {
        assert_eq!(text("<h1>One</h1><p>t<b>w</b>o<br>three</p>four"), "One\n\ntwo\nthree\n\nfour");
        assert_eq!(text("<table><tr><td>a<td>b<tr><th>c<td>d</table>"), "a b\n\nc d");
        assert_eq!(text("<button>Yes</button><button>No</button>"), "Yes No");
        assert_eq!(text("<pre>a\n  b</pre> c \n d"), "a\n  b\n\nc d");
    }

    #[test]
    fn what_a_browser_does_not_show_is_left_out() {
        let markup = "<title>T</title><style>p{}</style>seen<script>x</script><template>y</template>\
            <noscript><p>z</noscript><p hidden>h</p><p style='DISPLAY : none'>n</p><!-- c -->\
            <svg><title>icon</title><style>s</style></svg><iframe>frame</iframe>";
        assert_eq!(text(markup), "seen");
    }

    #[test]
    fn a_page_that_needs_scripts_gives_its_fallback() {
        assert_eq!(text("<body><div id=app></div><noscript><p>The post</p></noscript>"), "The post");
    }

    #[test]
    fn the_depth_limit_is_exact() {
        // `html` and `body` are two levels.
        let nested = |depth| "<i>".repeat(depth - 2) + "x" + &"</i>".repeat(depth - 2);
        assert_eq!(text(&nested(MAX_DEPTH)), "x");
        assert!(content(&nested(MAX_DEPTH + 1), false).is_err());
    }
}
