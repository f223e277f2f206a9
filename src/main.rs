fn main() -> std::process::ExitCode {
    kernelpad::cli::main()
}
