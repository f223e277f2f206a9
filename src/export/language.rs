//! The languages that a host can be written in.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    C,
    Rust,
    Python,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::C, Self::Rust, Self::Python];

    pub fn name(self) -> &'static str {
        ["C", "Rust", "Python"][self as usize]
    }

    /// What builds and runs the host, in its folder.
    pub fn command(self) -> &'static str {
        ["make && ./host", "cargo run --release", "python3 host.py"][self as usize]
    }
}
