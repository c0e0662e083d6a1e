//! The modules of retry-core import in one direction, and the adapters use only the public API.
//!
//! The source is read as tokens, so a path counts wherever it stands: in a `use`, a type, an
//! expression or the arguments of a macro. Comments and strings hold no paths. A `$crate` path is
//! left out, since it belongs to the program that calls the macro.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// The top-level modules of retry-core. Each may name only those before it, so no cycle can form.
const LAYERS: &[&str] = &[
    "lock",
    "model",
    "step",
    "syntax",
    "check",
    "form",
    "manifest",
    "classify",
    "decide",
    "time",
    "scope",
    "budget",
    "rules",
    "event",
    "engine",
    "stop",
    "drive",
    "hedge",
    "schedule",
    "operation",
    "singleflight",
    "testing",
    "expansion",
    "adapter",
    "golem",
    "fleet",
];

#[test]
fn each_module_of_core_names_only_those_before_it() {
    let faults = layer_faults(&read("retry-core/src"), LAYERS);
    assert!(faults.is_empty(), "in retry-core/src:\n{}", faults.join("\n"));
}

#[test]
fn the_adapters_use_only_the_public_api() {
    let faults = private_uses(&read("src"));
    assert!(faults.is_empty(), "in src:\n{}", faults.join("\n"));
}

/// The text of each file of a crate, by its path from `src`.
type Sources = BTreeMap<String, String>;

fn read(folder: &str) -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut sources = Sources::new();
    let mut pending = vec![root.clone()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            sources.insert(name, fs::read_to_string(path).unwrap());
        }
    }
    assert!(sources.contains_key("lib.rs"), "{folder} holds no library");
    sources
}

fn layer_faults(sources: &Sources, layers: &[&str]) -> Vec<String> {
    let mut index = Index::default();
    for (file, text) in sources {
        let module: Vec<_> = file.trim_end_matches(".rs").split('/').map(String::from).collect();
        let is_named_by_folder = file == "lib.rs" || file.ends_with("/mod.rs");
        index.scan(file, &module[..module.len() - usize::from(is_named_by_folder)], &lex(text));
    }

    let rank = |module: &str| layers.iter().position(|layer| *layer == module);
    let unlisted = index.modules.iter().filter(|module| rank(module).is_none());
    let mut faults: BTreeSet<_> = unlisted.map(|it| format!("`{it}` is not in LAYERS")).collect();
    for Mention { file, from, name } in &index.mentions {
        let Some(to) = index.modules.get(name).or(index.origins.get(name)) else {
            faults.insert(format!("{file}: cannot tell which module `crate::{name}` is from"));
            continue;
        };
        if rank(from).zip(rank(to)).is_some_and(|(from, to)| to > from) {
            faults.insert(format!("{file}: `crate::{name}` is in `{to}`, which is after `{from}`"));
        }
    }
    faults.into_iter().collect()
}

fn private_uses(sources: &Sources) -> Vec<String> {
    fn names(tokens: &[TokenTree], word: &str) -> bool {
        tokens.iter().enumerate().any(|(at, token)| match token {
            TokenTree::Group(group) => names(&list(group.stream()), word),
            _ => is(token, word) && !starts_with(&tokens[at.saturating_sub(4)..], "$ crate : :"),
        })
    }
    let mut faults = vec![];
    for (file, text) in sources.iter().filter(|(file, _)| *file != "lib.rs" && *file != "golem.rs")
    {
        let tokens = lex(text);
        let found =
            ["semantic_retry_core", "__private"].into_iter().filter(|it| names(&tokens, it));
        faults.extend(found.map(|word| format!("{file} names `{word}`")));
    }
    faults
}

/// What a crate's files declare and name.
#[derive(Default)]
struct Index {
    /// The top-level modules.
    modules: BTreeSet<String>,
    /// The module behind each other name in the crate's root: a re-export or an exported macro.
    origins: BTreeMap<String, String>,
    mentions: Vec<Mention>,
}

