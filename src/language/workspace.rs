//! Lays a program's files out for its compiler: their names, their encoding, and the files that the problem adds.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::entry::{Start, entry_among};
use super::java::{JavaSource, without_package};
use super::role::{Role, is_called_main, is_in_test_folder, is_project_file, stem_of};
use super::{EntryError, Languages, MustStop, Result, SourceFile, Sources, Toolbox, Toolchain};
use crate::text::{line_at, listed, printable, split_last};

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
    /// Its own sources that are for other ends, such as tests. They are there to be read, and are not built.
    aside: Vec<SourceFile>,
    included: Vec<SourceFile>,
}

impl Languages {
    /// The included file that a submission starts from, in place of any of its own.
    fn driver<'a>(&self, language: &str, included: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let mut included = included.into_iter();
        included.find(|path| is_called_main(path) && self.is_source(language, path))
    }

    /// `includes` has a problem's files by their paths, for each name of a language.
    pub fn has_driver<T>(&self, language: &str, includes: &BTreeMap<String, BTreeMap<String, T>>) -> bool {
        let paths = self.included(language, includes).into_iter().flat_map(BTreeMap::keys);
        self.driver(language, paths.map(String::as_str)).is_some()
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

    /// What `{main}` is where the problem has a main function and the program has none, or a driver.
    fn included_main(&self) -> std::result::Result<Option<String>, EntryError> {
        let start = (self.languages).entry(&self.toolchain.language, &self.included, self.driver())?;
        let start = start.filter(|start| self.is_source(&self.included[start.file].path));
        Ok(start.map(|start| start.class.unwrap_or_else(|| self.included[start.file].path.clone())))
    }

    /// Sets aside tests, and sources that are a second program. Some source always stays.
    fn set_aside_strangers(&mut self, starts: &[Start], entry: Option<&Start>) {
        if self.own.len() == 1 {
            return;
        }
        let language = &self.toolchain.language;
        let recipe = &self.toolchain.recipe;
        let included_starts = self.languages.starts(language, &self.included);
        let taken_classes: HashSet<_> = included_starts
            .iter()
            .chain(entry)
            .flat_map(|start| &start.class)
            .collect();
        let is_second_program = |start: &Start| match &start.class {
            Some(class) => taken_classes.contains(class),
            None => recipe.syntax.has_main_functions() || entry.is_some() && !start.is_used,
        };
        let second_programs: HashSet<_> = (starts.iter().filter(|start| is_second_program(start)))
            .map(|start| start.file)
            .collect();
        let entry_file = entry.map(|start| start.file);
        // A folder called `test` may as well be the program's own.
        let starts_among_tests = entry_file.is_some_and(|index| is_in_test_folder(&self.own[index].path));
        let is_test = |file: &SourceFile| {
            let outline = recipe.syntax.outline(&file.bytes);
            Role::of(&file.path, &outline, &HashSet::new()) == Role::Test
                && (outline.uses_test_library || !starts_among_tests)
        };

        let sources = self.own_sources();
        let is_stranger = |&index: &usize| {
            Some(index) != entry_file && (second_programs.contains(&index) || is_test(&self.own[index]))
        };
        let strangers: Vec<_> = sources.iter().copied().filter(is_stranger).collect();
        if strangers.len() < sources.len() {
            for index in strangers.into_iter().rev() {
                self.aside.push(self.own.remove(index));
            }
        }
    }

    /// Makes a folder the top one, if it holds all the sources.
    fn lift(&mut self, folder: &str) {
        let prefix = format!("{folder}/");
        if self
            .own_sources()
            .iter()
            .all(|&index| self.own[index].path.starts_with(&prefix))
        {
            for file in &mut self.own {
                file.path = file.path.strip_prefix(&prefix).unwrap_or(&file.path).into();
            }
        }
    }

    /// Of the folders of these files, the one nearest to the top.
    fn top_folder(&self, indices: impl IntoIterator<Item = usize>) -> String {
        let folders = indices.into_iter().map(|index| split_last(&self.own[index].path).0);
        folders.min_by_key(|folder| folder.len()).unwrap_or_default().into()
    }

    /// A README or a report may lie beside the project's own folder. Nor may that have the executable's name.
    fn lift_project(&mut self) {
        let manifests = (0..self.own.len()).filter(|&index| is_project_file(&self.own[index].path));
        self.lift(&self.top_folder(manifests));
        if let Some(executable) = self.toolchain.recipe.executable() {
            self.lift(executable);
        }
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

    /// An editor puts a new Java class into a package, where a driver that is in none cannot find it.
    fn leave_package(&mut self) {
        let has_package = |file: &SourceFile| !JavaSource::read(&file.path, &file.bytes).package.is_empty();
        if let [file] = &mut self.own[..]
            && has_package(file)
            && !self.included.iter().any(has_package)
        {
            file.bytes = without_package(&file.bytes);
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
            true => self.own.iter().any(|file| file.path == *name) || self.is_source(name),
            false => self.driver().is_some(),
        });
        if !wanted.is_empty() {
            let installed = toolbox.modules(self.toolchain, must_stop)?;
            wanted.retain(|name| !installed.contains(name));
        }
        Ok(wanted)
    }

    /// A solution's own name says little: it may be pasted text, or clash with a module as `random.py` does.
    fn name_for_solution(&self, path: &str, mut wanted: BTreeSet<String>) -> String {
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
            _ if self.is_source(path) && !is_taken => path.into(),
            _ => format!("solution.{extension}"),
        }
    }

    /// Gives one of several sources the name that a driver imports, unless a file has it. Returns a
    /// sentence about that.
    fn supply_driver(
        &mut self,
        wanted: BTreeSet<String>,
        named: Option<&str>,
    ) -> std::result::Result<Option<String>, EntryError> {
        self.lift(&self.top_folder(self.own_sources()));
        let [name] = Vec::from_iter(&wanted)[..] else {
            return Ok(None);
        };
        let has_name = |file: &&SourceFile| {
            let top = file.path.split('/').next().unwrap_or_default();
            top == name || stem_of(top) == name && self.is_source(top)
        };
        if let Some(file) = self.own.iter().find(has_name) {
            return match named.filter(|named| !stem_of(named).eq_ignore_ascii_case(stem_of(name))) {
                Some(named) => Err(EntryError::Unknown {
                    named: named.into(),
                    candidates: vec![file.path.clone()],
                }),
                None => Ok(None),
            };
        }
        let mut sources = self.own_sources();
        let had_choice = sources.len() > 1;
        sources.retain(|&index| !had_choice || stem_of(&self.own[index].path).eq_ignore_ascii_case(stem_of(name)));
        let chosen = match (&sources[..], named) {
            (&[only], None) => Some(only),
            _ => (self.languages.entry(&self.toolchain.language, &self.own, named)?).map(|start| start.file),
        };
        let Some(index) = chosen else { return Ok(None) };
        let path = self.name_for_solution(&self.own[index].path, wanted);
        let notice = format!(
            "The problem's driver gets {} as {path}.",
            printable(&self.own[index].path)
        );
        self.own[index].path = path;
        Ok(had_choice.then_some(notice))
    }

    /// The sources, without those that another takes in whole.
    fn compiled_paths(&self, files: &[SourceFile]) -> Vec<String> {
        let syntax = &self.toolchain.recipe.syntax;
        let mut sources: Vec<_> = (files.iter())
            .filter(|file| files.len() == 1 || self.is_source(&file.path))
            .collect();
        if sources.len() > 1 && syntax.has_main_functions() {
            let imports = files.iter().flat_map(|file| syntax.outline(&file.bytes).imports);
            let taken_in: HashSet<_> = imports.map(|name| split_last(&name).1.to_owned()).collect();
            sources.retain(|file| !taken_in.contains(split_last(&file.path).1));
        }
        sources.into_iter().map(|file| file.path.clone()).collect()
    }

    /// `wanted` is absent where files keep their names.
    fn arrange(
        mut self,
        named: Option<&str>,
        wanted: Option<BTreeSet<String>>,
    ) -> std::result::Result<Workspace, EntryError> {
        let is_lone = self.own.len() == 1;
        let mut notices = Vec::from_iter(self.force_utf8());
        if self.toolchain.recipe.java_classes && self.driver().is_some() {
            self.leave_package();
        }
        self.lift_project();
        let starts = self.languages.starts(&self.toolchain.language, &self.own);
        let entry = match self.driver() {
            Some(_) => None,
            None => entry_among(starts.clone(), &self.own, named)?,
        };
        if let Some(start) = entry.as_ref().filter(|_| starts.len() > 1) {
            notices.push(format!("The program starts from {}.", printable(&start.label)));
        }
        let mut entry_path = entry.as_ref().map(|start| self.own[start.file].path.clone());
        self.set_aside_strangers(&starts, entry.as_ref());

        match wanted {
            Some(wanted) if is_lone => {
                self.own[0].path = self.name_for_solution(&self.own[0].path, wanted);
                entry_path = entry_path.and(Some(self.own[0].path.clone()));
            }
            Some(wanted) if self.driver().is_some() => notices.extend(self.supply_driver(wanted, named)?),
            _ if self.toolchain.recipe.java_classes => self.name_for_classes(),
            _ => {}
        }
        let main = match entry {
            Some(start) => start.class.or(entry_path),
            None => self.included_main()?,
        };
        Ok(self.finish(main, notices))
    }

    fn finish(self, main: Option<String>, notices: Vec<String>) -> Workspace {
        let is_kept = |file: &&SourceFile| self.included.iter().all(|other| other.path != file.path);
        let built: Vec<_> = self.own.iter().filter(is_kept).chain(&self.included).cloned().collect();
        let sources = self.compiled_paths(&built);
        // Given any source, the compiler says what is missing.
        let any_source = sources.first().filter(|_| !self.toolchain.recipe.java_classes);
        Workspace {
            main: main.or(any_source.cloned()).unwrap_or_default(),
            // Of two with one path, the later stays.
            files: self.aside.into_iter().chain(built).collect(),
            sources,
            notice: (!notices.is_empty()).then(|| notices.join("\n")),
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
        let is_solution = sources.included.is_some();
        let draft = Draft {
            languages: &self.languages,
            toolchain,
            own: sources.files,
            aside: Vec::new(),
            included: sources.included.unwrap_or_default(),
        };
        let is_renamed = is_solution && !toolchain.recipe.java_classes;
        let wanted = match sources.submit_as {
            // Among several Java files, each must keep the name of its class.
            Some(name) if is_renamed || draft.own.len() == 1 => Some(BTreeSet::from([name])),
            _ => is_renamed.then(|| draft.wanted(self, must_stop)).transpose()?,
        };
        Ok(draft.arrange(sources.entry.as_deref(), wanted))
    }
}
