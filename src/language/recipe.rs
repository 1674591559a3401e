//! Languages as data: the built-in recipes, with whatever `config.toml` changes or adds.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::highlight::Highlight;
use super::syntax::Syntax;

const DEFAULTS: &str = include_str!("languages.toml");

/// Declares [`Recipe`], and its twin in which every key is optional.
macro_rules! recipe {
    ($($(#[$doc:meta])* $key:ident: $type:ty,)*) => {
        #[derive(Debug, Clone, Default, Serialize)]
        pub struct Recipe {
            $($(#[$doc])* pub $key: $type,)*
        }

        #[derive(Debug, Clone, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Changes {
            $($key: Option<$type>,)*
        }

        impl Changes {
            fn apply(self, recipe: &mut Recipe) {
                $(if let Some(value) = self.$key {
                    recipe.$key = value;
                })*
            }
        }
    };
}

recipe! {
    /// The language whose recipe this one starts from, and of which it counts as a dialect.
    like: Option<String>,
    title: String,
    extensions: Vec<String>,
    /// Other languages whose sources may be part of its programs.
    also_compiles: Vec<String>,
    /// The language that takes its place in a package's problem, where that is installed.
    in_packages: Option<String>,
    /// The programs that can serve as `{tool}`. The first that is found does.
    tools: Vec<String>,
    /// Arguments that make the tool print its real path or its home, in case it is a shim.
    /// Each further line is another tool that it needs.
    locate: Vec<String>,
    /// More paths to show in the box. One may end in `*`.
    show: Vec<String>,
    /// The first of these that works is `{standard}`.
    standards: Vec<String>,
    prepare: Option<Preparation>,
    compile: Vec<String>,
    run: Vec<String>,
    /// In place of `run` where the entry is called `__main__`.
    run_package: Vec<String>,
    /// For `sh`, with the tool as `$0`. It prints the modules that come with the toolchain.
    list_modules: Option<String>,
    syntax: Syntax,
    highlight: Highlight,
    environment: BTreeMap<String, String>,
    /// Files are named for their public class, and `{main}` is the class that has `main`.
    java_classes: bool,
    /// The compiler refuses other encodings even in comments.
    utf8_source: bool,
    /// What the runtime needs on top of a problem's memory limit.
    extra_memory_mib: u64,
    /// What the runtime says when it fails for want of memory.
    out_of_memory: Vec<String>,
    /// A program that prints `hello`, to tell a broken toolchain from a broken submission.
    hello: String,
}

impl Recipe {
    /// Whether it matters which file a program starts from.
    pub(super) fn has_entry(&self) -> bool {
        let mut words = self.compile.iter().chain(&self.run);
        self.syntax.has_main_functions() || words.any(|word| word.contains("{main}"))
    }

    /// The file that the compiler must leave, if that is what is run.
    pub(super) fn executable(&self) -> Option<&str> {
        let program = self.run.first()?;
        let file = program.strip_prefix("{box}/").or(program.strip_prefix("./"))?;
        Some(file).filter(|file| !file.contains('{'))
    }
}

/// Work that is done once for a toolchain. The compiler finds its files under `/cache`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preparation {
    /// It is for sources that contain this text.
    pub when: String,
    /// For `sh`, with the tool as `$0`.
    pub script: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Changes>")]
pub struct Languages(OnceLock<BTreeMap<String, Recipe>>);

fn apply(recipes: &mut BTreeMap<String, Recipe>, changes: BTreeMap<String, Changes>) -> Result<(), String> {
    let (derived, plain): (Vec<_>, Vec<_>) = changes.into_iter().partition(|(_, changes)| changes.like.is_some());
    for (name, changes) in plain.into_iter().chain(derived) {
        let mut recipe = match changes.like.as_ref().and_then(Option::as_ref) {
            Some(like) => recipes
                .get(like)
                .cloned()
                .ok_or_else(|| format!("`{name}` is like `{like}`, which is no language"))?,
            None => recipes.remove(&name).unwrap_or_else(|| Recipe {
                title: name.clone(),
                ..Recipe::default()
            }),
        };
        changes.apply(&mut recipe);
        if recipe.tools.is_empty() || recipe.run.is_empty() {
            return Err(format!("the language `{name}` needs `tools` and `run`"));
        }
        recipes.insert(name, recipe);
    }
    Ok(())
}

fn defaults() -> BTreeMap<String, Recipe> {
    let mut recipes = BTreeMap::new();
    apply(
        &mut recipes,
        toml::from_str(DEFAULTS).expect("the built-in languages parse"),
    )
    .expect("the built-in languages are whole");
    recipes
}

impl TryFrom<BTreeMap<String, Changes>> for Languages {
    type Error = String;

    fn try_from(changes: BTreeMap<String, Changes>) -> Result<Self, String> {
        let mut recipes = defaults();
        // An extension that the file gives to one language is taken from any other.
        for extension in changes
            .values()
            .filter_map(|changes| changes.extensions.as_ref())
            .flatten()
        {
            recipes
                .values_mut()
                .for_each(|recipe| recipe.extensions.retain(|own| own != extension));
        }
        apply(&mut recipes, changes)?;
        Ok(Self(recipes.into()))
    }
}

impl Languages {
    /// By name. The defaults are parsed only when something asks.
    pub fn all(&self) -> &BTreeMap<String, Recipe> {
        self.0.get_or_init(defaults)
    }

    /// A tool that is given by a relative path lies in `folder`.
    pub fn resolve_tools(&mut self, folder: &Path) {
        let recipes = self.0.get_mut().into_iter().flat_map(BTreeMap::values_mut);
        for tool in recipes
            .flat_map(|recipe| &mut recipe.tools)
            .filter(|tool| tool.contains('/'))
        {
            if let Ok(path) = std::path::absolute(folder.join(&*tool)) {
                *tool = path.to_string_lossy().into();
            }
        }
    }

    /// The language that a person means by its name, its title or one of its extensions.
    pub fn named(&self, typed: &str) -> Option<&str> {
        let means = |name: &str, recipe: &Recipe| {
            [name, &recipe.title, name.trim_end_matches('3')]
                .iter()
                .any(|word| word.eq_ignore_ascii_case(typed))
        };
        let found = self.all().iter().find(|(name, recipe)| means(name, recipe));
        found
            .map(|(name, _)| name.as_str())
            .or_else(|| self.of_file(&format!(".{typed}")))
    }

    /// The language of a file by its extension. Letter case matters only between `.c` and `.C`.
    pub fn of_file(&self, file: &str) -> Option<&str> {
        let (_, extension) = file.rsplit_once('.')?;
        let owner = |extension: &str| {
            self.all()
                .iter()
                .find(|(_, recipe)| recipe.extensions.iter().any(|own| own == extension))
        };
        owner(extension)
            .or_else(|| owner(&extension.to_lowercase()))
            .map(|(name, _)| name.as_str())
    }
}
