"""Rules on their way to the host and back."""

import unittest

from agent import Agent
from nodes import node, record, rule

TRANSIENT = (
    "pred-or(pred-and(prop-exists(error-type), prop-eq(error-type, text:transient)), "
    "pred-and(prop-exists(status-code), prop-in(status-code, "
    "[integer:408 integer:429 integer:502 integer:503 integer:504])))"
)
POLICIES = {
    "never()": "never",
    "immediate().max_retries(4294967295)": "count-box(4294967295, immediate)",
    "periodic(1ns).within(2ns).max_retries(1)": "count-box(1, time-box(2, periodic(1)))",
    "exponential(3ns, 1.5).clamp(4ns, 5ns)": "clamp-delay(4, 5, exponential(3, 1.5))",
    "fibonacci(6ns, 7ns).add_delay(8ns)": "add-delay(8, fibonacci(6, 7))",
    "periodic(1ns).with_jitter(15%).forever()": "jitter(0.15, periodic(1))",
    "immediate().only_when(transient)": f"filtered-on({TRANSIENT}, immediate)",
    "never().and_then(immediate())": "and-then(never, immediate)",
    "never().union(immediate())": "policy-union(never, immediate)",
    "never().intersect(immediate())": "policy-intersect(never, immediate)",
}
# Each is sent after an `exists` of its property.
TESTS = {
    "verb == GET": "prop-eq(verb, text:GET)",
    'prop("cached") != true': "prop-neq(cached, boolean:True)",
    "status_code > -1": "prop-gt(status-code, integer:-1)",
    "status_code >= 2": "prop-gte(status-code, integer:2)",
    "status_code < 3": "prop-lt(status-code, integer:3)",
    "status_code <= 4": "prop-lte(status-code, integer:4)",
    "verb in [GET, 'Ünï']": "prop-in(verb, [text:GET text:Ünï])",
    "uri_host.matches_glob('*.a')": "prop-matches(uri-host, *.a)",
    "uri_path.starts_with('/a')": "prop-starts-with(uri-path, /a)",
    "uri_path.contains('b')": "prop-contains(uri-path, b)",
}
PREDICATES = {
    "false": "pred-false",
    "!exists(db_type)": "pred-not(prop-exists(db-type))",
    "true && false || true": "pred-or(pred-and(pred-true, pred-false), pred-true)",
    "true || false || false || true": (
        "pred-or(pred-or(pred-true, pred-false), pred-or(pred-false, pred-true))"
    ),
    "!transient": f"pred-not({TRANSIENT})",
}


def when(predicate):
    return f'named("r", never()).with_priority(7).applies_when({predicate})'


class Rules(unittest.TestCase):
    def setUp(self):
        self.agent = Agent("Rules")

    def test_each_policy_node_both_ways(self):
        for text, tree in POLICIES.items():
            with self.subTest(text):
                self.assertTrue(self.agent("survives", f'named("r", {text})'))
                self.assertEqual(self.agent.rules(), {"r": f"0 pred-true {tree}"})

    def test_each_predicate_node_both_ways(self):
        for text, tree in PREDICATES.items():
            with self.subTest(text):
                self.assertTrue(self.agent("survives", when(text)))
                self.assertEqual(self.agent.rules(), {"r": f"7 {tree} never"})

    def test_each_test_both_ways(self):
        for text, tree in TESTS.items():
            with self.subTest(text):
                name = tree.split("(")[1].split(",")[0]
                self.agent("set", when(text))
                guarded = {"r": f"7 pred-and(prop-exists({name}), {tree}) never"}
                self.assertEqual(self.agent.rules(), guarded)
                self.assertTrue(self.agent("survives", when(f'exists(prop("{name}")) && {text}')))
                self.assertEqual(self.agent.rules(), guarded)

    def test_values_at_the_limits_come_back(self):
        for text in [
            f'named("r", immediate(){".add_delay(1s)" * 63})',
            when("!" * 63 + "transient"),
            when(" && ".join(["true"] * 4095)),
        ]:
            with self.subTest(text[:50]):
                self.assertTrue(self.agent("survives", text))

    def test_set_list_and_remove(self):
        self.agent("set", 'named("a", never())')
        self.agent("set", 'named("b", never()).with_priority(2)')
        self.assertEqual(self.agent("names"), "a b")
        listed = 'named("a", never())\nnamed("b", never()).with_priority(2)'
        self.assertEqual(self.agent("policies"), ("ok", listed))
        self.agent("remove", "a")
        self.agent("remove", "absent")
        self.assertEqual(self.agent.rules(), {"b": "2 pred-true never"})
        self.assertEqual(self.agent("by_name", "a"), ("ok", ""))

    def test_full_jitter_is_refused_and_nothing_changes(self):
        kind, message = self.agent(
            "set", 'named("r", never().union(periodic(1s).with_full_jitter()))'
        )
        self.assertEqual(kind, "err")
        self.assertRegex(
            message, r'^rule "r": a Golem host has no full jitter\nhelp: .*with_jitter'
        )
        self.assertEqual(self.agent.calls(), [])

    def test_resolve(self):
        self.assertEqual(self.agent("resolve", "send"), ("ok", ""))
        properties = [
            ("cached", node("boolean", True)),
            ("status-code", node("integer", 503)),
            ("tenant", node("text", "acme")),
        ]
        asked = ("resolve-retry-policy", "send", "mail://welcome", properties)
        self.assertEqual(self.agent.host.calls, [asked])

        nodes = [node("count-box", max_retries=2, inner=1), node("immediate")]
        self.agent.host.answer = record(nodes=nodes)
        self.assertEqual(self.agent("resolve", "send"), ("ok", "immediate().max_retries(2)"))
        nodes.pop()
        error = "the host's policy has no node 1: its length is 1"
        self.assertEqual(self.agent("resolve", "send"), ("err", error))


