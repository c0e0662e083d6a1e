"""`rerun` and `Schedule` take time, sleep and randomness from the host."""

import unittest

from agent import Agent
from nodes import MS, SECOND, node, rule

BASE = rule("base", policy=[node("count-box", max_retries=2, inner=1), node("periodic", 250 * MS)])
DOWN = ("err", "down")


class Waits(unittest.TestCase):
    def setUp(self):
        self.agent = Agent("Waits", BASE)

    def attempts_at(self, *millis):
        self.assertEqual(self.agent.timeline(), [("attempt", at) for at in millis])
        self.assertEqual(self.agent.host.now - self.agent.host.start, millis[-1] * MS)

    def test_blocking_rerun_sleeps_through_the_host_and_sets_no_rule(self):
        self.assertEqual(self.agent("blocking"), DOWN)
        self.attempts_at(0, 100, 300, 700)
        self.assertNotIn("set-retry-policy", self.agent.calls())

    def test_async_rerun_sleeps_through_the_host(self):
        self.assertEqual(self.agent("awaiting"), DOWN)
        self.attempts_at(0, 0, 1000, 3000, 6000)

    def test_within_counts_the_attempts_on_the_hosts_clock(self):
        self.assertEqual(self.agent("timed"), DOWN)
        self.attempts_at(3000, 7000, 11000)

    def test_other_futures_run_during_a_wait(self):
        self.agent("beside_another")
        self.assertEqual(
            self.agent.timeline()[2:5], [("attempt", 1000), ("other", 1500), ("attempt", 3000)]
        )

    def test_timeout(self):
        self.assertTrue(self.agent("timing_out"))
        self.assertEqual(
            self.agent.timeline(), [("attempt", 0), ("attempt", 3000), ("gave up", 5000)]
        )

    def test_a_host_rule_drives_a_schedule(self):
        self.assertEqual(self.agent("by_a_host_rule"), DOWN)
        self.attempts_at(0, 250, 500)

    def test_rerun_follows_a_host_rule_or_its_fallback(self):
        self.agent("tuned")
        self.attempts_at(0, 250, 500)
        self.agent.host.rules.clear()
        self.agent("tuned")
        self.attempts_at(0, 5000)

    def test_a_schedule_has_the_host_before_any_macro_has_run(self):
        self.agent("by_a_built_policy")
        self.attempts_at(0, 4000)

    def test_jitter_is_the_hosts_randomness_and_nothing_else(self):
        def waits(seed):
            agent = Agent("Waits", seed=seed)
            agent("jittered")
            # One seed for each decision: four retries, and giving up.
            self.assertEqual(agent.calls().count("get-random-u64"), 5)
            times = [line.at for line in agent.host.lines]
            return [after - before for before, after in zip(times, times[1:])], agent("delays")

        first, again, other = waits(1), waits(1), waits(2)
        self.assertEqual(first, again)
        self.assertNotEqual(first[0], other[0])
        self.assertNotEqual(first[1], other[1])
        self.assertEqual(len({wait for wait in first[0] if 0 < wait < SECOND}), 4)

    def test_a_fresh_agent_makes_the_same_calls_as_one_that_has_run(self):
        # An agent that is restored from a snapshot replays the log of one that was not.
        for method in ["jittered", "timed", "blocking", "delays"]:
            fresh = Agent("Waits", seed=3)
            self.agent(method)
            self.agent.host.random.seed(3)
            self.assertEqual(self.agent(method), fresh(method))
            self.assertEqual(self.agent.host.calls, fresh.host.calls)
