import pytest
from linking import links

PROJECT = {
    "include/z/api.h": '#include "types.h"\nint pack(Buffer *b);\n',
    "include/z/types.h": '#include "api.h"\ntypedef struct { int n; } Buffer;\n',
    "lib/pack.c": "#include <z/api.h>\nstatic void step(void) {}\nint pack(Buffer *b) { step(); }\n",
    "compat/time.h": "",
    "one/config.h": "",
    "two/config.h": "",
    "ui/view.hpp": "namespace ui { class View { void draw(); static View make(); }; }\n",
    "ui/view.cpp": '#include "view.hpp"\nvoid ui::View::draw() {}\nView View::make() {}\n',
}


@pytest.mark.parametrize(
    ("file", "source", "expected"),
    [
        (
            "app/u.c",
            '#include "z/api.h"\nvoid f(Buffer b) { pack(&b); step(); }',
            {"imports include/z/api.h", "references include/z/types.h:Buffer", "calls lib/pack.c:pack"},
        ),
        ("app/u.c", '#include <time.h>\n#include "config.h"\nvoid f(Buffer b) { pack(&b); }', set()),
        ("one/deep/u.c", '#include "config.h"\n', {"imports one/config.h"}),
        (
            "app/u.cpp",
            '#include "../ui/view.hpp"\nvoid f() { ui::View::make(); }',
            {"imports ui/view.hpp", "calls ui/view.cpp:View.make"},
        ),
        (
            "app/u.cpp",
            '#include "ui/view.hpp"\nclass U : public ui::View {};',
            {"imports ui/view.hpp", "inherits ui/view.hpp:View"},
        ),
    ],
)
def test_a_name_needs_an_include(file, source, expected):
    assert links({**PROJECT, file: source}, file) == expected


def test_a_header_leads_to_the_source_of_what_it_declares():
    assert "references lib/pack.c:pack" in links(PROJECT, "include/z/api.h")
    assert links(PROJECT, "ui/view.hpp") == {
        "references ui/view.cpp:ui.View.draw",
        "references ui/view.cpp:View.make",
    }
