"""Java, Kotlin, Go, C#, PHP and Ruby."""

import pytest
from linking import imports, links

JVM = {
    "a/Base.java": "package a; public class Base { Base() {} void run() {} static void make() {} }",
    "b/Util.java": "package b; public class Util { static int max() {} public class Inner {} }",
    "b/Twin.java": "package b; public class Twin {}",
    "c/Twin.java": "package c; public class Twin {}",
    "k/Text.kt": "package k\nfun String.shout() = this\nfun greet() {}\n",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "class U extends Base { void f() { run(); } }",
            {"inherits a/Base.java:Base", "calls a/Base.java:Base.run"},
        ),
        ("import b.Util.Inner; class U {}", {"imports b/Util.java"}),
        (
            "import static b.Util.max; class U { int x = max(); }",
            {"imports b/Util.java", "calls b/Util.java:Util.max"},
        ),
        ("import b.*; class U { Util u; }", {"imports b/Util.java", "references b/Util.java:Util"}),
        ("class U { b.Util.Inner i; }", {"references b/Util.java:Util.Inner"}),
        ("class U { Runnable r = Base::make; }", {"references a/Base.java:Base.make"}),
        ("import b.*; import c.*; class U { Twin t; }", set()),
        ("import other.Base; class U { Base b; Util u; void f() { g().run(); } }", set()),
    ],
)
def test_java(source, expected):
    assert links({**JVM, "a/U.java": f"package a; {source}"}, "a/U.java") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("fun f(s: String) {\n s.trim().shout()\n}", {"calls k/Text.kt:shout"}),
        ("fun f(s: String?) {\n s?.shout()\n greet()\n}", {"calls k/Text.kt:shout", "calls k/Text.kt:greet"}),
        ("fun f(greet: Int) {\n print(greet)\n}\nval v = g(greet = 1)", set()),
        ("import a.Base as B\nclass U : B()", {"imports a/Base.java", "inherits a/Base.java:Base"}),
    ],
)
def test_kotlin(source, expected):
    assert links({**JVM, "any/U.kt": f"package k\n{source}\n"}, "any/U.kt") == expected


def test_of_one_class_in_two_modules_the_nearer_counts():
    files = {f"{module}/p/A.java": "package p; class A {}" for module in ("one", "two")}
    user = "package p; class U { A a; }"
    files |= {"one/p/U.java": user, "three/p/U.java": user}
    assert links(files, "one/p/U.java") == {"references one/p/A.java:A"}
    assert links(files, "three/p/U.java") == set()


def test_cyclic_and_endless_bases_end():
    classes = "".join(f"class C{n} extends C{(n + 1) % 900}.X {{ int x = f(); }}\n" for n in range(900))
    assert links({"A.java": classes, "B.java": "class B extends C0 { Z z; }"}, "B.java") == {
        "inherits A.java:C0"
    }


GO = {
    "go.mod": "module example.com/m/v2\nreplace example.com/old => ./fork\n",
    "go-store/open.go": "package store\nfunc Open() {}\ntype DB struct{}\n",
    "go-store/close.go": "package store\nfunc (d *DB) Close() {}\n",
    "go-store/open_test.go": "package store\nfunc Fake() {}\n",
    "fork/f.go": "package old\nfunc F() {}\n",
    "vendor/example.org/v/v.go": "package v\n",
    "app/help.go": "package app\nfunc help() {}\n",
    "app/os_linux.go": "package app\nfunc native() {}\n",
    "app/os_windows.go": "package app\nfunc native() {}\n",
}
STORE = '"example.com/m/v2/go-store"'


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("func f() { help(); native() }", {"calls app/help.go:help"}),
        ("func f(help func()) { help(); _ = T{help: 1} }", set()),
        (
            f"import {STORE}\nvar x = store.Open()",
            {"imports go-store/open.go", "calls go-store/open.go:Open"},
        ),
        (
            f"import . {STORE}\nvar x = Open(Fake())",
            {"imports go-store/open.go", "calls go-store/open.go:Open"},
        ),
        (f"import _ {STORE}", {"imports go-store/open.go", "imports go-store/close.go"}),
        (
            f"import s {STORE}\ntype T struct {{\n*s.DB\n}}\nfunc (t T) f() {{ t.Close() }}",
            {
                *("imports go-store/open.go", "inherits go-store/open.go:DB"),
                *("imports go-store/close.go", "calls go-store/close.go:DB.Close"),
            },
        ),
        (
            'import (\n"example.com/old"\n"example.org/v"\n)',
            {"imports fork/f.go", "imports vendor/example.org/v/v.go"},
        ),
        ('import (\n"app"\n"example.net/store"\n)\nvar x = store.Open()', set()),
    ],
)
def test_go(source, expected):
    assert links({**GO, "app/u.go": f"package app\n{source}\n"}, "app/u.go") == expected


