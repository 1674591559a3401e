//! The LaTeX of problem statements as Markdown. Of a command that is not known, the text is kept.

/// Past this, braces are not looked into.
const DEEPEST: usize = 32;

pub fn to_markdown(tex: &str) -> String {
    let mut reader = Reader {
        rest: tex,
        out: String::new(),
        table_rows: None,
        is_code: false,
    };
    reader.read(0);
    reader.out
}

struct Reader<'a> {
    rest: &'a str,
    out: String,
    /// Inside a table: how many rows have ended, and how many columns the first has.
    table_rows: Option<(usize, usize)>,
    is_code: bool,
}

impl<'a> Reader<'a> {
    fn until(&mut self, end: &str) -> &'a str {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn text(&mut self, c: char) {
        if c.is_ascii_punctuation() && !self.is_code {
            self.out.push('\\');
        }
        self.out.push(c);
    }

    fn formula(&mut self, end: &str, mark: &str) {
        let source = self.until(end).split_whitespace().collect::<Vec<_>>().join(" ");
        let source = if self.table_rows.is_some() {
            source.replace('|', "\\vert ")
        } else {
            source
        };
        self.out.extend([mark, source.trim_end(), mark]);
    }

    /// Reads up to the brace that closes this group.
    fn read(&mut self, depth: usize) {
        while let Some(c) = self.rest.chars().next() {
            self.rest = &self.rest[c.len_utf8()..];
            match c {
                '}' if depth > 0 => return,
                '{' if depth < DEEPEST => self.read(depth + 1),
                '%' => drop(self.until("\n")),
                '$' if self.eat("$") => self.formula("$$", "$$"),
                '$' => self.formula("$", "$"),
                '\\' => self.command(depth),
                '~' => self.out.push('\u{a0}'),
                '`' if self.eat("`") => self.out.push('“'),
                '\'' if self.eat("'") => self.out.push('”'),
                '-' if !self.is_code && self.eat("--") => self.out.push('—'),
                '-' if !self.is_code && self.eat("-") => self.out.push('–'),
                '&' if let Some((rows, columns)) = &mut self.table_rows => {
                    *columns += usize::from(*rows == 0);
                    self.out.push('|');
                }
                '\n' if self.table_rows.is_none() => self.out.push('\n'),
                // An indented line would be code.
                _ if c.is_whitespace() => self.out.extend((!self.out.ends_with(['\n', ' '])).then_some(' ')),
                _ => self.text(c),
            }
        }
    }

    fn argument(&mut self, before: &str, after: &str, depth: usize) {
        if depth < DEEPEST && self.eat("{") {
            self.out += before;
            self.read(depth + 1);
            self.out.truncate(self.out.trim_end_matches(' ').len());
            self.out += after;
        }
    }

    fn skip_arguments(&mut self, count: usize, depth: usize) {
        let kept = std::mem::take(&mut self.out);
        (0..count).for_each(|_| self.argument("", "", depth));
        self.out = kept;
    }

    fn skip_option(&mut self) {
        if self.eat("[") {
            self.until("]");
        }
    }

    fn command(&mut self, depth: usize) {
        let letters = self
            .rest
            .find(|c: char| !c.is_ascii_alphabetic())
            .unwrap_or(self.rest.len());
        let (name, rest) = self
            .rest
            .split_at(letters.max(self.rest.ceil_char_boundary(1.min(self.rest.len()))));
        self.rest = if letters > 0 {
            rest.trim_start_matches('*')
        } else {
            rest
        };
        match name {
            "section" => self.argument("\n\n## ", "\n\n", depth),
            "subsection" | "subsubsection" | "paragraph" => self.argument("\n\n### ", "\n\n", depth),
            "emph" | "textit" | "caption" => self.argument("*", "*", depth),
            "textbf" => self.argument("**", "**", depth),
            "texttt" => {
                let was_code = std::mem::replace(&mut self.is_code, true);
                self.argument("` ", " `", depth);
                self.is_code = was_code;
            }
            "verb" if let Some((mark, rest)) = self.rest.split_at_checked(1) => {
                self.rest = rest;
                let code = self.until(mark);
                self.out.extend(["`` ", code, " ``"]);
            }
            "problemname" | "label" | "ref" | "vspace" | "hspace" | "href" | "cline" => self.skip_arguments(1, depth),
            "illustration" => self.skip_arguments(3, depth),
            "includegraphics" => {
                self.skip_option();
                self.argument("![", "]()", depth);
            }
            "item" => self.out += "\n- ",
            "ldots" | "dots" => self.out.push('…'),
            "(" => self.formula("\\)", "$"),
            "[" => self.formula("\\]", "$$"),
            "\\" => self.end_row(),
            "footnote" => self.argument(" (", ")", depth),
            "begin" | "end" if self.eat("{") => self.environment(name == "begin", depth),
            "," | ";" | " " => self.out.push(' '),
            _ if letters == 0 => name.chars().for_each(|c| self.text(c)),
            _ => {}
        }
    }

    fn end_row(&mut self) {
        let Some((rows, columns)) = &mut self.table_rows else {
            return self.out += "  \n";
        };
        self.out += &if *rows == 0 {
            format!("|\n|{}\n|", "-|".repeat(*columns))
        } else {
            "|\n|".into()
        };
        *rows += 1;
    }

    fn environment(&mut self, begins: bool, depth: usize) {
        let name = self.until("}");
        let end = format!("\\end{{{name}}}");
        match name.trim_end_matches('*') {
            "tabular" if begins => {
                self.skip_arguments(1, depth);
                self.table_rows = Some((0, 1));
                self.out += "\n\n|";
                return;
            }
            "tabular" => {
                if let Some((0, _)) = self.table_rows {
                    self.end_row();
                }
                self.table_rows = None;
                self.out.truncate(self.out.trim_end_matches([' ', '|']).len());
            }
            "verbatim" | "lstlisting" if begins => {
                let code = self.until(&end).trim_matches(['\r', '\n']);
                self.out.extend(["\n\n````\n", code, "\n````"]);
            }
            "equation" | "displaymath" if begins => self.formula(&end, "$$"),
            "align" | "gather" if begins => {
                let source = self.until(&end).split_whitespace().collect::<Vec<_>>().join(" ");
                self.out += &format!("$$\\begin{{{name}}}{source}{end}$$");
            }
            _ if begins => self.skip_option(),
            _ => {}
        }
        self.out += "\n\n";
    }
}
