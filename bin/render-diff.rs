fn main() -> std::process::ExitCode {
    retold::command::render_diff()
}
