fn main() -> std::process::ExitCode {
    retold::command::reprints()
}
