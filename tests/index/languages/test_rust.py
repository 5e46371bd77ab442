import pytest
from linking import imports, links

WORKSPACE = {
    "base/Cargo.toml": '[package]\nname = "acme-base"\nedition = "2021"\n',
    "base/src/lib.rs": "mod id;\nmod macros;\npub use id::Id;\n",
    "base/src/id.rs": "pub struct Id;\nimpl Id {\n pub fn new() {}\n}\n",
    "base/src/macros.rs": "macro_rules! note { () => {} }\n",
    "app/Cargo.toml": '[package]\nedition = "2021"\n[dependencies]\nb = { package = "acme-base" }\n',
    "app/src/main.rs": "mod net;\nmod span;\npub use span::span;\n",
    "app/src/span.rs": "pub fn span() {}\npub trait Timed {}\n",
    "app/src/net/mod.rs": "mod tcp;\nmod u;\nfn retry() {}\n",
    "app/src/net/tcp.rs": "pub fn dial() {}\n",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "use super::tcp::{self, dial as d}; fn f() { d() }",
            {"imports app/src/net/tcp.rs", "calls app/src/net/tcp.rs:dial"},
        ),
        (
            "use super::*; fn f() { retry() }",
            {"imports app/src/net/mod.rs", "calls app/src/net/mod.rs:retry"},
        ),
        ("mod tests { use super::super::retry; }", {"imports app/src/net/mod.rs"}),
        ("use acme_base::Id;", {"imports base/src/lib.rs", "references base/src/id.rs:Id"}),
        (
            "fn f() { assert!(b::Id::new()); b::note!(); }",
            {"calls base/src/id.rs:Id.new", "calls base/src/macros.rs:note"},
        ),
        ("impl crate::span::Timed for U {}", {"inherits app/src/span.rs:Timed"}),
        (
            "use crate::span; impl span::Timed for U {}",
            {"imports app/src/main.rs", "references app/src/span.rs:span", "inherits app/src/span.rs:Timed"},
        ),
        ("fn f() { crate::span() }", {"calls app/src/span.rs:span"}),
        ("use std::net::tcp; fn f() { dial(); retry(); note!() }", set()),
    ],
)
def test_names(source, expected):
    assert links({**WORKSPACE, "app/src/net/u.rs": source}, "app/src/net/u.rs") == expected


def test_mod_finds_its_file():
    declared = ["src/a/b.rs", "src/a/c/mod.rs", "src/a/inline/d.rs", "src/elsewhere.rs", "src/a/e.rs"]
    source = (
        'mod b;\nmod c;\nmod inline { mod d; }\n#[path = "elsewhere.rs"]\nmod x;\ncfg_net! {\n  mod e;\n}\n'
    )
    files = {"src/a.rs": source, "src/b.rs": "", "Cargo.toml": "broken [", **dict.fromkeys(declared, "")}
    assert imports(files, "src/a.rs") == set(declared)


@pytest.mark.parametrize(("edition", "expected"), [("2015", {"src/a.rs"}), ("2021", set())])
def test_use_starts_at_the_root_only_in_the_first_edition(edition, expected):
    files = {"src/lib.rs": "mod a; mod b;", "src/a.rs": "pub struct A;", "src/b.rs": "use a::A;"}
    assert imports({**files, "Cargo.toml": f'[package]\nedition = "{edition}"'}, "src/b.rs") == expected
