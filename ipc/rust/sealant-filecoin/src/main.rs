//! The program behind `sealant filecoin`.

fn main() -> std::process::ExitCode {
    sealant_filecoin::cli::main()
}
