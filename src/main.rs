fn main() -> std::process::ExitCode {
    retold::command::retold()
}