/// A path in `file`, under the top-level module `from`, that leads through `crate::name`.
struct Mention {
    file: String,
    from: String,
    name: String,
}

impl Index {
    /// Reads `tokens`, which stand in `module`.
    fn scan(&mut self, file: &str, module: &[String], mut tokens: &[TokenTree]) {
        self.modules.extend(module.first().cloned());
        while let [first, rest @ ..] = tokens {
            tokens = match (first.to_string().as_str(), rest, module.first()) {
                ("mod", [name, TokenTree::Group(body), rest @ ..], _) => {
                    self.scan(file, &[module, &[name.to_string()]].concat(), &list(body.stream()));
                    rest
                }
                ("$", [word, ..], _) if is(word, "crate") => read_tree(rest).1,
                ("use", _, None) => {
                    let (leaves, rest) = read_tree(rest);
                    for Leaf { path, name } in leaves {
                        self.origins.insert(name, root_name(module, &path));
                    }
                    rest
                }
                ("macro_rules", [_, name, ..], Some(from)) => {
                    self.origins.entry(name.to_string()).or_insert_with(|| from.clone());
                    rest
                }
                ("crate" | "super" | "self", _, Some(from))
                    if starts_with(rest, ": :") || starts_with(rest, "as") =>
                {
                    let (leaves, rest) = read_tree(tokens);
                    self.mentions.extend(leaves.iter().map(|leaf| Mention {
                        file: file.into(),
                        from: from.clone(),
                        name: root_name(module, &leaf.path),
                    }));
                    rest
                }
                _ => {
                    if let TokenTree::Group(group) = first {
                        self.scan(file, module, &list(group.stream()));
                    }
                    rest
                }
            };
        }
    }
}

/// The name in the crate's root that `path` leads through, or `*` if it is the root as a whole.
fn root_name(module: &[String], path: &[String]) -> String {
    let mut full = module.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => full.clear(),
            "super" => drop(full.pop()),
            "self" => {}
            _ => full.push(segment.clone()),
        }
    }
    full.into_iter().next().unwrap_or("*".into())
}

/// One path of a `use` tree, and the name that it brings in.
struct Leaf {
    path: Vec<String>,
    name: String,
}

/// Reads the path or `use` tree that `tokens` start with, and gives the tokens that follow it.
fn read_tree(tokens: &[TokenTree]) -> (Vec<Leaf>, &[TokenTree]) {
    match tokens {
        [TokenTree::Group(group), rest @ ..] if group.delimiter() == Delimiter::Brace => {
            let inside = list(group.stream());
            (inside.split(|it| is(it, ",")).flat_map(|it| read_tree(it).0).collect(), rest)
        }
        [first, rest @ ..] if matches!(first, TokenTree::Ident(_)) || is(first, "*") => {
            let (mut leaves, rest) =
                if starts_with(rest, ": :") { read_tree(&rest[2..]) } else { (vec![], rest) };
            if leaves.is_empty() {
                let name = if starts_with(rest, "as") { &rest[1] } else { first };
                leaves.push(Leaf { path: vec![], name: name.to_string() });
            }
            for leaf in &mut leaves {
                leaf.path.insert(0, first.to_string());
                if leaf.name == "self" {
                    leaf.name = first.to_string();
                }
            }
            (leaves, rest)
        }
        _ => (vec![], tokens),
    }
}

fn lex(text: &str) -> Vec<TokenTree> {
    list(text.parse().unwrap())
}

fn list(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && *token.to_string() == *text
}

/// `pattern` has a space between tokens. `::` is two of them.
fn starts_with(tokens: &[TokenTree], pattern: &str) -> bool {
    pattern.split(' ').enumerate().all(|(at, text)| tokens.get(at).is_some_and(|it| is(it, text)))
}

/// The checks themselves, on a crate of two layers.
mod samples {
    use super::*;

