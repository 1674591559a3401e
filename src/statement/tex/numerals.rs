//! Numbers as LaTeX writes them.

const ROMAN: [(i64, &str); 9] = [
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];

fn roman(mut value: i64) -> String {
    let mut numeral = String::new();
    for (worth, letters) in ROMAN {
        numeral += &letters.repeat((value / worth) as usize);
        value %= worth;
    }
    numeral
}

/// A counter's value as `\arabic`, `\alph`, `\Alph`, `\roman` or `\Roman` gives it. One that the style cannot write is given in digits.
pub fn numeral(style: &str, value: i64) -> String {
    match (style, value) {
        ("alph", 1..=26) => char::from(b'a' + value as u8 - 1).into(),
        ("Alph", 1..=26) => char::from(b'A' + value as u8 - 1).into(),
        ("roman", 1..400) => roman(value),
        ("Roman", 1..400) => roman(value).to_uppercase(),
        _ => value.to_string(),
    }
}

/// A whole number of five digits or more with thin spaces, as siunitx writes it. Anything else stays as it is.
pub fn grouped(number: &str) -> String {
    if number.len() < 5 || !number.bytes().all(|byte| byte.is_ascii_digit()) {
        return number.into();
    }
    let groups: Vec<_> = number
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join("\\,")
}
