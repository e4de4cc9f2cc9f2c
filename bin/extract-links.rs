fn main() -> std::process::ExitCode {
    retold::command::extract_links()
}
