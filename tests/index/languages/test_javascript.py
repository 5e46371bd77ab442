import pytest
from linking import imports, links

WORKSPACE = {
    "tsconfig.base.json": '{ // Shared.\n"compilerOptions": {"paths": {"@/*": ["app/lib/*"], /* */ },}}',
    "app/tsconfig.json": '{"extends": "../tsconfig.base"}',
    "app/package.json": '{"imports": {"#util": {"default": "./lib/util.ts"}}}',
    "app/lib/util.ts": "export function pad() {}\nexport default class Box { open() {} }\n",
    "app/lib/index.ts": "export * from './util'\nexport { default as Crate } from './util'\n",
    "app/old.js": "exports.trim = function () {}\n",
    "app/style.css": "",
    "ui/package.json": '{"name": "@acme/ui", "exports": {".": "./dist/main.js", "./x/*": "./lib/sub/*.js"}}',
    "ui/src/main.tsx": "export const Button = () => <b/>\n",
    "ui/src/sub/knob.ts": "",
    "tests/fixture/package.json": '{"name": "react"}',
    "tests/fixture/index.js": "",
}


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("./lib/util", "app/lib/util.ts"),
        ("./lib/util.js", "app/lib/util.ts"),
        ("./lib", "app/lib/index.ts"),
        ("./style.css?inline", "app/style.css"),
        ("@/util", "app/lib/util.ts"),
        ("#util", "app/lib/util.ts"),
        ("@acme/ui", "ui/src/main.tsx"),
        ("@acme/ui/x/knob", "ui/src/sub/knob.ts"),
        ("react", None),
        ("old", None),
        ("../../app/old", None),
    ],
)
def test_specifiers(specifier, expected):
    assert imports({**WORKSPACE, "app/u.ts": f"import '{specifier}'"}, "app/u.ts") == {expected} - {None}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "import * as u from './lib/util'; [...u.pad()]",
            {"imports app/lib/util.ts", "calls app/lib/util.ts:pad"},
        ),
        ("import { pad as p } from './lib'", {"imports app/lib/index.ts", "references app/lib/util.ts:pad"}),
        ("import { Crate } from './lib'", {"imports app/lib/index.ts", "references app/lib/util.ts:Box"}),
        (
            "import B from './lib/util'; class U extends B { f() { this.open() } }",
            {"imports app/lib/util.ts", "inherits app/lib/util.ts:Box", "calls app/lib/util.ts:Box.open"},
        ),
        ("const { trim: t } = require('./old'); t()", {"imports app/old.js", "calls app/old.js:trim"}),
        ("const old = require('./old'); old.trim()", {"imports app/old.js", "calls app/old.js:trim"}),
        (
            "import { Button } from '@acme/ui'; <Button/>",
            {"imports ui/src/main.tsx", "references ui/src/main.tsx:Button"},
        ),
        ("import { pad } from './lib/util'; function f(pad) { pad() }", {"imports app/lib/util.ts"}),
        ("import('./old'); pad(); require(name); load('./lib')", {"imports app/old.js"}),
    ],
)
@pytest.mark.parametrize("file", ["app/u.jsx", "app/u.tsx"])
def test_names(source, expected, file):
    assert links({**WORKSPACE, file: source}, file) == expected


@pytest.mark.parametrize(
    "config",
    [
        "{",
        "[1]",
        '{"extends": "./tsconfig.json"}',
        '{"name": 1, "exports": 2, "compilerOptions": {"paths": 3}}',
    ],
)
def test_a_broken_manifest_loses_no_relative_import(config):
    files = {"tsconfig.json": config, "package.json": config, "a.ts": "import 'b'; import './c'; import '.'"}
    assert imports({**files, "b.ts": "", "c.ts": ""}, "a.ts") == {"c.ts"}
