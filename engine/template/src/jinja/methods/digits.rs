//! The two narrower kinds of numeric character that Python tells apart.

use crate::jinja::support::compile;

/// A digit of any script's decimal numbers.
pub fn is_decimal(character: char) -> bool {
    let is_in_class = || compile(r"\d", None, None).ok()?.is_found(character.to_string()).ok();
    if character.is_ascii() { character.is_ascii_digit() } else { is_in_class().unwrap_or(false) }
}

/// Also a raised, lowered or circled digit: Unicode's `Numeric_Type=Digit`.
pub fn is_digit(character: char) -> bool {
    is_decimal(character)
        || matches!(u32::from(character),
            0xb2 | 0xb3 | 0xb9 | 0x1369..=0x1371 | 0x19da | 0x2070 | 0x2074..=0x2079 | 0x2080..=0x2089
            | 0x2460..=0x2468 | 0x2474..=0x247c | 0x2488..=0x2490 | 0x24ea | 0x24f5..=0x24fd | 0x24ff
            | 0x2776..=0x277e | 0x2780..=0x2788 | 0x278a..=0x2792 | 0x10a40..=0x10a43 | 0x10e60..=0x10e68
            | 0x11052..=0x1105a | 0x1f100..=0x1f10a)
}
