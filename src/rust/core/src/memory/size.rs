//! Amounts of memory as people write and read them.

use std::fmt;

use crate::backend::Capacity;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Size {
    Bytes(u64),
    /// Of the device's total memory.
    Fraction(f64),
    /// As if no limit had been set.
    Unlimited,
}

impl Size {
    /// Reads `2GB`, `1.5 GiB`, `512M`, `2e9`, `50%` or `Inf`. An error names `setting`.
    pub fn parse(text: &str, setting: &str) -> Result<Size> {
        Self::read(&text.trim().to_ascii_lowercase()).ok_or_else(|| {
            Error::Argument(format!(
                "{setting} must be a positive number of bytes, or a size such as \"2GB\", \
                 \"512 MiB\" or \"50%\", not \"{text}\"."
            ))
        })
    }

    fn read(text: &str) -> Option<Size> {
        if text == "inf" {
            return Some(Size::Unlimited);
        }
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
        let (number, unit) = (digits.trim_end().parse::<f64>().ok()?, &text[digits.len()..]);
        if unit == "%" {
            return (number > 0.0 && number <= 100.0).then_some(Size::Fraction(number / 100.0));
        }
        let prefix = unit.strip_suffix('b').unwrap_or(unit);
        let (letter, base) = match prefix.strip_suffix('i') {
            Some("") => return None,
            Some(letter) => (letter, 1024f64),
            None => (prefix, 1000f64),
        };
        let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == letter)?;
        let bytes = number * base.powi(power as i32);
        (bytes >= 1.0 && bytes.is_finite()).then_some(Size::Bytes(bytes.round() as u64))
    }

    pub fn of(self, capacity: Capacity) -> u64 {
        match self {
            Size::Bytes(bytes) => bytes,
            Size::Fraction(fraction) => (capacity.total as f64 * fraction) as u64,
            Size::Unlimited => capacity.usable,
        }
    }
}

/// Displays a number of bytes in decimal units.
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (mut value, mut unit) = (self.0 as f64, "B");
        for larger in ["kB", "MB", "GB", "TB", "PB"] {
            if value >= 999.995 {
                (value, unit) = (value / 1000.0, larger);
            }
        }
        write!(out, "{} {unit}", (value * 100.0).round() / 100.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sizes_as_people_type_them() {
        for (text, bytes) in [
            ("2GB", 2_000_000_000),
            (" 2 gb ", 2_000_000_000),
            ("1.5GiB", 3 << 29),
            ("512M", 512_000_000),
            ("2e9", 2_000_000_000),
            ("4e+09", 4_000_000_000),
            ("100 B", 100),
            ("50%", 500),
            ("Inf", 800),
        ] {
            assert_eq!(
                Size::parse(text, "limit").unwrap().of(Capacity {
                    total: 1000,
                    free: 0,
                    usable: 800
                }),
                bytes,
                "{text}"
            );
        }
    }

    #[test]
    fn names_the_setting_when_it_refuses() {
        for text in ["", "1,5GB", "-1GB", "0", "lots", "2XB", "2iB", "101%", "0%", "NaN", "2 é"] {
            let message = Size::parse(text, "THE_LIMIT").unwrap_err().to_string();
            assert!(message.starts_with("THE_LIMIT must be"), "{text}");
        }
    }

    #[test]
    fn displays_decimal_units() {
        let shown = [0, 999, 1500, 999_999, 85_017_493_504].map(|bytes| Bytes(bytes).to_string());
        assert_eq!(shown, ["0 B", "999 B", "1.5 kB", "1 MB", "85.02 GB"]);
    }
}
