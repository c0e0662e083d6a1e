"""What Golem's executor does with the rules that it holds: which it picks, and how it steps it.

No time has ever elapsed in a step, and a test of a missing property is an error. Jitter is at its
longest. Values are compared as they are, without Golem's conversions between types."""

import fnmatch
import itertools
import operator

ENDLESS = 5000  # So many retries stand for no end.

COMPARISONS = {
    "prop-eq": operator.eq,
    "prop-neq": operator.ne,
    "prop-gt": operator.gt,
    "prop-gte": operator.ge,
    "prop-lt": operator.lt,
    "prop-lte": operator.le,
}
PATTERNS = {
    "prop-matches": fnmatch.fnmatchcase,
    "prop-starts-with": str.startswith,
    "prop-contains": operator.contains,
}


class Missing(Exception):
    """A test of a property that the failure does not have."""


def fields(node):
    return vars(node.payload).values()


def test(node, properties):
    if node.tag in ("pred-true", "pred-false"):
        return node.tag == "pred-true"
    if node.tag == "prop-exists":
        return node.payload in properties
    name, expected = fields(node)
    if name not in properties:
        raise Missing(name)
    if node.tag == "prop-in":
        return properties[name] in [member.payload for member in expected]
    if node.tag in PATTERNS:
        return PATTERNS[node.tag](properties[name], expected)
    return COMPARISONS[node.tag](properties[name], expected.payload)


def holds(nodes, properties, at=0):
    node = nodes[at]
    if node.tag == "pred-not":
        return not holds(nodes, properties, node.payload)
    if node.tag in ("pred-and", "pred-or"):
        join = all if node.tag == "pred-and" else any
        return join(holds(nodes, properties, part) for part in node.payload)
    return test(node, properties)


def leniently(nodes, properties, at=0):
    """`holds`, with None for what a missing property leaves open."""
    node = nodes[at]
    if node.tag == "pred-not":
        answer = leniently(nodes, properties, node.payload)
        return None if answer is None else not answer
    if node.tag in ("pred-and", "pred-or"):
        deciding = node.tag == "pred-or"
        answers = [leniently(nodes, properties, part) for part in node.payload]
        return deciding if deciding in answers else None if None in answers else not deciding
    try:
        return test(node, properties)
    except Missing:
        return None


def passes_filters(nodes, properties, at=0):
    node = nodes[at]
    if isinstance(node.payload, tuple):
        join = all if node.tag == "policy-intersect" else any
        return join(passes_filters(nodes, properties, side) for side in node.payload)
    if node.tag == "filtered-on" and not leniently(node.payload.predicate.nodes, properties):
        return False
    inner = getattr(node.payload, "inner", None)
    return inner is None or passes_filters(nodes, properties, inner)


def names_status(rule):
    filters = [it.payload.predicate for it in rule.policy.nodes if it.tag == "filtered-on"]
    nodes = [node for predicate in [rule.predicate, *filters] for node in predicate.nodes]
    return any(getattr(it.payload, "property-name", it.payload) == "status-code" for it in nodes)


def waits(nodes, properties, at=0):
    """The nanoseconds that a policy waits, when the same failure comes again and again."""
    node = nodes[at]

    def of(child):
        return waits(nodes, properties, child)

    def pairs(join):
        return join(*map(of, node.payload))

    match node.tag:
        case "never":
            return
        case "immediate":
            yield from itertools.repeat(0)
        case "periodic":
            yield from itertools.repeat(node.payload)
        case "exponential":
            wait, factor = fields(node)
            while True:
                yield wait
                wait *= factor
        case "fibonacci":
            wait, following = fields(node)
            while True:
                yield wait
                wait, following = following, wait + following
        case "count-box":
            count, inner = fields(node)
            yield from itertools.islice(of(inner), count)
        case "time-box":
            limit, inner = fields(node)
            elapsed = 0
            if elapsed < limit:
                yield from of(inner)
        case "clamp-delay":
            least, most, inner = fields(node)
            yield from (min(max(wait, least), most) for wait in of(inner))
        case "add-delay":
            delay, inner = fields(node)
            yield from (wait + delay for wait in of(inner))
        case "jitter":
            fraction, inner = fields(node)
            yield from (wait * (1 + fraction) for wait in of(inner))
        case "filtered-on":
            predicate, inner = fields(node)
            if holds(predicate.nodes, properties):
                yield from of(inner)
        case "and-then":
            yield from pairs(itertools.chain)
        case "policy-union":
            for pair in pairs(itertools.zip_longest):
                yield min(wait for wait in pair if wait is not None)
        case "policy-intersect":
            yield from map(max, pairs(zip))
        case unknown:
            raise ValueError(unknown)


def ranked(rules):
    return sorted(rules, key=lambda rule: (-rule.priority, rule.name))


def resolve(rules, properties):
    return next((it for it in ranked(rules) if holds(it.predicate.nodes, properties)), None)


def resolve_leniently(rules, properties):
    def applies(rule):
        condition, policy = rule.predicate.nodes, rule.policy.nodes
        return leniently(condition, properties) and passes_filters(policy, properties)

    return next(filter(applies, ranked(rules)), None)


def retries(choose, rules, properties):
    """The waits before each retry. An error in any rule that is looked at ends them."""
    made = []
    try:
        if rule := choose(rules, properties):
            for wait in itertools.islice(waits(rule.policy.nodes, properties), ENDLESS):
                made.append(wait)
    except Missing:
        pass
    return made


def after_lost_connection(rules):
    return retries(resolve, rules, {"verb": "GET", "error-type": "transient"})


def after_response(rules, status):
    """Every response is shown to the rules that name its status, a success too."""
    properties = {"verb": "GET", "error-type": "http-status", "status-code": status}
    return retries(resolve_leniently, filter(names_status, rules), properties)


def after_trap(rules):
    return retries(resolve_leniently, rules, {"verb": "trap", "trap-type": "unknown"})
