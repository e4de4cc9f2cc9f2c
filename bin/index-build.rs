fn main() -> std::process::ExitCode {
    retold::command::index_build()
}
