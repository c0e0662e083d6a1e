"""An agent under wasmtime, on a test host. The host keeps rules and a virtual clock. It has no log
to replay. `executor` says which retries Golem would make by its rules."""

import functools
import random

import executor
from cargo import PRODUCTS, WASM, attempt
from nodes import MS, node, record, show
from wasmtime import Config, Engine, Store
from wasmtime.component import (
    Component,
    Linker,
    ResourceHost,
    ResourceType,
    Variant,
    VariantType,
)

# Left alone, the bindings guess a case from its payload's class, and take `True` for an integer.
VariantType._tagged = lambda self: True

POLLABLE = 1
ANONYMOUS = Variant("anonymous")


@functools.cache
def compiled():
    done = attempt(f"rustc -p agent --lib {WASM} -- -C linker=wasm-component-ld")
    if done.returncode != 0:
        return None, done.stderr
    config = Config()
    config.cranelift_opt_level = "none"
    engine = Engine(config)
    return engine, Component.from_file(engine, str(PRODUCTS / "agent.wasm"))


class Host:
    def __init__(self, rules, seed):
        self.rules = {rule.name: rule for rule in rules}
        self.answer = None  # A policy for `resolve` to give, whatever the rules say.
        self.random = random.Random(seed)
        self.start = self.now = 987_654 * MS
        self.pollables = {}
        self.forget()

    def forget(self):
        self.start = self.now
        self.calls = []  # Each function that the agent called, with its arguments.
        self.lines = []  # Each line that it logged, with the time and the rules then.

    def functions(self):
        return {
            "golem:api/retry": {
                "get-retry-policies": lambda: list(self.rules.values()),
                "get-retry-policy-by-name": self.rules.get,
                "resolve-retry-policy": self.resolve,
                "set-retry-policy": lambda rule: self.rules.update({rule.name: rule}),
                "remove-retry-policy": self.remove,
            },
            "golem:api/host": {"get-self-metadata": self.metadata},
            "wasi:clocks/monotonic-clock": {
                "now": lambda: self.now,
                "subscribe-duration": self.subscribe,
            },
            "wasi:io/poll": {
                "[method]pollable.ready": lambda due: due <= self.now,
                "[method]pollable.block": self.block,
                "poll": self.poll,
            },
            "wasi:random/random": {"get-random-u64": lambda: self.random.getrandbits(64)},
            "wasi:logging/logging": {"log": self.log},
        }

    def resolve(self, verb, uri, pairs):
        properties = {"verb": verb, "noun-uri": uri} | {name: it.payload for name, it in pairs}
        rule = executor.resolve(self.rules.values(), properties)
        return self.answer or (rule and rule.policy)

    def remove(self, name):
        self.rules.pop(name, None)

    def metadata(self):
        uuid = record(uuid=record(high_bits=0, low_bits=1))
        return record(
            agent_id=record(component_id=uuid, agent_id="agent()"),
            args=[],
            env=[],
            config=[],
            status="running",
            component_revision=0,
            retry_count=0,
            environment_id=uuid,
        )

    def subscribe(self, duration):
        handle = max(self.pollables, default=0) + 1
        self.pollables[handle] = self.now + duration
        return ResourceHost.own(handle, POLLABLE)

    def block(self, due):
        self.now = max(self.now, due)

    def poll(self, dues):
        self.block(min(dues))
        return [at for at, due in enumerate(dues) if due <= self.now]

    def log(self, level, context, message):
        text = message.split(": ", 1)[1]  # after the file and the line
        self.lines.append(record(text=text, at=self.now - self.start, rules=dict(self.rules)))

    def call(self, name, function, store, *arguments):
        def due(pollable):
            return self.pollables[pollable.to_host(store).rep]

        if name == "poll":
            arguments = [[due(pollable) for pollable in arguments[0]]]
        elif "pollable" in name:
            arguments = [due(arguments[0])]
        else:
            self.calls.append((name, *arguments))
        return function(*arguments)

    def link(self, engine, component):
        linker = Linker(engine)
        linker.allow_shadowing = True
        linker.define_unknown_imports_as_traps(component)
        functions = self.functions()
        with linker.root() as root:
            for interface in component.type.imports(engine):
                if (unversioned := interface.split("@")[0]) not in functions:
                    continue
                with root.add_instance(interface) as instance:
                    if unversioned == "wasi:io/poll":
                        kind = ResourceType.host(POLLABLE)
                        instance.add_resource(
                            "pollable", kind, lambda _, it: self.pollables.pop(it)
                        )
                    for name, function in functions[unversioned].items():
                        instance.add_func(name, functools.partial(self.call, name, function))
        return linker


class Agent:
    def __init__(self, agent_type, *rules, seed=1):
        engine, component = compiled()
        assert engine, component
        self.host = Host(rules, seed)
        self.store = Store(engine)
        self.instance = self.host.link(engine, component).instantiate(self.store, component)
        self.export("initialize", agent_type, [])

    def __call__(self, method, *arguments):
        self.host.forget()
        returned = self.export("invoke", method, arguments).payload
        return read(returned[0].payload.nodes) if returned else None

    def export(self, name, subject, arguments):
        guest = self.instance.get_export_index(self.store, "golem:agent/guest@1.5.0")
        function = self.instance.get_func(
            self.store, self.instance.get_export_index(self.store, name, guest)
        )
        values = [
            node("prim-string" if isinstance(it, str) else "prim-u32", it) for it in arguments
        ]
        data = Variant("tuple", [Variant("component-model", record(nodes=[it])) for it in values])
        try:
            result = function(self.store, subject, data, ANONYMOUS)
        except Exception as trap:
            raise Trap([line.text for line in self.host.lines]) from trap
        function.post_return(self.store)
        if result is None:
            return None
        assert result.tag == "ok", result
        return result.payload

    def rules(self):
        return shown(self.host.rules)

    def during(self):
        """Each line of the last call, with the rules that the host held then."""
        return [(line.text, shown(line.rules)) for line in self.host.lines]

    def timeline(self):
        """Each line of the last call, with the milliseconds since the call began."""
        return [(line.text, line.at / MS) for line in self.host.lines]

    def calls(self):
        return [name for name, *_ in self.host.calls]


class Trap(Exception):
    """The agent trapped, after it logged these lines."""


def shown(rules):
    """An unnamed override is `function (module:line)`, of which tests know the function."""
    by_name = {name.split(" (agent::")[0]: show(rule) for name, rule in rules.items()}
    assert len(by_name) == len(rules)
    return by_name


def read(nodes, index=0):
    tag, payload = nodes[index].tag, nodes[index].payload
    if tag == "result-value":
        return payload.tag, None if payload.payload is None else read(nodes, payload.payload)
    return payload
