"""The rules that the host holds before, during and after each kind of call."""

import unittest

from agent import Agent, Trap
from nodes import SECOND, TOP, node, rule, show

# An operator's rule. It has an empty set and a stray node, which reading it would not survive.
BASE = rule(
    "base",
    5,
    [node("prop-in", property_name="verb", values=[])],
    [node("count-box", max_retries=2, inner=2), node("never"), node("immediate")],
)
BEFORE = {"base": show(BASE)}


def periodic(retries, priority=TOP, seconds=1):
    return f"{priority} pred-true count-box({retries}, periodic({seconds * SECOND}))"


def immediate(retries, priority=TOP):
    return f"{priority} pred-true count-box({retries}, immediate)"


class Overrides(unittest.TestCase):
    def setUp(self):
        self.agent = Agent("Overrides", BASE)

    def check(self, *lines):
        """The last call logged these lines, each with these rules over BEFORE, and left no trace."""
        self.assertEqual(self.agent.during(), [(text, BEFORE | more) for text, more in lines])
        self.assertEqual(self.agent.host.rules, {"base": BASE})

    def test_constructor(self):
        self.check(("constructing", {"new": f"{TOP} pred-true never"}))

    def test_blocking_method(self):
        self.assertEqual(self.agent("blocking"), 1)
        self.check(("during", {"blocking": periodic(1)}))
        self.assertEqual(
            self.agent.calls(),
            ["get-retry-policy-by-name", "set-retry-policy", "log", "remove-retry-policy"],
        )

    def test_async_method_is_set_once_for_all_polls(self):
        self.assertEqual(self.agent("awaiting"), 2)
        held = {"awaiting": periodic(2)}
        self.check(("before the wait", held), ("after the wait", held))
        self.assertEqual(self.agent.calls().count("set-retry-policy"), 1)

    def test_an_error_restores_and_does_not_repeat_the_body(self):
        for method in ["failing", "failing_later"]:
            self.assertEqual(self.agent(method), ("err", "refused"))
            self.check(("during", {method: periodic(3)}))

    def test_a_named_override_replaces_a_rule_and_puts_it_back_node_for_node(self):
        self.agent("named")
        post = "pred-and(prop-exists(verb), prop-eq(verb, text:POST))"
        self.check(("during", {"base": f"99 {post} never"}))

    def test_an_edit_between_calls_is_what_comes_back(self):
        self.agent("named")
        self.agent.host.rules["base"] = rule("base", 6)
        self.agent("named")
        self.assertEqual(self.agent.rules(), {"base": "6 pred-true never"})

    def test_statics(self):
        self.agent("from_statics")
        self.check(("during", {"from_statics": periodic(6, TOP - 1, 2), "lazy": immediate(7)}))

    def test_full_jitter_behind_a_lazy_lock_panics_before_the_body(self):
        with self.assertRaisesRegex(Trap, "from_lazy_full_jitter.*has no full jitter"):
            self.agent("from_lazy_full_jitter")
        self.assertEqual(len(self.agent.during()), 1)
        self.assertEqual(self.agent.rules(), BEFORE)

    def test_the_innermost_wins(self):
        self.agent("nested")
        self.check(
            ("outer", {"nested": periodic(4)}),
            ("during", {"nested": periodic(4, TOP - 1), "blocking": periodic(1)}),
            ("outer again", {"nested": periodic(4)}),
        )

    def test_the_innermost_wins_a_tie_at_zero(self):
        self.agent("tied")
        self.check(("during", {"a": "0 pred-true never", "b": immediate(1, 1)}))

    def test_recursion_sets_the_rule_once(self):
        self.agent("recursive", 2)
        self.check(*[("leaving", {"recursive": f"{TOP} pred-true never"})] * 3)
        self.assertEqual(self.agent.calls().count("set-retry-policy"), 1)

    def test_a_returned_future_holds_its_rule_only_while_it_runs(self):
        self.agent("returned_future")
        held = {"later": f"{TOP} pred-true never"}
        self.check(("not polled", {}), ("during", held), ("done, not dropped", {}))

    def test_a_dropped_future(self):
        self.agent("dropped")
        self.check(("during", {"first": immediate(1)}), ("dropped", {}))

    def test_scopes_that_end_out_of_order(self):
        self.agent("overlapping")
        self.check(
            ("first ends", {"first": immediate(1, TOP - 1), "second": immediate(2)}),
            ("second ends", {"second": immediate(2)}),
        )

    def test_scopes_of_one_name_that_end_in_either_order(self):
        self.agent("overlapping_one_name")
        short, long = {"base": immediate(1, 1)}, {"base": immediate(2, 2)}
        self.check(
            ("short ends", long),
            ("long ends", long),
            ("between", {}),
            ("short ends", short),
            ("long ends", long),
        )

    def test_set_inside_a_scope_of_its_name_outlasts_it(self):
        self.agent("set_inside")
        other = {"other": "0 pred-true never"}
        self.assertEqual(self.agent.during(), [("during", {"base": "99 pred-true never"} | other)])
        self.assertEqual(self.agent.rules(), {"base": immediate(9, 0)} | other)

    def test_remove_inside_a_scope_of_its_name_outlasts_it(self):
        self.agent("remove_inside")
        self.assertEqual(self.agent.during(), [("during", {"base": "99 pred-true never"})])
        self.assertEqual(self.agent.rules(), {})

    def test_a_library_without_the_sdk_reaches_the_host(self):
        self.agent("through_a_library")
        self.check(("during", {"library": immediate(8)}))

    def test_with_and_with_async(self):
        self.agent("at_run_time", 11)
        held = {"made": immediate(11, 0)}
        self.check(("blocking", held), ("between", {}), ("async", held))

    def test_a_managed_operation_follows_the_override(self):
        self.assertEqual(self.agent("managed"), 6)
        waits = [call for call in self.agent.host.calls if call[0] == "subscribe-duration"]
        self.assertEqual(waits, [("subscribe-duration", 7_000_000)] * 5)
        self.check()
