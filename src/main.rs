fn main() -> std::process::ExitCode {
    judged::cli::main()
}
