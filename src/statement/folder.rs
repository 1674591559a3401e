//! The files that statements can use: finding one by name, and making a figure of it.

use hayro_svg::hayro_syntax::Pdf;
use hayro_svg::{RenderCache, SvgRenderSettings};
use imagesize::ImageType;

use super::tex::PIXELS_IN_POINT;
use super::{Contents, Effort, Figure, Job, Rendered};
use crate::model::ContentHash;
use crate::text::folded;

/// Why a file cannot be used, in words that follow "which".
pub type Obstacle = &'static str;

const TOO_LARGE: Obstacle = "is too large";

/// A picture that a page can show.
pub struct Image {
    pub address: String,
    /// Width and height in pixels. An SVG says its own.
    pub size: Option<[usize; 2]>,
}

pub struct Folder<'a> {
    pub job: &'a Job,
    contents: &'a Contents,
    pub effort: Effort,
    pub rendered: Rendered,
}

/// `name` as seen from the folder `from`, without `.` and `..`. Absent if it leads out of the problem.
fn resolved(from: &str, name: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in from.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

impl<'a> Folder<'a> {
    pub fn new(job: &'a Job, contents: &'a Contents, effort: Effort) -> Self {
        Self {
            job,
            contents,
            effort,
            rendered: Rendered::default(),
        }
    }

    /// Letter case counts only among files that differ in nothing else, since it does not where most authors work.
    pub fn find(&self, from: &str, name: &str) -> Option<(&'a str, ContentHash)> {
        let wanted = resolved(from, name)?;
        let files = &self.job.statement.files;
        let alike = || files.iter().find(|(path, _)| folded(path) == folded(&wanted));
        let (path, &hash) = files.get_key_value(&wanted).or_else(alike)?;
        Some((path, hash))
    }

    pub fn bytes(&self, hash: ContentHash) -> Result<&'a [u8], Obstacle> {
        self.contents.get(&hash).map(Vec::as_slice).ok_or(TOO_LARGE)
    }

    pub fn address(&self, path: &str) -> String {
        super::file_address(&self.job.base, path)
    }

    fn offer(&mut self, path: String, figure: Figure, size: Option<[usize; 2]>) -> Image {
        let address = self.address(&path);
        self.rendered.rendering.figures.insert(path, figure);
        Image { address, size }
    }

    pub fn pdf(&self, hash: ContentHash) -> Result<Pdf, Obstacle> {
        if self.effort != Effort::Everything {
            return Err("is a PDF, and drawing this problem's PDFs takes too much time or memory");
        }
        Pdf::new(self.bytes(hash)?.to_vec()).map_err(|_| "is damaged or has a password")
    }

    /// Pages count from 1.
    pub fn draw(&mut self, hash: ContentHash, pdf: &Pdf, number: usize) -> Result<Image, Obstacle> {
        let page = pdf.pages().get(number.wrapping_sub(1)).ok_or("has no such page")?;
        let path = format!("figures/{hash}-{number}.svg");
        let settings = SvgRenderSettings::default();
        let draw = || hayro_svg::convert(page, &RenderCache::new(), &Default::default(), &settings);
        self.rendered.drawings.entry(path.clone()).or_insert_with(draw);
        let points: [f32; 2] = page.render_dimensions().into();
        let size = points.map(|length| (f64::from(length) * PIXELS_IN_POINT).round() as usize);
        Ok(self.offer(path, Figure::Drawn, Some(size)))
    }

    /// What a file is goes by its bytes, whatever it is called.
    pub fn image(&mut self, hash: ContentHash, page: usize) -> Result<Image, Obstacle> {
        let bytes = self.bytes(hash)?;
        let ending = match imagesize::image_type(bytes) {
            Ok(ImageType::Png) => "png",
            Ok(ImageType::Jpeg) => "jpg",
            Ok(ImageType::Gif) => "gif",
            Ok(ImageType::Webp) => "webp",
            _ if bytes.starts_with(b"%PDF") => return self.draw(hash, &self.pdf(hash)?, page),
            _ if memchr::memmem::find(bytes, b"<svg").is_some() => "svg",
            _ => return Err("is no PNG, JPEG, GIF, WebP, SVG or PDF"),
        };
        let size = imagesize::blob_size(bytes).ok().map(|size| [size.width, size.height]);
        Ok(self.offer(format!("figures/{hash}.{ending}"), Figure::Stored(hash), size))
    }
}
