//! Makes a command's man page from its flags, and checks the one in `man/` against it.

use std::path::Path;

use super::Command;

const EXIT_STATUS: &str = r#".SH "EXIT STATUS"
.TP
0
Success, whether or not anything matched. A closed output pipe counts as success.
.TP
1
A failure. A file named with \fB\-o\fR is left as it was.
.TP
2
Wrong usage.
.SH "SEE ALSO"
\fBretold\fR(7), \fBretold\-records\fR(5), \fBretold\-index\fR(5)
"#;

fn page<C: Command>() -> std::io::Result<String> {
    let definition = super::run::definition::<C>();
    let title = definition.get_name().to_uppercase();
    let man = clap_mangen::Man::new(definition.after_help(None::<&str>)).title(title);
    let man = man.source(concat!("retold ", env!("CARGO_PKG_VERSION"))).manual("retold manual");
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).into_owned() + ".SH EXAMPLES\n";
    for line in C::EXAMPLES.trim().lines().filter(|line| !line.is_empty()) {
        let roff = line.replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
        page += &match roff.strip_prefix("# ") {
            Some(comment) => format!(".PP\n\\&{comment}:\n"),
            None => format!(".IP\n.EX\n\\&{roff}\n.EE\n"),
        };
    }
    Ok(page + EXIT_STATUS)
}

/// Fails if the committed man page of the command is stale.
pub(crate) fn check<C: Command>() {
    check_generated(&format!("man/{}.1", C::command().get_name()), &page::<C>().unwrap());
}

/// Fails unless the project's file `name` holds `content`. With `UPDATE_MAN=1` this writes the file instead.
pub(crate) fn check_generated(name: &str, content: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if std::env::var_os("UPDATE_MAN").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap_or_default();
    assert!(committed == content, "{name} is stale: run `UPDATE_MAN=1 cargo test --lib`");
}
