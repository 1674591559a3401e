//! Markdown tells formulas from signs that only look like them.

use super::*;

#[test]
fn markdown_has_formulas_and_money() {
    assert_texts(
        markdown,
        &[
            ("# Sum\n\n$ n \\le 5 $, \\(n\\), $a_1 * b_2 * c$", "n≤5, n, a1∗b2∗c"),
            (
                "# Input\n\nfrom $5 to $10,\n\nor 5$ to 10$; `$x$` a\\[i\\] \\$y$",
                "Input from $5 to $10, or 5$ to 10$; $x$ a[i] $y$",
            ),
            ("| a | b |\n|-|-|\n| $\\|s\\| \\le 10$ | $|t|$ |", "ab|s|≤10||t||"),
            ("a `vector<int>` or vector<int>", "a vector<int> or vector<int>"),
        ],
    );
    assert_html(
        markdown,
        &[
            ("10<sup>9</sup>", "10<sup>9</sup>"),
            ("a[^n]\n\n[^n]: b", "href=\"#statement-n\""),
        ],
    );
    let page = &markdown("a\n\n{{nextsample}}\n\nb\n\n{{remainingsamples}}\n\nc")
        .rendering
        .pages[0];
    let html = page.with_samples(["1", "2", "3"].map(String::from));
    assert_eq!(
        ammonia::Builder::empty().clean(&html).to_string().replace('\n', ""),
        "a1b23c"
    );
}

#[test]
fn signs_that_markdown_could_mistake_stay_as_they_are() {
    let as_written = [
        "The map has '$' for gold, and each '$' is worth 5.",
        "pay 5$, or 10$.",
        "MOVE <a> <b>, if a<b and c>d",
        "[1]: # means a wall",
    ];
    assert_texts(markdown, &as_written.map(|source| (source, source)));
    assert_texts(
        markdown,
        &[
            ("$a % b$ and $50\\%$", "a%b and 50%"),
            ("|a|\n|-|\n| $ 5 |\n<!-- | 7 | -->\n| $ 10 |", "a $ 5| $ 10|"),
            ("- costs $\n- pays $", "costs $| pays $|"),
            ("\\[1, n\\] is a range \\(see below\\)", "[1, n] is a range (see below)"),
            ("```\n[1]: # (a) <!-- b -->\n```", "[1]: # (a) <!-- b -->"),
        ],
    );
}