    fn sample(file: &str, text: &str) -> Sources {
        let lib = "mod low; mod high;
            pub use low::Small;
            pub use crate::high::{inner::{self, Deep as Renamed}, Big};";
        let high = "use crate::{Small, low::*}; #[macro_export] macro_rules! shout { () => {} }";
        let files = [("lib.rs", lib), ("high.rs", high), ("low/mod.rs", ""), (file, text)];
        files.into_iter().map(|(file, text)| (file.into(), text.into())).collect()
    }

    fn faults(file: &str, text: &str) -> Vec<String> {
        layer_faults(&sample(file, text), &["low", "high"])
    }

    #[test]
    fn an_upward_path_is_found_however_it_is_written() {
        for (file, text, name) in [
            ("low/mod.rs", "use crate::high::Big;", "high"),
            ("low/mod.rs", "use crate::Big;", "Big"),
            ("low/mod.rs", "use crate::Renamed as Other;", "Renamed"),
            ("low/mod.rs", "use crate::inner::Deep;", "inner"),
            ("low/mod.rs", "use {std::fmt, crate::{low::{a, b}, {high::{self}}}};", "high"),
            ("low/mod.rs", "use super::high;", "high"),
            ("low/a/b.rs", "use super::super::super::Big;", "Big"),
            ("low/a.rs", "use self::super::{b, super::high::*};", "high"),
            ("low/mod.rs", "mod tests { use super::super::Big; }", "Big"),
            ("low/mod.rs", "struct A { field: Vec<crate::Big> }", "Big"),
            ("low/mod.rs", "fn f() { crate::low::g::<crate::Big>() }", "Big"),
            ("low/mod.rs", "fn f() { crate::Small { a: crate::high::g() } }", "high"),
            ("low/mod.rs", "fn f() { assert!(matches!(a, crate::Big::One)) }", "Big"),
            ("low/mod.rs", "fn f() { crate::shout!() }", "shout"),
        ] {
            let fault = format!("{file}: `crate::{name}` is in `high`, which is after `low`");
            assert_eq!(faults(file, text), [fault], "{text}");
        }
    }

    #[test]
    fn a_cycle_fails_in_either_order() {
        let cycle = sample("low/mod.rs", "use crate::Big;");
        assert!(!layer_faults(&cycle, &["low", "high"]).is_empty());
        assert!(!layer_faults(&cycle, &["high", "low"]).is_empty());
    }

    #[test]
    fn what_only_looks_like_an_upward_path_passes() {
        for text in [
            "/// See [`crate::Big`].\nfn f() -> &'static str { \"crate::Big\" } // crate::Big",
            "macro_rules! m { () => { $crate::high::f($crate::Big) } }",
            "use super::high; pub(crate) fn f(self) -> other::high::Big { self as u8 }",
            "mod tests { use super::super::*; }",
        ] {
            assert_eq!(faults("low/a.rs", text), [""; 0], "{text}");
        }
    }

    #[test]
    fn what_cannot_be_placed_fails() {
        assert_eq!(faults("extra/a.rs", ""), ["`extra` is not in LAYERS"]);
        for (text, name) in
            [("use crate::Lost;", "Lost"), ("use super::*;", "*"), ("use crate as root;", "*")]
        {
            let fault = format!("low/mod.rs: cannot tell which module `crate::{name}` is from");
            assert_eq!(faults("low/mod.rs", text), [fault]);
        }
    }

    #[test]
    fn an_adapter_that_reaches_past_the_public_api_is_found() {
        let uses = |file, text| private_uses(&sample(file, text));
        let (core, private) = ("use semantic_retry_core::A;", "fn f() { crate::__private::g() }");
        assert_eq!(uses("a/mod.rs", core), ["a/mod.rs names `semantic_retry_core`"]);
        assert_eq!(uses("a/golem.rs", private), ["a/golem.rs names `__private`"]);
        assert_eq!(uses("golem.rs", core), [""; 0]);
        assert_eq!(uses("a.rs", "macro_rules! m { () => { $crate::__private::g() } }"), [""; 0]);
    }
}
