"""What a handler's author compiles: other toolchains, and mistakes."""
import subprocess

import pytest

from docs.manual import find
from support.home import ROOT

INCLUDE = f"-I{ROOT}/sdk/include"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
HANDLER = """
#include <roost/roost.hpp>
struct Plain : roost::Handler {
  void onMessage(const roost::Message&, roost::Session&) override {}
};
"""


def compile_text(source, *options, compiler="g++"):
    return subprocess.run([compiler, "-std=c++20", INCLUDE, *map(str, options), "-x", "c++", "-"], input=source,
                          text=True, capture_output=True)


@pytest.mark.parametrize("compiler, options", [
    ("g++", []),
    ("g++", ["-D_GLIBCXX_USE_CXX11_ABI=0", "-fvisibility=hidden", "-fno-rtti"]),
    ("clang++-22", ["-stdlib=libc++", "-static-libstdc++"]),  # Debian's shared libc++ can be older than its headers
], ids=["g++", "old-string-abi", "clang-libc++"])
def test_the_first_example_runs_whatever_built_it(home, compiler, options):
    second_file = home.path / "second.cpp"
    second_file.write_text(HANDLER.replace("override {}", 'override { throw std::runtime_error("as asked"); }') +
                           'ROOST_HANDLER(Plain, .name = "thrower", .queue = "throw", .attempts = 1);')
    result = compile_text(find("handlers.md", "class Billing").text, "-shared", "-fPIC", *STRICT, *options,
                          second_file, "-o", home.path / "billing.so", compiler=compiler)
    assert (result.returncode, result.stderr) == (0, "")

    home.start().run("deploy", home.path / "billing.so")
    home.send("orders", ["a teapot"])
    home.send("throw", ["x"])
    [invoice] = home.receive_json("invoices", 1)
    assert (invoice["body"], invoice["properties"]["currency"]) == ("a teapot", "EUR")
    assert "as asked" in home.receive_json("DLQ.throw", 1)[0]["properties"]["roostDeadReason"]


def test_a_plugin_in_plain_c_built_against_the_first_abi_runs(home):
    home.install("abi_1_counter")
    home.start().send("c.in", ["a", "b"])
    assert home.receive("c.out", 2) == ["a", "b"]


def test_mistakes_in_a_declaration_do_not_compile():
    mistakes = {
        'ROOST_HANDLER(Plain, .queue = "q");': "needs a .name",
        'ROOST_HANDLER(Plain, .name = "n", .queue = "q", .topic = "t");': "not both",
        'ROOST_HANDLER(Plain, .name = "n", .pool = 0);': ".pool is at least 1",
        'ROOST_HANDLER(Plain, .name = "n", .attempts = 0);': ".attempts is at least 1",
        'struct Stranger {}; ROOST_HANDLER(Stranger, .name = "n");': "derives publicly from roost::Handler",
        'struct Idle : roost::Handler {}; ROOST_HANDLER(Idle, .name = "n");': "overrides void onMessage",
        'struct Fussy : Plain { Fussy(int); }; ROOST_HANDLER(Fussy, .name = "n");': "needs a public constructor",
    }
    errors = compile_text(HANDLER + "\n".join(mistakes), "-fsyntax-only").stderr
    failed = [line for line in errors.splitlines() if "static assertion failed" in line]
    for complaint in mistakes.values():
        assert any(complaint in line for line in failed), errors
