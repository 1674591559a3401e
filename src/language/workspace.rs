//! Lays a program's files out for its compiler: their names, their encoding, and the files that the problem adds.

use std::collections::{BTreeSet, HashSet};

use super::entry::{Start, is_called_main, stem_of};
use super::java::JavaSource;
use super::{EntryError, Languages, MustStop, Result, SourceFile, Sources, Toolbox, Toolchain};
use crate::text::{line_at, listed, split_last};

pub struct Workspace {
    pub files: Vec<SourceFile>,
    /// The file or the Java class to start from. It is empty if there is none.
    pub main: String,
    /// The paths that the compiler is given.
    pub sources: Vec<String>,
    /// What its author should know about how the files were read.
    pub notice: Option<String>,
}

/// A program's own files and the included ones, on their way into a workspace.
struct Draft<'a> {
    languages: &'a Languages,
    toolchain: &'a Toolchain,
    own: Vec<SourceFile>,
    included: Vec<SourceFile>,
}

/// Whose file a program starts from.
enum Entry {
    Own(Start),
    Included(Start),
}

impl Languages {
    /// The included file that a submission starts from, in place of any of its own.
    pub fn driver<'a>(&self, language: &str, included: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let mut included = included.into_iter();
        included.find(|path| is_called_main(path) && self.is_source(language, path))
    }
}

