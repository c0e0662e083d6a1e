"""The retries that Golem's executor makes by the rules that an agent gives it."""

import unittest

from agent import Agent
from executor import ENDLESS, after_lost_connection, after_response, after_trap
from nodes import MS, SECOND, node, rule

DEFAULT = rule(
    "default", policy=[node("count-box", max_retries=3, inner=1), node("periodic", SECOND)]
)
BY_DEFAULT = [SECOND] * 3
TWICE = [MS] * 2


def given(policy="periodic(1ms).max_retries(2)", when="true"):
    """The host's rules after `golem::set` of a rule above the default."""
    agent = Agent("Rules", DEFAULT)
    answer = agent("set", f'named("r", {policy}).with_priority(9).applies_when({when})')
    assert answer == ("ok", None), answer
    return list(agent.host.rules.values())


class RulesAsWritten(unittest.TestCase):
    """The faults that the library has to keep away, in rules that did not go through it."""

    def status_rule(self, tag, status):
        test = node(tag, property_name="status-code", value=node("integer", status))
        return rule("r", 9, [test], [node("immediate")])

    def test_a_time_limit_is_never_reached(self):
        timed = [node("time-box", limit=SECOND, inner=1), node("periodic", SECOND)]
        self.assertEqual(len(after_lost_connection([rule("r", policy=timed)])), ENDLESS)

    def test_a_missing_property_stops_the_rules_beneath(self):
        rules = [DEFAULT, self.status_rule("prop-eq", 503)]
        self.assertEqual(after_lost_connection(rules), [])
        self.assertEqual(after_trap(rules), BY_DEFAULT)

    def test_a_status_rule_sees_successes_and_no_other_rule_does(self):
        self.assertEqual(len(after_response([self.status_rule("prop-neq", 404)], 200)), ENDLESS)
        self.assertEqual(after_response([DEFAULT], 503), [])


class RulesFromAnAgent(unittest.TestCase):
    def test_a_time_limit_ends_the_retries(self):
        rules = given("periodic(50ms).within(30s)")
        self.assertEqual(after_lost_connection(rules), [50 * MS] * 600)

    def test_a_time_limit_hands_over_to_the_next_policy(self):
        rules = given("periodic(1ms).within(2ms).and_then(periodic(1s).max_retries(3))")
        self.assertEqual(after_lost_connection(rules), TWICE + BY_DEFAULT)

    def test_an_override_is_mended_and_governs_traps_too(self):
        agent = Agent("Overrides", DEFAULT)
        agent("timed")
        rules = agent.host.lines[0].rules.values()
        self.assertEqual(after_lost_connection(rules), [50 * MS] * 600)
        self.assertEqual(after_trap(rules), [50 * MS] * 600)

    def test_a_limit_that_no_count_fits_is_refused_and_nothing_changes(self):
        agent = Agent("Rules")
        kind, message = agent("set", 'named("r", immediate().within(1s))')
        self.assertEqual((kind, agent.calls()), ("err", []))
        self.assertRegex(message, r'^rule "r": .* none fits.*\nhelp: add `.max_retries')

    def test_a_status_rule_leaves_lost_connections_to_the_rules_beneath(self):
        for condition in ["status_code == 503", "!(status_code < 500)"]:
            with self.subTest(condition):
                rules = given(when=condition)
                self.assertEqual(after_lost_connection(rules), BY_DEFAULT)
                self.assertEqual(after_response(rules, 503), TWICE)
                self.assertEqual(after_response(rules, 404), [])

    def test_a_filter_is_decided_by_a_later_part(self):
        policy = "periodic(1ms).max_retries(2).only_when(status_code == 503 || verb == GET)"
        self.assertEqual(after_lost_connection(given(policy)), TWICE)
        self.assertEqual(after_lost_connection(given(f"{policy}.and_then(never())")), TWICE)

    def test_an_unknown_filter_takes_no_other_branch(self):
        first = "immediate().only_when(status_code == 503 || verb == PUT)"
        rules = given(f"{first}.and_then(periodic(1ms).max_retries(2))")
        self.assertEqual(after_lost_connection(rules), [])
        self.assertEqual(after_response(rules, 500), TWICE)

    def test_successes_are_not_resent(self):
        twice = "periodic(1ms).max_retries(2)"
        for parts in [
            {"when": "status_code != 404"},
            {"when": "!transient"},
            {"policy": f"{twice}.only_when(status_code != 404)"},
            {"policy": f"immediate().only_when(status_code == 429).and_then({twice})"},
        ]:
            with self.subTest(parts):
                rules = given(**parts)
                self.assertEqual(after_response(rules, 200), [])
                self.assertEqual(after_response(rules, 304), [])
                self.assertEqual(after_response(rules, 500), TWICE)

    def test_a_false_filter_falls_through_only_for_statuses_and_traps(self):
        rules = given("immediate().only_when(verb == PUT)")
        self.assertEqual(after_lost_connection(rules), [])
        self.assertEqual(after_trap(rules), BY_DEFAULT)

    def test_a_rule_that_is_read_back_does_not_grow(self):
        agent = Agent("Rules")
        agent("set", 'named("r", periodic(1s).within(3s)).applies_when(status_code != 404)')
        read = (
            'named("r", periodic(1s).within(3s).max_retries(3))'
            ".applies_when(exists(status_code) && status_code != 404 && status_code >= 400)"
        )
        self.assertEqual(agent("by_name", "r"), ("ok", read))
        self.assertTrue(agent("survives", read))

    def test_resolve_passes_over_a_rule_whose_property_is_missing(self):
        agent = Agent("Rules", *given(when="db_type == postgres"))
        self.assertEqual(agent("resolve", "send"), ("ok", "periodic(1s).max_retries(3)"))
