//! The one error type, with the codes of `io/base/error.h`.

use std::{fmt, io};

/// The result of any call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A stable error code. A newer agent may send one that has no constant here.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(pub u16);

macro_rules! codes {
    ($($constant:ident = $number:literal $name:literal,)*) => {
        impl Code {
            $(#[doc = concat!("`", $name, "`")] pub const $constant: Code = Code($number);)*

            /// The name that logs and the manual use.
            pub fn name(self) -> &'static str {
                match self.0 {
                    $($number => $name,)*
                    _ => "unknown",
                }
            }
        }
    };
}

codes! {
    INTERNAL = 1 "internal",
    BAD_ARGUMENT = 2 "bad_argument",
    NO_AGENT = 3 "no_agent",
    CONNECTION_LOST = 4 "connection_lost",
    MALFORMED_MESSAGE = 5 "malformed_message",
    UNSUPPORTED_VERSION = 6 "unsupported_version",
    PERMISSION_DENIED = 7 "permission_denied",
    LIMIT_EXCEEDED = 8 "limit_exceeded",
    OUT_OF_MEMORY = 9 "out_of_memory",
    CANCELLED = 10 "cancelled",
    DRAINING = 11 "draining",
    NOT_FOUND = 12 "not_found",
    IO_FAILED = 13 "io_failed",
    SRS_TRUNCATED = 14 "srs_truncated",
    SRS_CORRUPT = 15 "srs_corrupt",
    SRS_MISMATCH = 16 "srs_mismatch",
    WITNESS_MALFORMED = 17 "witness_malformed",
    VALUE_NOT_IN_FIELD = 18 "value_not_in_field",
    WITNESS_UNSATISFIED = 19 "witness_unsatisfied",
    PROOF_CHECK_FAILED = 20 "proof_check_failed",
    DEVICE_FAILED = 21 "device_failed",
    DEVICE_LOST = 22 "device_lost",
    NO_DEVICE = 23 "no_device",
    FALLBACK_REFUSED = 24 "fallback_refused",
    MALFORMED_INPUT = 25 "malformed_input",
    IN_USE = 26 "in_use",
    VANILLA_INVALID = 27 "vanilla_invalid",
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A code, and a message that names the thing, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: Code,
    message: String,
    pub(crate) faulty_sectors: Vec<u64>,
    /// The wait for the agent is already spent.
    pub(crate) is_final: bool,
}

impl Error {
    /// Control characters are escaped, so the message is safe in a log line or on a terminal.
    pub fn new(code: Code, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref());
        Self { code, message, faulty_sectors: Vec::new(), is_final: false }
    }

    /// An error of the system, met while trying to do `action`.
    pub fn io(action: impl fmt::Display, cause: &io::Error) -> Self {
        let code = match cause.kind() {
            io::ErrorKind::NotFound => Code::NOT_FOUND,
            io::ErrorKind::PermissionDenied => Code::PERMISSION_DENIED,
            _ => Code::IO_FAILED,
        };
        Self::new(code, format!("cannot {action}: {cause}"))
    }

    /// What kind of failure it is.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The text, without the code.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The sectors of a PoSt whose vanilla proofs do not hold.
    pub fn faulty_sectors(&self) -> &[u64] {
        &self.faulty_sectors
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sealant: {}: {}", self.code.name(), self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            clean.extend(character.escape_default());
        } else {
            clean.push(character);
        }
    }
    clean
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_those_of_the_header() {
        let enumerators: Vec<_> = include_str!("../../../../io/base/error.h")
            .lines()
            .filter_map(|line| line.trim().split_once(',')?.0.split_once(" = "))
            .filter_map(|(name, number)| Some((name, Code(number.parse().ok()?))))
            .collect();
        assert!(enumerators.len() >= 27);
        for (name, code) in enumerators {
            assert_eq!(code.name(), name);
        }
        assert_eq!(Code(60_000).name(), "unknown");
    }

    #[test]
    fn a_message_stays_on_one_line() {
        let error = Error::new(Code::NOT_FOUND, "é\n\x1b[2J");
        assert_eq!(error.to_string(), r"sealant: not_found: é\n\u{1b}[2J");
    }
}