class NodeLists(unittest.TestCase):
    def read(self, **lists):
        return Agent("Rules", rule("r", **lists))("by_name", "r")

    def refused(self, error, **lists):
        self.assertEqual(self.read(**lists), ("err", f'rule "r": {error}'))

    def test_bad_indices(self):
        self.refused("the host's policy has no node 0: its length is 0", policy=[])
        self.refused("the host's predicate has no node 0: its length is 0", predicate=[])
        self.refused(
            "the host's policy has no node -1: its length is 2",
            policy=[node("and-then", (1, -1)), node("never")],
        )
        inner = record(nodes=[node("pred-or", (1, 2)), node("pred-true")])
        self.refused(
            "the host's predicate has no node 2: its length is 2",
            policy=[node("filtered-on", predicate=inner, inner=1), node("never")],
        )

    def test_cycles(self):
        self.refused(
            "the host's policy has a cycle: node 1 contains itself",
            policy=[node("add-delay", delay=1, inner=inner) for inner in [1, 2, 1]],
        )
        cycle = "the host's predicate has a cycle: node {} contains itself"
        self.refused(cycle.format(0), predicate=[node("pred-not", 0)])
        self.refused(
            cycle.format(1),
            predicate=[node("pred-or", (2, 1)), node("pred-or", (2, 1)), node("pred-true")],
        )

    def test_a_shared_node_is_no_cycle(self):
        self.assertEqual(
            self.read(
                policy=[node("policy-union", (1, 1)), node("never")],
                predicate=[node("pred-or", (1, 1)), node("pred-or", (2, 2)), node("pred-false")],
            ),
            (
                "ok",
                'named("r", never().union(never())).applies_when(false || false || false || false)',
            ),
        )

    def test_a_short_list_that_stands_for_a_huge_tree(self):
        error = "larger than the limit of 4,096 nodes"
        doubling = [(at + 1, at + 1) for at in range(60)]
        self.refused(error, policy=[node("policy-union", it) for it in doubling] + [node("never")])
        self.refused(
            error, predicate=[node("pred-or", it) for it in doubling] + [node("pred-true")]
        )
        long = node("prop-contains", property_name="verb", pattern="x" * 300_000)
        self.refused(
            "longer than the limit of 1 MiB of text",
            predicate=[node("pred-or", it) for it in doubling] + [long],
        )

    def test_too_long(self):
        self.refused("larger than the limit of 4,096 nodes", policy=[node("never")] * 32_769)

    def test_too_deep(self):
        error = "nested past the limit of 64 levels"
        chain = range(1, 2000)
        self.refused(error, predicate=[node("pred-not", it) for it in chain] + [node("pred-true")])
        self.refused(error, policy=[node("add-delay", delay=1, inner=it) for it in chain])

    def test_a_long_chain_of_one_junction_is_flat(self):
        last = 2000
        chain = [node("pred-or", (at + 1, last)) for at in range(last)] + [node("pred-false")]
        text = " || ".join(["false"] * (last + 1))
        self.assertEqual(
            self.read(predicate=chain), ("ok", f'named("r", never()).applies_when({text})')
        )

    def test_an_invalid_rule_is_named_and_can_still_be_listed_and_removed(self):
        bad = rule("bad", policy=[node("exponential", base_delay=1, factor=float("nan"))])
        agent = Agent("Rules", rule("good"), bad)
        error = 'rule "bad": the factor of `exponential` must be finite and greater than zero'
        self.assertEqual(agent("policies"), ("err", error))
        self.assertEqual(agent("names"), "good bad")
        agent("remove", "bad")
        self.assertEqual(agent("policies"), ("ok", 'named("good", never())'))
