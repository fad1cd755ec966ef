"""A stand-in for the monitor rules of ART's verifier, on the output of `dexdump -d`."""

import re

THROWS = re.compile(
    r"invoke|[ais](get|put)|new-|filled-new|fill-array|const-(string|class|method)|check-cast"
    r"|instance-of|array-length|throw|monitor-enter|(div|rem)-(int|long)"
)
INSTRUCTION = re.compile(r"\|([0-9a-f]{4}): (\S+)(.*)")
TRY = re.compile(r"0x([0-9a-f]{4}) - 0x([0-9a-f]{4})\n((?: +\S+ -> 0x[0-9a-f]{4}\n)+)")


def methods_with_monitors(listing):
    """The faults of each method that has a monitor, by its name."""
    methods = (text for text in listing.split("\n    #") if ": monitor-enter" in text)
    return {re.search(r"\|\[\w+\] (.*)", text)[1]: faults(text) for text in methods}


def faults(method):
    code = [(int(at, 16), name, rest) for at, name, rest in INSTRUCTION.findall(method)]
    index_of = {at: index for index, (at, _, _) in enumerate(code)}
    tries = [
        (range(int(start, 16), int(end, 16)), re.findall(r"(\S+) -> 0x(\w+)", handlers))
        for start, end, handlers in TRY.findall(method)
    ]
    found, depths, pending = set(), {}, [(0, 0)]
    while pending:
        index, depth = pending.pop()
        if index in depths:
            if depths[index] != depth:
                found.add("paths meet with different monitors held")
            continue
        depths[index] = depth
        at, name, operands = code[index]
        if THROWS.match(name):
            handlers = next((handlers for covered, handlers in tries if at in covered), [])
            if depth and not {"<any>", "Ljava/lang/Throwable;"} & {kind for kind, _ in handlers}:
                found.add("no catch-all while a monitor is held")
            pending += [(index_of[int(target, 16)], depth) for _, target in handlers]
        depth += {"monitor-enter": 1, "monitor-exit": -1}.get(name, 0)
        if name.startswith(("if-", "goto")):
            pending.append((index_of[int(operands.split(" //")[0].split()[-1], 16)], depth))
        if name.startswith("return") and depth:
            found.add("returns with a monitor held")
        if not name.startswith(("goto", "return", "throw")):
            pending.append((index + 1, depth))
    return found
