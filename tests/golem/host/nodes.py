"""Values of golem:api/retry: built for the host to hold, and printed for tests to compare."""

from wasmtime.component import Record, Variant

MS = 1_000_000
SECOND = 1000 * MS
TOP = 2**32 - 1


def record(**fields):
    made = Record()
    vars(made).update({name.replace("_", "-"): value for name, value in fields.items()})
    return made


def node(tag, payload=None, **fields):
    return Variant(tag, record(**fields) if fields else payload)


def rule(name, priority=0, predicate=(node("pred-true"),), policy=(node("never"),)):
    predicate, policy = record(nodes=list(predicate)), record(nodes=list(policy))
    return record(name=name, priority=priority, predicate=predicate, policy=policy)


def show(rule):
    """`priority predicate policy`, with the fields of each node in the interface's order."""
    return f"{rule.priority} {tree(rule.predicate.nodes)} {tree(rule.policy.nodes)}"


def tree(nodes, index=0):
    tag, payload = nodes[index].tag, nodes[index].payload
    if payload is None:
        return tag
    if isinstance(payload, tuple):
        parts = [tree(nodes, child) for child in payload]
    elif isinstance(payload, Record):
        fields = vars(payload).items()
        parts = [tree(nodes, value) if name == "inner" else field(value) for name, value in fields]
    else:
        parts = [tree(nodes, payload) if tag == "pred-not" else field(payload)]
    return f"{tag}({', '.join(parts)})"


def field(value):
    if isinstance(value, Record):
        return tree(value.nodes)
    if isinstance(value, Variant):
        return f"{value.tag}:{value.payload}"
    if isinstance(value, list):
        return f"[{' '.join(map(field, value))}]"
    return str(value)