impl Draft<'_> {
    fn is_source(&self, path: &str) -> bool {
        self.languages.is_source(&self.toolchain.language, path)
    }

    /// The indices of the program's own sources. A lone file is one, whatever it is called.
    fn own_sources(&self) -> Vec<usize> {
        let indices = 0..self.own.len();
        indices
            .filter(|&index| self.own.len() == 1 || self.is_source(&self.own[index].path))
            .collect()
    }

    fn driver(&self) -> Option<&str> {
        let paths = self.included.iter().map(|file| &*file.path);
        self.languages.driver(&self.toolchain.language, paths)
    }

    /// Some compilers demand UTF-8 even of comments. Returns a sentence about the files that were not.
    fn force_utf8(&mut self) -> Option<String> {
        let recipe = &self.toolchain.recipe;
        let mut places = Vec::new();
        for index in self.own_sources().into_iter().filter(|_| recipe.utf8_source) {
            let SourceFile { path, bytes } = &mut self.own[index];
            if let Err(error) = str::from_utf8(bytes)
                && !recipe.syntax.declares_other_encoding(bytes)
            {
                places.push(format!("{path}, line {}", line_at(bytes, error.valid_up_to())));
                bytes
                    .iter_mut()
                    .filter(|byte| !byte.is_ascii())
                    .for_each(|byte| *byte = b'?');
            }
        }
        let effect = "this is not UTF-8, so each byte of the file that is not ASCII was read as `?`; save it as UTF-8";
        (!places.is_empty()).then(|| format!("{}: {effect}", listed(places)))
    }

    fn entry(&self, named: Option<&str>) -> std::result::Result<Option<Entry>, EntryError> {
        let language = &self.toolchain.language;
        let driver = self.driver();
        if driver.is_none()
            && let Some(start) = self.languages.entry(language, &self.own, named)?
        {
            return Ok(Some(Entry::Own(start)));
        }
        let start = self.languages.entry(language, &self.included, driver)?;
        Ok(start
            .filter(|start| self.is_source(&self.included[start.file].path))
            .map(Entry::Included))
    }

    /// `javac` demands that a file is named for its public class. Of two for one class, it is left to complain.
    fn name_for_classes(&mut self) {
        let mut taken: HashSet<_> = self.own.iter().map(|file| file.path.clone()).collect();
        for index in self.own_sources() {
            let file = &mut self.own[index];
            let name = JavaSource::read(&file.path, &file.bytes).file_name();
            let folder = file.path.strip_suffix(split_last(&file.path).1).unwrap_or_default();
            let path = format!("{folder}{}", name.as_deref().unwrap_or("Main.java"));
            if (name.is_some() || !file.path.ends_with(".java")) && taken.insert(path.clone()) {
                file.path = path;
            }
        }
    }

    /// The files or modules that the included sources import from the solution.
    fn wanted(&self, toolbox: &Toolbox, must_stop: MustStop) -> Result<BTreeSet<String>> {
        let syntax = &self.toolchain.recipe.syntax;
        let sources = self.included.iter().filter(|file| self.is_source(&file.path));
        let mut wanted: BTreeSet<_> = sources.flat_map(|file| syntax.outline(&file.bytes).imports).collect();
        let parts = self.included.iter().flat_map(|file| file.path.split('/'));
        let present: HashSet<_> = parts.flat_map(|part| [part, stem_of(part)]).collect();
        wanted.retain(|name| !present.contains(split_last(name).1) && !name.starts_with('/') && !name.contains(".."));
        // A header that is not there may be the system's, and only a driver imports the solution as a module.
        wanted.retain(|name| match name.contains('.') {
            true => *name == self.own[0].path || self.is_source(name),
            false => self.driver().is_some(),
        });
        if !wanted.is_empty() {
            let installed = toolbox.modules(self.toolchain, must_stop)?;
            wanted.retain(|name| !installed.contains(name));
        }
        Ok(wanted)
    }

    /// A lone file's own name says little: it may be pasted text, or clash with a module as `random.py` does.
    fn name_for_lone(&self, mut wanted: BTreeSet<String>) -> String {
        let path = &self.own[0].path;
        let extensions = self.languages.extensions(&self.toolchain.language);
        let own_extension = path.rsplit_once('.').map(|(_, extension)| extension);
        let extension = own_extension.filter(|own| extensions.contains(own));
        let extension = extension.or(extensions.first().copied()).unwrap_or("txt");

        let is_own = |name: &String| stem_of(name) == stem_of(path);
        if wanted.iter().any(is_own) {
            wanted.retain(is_own);
        }
        let is_taken = self.included.iter().any(|file| file.path.eq_ignore_ascii_case(path));
        match &Vec::from_iter(wanted)[..] {
            [file] if file.contains('.') => file.clone(),
            [module] => format!("{module}.{extension}"),
            _ if self.driver().is_none() => format!("main.{extension}"),
            // A driver may load it by its name, in some way that cannot be seen.
            _ if self.is_source(path) && !is_taken => path.clone(),
            _ => format!("solution.{extension}"),
        }
    }

    /// The sources, without those that another takes in whole. Where the program is all its author's
    /// own, those with a main function other than `main`'s are left out too.
    fn compiled_paths(&self, files: &[SourceFile], main: Option<&str>) -> Vec<String> {
        let syntax = &self.toolchain.recipe.syntax;
        let sources = files
            .iter()
            .filter(|file| files.len() == 1 || self.is_source(&file.path));
        if files.len() == 1 || !syntax.has_main_functions() {
            return sources.map(|file| file.path.clone()).collect();
        }
        let main = main.filter(|_| !self.included.iter().any(|file| self.is_source(&file.path)));
        let outlines: Vec<_> = sources.map(|file| (&file.path, syntax.outline(&file.bytes))).collect();
        let imports = outlines.iter().flat_map(|(_, outline)| &outline.imports);
        let taken_in: HashSet<_> = imports.map(|name| split_last(name).1).collect();
        let compiled = outlines.iter().filter(|(path, outline)| match main {
            Some(main) if outline.can_start => main == *path,
            _ => !taken_in.contains(split_last(path).1),
        });
        compiled.map(|&(path, _)| path.clone()).collect()
    }

    fn finish(self, entry: Option<Entry>, notice: Option<String>) -> Workspace {
        let main = entry.map(|entry| match entry {
            Entry::Own(start) => start.class.unwrap_or_else(|| self.own[start.file].path.clone()),
            Entry::Included(start) => start.class.unwrap_or_else(|| self.included[start.file].path.clone()),
        });
        let is_kept = |file: &&SourceFile| self.included.iter().all(|other| other.path != file.path);
        let files: Vec<_> = self.own.iter().filter(is_kept).chain(&self.included).cloned().collect();
        let sources = self.compiled_paths(&files, main.as_deref());
        // Given any source, the compiler says what is missing.
        let any_source = sources.first().filter(|_| !self.toolchain.recipe.java_classes);
        Workspace {
            main: main.or(any_source.cloned()).unwrap_or_default(),
            files,
            sources,
            notice,
        }
    }
}

impl Toolbox {
    /// The inner error says why there is no program to build.
    pub(super) fn lay_out(
        &self,
        toolchain: &Toolchain,
        sources: Sources,
        must_stop: MustStop,
    ) -> Result<std::result::Result<Workspace, EntryError>> {
        let is_lone_solution = sources.files.len() == 1 && sources.included.is_some();
        let mut draft = Draft {
            languages: &self.languages,
            toolchain,
            own: sources.files,
            included: sources.included.unwrap_or_default(),
        };
        let notice = draft.force_utf8();
        let entry = match draft.entry(sources.entry.as_deref()) {
            Ok(entry) => entry,
            Err(error) => return Ok(Err(error)),
        };
        if toolchain.recipe.java_classes {
            draft.name_for_classes();
        } else if is_lone_solution {
            draft.own[0].path = draft.name_for_lone(draft.wanted(self, must_stop)?);
        }
        Ok(Ok(draft.finish(entry, notice)))
    }
}
