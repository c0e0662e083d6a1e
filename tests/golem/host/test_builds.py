"""What the feature does to each kind of build."""

import re
import unittest

from agent import Agent
from cargo import PRODUCTS, ROOT, WASM, attempt, cargo
from nodes import MS, TOP
from wasmtime import Engine, Instance, Module, Store

LIBRARY = "-p library --features golem"


def crates(arguments):
    return set(re.findall(r"^\S+", cargo(f"tree -e normal --prefix none {arguments}"), re.M))


def imports(example):
    cargo(f"build -p agent --example {example} {WASM}")
    module = Module.from_file(Engine(), PRODUCTS / f"examples/{example}.wasm")
    return {(it.module, it.name) for it in module.imports}


class Builds(unittest.TestCase):
    def refusal(self, example):
        done = attempt(f"build --quiet {LIBRARY} --example {example} {WASM}")
        self.assertNotEqual(done.returncode, 0)
        return done.stderr

    def test_full_jitter_in_an_override_is_a_compile_error(self):
        expected = (ROOT / "library/examples/full_jitter.stderr").read_text()
        self.assertEqual(self.refusal("full_jitter"), expected)

    def test_a_limit_that_no_count_fits_is_a_compile_error(self):
        error = r"^error: a Golem host needs a count for `within`.*\n +(.*)"
        policies = re.findall(error, self.refusal("no_count_fits"), re.M)
        self.assertEqual(policies, ["immediate().within(1s)"])

    def test_full_jitter_in_a_named_static_is_a_compile_error(self):
        error = r"^error.*no full jitter\n.*help: .*with_jitter.*\n.*-->.*\n.*\n.*#\[(.*)\]"
        places = re.findall(error, self.refusal("full_jitter_static"), re.M)
        self.assertEqual(places, ["retry(policy = SPREAD)", "retry(policy = Self::RULE)"])

    def test_full_jitter_compiles_for_wasm_without_the_feature(self):
        cargo(f"build -p library --examples {WASM}")

    def test_the_feature_changes_nothing_in_a_native_build(self):
        self.assertEqual(crates(LIBRARY), crates("-p library"))
        cargo(f"build {LIBRARY} --examples")
        cargo(f"run {LIBRARY} --bin no_agent")

    def test_a_program_that_is_no_agent_runs_and_imports_nothing(self):
        cargo(f"build {LIBRARY} --bin no_agent {WASM}")
        store = Store()
        instance = Instance(store, Module.from_file(store.engine, PRODUCTS / "no_agent.wasm"), [])
        self.assertEqual(instance.exports(store)["main"](store, 0, 0), 0)

    def test_default_features_bring_no_tokio_and_no_timer_thread(self):
        native_only = {"tokio", "futures-timer"}
        self.assertEqual(crates(f"-p agent {WASM}") & native_only, set())
        self.assertEqual(crates("-p agent") & native_only, native_only)

    def test_an_sdk_shaped_like_version_3_gets_wasip3s_clock(self):
        imported = imports("sdk3")
        for needed in [
            ("wasi:clocks/monotonic-clock@0.3.0", "now"),
            ("wasi:clocks/monotonic-clock@0.3.0", "[async-lower]wait-until"),
            ("wasi:random/random@0.3.0", "get-random-u64"),
            ("golem:api/retry@1.5.0", "resolve-retry-policy"),
        ]:
            self.assertIn(needed, imported)

    def test_either_macro_alone_connects_a_crate_that_has_the_sdk(self):
        for example in ["only_a_literal", "only_an_attribute"]:
            self.assertIn(("golem:api/retry@1.5.0", "set-retry-policy"), imports(example))
        self.assertNotIn(("golem:api/retry@1.5.0", "set-retry-policy"), imports("no_macro"))


class Guide(unittest.TestCase):
    def test_the_manual_shows_the_agent_that_is_tested(self):
        shown = (ROOT / "agent/src/guide.rs").read_text().split("\n// The manual shows")[0]
        self.assertIn(f"```rust,ignore\n{shown}```", (ROOT / "../../docs/golem.md").read_text())

    def test_the_agent_of_the_manual(self):
        agent = Agent("Inventory")
        https = "pred-and(prop-exists(uri-scheme), prop-eq(uri-scheme, text:https))"
        secure = f"10 {https} count-box(5, exponential({200 * MS}, 2.0))"
        self.assertEqual(agent.rules(), {"secure": secure})

        self.assertEqual(agent("restock"), ("ok", 12))
        restock = f"{TOP} pred-true count-box(10, jitter(1.0, exponential({50 * MS}, 2.0)))"
        self.assertEqual(agent.during(), [("ordering", {"secure": secure, "restock": restock})])
        self.assertEqual(agent.rules(), {"secure": secure})

        self.assertEqual(agent("quote"), ("ok", 250))
        self.assertEqual(agent.host.now - agent.host.start, 700 * MS)
