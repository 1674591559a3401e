//! Writes HTML that is nested rightly. Paragraphs and inline elements open when there is something to put in them.

#[derive(Clone, PartialEq)]
pub struct Element {
    pub tag: String,
    /// As HTML.
    pub attributes: String,
}

impl Element {
    pub fn new(tag: &str, attributes: &str) -> Self {
        Self {
            tag: tag.into(),
            attributes: attributes.into(),
        }
    }
}

#[derive(Default)]
pub struct Writer {
    html: String,
    /// It writes part of a line, such as a caption, and so makes no paragraphs.
    is_phrase: bool,
    blocks: Vec<Element>,
    inlines: Vec<Element>,
    is_in_paragraph: bool,
    owes_space: bool,
}

impl Writer {
    pub fn for_phrase() -> Self {
        Self {
            is_phrase: true,
            ..Self::default()
        }
    }

    fn open(&mut self, element: &Element) {
        self.html.extend(["<", &element.tag, " ", &element.attributes, ">"]);
    }

    fn close_inlines(&mut self, kept: usize) {
        for element in self.inlines.drain(kept..).rev() {
            self.html.extend(["</", &element.tag, ">"]);
        }
    }

    /// Writes `html` within the inline elements of `style`.
    pub fn write(&mut self, html: &str, style: &[Element]) {
        if !self.is_in_paragraph && !self.is_phrase {
            self.html += "<p>";
        }
        self.is_in_paragraph = true;
        let shared = self
            .inlines
            .iter()
            .zip(style)
            .take_while(|(open, wanted)| open == wanted)
            .count();
        self.close_inlines(shared);
        if std::mem::take(&mut self.owes_space) {
            self.html.push(' ');
        }
        for element in &style[shared..] {
            self.open(element);
            self.inlines.push(element.clone());
        }
        self.html += html;
    }

    pub fn space(&mut self) {
        self.owes_space = self.is_in_paragraph;
    }

    pub fn take_back_space(&mut self) {
        self.owes_space = false;
    }

    pub fn break_line(&mut self) {
        if self.is_in_paragraph {
            self.html += "<br>";
        }
        self.owes_space = false;
    }

    pub fn end_paragraph(&mut self) {
        self.close_inlines(0);
        if std::mem::take(&mut self.is_in_paragraph) {
            self.html += if self.is_phrase { " " } else { "</p>" };
        }
        self.owes_space = false;
    }

    pub fn write_block(&mut self, html: &str) {
        self.end_paragraph();
        self.html += html;
    }

    pub fn open_block(&mut self, element: Element) {
        self.end_paragraph();
        self.open(&element);
        self.blocks.push(element);
    }

    /// How many blocks are open.
    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    pub fn close_blocks(&mut self, depth: usize) {
        if depth < self.blocks.len() {
            self.end_paragraph();
            for element in self.blocks.drain(depth..).rev() {
                self.html.extend(["</", &element.tag, ">"]);
            }
        }
    }

    pub fn finish(mut self) -> String {
        self.close_blocks(0);
        self.end_paragraph();
        self.html.trim_end_matches(' ').into()
    }
}
