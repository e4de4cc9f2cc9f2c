fn main() -> std::process::ExitCode {
    retold::command::steno_similar()
}
