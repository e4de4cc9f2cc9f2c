// No launcher: programs start it for single documents, where a second start would show.
fn main() -> std::process::ExitCode {
    retold::command::query()
}
