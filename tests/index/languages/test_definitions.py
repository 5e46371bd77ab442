import pytest

from support import index_of

# Each definition is `name kind first-last`.
CASES = {
    "a.py": (
        "LIMIT = 1\n@final\nclass A:\n    @property\n    def b(self):\n"
        "        def c(): pass\n        x = 1\n",
        "LIMIT variable 1-1, A class 2-7, A.b function 4-7, A.b.c function 6-6",
    ),
    "A.java": (
        "class A {\n  A() {}\n  void b() {\n  }\n  enum C { X }\n}\nrecord D(int x) {}\n",
        "A class 1-6, A.A function 2-2, A.b function 3-4, A.C class 5-5, D class 7-7",
    ),
    "a.kt": (
        "val top = 1\nclass A {\n  companion object {\n    fun b() {}\n  }\n}\n"
        "fun String.c() = 1\nobject D\n",
        "top variable 1-1, A class 2-6, A.b function 4-4, c function 7-7, D class 8-8",
    ),
    "a.js": (
        "const a = () => 1\nconst b = {\n  c() {},\n  d: function () {}\n}\nE.prototype.f = function () {}\n"
        "exports.g = () => {}\nclass H {\n  i = () => {}\n}\nrun(() => { const local = 1 })\n"
        "export default function () {}\n",
        "a function 1-1, b variable 2-5, b.c function 3-3, b.d function 4-4, E.f function 6-6, "
        "g function 7-7, H class 8-10, H.i function 9-9, default function 12-12",
    ),
    "a.ts": (
        "interface A {}\ntype B = A\nabstract class C {\n  abstract d(): void\n}\nconst e = <T>(x: T) => x\n",
        "A class 1-1, B class 2-2, C class 3-5, C.d function 4-4, e function 6-6",
    ),
    "a.tsx": ("export const A = (p: P) =>\n  <b>{p.x}</b>\n", "A function 1-2"),
    "a.go": (
        "package a\ntype S[T any] struct{}\nfunc (s *S[T]) M() {\n x := 1\n}\nvar _ = 1\nconst K = 2\n",
        "S class 2-2, S.M function 3-5, K variable 7-7",
    ),
    "a.rs": (
        "struct S;\nimpl<'a, T> Tr for &'a m::S<T> {\n  fn f(&self) {}\n}\nmacro_rules! k { () => {} }\n"
        "cfg_io! {\n  pub fn g() {}\n}\n",
        "S class 1-1, S.f function 3-3, k macro 5-5, g function 7-7",
    ),
    "a.c": (
        "#define MAX(a, b) a\ntypedef struct s {\n int a;\n} S;\nint declared(int x);\n"
        "LIB_API char **f(void) {\n int y = 1;\n}\n",
        "MAX function 1-1, s class 2-4, S class 2-4, f function 6-8",
    ),
    "a.cpp": (
        "LIB_BEGIN_NAMESPACE\nnamespace n {\nclass LIB_API A : public B {\n int b() { return 1; }\n};\n"
        "template <class T> T &C<T>::d() {}\nA::~A() {}\nbool A::operator<(A) {}\n}\n",
        "A class 3-5, A.b function 4-4, C.d function 6-6, A.~A function 7-7, A.operator< function 8-8",
    ),
    "A.cs": (
        "namespace N {\nclass A {\n int P { get; }\n void M() {}\n}\n}\n",
        "A class 2-5, A.P function 3-3, A.M function 4-4",
    ),
    "a.rb": (
        "module A::B\n  K = 1\n  def self.c; end\n  def d?\n  end\nend\n",
        "A.B class 1-6, A.B.K variable 2-2, A.B.c function 3-3, A.B.d? function 4-5",
    ),
    "a.php": (
        "<?php\nnamespace N;\ntrait A {\n function b() {}\n}\nfunction c() {}\n",
        "A class 3-5, A.b function 4-4, c function 6-6",
    ),
}


@pytest.mark.parametrize("file", CASES)
def test_definitions_have_dotted_names_and_their_lines(file):
    source, expected = CASES[file]
    found = index_of({file: source}).definitions(file)
    assert ", ".join(f"{name} {kind} {start}-{end}" for name, kind, start, end in found) == expected


def test_an_edge_has_the_definition_and_line_that_show_it():
    index = index_of(
        {"a.py": "def f(): pass\n", "b.py": "import a\n\nclass B:\n    def g(self):\n        a.f()\n"}
    )
    assert index.edges_from("b.py") == [
        ("b.py", "", "b.py", "B", "contains", 3),
        ("b.py", "B", "b.py", "B.g", "contains", 4),
        ("b.py", "", "a.py", "", "imports", 1),
        ("b.py", "B.g", "a.py", "f", "calls", 5),
    ]