CSHARP = {
    "P/P.csproj": "",
    "P/Usings.cs": "global using Shop.Money;",
    "P/Root.cs": "namespace Shop; class Root { void Start() {} } class AuditAttribute {}",
    "P/Price.cs": "namespace Shop.Money { partial class Price {} }",
    "P/Price.Format.cs": "namespace Shop.Money { partial class Price { static void Format() {} } }",
    "P/Rate.cs": "namespace Tax { static class Rate { static int Of() {} } }",
}


@pytest.mark.parametrize(
    ("usings", "source", "expected"),
    [
        (
            "",
            "class U : Root { void F() { Start(); } }",
            {"inherits P/Root.cs:Root", "calls P/Root.cs:Root.Start"},
        ),
        (
            "",
            "class U { Price p = Price.Format(); }",
            {"references P/Price.cs:Price", "calls P/Price.Format.cs:Price.Format"},
        ),
        ("", "[Audit] class U { Rate r; }", {"calls P/Root.cs:AuditAttribute"}),
        ("using Tax;", "class U { int r = Rate.Of(); }", {"imports P/Rate.cs", "calls P/Rate.cs:Rate.Of"}),
        (
            "using static Tax.Rate;",
            "class U { int r = Of(); }",
            {"imports P/Rate.cs", "calls P/Rate.cs:Rate.Of"},
        ),
        (
            "using R = Tax.Rate;",
            "class U { int r = R.Of(); }",
            {"imports P/Rate.cs", "calls P/Rate.cs:Rate.Of"},
        ),
    ],
)
def test_csharp(usings, source, expected):
    assert links({**CSHARP, "P/U.cs": f"{usings} namespace Shop.Web; {source}"}, "P/U.cs") == expected


def test_a_global_using_stays_in_its_project():
    assert links({**CSHARP, "Q/Q.csproj": "", "Q/U.cs": "class U { Price p; }"}, "Q/U.cs") == set()


PHP = {
    "src/Base.php": "<?php namespace App; class Base { function run() {} }",
    "src/Db/Row.php": "<?php namespace App\\Db; class Row { static function find() {} }",
    "boot.php": "<?php function boot() {}",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "class U extends Base { function f() { $this->run(); } }",
            {"inherits src/Base.php:Base", "calls src/Base.php:Base.run"},
        ),
        ("use App\\{Db\\Row as R}; R::find();", {"imports src/Db/Row.php", "calls src/Db/Row.php:Row.find"}),
        ("new Db\\Row();", {"calls src/Db/Row.php:Row"}),
        ("echo \\App\\Db\\Row::class;", {"references src/Db/Row.php:Row"}),
        ("require_once __DIR__ . '/../boot.php'; boot();", {"imports boot.php", "calls boot.php:boot"}),
        ("use Vendor\\Base; new Base(); new Row(); $boot->boot();", set()),
    ],
)
def test_php(source, expected):
    assert links({**PHP, "src/U.php": f"<?php namespace App; {source}"}, "src/U.php") == expected


RUBY = {
    "lib/shop.rb": "module Shop\nend\n",
    "lib/shop/line_item.rb": "module Shop\n  class LineItem\n    def self.build; end\n  end\nend\n",
    "lib/shop/taxed.rb": "module Shop\n  module Taxed\n    def tax; end\n  end\nend\n",
    "spec/item_spec.rb": "describe do\n  def helper; end\nend\nclass Fake; end\n",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "module Shop\n class U\n  LineItem.build(1)\n end\nend",
            {"calls lib/shop/line_item.rb:Shop.LineItem.build"},
        ),
        (
            "class U\n include ::Shop::Taxed\n def f\n  tax\n end\nend",
            {"inherits lib/shop/taxed.rb:Shop.Taxed", "references lib/shop/taxed.rb:Shop.Taxed.tax"},
        ),
        ("Shop", {"references lib/shop.rb:Shop"}),
        ("LineItem\nShop::FromAnotherGem\nhelper\nFake", set()),
    ],
)
def test_ruby(source, expected):
    assert links({**RUBY, "lib/u.rb": source}, "lib/u.rb") == expected


def test_ruby_requires():
    source = "require 'shop'\nrequire 'json'\nrequire_relative '../lib/shop/taxed'\n"
    source += "autoload :L, 'shop/line_item'\n"
    assert imports({**RUBY, "bin/u.rb": source}, "bin/u.rb") == {
        name for name in RUBY if name.startswith("lib/")
    }
